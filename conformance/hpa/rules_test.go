package hpa

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
)

// rules holds those that a trial met, judged by what the real controller saw and did.
type rules map[string]bool

// everyRule lists those that enough trials must meet. The ones in Pascal case are the controller's own reasons.
var everyRule = []string{
	"ScaleUpStabilized", "ScaleDownStabilized", "ScaleUpLimit", "ScaleDownLimit", "TooManyReplicas", "TooFewReplicas",
	"FailedGetResourceMetric", "ScalingDisabled",
	"above max", "below min", "with no behavior", "with a tolerance of its own", "with selectPolicy Min",
	"up with a missing pod", "down with a missing pod", "up with a pending pod", "up with a pod that is not Ready",
	"with a pod that is just Ready", "with pods of two sizes", "with a sidecar", "on an average value", "on two metrics",
}

func (w *world) noteStatus(status *autoscalingv2.HorizontalPodAutoscalerStatus) {
	for _, condition := range status.Conditions {
		w.met[condition.Reason] = true
	}
}

func (w *world) noteRescale(to int32) {
	note := func(rule string, holds bool) { w.met[rule] = w.met[rule] || holds }
	spec := &w.trial.hpa
	note("above max", w.replicas > spec.MaxReplicas)
	note("below min", w.replicas < *spec.MinReplicas)
	if w.replicas > spec.MaxReplicas || w.replicas < *spec.MinReplicas {
		return
	}
	isUp := to > w.replicas
	note("with no behavior", spec.Behavior == nil)
	if spec.Behavior != nil {
		own := spec.Behavior.ScaleDown
		if isUp {
			own = spec.Behavior.ScaleUp
		}
		note("with a tolerance of its own", own != nil && own.Tolerance != nil)
		note("with selectPolicy Min", own != nil && own.SelectPolicy != nil && *own.SelectPolicy == "Min" && len(own.Policies) > 1)
	}
	note("on an average value", spec.Metrics[0].Resource.Target.AverageValue != nil)
	note("on two metrics", len(spec.Metrics) > 1)
	sizes := map[int64]bool{}
	for _, object := range w.pods.List() {
		pod := object.(*corev1.Pod)
		if pod.DeletionTimestamp != nil {
			continue
		}
		runs := pod.Status.Phase == corev1.PodRunning
		note("up with a missing pod", isUp && runs && w.isDown(pod))
		note("down with a missing pod", !isUp && runs && w.isDown(pod))
		note("up with a pending pod", isUp && pod.Status.Phase == corev1.PodPending)
		note("up with a pod that is not Ready", isUp && runs && !w.isDown(pod) && !isReady(pod))
		note("with a pod that is just Ready", isReady(pod) && time.Since(pod.Status.Conditions[0].LastTransitionTime.Time) < period)
		note("with a sidecar", len(pod.Spec.InitContainers) > 0)
		sizes[pod.Spec.Containers[0].Resources.Requests.Cpu().MilliValue()] = true
	}
	note("with pods of two sizes", len(sizes) > 1)
}
