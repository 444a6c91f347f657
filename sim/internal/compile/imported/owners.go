package imported

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// owner is an imported controller. A Deployment stands for its ReplicaSets.
type owner struct {
	name
	// kind is as in its manifest, and runsAs is the kind of workload that it is run as.
	kind     string
	runsAs   scenario.Kind
	selector labels.Selector
	template *corev1.PodTemplateSpec
	workload *workload.Workload
	id       cluster.SetID
	// podsEnd is set if import.duration applies to its pods.
	podsEnd bool

	pods []*corev1.Pod
	// isInferred is set if the dump has only its pods.
	isInferred bool

	// These are for a set.
	set         *workload.Set
	claims      []corev1.PersistentVolumeClaim
	replicaSets []*appsv1.ReplicaSet
	// Its status may name the hash of its template, or say that all its pods have that template.
	currentHash string
	isSettled   bool
	// revisionOf numbers its revisions by their hashes.
	revisionOf map[string]int

	// These are for Jobs. A CronJob has no jobStatus.
	cronSpec   *batchv1.CronJobSpec
	cronStatus *batchv1.CronJobStatus
	jobMeta    *metav1.ObjectMeta
	jobSpec    *batchv1.JobSpec
	jobStatus  *batchv1.JobStatus
	grant      *state.Grant
	job        state.JobRef
	active     []state.PodRef
	// madeBy is the CronJob that a Job names, and cronJob that one if the import has it. It lists the Job in jobs.
	madeBy  string
	cronJob *owner
	jobs    []*owner
}

// spreads reports whether the scheduler spreads the owner's pods by default.
func (o *owner) spreads() bool { return o.set != nil && o.kind != "DaemonSet" }

func (im *Import) addOwner(
	kind string,
	meta *metav1.ObjectMeta,
	selector labels.Selector,
	template *corev1.PodTemplateSpec,
) *owner {
	o := &owner{name: nameOf(meta), kind: kind, selector: selector, template: template}
	im.owners = append(im.owners, o)
	return o
}

func (o *owner) runAsSet(kind scenario.Kind, replicas *int32) {
	o.runsAs = kind
	o.set = &workload.Set{
		Name:           o.name.name,
		Replicas:       orElse(replicas, 1),
		Namespace:      o.namespace,
		Kind:           kind,
		MaxSurge:       workload.PortionOf(nil),
		MaxUnavailable: workload.PortionOf(nil),
	}
}

func (im *Import) listOwners() {
	im.listDeployments()
	im.listStatefulSets()
	im.listDaemonSets()
	for i := range im.Jobs {
		j := &im.Jobs[i]
		o := im.addOwner("Job", &j.ObjectMeta, parse(j.Spec.Selector), &j.Spec.Template)
		o.runsAs = scenario.KindJob
		o.jobMeta = &j.ObjectMeta
		o.jobSpec = &j.Spec
		o.jobStatus = &j.Status
		if ref := metav1.GetControllerOf(j); ref != nil && ref.Kind == "CronJob" {
			o.madeBy = ref.Name
		}
	}
	for i := range im.CronJobs {
		cj := &im.CronJobs[i]
		o := im.addOwner("CronJob", &cj.ObjectMeta, labels.Nothing(), &cj.Spec.JobTemplate.Spec.Template)
		o.runsAs = scenario.KindCronJob
		o.cronSpec = &cj.Spec
		o.cronStatus = &cj.Status
		o.jobMeta = &cj.Spec.JobTemplate.ObjectMeta
		o.jobSpec = &cj.Spec.JobTemplate.Spec
	}
}

// listDeployments also lists the ReplicaSets that no Deployment owns, and the ReplicationControllers.
func (im *Import) listDeployments() {
	deployments := map[name]*owner{}
	for i := range im.Deployments {
		d := &im.Deployments[i]
		o := im.addOwner("Deployment", &d.ObjectMeta, parse(d.Spec.Selector), &d.Spec.Template)
		o.runAsSet(scenario.KindDeployment, d.Spec.Replicas)
		o.set.MinReady = time.Duration(d.Spec.MinReadySeconds) * time.Second
		o.set.Paused = d.Spec.Paused
		o.isSettled = isObserved(&d.ObjectMeta, d.Status.ObservedGeneration) && d.Status.UpdatedReplicas == d.Status.Replicas
		if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
			o.set.Strategy = workload.Recreate
		} else if rolling := d.Spec.Strategy.RollingUpdate; rolling != nil {
			o.set.MaxSurge = workload.PortionOf(rolling.MaxSurge)
			o.set.MaxUnavailable = workload.PortionOf(rolling.MaxUnavailable)
		}
		deployments[o.name] = o
	}
	for i := range im.ReplicaSets {
		rs := &im.ReplicaSets[i]
		if parent := metav1.GetControllerOf(rs); parent != nil && deployments[name{rs.Namespace, parent.Name}] != nil {
			o := deployments[name{rs.Namespace, parent.Name}]
			o.replicaSets = append(o.replicaSets, rs)
			continue
		}
		o := im.addOwner("ReplicaSet", &rs.ObjectMeta, parse(rs.Spec.Selector), &rs.Spec.Template)
		o.runAsSet(scenario.KindDeployment, rs.Spec.Replicas)
	}
	for i := range im.ReplicationControllers {
		if rc := &im.ReplicationControllers[i]; rc.Spec.Template != nil {
			o := im.addOwner("ReplicationController", &rc.ObjectMeta, labels.SelectorFromSet(rc.Spec.Selector), rc.Spec.Template)
			o.runAsSet(scenario.KindDeployment, rc.Spec.Replicas)
		}
	}
}

func (im *Import) listStatefulSets() {
	for i := range im.StatefulSets {
		s := &im.StatefulSets[i]
		o := im.addOwner("StatefulSet", &s.ObjectMeta, parse(s.Spec.Selector), &s.Spec.Template)
		o.runAsSet(scenario.KindStatefulSet, s.Spec.Replicas)
		o.claims = s.Spec.VolumeClaimTemplates
		if policy := s.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil {
			o.set.DeleteWhenScaled = policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
			o.set.DeleteWhenDeleted = policy.WhenDeleted == appsv1.DeletePersistentVolumeClaimRetentionPolicyType
		}
		o.set.Ordered = s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
		o.set.MinReady = time.Duration(s.Spec.MinReadySeconds) * time.Second
		if isObserved(&s.ObjectMeta, s.Status.ObservedGeneration) {
			o.currentHash = s.Status.UpdateRevision
		}
		if s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
			o.set.Strategy = workload.OnDelete
		} else if rolling := s.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			o.set.Partition = max(0, orElse(rolling.Partition, 0))
			o.set.MaxUnavailable = workload.PortionOf(rolling.MaxUnavailable)
		}
		if s.Spec.Ordinals != nil && s.Spec.Ordinals.Start != 0 {
			im.warn(o.name, "ordinals.start is not modelled, so pods are numbered from 0")
		}
	}
}

func (im *Import) listDaemonSets() {
	for i := range im.DaemonSets {
		d := &im.DaemonSets[i]
		o := im.addOwner("DaemonSet", &d.ObjectMeta, parse(d.Spec.Selector), &d.Spec.Template)
		o.runAsSet(scenario.KindDaemonSet, new(int32(0)))
		o.set.MinReady = time.Duration(d.Spec.MinReadySeconds) * time.Second
		o.isSettled = isObserved(&d.ObjectMeta, d.Status.ObservedGeneration) &&
			d.Status.UpdatedNumberScheduled == d.Status.CurrentNumberScheduled
		if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
			o.set.Strategy = workload.OnDelete
		} else if rolling := d.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			o.set.MaxSurge = workload.PortionOf(rolling.MaxSurge)
			o.set.MaxUnavailable = workload.PortionOf(rolling.MaxUnavailable)
		}
	}
}

func orElse(given *int32, fallback int) int {
	if given == nil {
		return fallback
	}
	return int(*given)
}
