package imported

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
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

	// These are for a set. strategy names one that ksim replaces with a rolling update.
	set      *workload.Set
	claims   []corev1.PersistentVolumeClaim
	strategy string

	// These are for Jobs. A CronJob has no jobStatus.
	cronSpec  *batchv1.CronJobSpec
	jobSpec   *batchv1.JobSpec
	jobStatus *batchv1.JobStatus
	job       state.JobRef
	active    []state.PodRef
}

// spreads reports whether the scheduler spreads the owner's pods by default.
func (o *owner) spreads() bool { return o.set != nil && o.kind != "DaemonSet" }

type ownerKey struct {
	kind string
	name
}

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
		Spec:           new(o.template.Spec),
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
		o.jobSpec = &j.Spec
		o.jobStatus = &j.Status
	}
	for i := range im.CronJobs {
		cj := &im.CronJobs[i]
		o := im.addOwner("CronJob", &cj.ObjectMeta, labels.Nothing(), &cj.Spec.JobTemplate.Spec.Template)
		o.runsAs = scenario.KindCronJob
		o.cronSpec = &cj.Spec
		o.jobSpec = &cj.Spec.JobTemplate.Spec
	}
}

// listDeployments also lists the ReplicaSets that no Deployment owns, and the ReplicationControllers.
func (im *Import) listDeployments() {
	deployments := map[name]bool{}
	for i := range im.Deployments {
		d := &im.Deployments[i]
		o := im.addOwner("Deployment", &d.ObjectMeta, parse(d.Spec.Selector), &d.Spec.Template)
		o.runAsSet(scenario.KindDeployment, d.Spec.Replicas)
		if rolling := d.Spec.Strategy.RollingUpdate; rolling != nil {
			o.set.MaxSurge = workload.PortionOf(rolling.MaxSurge)
			o.set.MaxUnavailable = workload.PortionOf(rolling.MaxUnavailable)
		} else {
			o.strategy = string(d.Spec.Strategy.Type)
		}
		deployments[o.name] = true
	}
	for i := range im.ReplicaSets {
		rs := &im.ReplicaSets[i]
		if parent := metav1.GetControllerOf(rs); parent == nil || !deployments[name{rs.Namespace, parent.Name}] {
			o := im.addOwner("ReplicaSet", &rs.ObjectMeta, parse(rs.Spec.Selector), &rs.Spec.Template)
			o.runAsSet(scenario.KindDeployment, rs.Spec.Replicas)
			o.strategy = "of a ReplicaSet"
		}
	}
	for i := range im.ReplicationControllers {
		if rc := &im.ReplicationControllers[i]; rc.Spec.Template != nil {
			o := im.addOwner("ReplicationController",
				&rc.ObjectMeta, labels.SelectorFromSet(rc.Spec.Selector), rc.Spec.Template)
			o.runAsSet(scenario.KindDeployment, rc.Spec.Replicas)
			o.strategy = "of a ReplicationController"
		}
	}
}

func (im *Import) listStatefulSets() {
	for i := range im.StatefulSets {
		s := &im.StatefulSets[i]
		o := im.addOwner("StatefulSet", &s.ObjectMeta, parse(s.Spec.Selector), &s.Spec.Template)
		o.runAsSet(scenario.KindStatefulSet, s.Spec.Replicas)
		o.claims = s.Spec.VolumeClaimTemplates
		o.set.Ordered = s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
		switch rolling := s.Spec.UpdateStrategy.RollingUpdate; {
		case rolling == nil:
			o.strategy = string(s.Spec.UpdateStrategy.Type)
		case orElse(rolling.Partition, 0) > 0:
			o.strategy = "with a partition"
		default:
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
		o.set.Spec.Tolerations = slices.Concat(d.Spec.Template.Spec.Tolerations, blueprint.DaemonTolerations())
		switch rolling := d.Spec.UpdateStrategy.RollingUpdate; {
		case rolling == nil:
			o.strategy = string(d.Spec.UpdateStrategy.Type)
		case workload.PortionOf(rolling.MaxSurge)(100, true) > 0:
			o.strategy = "with maxSurge"
		default:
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

// adopter finds a pod's controller: the one that it names, or else one that selects it.
func (im *Import) adopter(owners []*owner) func(*corev1.Pod) *owner {
	byKey := map[ownerKey]*owner{}
	byNamespace := map[string][]*owner{}
	for _, o := range owners {
		byKey[ownerKey{o.kind, o.name}] = o
		byNamespace[o.namespace] = append(byNamespace[o.namespace], o)
	}
	for i := range im.ReplicaSets {
		key := ownerKey{"ReplicaSet", nameOf(&im.ReplicaSets[i].ObjectMeta)}
		if parent := metav1.GetControllerOf(&im.ReplicaSets[i]); byKey[key] == nil && parent != nil {
			byKey[key] = byKey[ownerKey{"Deployment", name{key.namespace, parent.Name}}]
		}
	}
	return func(p *corev1.Pod) *owner {
		if ref := metav1.GetControllerOf(p); ref != nil {
			// A ReplicaSet is named after its Deployment and its pods' hash.
			deployment := strings.TrimSuffix(ref.Name, "-"+p.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
			if o := byKey[ownerKey{ref.Kind, name{p.Namespace, ref.Name}}]; o != nil || ref.Kind != "ReplicaSet" {
				return o
			}
			return byKey[ownerKey{"Deployment", name{p.Namespace, deployment}}]
		}
		for _, o := range byNamespace[p.Namespace] {
			if !o.selector.Empty() && o.selector.Matches(labels.Set(p.Labels)) {
				return o
			}
		}
		return nil
	}
}
