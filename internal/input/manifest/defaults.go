package manifest

import (
	"cmp"
	"maps"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const extensionsV1beta1 = "extensions/v1beta1"

// complete gives an object its defaults, and has its pods and claims admitted.
func (a *admission) complete(o *object) error {
	a.warnOfOtherQueued(o)
	switch v := o.value.(type) {
	case *corev1.Node:
		a.completeNode(o, v)
	case *corev1.Pod:
		v.Status.Phase = cmp.Or(v.Status.Phase, corev1.PodPending)
		return a.admitPod(o, v.Labels, &v.Spec)
	case *corev1.PersistentVolumeClaim:
		v.Status.Phase = cmp.Or(v.Status.Phase, corev1.ClaimPending)
		// A default class is also given to stored claims, for as long as they are unbound.
		return a.admitClaim(o, v.Annotations, &v.Spec, !o.stored || v.Spec.VolumeName == "")
	case *corev1.PersistentVolume:
		v.Spec.StorageClassName = cmp.Or(v.Annotations[corev1.BetaStorageClassAnnotation], v.Spec.StorageClassName)
		v.Spec.PersistentVolumeReclaimPolicy = cmp.Or(
			v.Spec.PersistentVolumeReclaimPolicy,
			corev1.PersistentVolumeReclaimRetain,
		)
		fill(&v.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	case *storagev1.StorageClass:
		fill(&v.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		fill(&v.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	case *policyv1.PodDisruptionBudget:
		// An empty selector means every pod in v1, and meant none before.
		if s := v.Spec.Selector; o.apiVersion == "policy/v1beta1" && s != nil &&
			len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
			v.Spec.Selector = nil
		}
	case *horizontalPodAutoscaler:
		if err := v.complete(); err != nil {
			return o.errorf("%v", err)
		}
	case *corev1.ResourceQuota:
		a.admitQuota(o, &v.Spec)
	case *nodePool:
		return a.admitNodePool(o, v)
	case *nodeClaim:
		a.admitNodeClaim(o, v)
	case *appsv1.Deployment:
		completeDeployment(o.apiVersion, &v.Spec)
		return a.admitSelected(o, &v.Spec.Selector, &v.Spec.Template)
	case *appsv1.ReplicaSet:
		fill(&v.Spec.Replicas, 1)
		return a.admitSelected(o, &v.Spec.Selector, &v.Spec.Template)
	case *corev1.ReplicationController:
		fill(&v.Spec.Replicas, 1)
		fill(&v.Spec.Template, corev1.PodTemplateSpec{})
		if len(v.Spec.Selector) == 0 {
			v.Spec.Selector = maps.Clone(v.Spec.Template.Labels)
		}
		return a.admitSelected(o, new(&metav1.LabelSelector{MatchLabels: v.Spec.Selector}), v.Spec.Template)
	case *appsv1.StatefulSet:
		completeStatefulSet(o.apiVersion, &v.Spec)
		for i := range v.Spec.VolumeClaimTemplates {
			claim := &v.Spec.VolumeClaimTemplates[i]
			if err := a.admitClaim(o, claim.Annotations, &claim.Spec, true); err != nil {
				return err
			}
		}
		return a.admitSelected(o, &v.Spec.Selector, &v.Spec.Template)
	case *appsv1.DaemonSet:
		completeDaemonSet(o.apiVersion, &v.Spec)
		return a.admitSelected(o, &v.Spec.Selector, &v.Spec.Template)
	case *batchv1.Job:
		completeJob(&v.Spec)
		if !o.stored && !valueOr(v.Spec.ManualSelector, false) {
			v.Spec.Template.Labels = labels.Merge(
				labels.Set{"job-name": v.Name, batchv1.JobNameLabel: v.Name},
				v.Spec.Template.Labels,
			)
		}
		return cmp.Or(a.admitPod(o, v.Spec.Template.Labels, &v.Spec.Template.Spec), a.admitQueued(o, &v.ObjectMeta, &v.Spec))
	case *batchv1.CronJob:
		v.Spec.ConcurrencyPolicy = cmp.Or(v.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		fill(&v.Spec.Suspend, false)
		fill(&v.Spec.SuccessfulJobsHistoryLimit, 3)
		fill(&v.Spec.FailedJobsHistoryLimit, 1)
		job := &v.Spec.JobTemplate.Spec
		completeJob(job)
		return cmp.Or(
			a.admitPod(o, job.Template.Labels, &job.Template.Spec),
			a.admitQueued(o, &v.Spec.JobTemplate.ObjectMeta, job),
		)
	default:
		return a.admitKueue(o)
	}
	return nil
}

func (a *admission) completeNode(o *object, node *corev1.Node) {
	if len(node.Status.Allocatable) == 0 {
		node.Status.Allocatable = node.Status.Capacity.DeepCopy()
	}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods} {
		if _, ok := node.Status.Allocatable[name]; !ok {
			a.warnf(o.place, "has no status.allocatable.%s, which to a scheduler means none", name)
		}
	}
}

func completeDeployment(apiVersion string, spec *appsv1.DeploymentSpec) {
	step := intstr.FromString("25%")
	history := int32(10)
	switch apiVersion {
	case extensionsV1beta1:
		step = intstr.FromInt32(1)
		history = math.MaxInt32
	case "apps/v1beta1":
		history = 2
	}
	fill(&spec.Replicas, 1)
	fill(&spec.RevisionHistoryLimit, history)
	strategy := &spec.Strategy
	strategy.Type = cmp.Or(strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		fill(&strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		fill(&strategy.RollingUpdate.MaxSurge, step)
		fill(&strategy.RollingUpdate.MaxUnavailable, step)
	}
}

func completeStatefulSet(apiVersion string, spec *appsv1.StatefulSetSpec) {
	fill(&spec.Replicas, 1)
	fill(&spec.RevisionHistoryLimit, 10)
	spec.PodManagementPolicy = cmp.Or(spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	fill(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	claims := spec.PersistentVolumeClaimRetentionPolicy
	claims.WhenDeleted = cmp.Or(claims.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	claims.WhenScaled = cmp.Or(claims.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	strategy := &spec.UpdateStrategy
	if apiVersion == "apps/v1beta1" {
		strategy.Type = cmp.Or(strategy.Type, appsv1.OnDeleteStatefulSetStrategyType)
	}
	strategy.Type = cmp.Or(strategy.Type, appsv1.RollingUpdateStatefulSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
		fill(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
		fill(&strategy.RollingUpdate.Partition, 0)
	}
}

func completeDaemonSet(apiVersion string, spec *appsv1.DaemonSetSpec) {
	fill(&spec.RevisionHistoryLimit, 10)
	strategy := &spec.UpdateStrategy
	if apiVersion == extensionsV1beta1 {
		strategy.Type = cmp.Or(strategy.Type, appsv1.OnDeleteDaemonSetStrategyType)
	}
	strategy.Type = cmp.Or(strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		fill(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		fill(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		fill(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
}

func completeJob(spec *batchv1.JobSpec) {
	// With parallelism alone, a Job is a work queue, and has no number of completions.
	if spec.Parallelism == nil {
		fill(&spec.Completions, 1)
	}
	fill(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		fill(&spec.BackoffLimit, math.MaxInt32)
	}
	fill(&spec.BackoffLimit, 6)
	fill(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	fill(&spec.Suspend, false)
}

// admitSelected admits the template of a controller that finds its pods by a selector.
func (a *admission) admitSelected(o *object, selector **metav1.LabelSelector, template *corev1.PodTemplateSpec) error {
	fill(selector, metav1.LabelSelector{MatchLabels: maps.Clone(template.Labels)}) // As the beta versions did.
	if err := checkSelector(*selector); err != nil {
		return o.errorf("spec.selector: %v", err)
	}
	if s, err := metav1.LabelSelectorAsSelector(*selector); err != nil || s.Empty() ||
		!s.Matches(labels.Set(template.Labels)) {
		return o.errorf("spec.selector must not be empty, and must match spec.template.metadata.labels")
	}
	return a.admitPod(o, template.Labels, &template.Spec)
}

// completeNamespaces adds those that are only mentioned, and gives each its name as a label, for selectors to find.
func (r *reader) completeNamespaces() {
	known := map[string]bool{"": true}
	for _, namespace := range r.Cluster.Namespaces {
		known[namespace.Name] = true
	}
	for _, o := range r.objects {
		if name := o.value.GetNamespace(); !known[name] {
			known[name] = true
			r.Cluster.Namespaces = append(r.Cluster.Namespaces, corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	}
	for i := range r.Cluster.Namespaces {
		meta := &r.Cluster.Namespaces[i].ObjectMeta
		metav1.SetMetaDataLabel(meta, corev1.LabelMetadataName, meta.Name)
	}
}

// fill sets a field that is absent.
func fill[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

func valueOr[T any](field *T, absent T) T {
	fill(&field, absent)
	return *field
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
