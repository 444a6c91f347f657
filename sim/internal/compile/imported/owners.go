package imported

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/controller/replica"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// owner is an imported controller, in the terms of a scenario's workload.
type owner struct {
	name
	kind     string
	workload scenario.Workload
	selector labels.Selector
	template *corev1.PodTemplateSpec
	claims   []corev1.PersistentVolumeClaim
	// Only a Job has a jobStatus.
	jobSpec   *batchv1.JobSpec
	jobStatus *batchv1.JobStatus

	id       cluster.SetID
	podsEnd  bool
	job      state.JobRef
	jobs     *state.JobTemplate
	budgets  []*cluster.Budget
	adoptees []replica.Adoptee
}

func (o *owner) isSet() bool { return o.workload.Kind.IsSet() }

// spreads reports whether the scheduler spreads the owner's pods by default.
func (o *owner) spreads() bool { return o.isSet() && o.kind != "DaemonSet" }

type ownerKey struct {
	kind string
	name
}

// owners lists the controllers. A Deployment stands for its ReplicaSets. Rollouts
// are left out, since no event can start one.
func (im *Import) owners() []*owner {
	var owners []*owner
	add := func(kind string, meta *metav1.ObjectMeta, as scenario.Kind, replicas *int32, selector labels.Selector, template *corev1.PodTemplateSpec) *owner {
		o := &owner{kind: kind, name: nameOf(meta), selector: selector, template: template}
		o.workload = scenario.Workload{Name: meta.Name, Kind: as, Count: new(int(*cmp.Or(replicas, new(int32(1))))), Spec: template.Spec}
		owners = append(owners, o)
		return o
	}
	deployments := map[name]bool{}
	for i := range im.Deployments {
		d := &im.Deployments[i]
		deployments[add("Deployment", &d.ObjectMeta, scenario.KindDeployment, d.Spec.Replicas, parse(d.Spec.Selector), &d.Spec.Template).name] = true
	}
	for i := range im.ReplicaSets {
		rs := &im.ReplicaSets[i]
		if parent := metav1.GetControllerOf(rs); parent == nil || !deployments[name{rs.Namespace, parent.Name}] {
			add("ReplicaSet", &rs.ObjectMeta, scenario.KindDeployment, rs.Spec.Replicas, parse(rs.Spec.Selector), &rs.Spec.Template)
		}
	}
	for i := range im.ReplicationControllers {
		if rc := &im.ReplicationControllers[i]; rc.Spec.Template != nil {
			add("ReplicationController", &rc.ObjectMeta, scenario.KindDeployment, rc.Spec.Replicas, labels.SelectorFromSet(rc.Spec.Selector), rc.Spec.Template)
		}
	}
	for i := range im.StatefulSets {
		s := &im.StatefulSets[i]
		o := add("StatefulSet", &s.ObjectMeta, scenario.KindStatefulSet, s.Spec.Replicas, parse(s.Spec.Selector), &s.Spec.Template)
		if o.claims = s.Spec.VolumeClaimTemplates; s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
			o.workload.PodManagement = scenario.Ordered
		}
		if s.Spec.Ordinals != nil && s.Spec.Ordinals.Start != 0 {
			im.warn(o.name, "ordinals.start is not modelled, so pods are numbered from 0")
		}
	}
	for i := range im.DaemonSets {
		d := &im.DaemonSets[i]
		o := add("DaemonSet", &d.ObjectMeta, scenario.KindDaemonSet, new(int32(0)), parse(d.Spec.Selector), &d.Spec.Template)
		o.workload.Spec.Tolerations = slices.Concat(d.Spec.Template.Spec.Tolerations, blueprint.DaemonTolerations())
	}
	for i := range im.Jobs {
		j := &im.Jobs[i]
		o := add("Job", &j.ObjectMeta, scenario.KindJob, nil, parse(j.Spec.Selector), &j.Spec.Template)
		o.jobSpec, o.jobStatus = &j.Spec, &j.Status
	}
	for i := range im.CronJobs {
		spec := &im.CronJobs[i].Spec
		o := add("CronJob", &im.CronJobs[i].ObjectMeta, scenario.KindCronJob, nil, labels.Nothing(), &spec.JobTemplate.Spec.Template)
		w := &o.workload
		o.jobSpec, w.Count, w.Schedule, w.Concurrency = &spec.JobTemplate.Spec, nil, spec.Schedule, scenario.Concurrency(strings.ToLower(string(spec.ConcurrencyPolicy)))
		w.SuccessfulJobsHistoryLimit, w.FailedJobsHistoryLimit = orElse(spec.SuccessfulJobsHistoryLimit, 3), orElse(spec.FailedJobsHistoryLimit, 1)
		if spec.Suspend != nil && *spec.Suspend {
			w.Count = new(0)
		}
		if spec.TimeZone != nil {
			im.warn(o.name, "timeZone is not modelled, so the schedule is in UTC")
		}
	}
	return owners
}

func orElse(given *int32, fallback int) int {
	if given == nil {
		return fallback
	}
	return int(*given)
}

// adopter finds a pod's controller: the one that it names, or else one that selects it.
func (im *Import) adopter(owners []*owner) func(*corev1.Pod) *owner {
	byKey, byNamespace := map[ownerKey]*owner{}, map[string][]*owner{}
	for _, o := range owners {
		byKey[ownerKey{o.kind, o.name}], byNamespace[o.namespace] = o, append(byNamespace[o.namespace], o)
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
