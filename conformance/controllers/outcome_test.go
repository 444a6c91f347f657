package controllers_test

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/ksim/ksim/conformance/internal/controlplane"
	"github.com/ksim/ksim/internal/simtest/replay"
)

// outcomeOf keeps what is compared of a run of Kubernetes.
func outcomeOf(d *drawing, history *controlplane.History) replay.Outcome {
	var recorder replay.Recorder
	for _, c := range history.Pods {
		pod := replay.Pod{
			Node:        c.Pod.Spec.NodeName,
			Phase:       string(c.Pod.Status.Phase),
			Revision:    c.Revision,
			Ready:       podutil.IsPodReady(c.Pod),
			Terminating: c.Pod.DeletionTimestamp != nil,
		}
		rollsOut := func(e event) bool { return e.Do == "rollout" && e.Workload == c.Workload }
		switch owner := metav1.GetControllerOf(c.Pod); {
		case owner == nil || owner.Kind == "StatefulSet":
			pod.Name = c.Pod.Name
		case owner.Kind == "DaemonSet" && slices.ContainsFunc(d.Events, rollsOut):
			pod.Node = ""
		}
		recorder.Pod(c.At, workloadName(c.Workload), string(c.Pod.UID), pod, c.Gone)
	}
	for _, c := range history.Jobs {
		recorder.Job(c.At, workloadName(c.Workload), string(c.Job.UID), resultOf(c.Job), c.Gone)
	}
	for _, c := range history.Claims {
		recorder.Claim(c.At, string(c.Claim.UID), claimOf(c), c.Gone)
	}
	return recorder.Outcome()
}

func resultOf(job *batchv1.Job) string {
	for _, condition := range job.Status.Conditions {
		if condition.Status != corev1.ConditionTrue {
			continue
		}
		switch condition.Type {
		case batchv1.JobComplete:
			return "Complete"
		case batchv1.JobFailed:
			return condition.Reason
		}
	}
	return ""
}
