package controllers_test

import (
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/ksim/ksim/conformance/internal/controlplane"
)

const scaledAmidRollout = "Deployment scaled amid a rollout"

// countedRules are met when Kubernetes' own Events, or its answers, say so, or what follows a case's event.
var countedRules = []string{
	"CronJob JobAlreadyActive",
	"CronJob SuccessfulDelete",
	"Job Resumed",
	"Job Suspended",
	"PodDisruptionBudget CalculateExpectedPodCountFailed",
	"eviction granted",
	"eviction granted, of a pod that is not Ready",
	"eviction refused by a budget",
	"eviction refused for two budgets",
	scaledAmidRollout,
	"failed node tainted",
	"failed node tainted late",
	"failed node untainted while it is down",
	"failed node never tainted",
}

// podRules are met by a write to a pod. owner is the manifest of its workload, or nil.
var podRules = map[string]func(c controlplane.PodChange, owner runtime.Object) bool{
	"Deployment rolled": rolled(func(d *appsv1.Deployment) bool { return d.Spec.Strategy.RollingUpdate != nil }),
	"Deployment recreated": rolled(func(d *appsv1.Deployment) bool {
		return d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
	}),
	"Deployment rolled with minReadySeconds": rolled(func(d *appsv1.Deployment) bool { return d.Spec.MinReadySeconds > 0 }),
	"StatefulSet rolled in order":            rolled(func(s *appsv1.StatefulSet) bool { return s.Spec.PodManagementPolicy == "" }),
	"StatefulSet rolled in parallel": rolled(func(s *appsv1.StatefulSet) bool {
		return s.Spec.PodManagementPolicy == appsv1.ParallelPodManagement
	}),
	"StatefulSet rolled with a partition": rolled(func(s *appsv1.StatefulSet) bool {
		limits := s.Spec.UpdateStrategy.RollingUpdate
		return limits != nil && limits.Partition != nil
	}),
	"StatefulSet rolled with maxUnavailable": rolled(func(s *appsv1.StatefulSet) bool {
		limits := s.Spec.UpdateStrategy.RollingUpdate
		return limits != nil && limits.MaxUnavailable != nil
	}),
	"StatefulSet updated on delete": rolled(func(s *appsv1.StatefulSet) bool {
		return s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
	}),
	"DaemonSet rolled": rolled(func(s *appsv1.DaemonSet) bool { return !surges(s) }),
	"DaemonSet surged": rolled(surges),
	"set rolled twice": func(c controlplane.PodChange, _ runtime.Object) bool { return c.Revision > 1 },
	"pod unschedulable": func(c controlplane.PodChange, _ runtime.Object) bool {
		return hasCondition(c.Pod, corev1.PodScheduled, corev1.PodReasonUnschedulable)
	},
	"pod evicted by a taint": func(c controlplane.PodChange, _ runtime.Object) bool {
		return hasCondition(c.Pod, corev1.DisruptionTarget, "DeletionByTaintManager")
	},
	"pod collected from a removed node": func(c controlplane.PodChange, _ runtime.Object) bool {
		return hasCondition(c.Pod, corev1.DisruptionTarget, "DeletionByPodGC")
	},
	"bare pod failed": func(c controlplane.PodChange, owner runtime.Object) bool {
		return owner == nil && c.Pod.Status.Phase == corev1.PodFailed && c.Pod.DeletionTimestamp == nil
	},
}

// jobRules are met by a write to a Job.
var jobRules = map[string]func(c controlplane.JobChange, owner runtime.Object) bool{
	"Job completed as a work queue": completed(func(j *batchv1.Job) bool { return j.Spec.Completions == nil }),
	"Job completed its indexes":     completed(func(j *batchv1.Job) bool { return j.Status.CompletedIndexes != "" }),
	"Job completed after a failure": completed(func(j *batchv1.Job) bool { return j.Status.Failed > 0 }),
	"Job exceeded its backoffLimit": func(c controlplane.JobChange, _ runtime.Object) bool {
		return resultOf(c.Job) == batchv1.JobReasonBackoffLimitExceeded
	},
	"Job exceeded its deadline": func(c controlplane.JobChange, _ runtime.Object) bool {
		return resultOf(c.Job) == batchv1.JobReasonDeadlineExceeded
	},
	"Job waited for its pods to stop": func(c controlplane.JobChange, _ runtime.Object) bool {
		isDecided := slices.ContainsFunc(c.Job.Status.Conditions, func(condition batchv1.JobCondition) bool {
			return condition.Type == batchv1.JobFailureTarget || condition.Type == batchv1.JobSuccessCriteriaMet
		})
		return isDecided && c.Job.Status.Terminating != nil && *c.Job.Status.Terminating > 0
	},
	"Job expired": func(c controlplane.JobChange, _ runtime.Object) bool {
		return slices.Contains(c.Job.Finalizers, metav1.FinalizerDeleteDependents)
	},
	"CronJob replaced its Job": func(c controlplane.JobChange, owner runtime.Object) bool {
		cronJob, ok := owner.(*batchv1.CronJob)
		return ok && cronJob.Spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent && c.Gone && resultOf(c.Job) == ""
	},
	"CronJob fired in its time zone": func(_ controlplane.JobChange, owner runtime.Object) bool {
		cronJob, ok := owner.(*batchv1.CronJob)
		return ok && cronJob.Spec.TimeZone != nil
	},
	"CronJob fired late, within its deadline": func(c controlplane.JobChange, owner runtime.Object) bool {
		cronJob, ok := owner.(*batchv1.CronJob)
		return ok && cronJob.Spec.StartingDeadlineSeconds != nil && c.Job.CreationTimestamp.Second() > 1
	},
}

func allRules() []string {
	rules := slices.Concat(countedRules, slices.Collect(maps.Keys(podRules)), slices.Collect(maps.Keys(jobRules)))
	slices.Sort(rules)
	return rules
}

// rulesMet goes by what Kubernetes did in a case, and not by what the case asked for.
func rulesMet(d *drawing, history *controlplane.History) map[string]bool {
	met := map[string]bool{}
	for what := range history.Counts {
		met[what] = true
	}
	owners := map[string]runtime.Object{}
	for _, obj := range d.Objects {
		owners[obj.(metav1.Object).GetName()] = obj
	}
	for rule, meets := range podRules {
		if slices.ContainsFunc(history.Pods, func(c controlplane.PodChange) bool { return meets(c, owners[c.Workload]) }) {
			met[rule] = true
		}
	}
	for rule, meets := range jobRules {
		if slices.ContainsFunc(history.Jobs, func(c controlplane.JobChange) bool { return meets(c, owners[c.Workload]) }) {
			met[rule] = true
		}
	}
	for _, e := range d.Events {
		if e.Do == "fail_node" {
			met[taintRule(e, history.Nodes)] = true
		}
		if _, isDeployment := owners[e.Workload].(*appsv1.Deployment); isDeployment && e.Do == "scale" {
			met[scaledAmidRollout] = met[scaledAmidRollout] || revisionsAt(e, history.Pods) > 1
		}
	}
	return met
}

// revisionsAt counts the revisions of which an event's workload has active pods just before it.
func revisionsAt(e controlplane.Event, changes []controlplane.PodChange) int {
	active := map[string]int{}
	for _, c := range changes {
		if c.Workload != e.Workload || c.At >= e.At {
			continue
		}
		active[c.Pod.Name] = c.Revision
		if c.Gone || c.Pod.DeletionTimestamp != nil {
			delete(active, c.Pod.Name)
		}
	}
	return len(slices.Compact(slices.Sorted(maps.Values(active))))
}

// taintRule says how the node lifecycle controller treated a failure, if it noticed it.
func taintRule(failure controlplane.Event, changes []controlplane.NodeChange) string {
	rule := ""
	var noticed time.Duration
	for _, c := range changes {
		if c.Node.Name != failure.Node || c.At < failure.At || c.At >= failure.At+failure.For {
			continue
		}
		tainted := slices.ContainsFunc(c.Node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Effect == corev1.TaintEffectNoExecute
		})
		waiting := rule == "failed node never tainted"
		switch {
		case rule == "" && c.Node.Status.Conditions[0].Status == corev1.ConditionUnknown:
			noticed = c.At
			rule = "failed node never tainted"
		case waiting && tainted && c.At-noticed > time.Second:
			rule = "failed node tainted late"
		case waiting && tainted:
			rule = "failed node tainted"
		case rule != "" && !waiting && !tainted:
			return "failed node untainted while it is down"
		}
	}
	return rule
}

// rolled is met when a pod of a new revision is Ready, in a set of which want holds.
func rolled[T runtime.Object](want func(T) bool) func(controlplane.PodChange, runtime.Object) bool {
	return func(c controlplane.PodChange, owner runtime.Object) bool {
		set, ok := owner.(T)
		return ok && c.Revision > 0 && podutil.IsPodReady(c.Pod) && want(set)
	}
}

func surges(s *appsv1.DaemonSet) bool {
	limits := s.Spec.UpdateStrategy.RollingUpdate
	return limits != nil && limits.MaxSurge != nil
}

func completed(want func(*batchv1.Job) bool) func(controlplane.JobChange, runtime.Object) bool {
	return func(c controlplane.JobChange, _ runtime.Object) bool {
		return resultOf(c.Job) == "Complete" && want(c.Job)
	}
}

func hasCondition(pod *corev1.Pod, kind corev1.PodConditionType, reason string) bool {
	_, condition := podutil.GetPodCondition(&pod.Status, kind)
	return condition != nil && condition.Reason == reason
}
