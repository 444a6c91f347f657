package compile

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// revisionBlueprints returns that of a set's first template, and then one for each rollout. Its copies share them.
func (c *compiler) revisionBlueprints(w *workload.Workload, first *blueprint.Blueprint, spec *scenario.Workload) []*blueprint.Blueprint {
	all := []*blueprint.Blueprint{first}
	for _, revision := range c.revisionsOf(spec) {
		all = append(all, c.templates.ForWorkload(w.ID, revision))
	}
	return all
}

// revisionsOf returns a workload as it is after each of its rollouts.
func (c *compiler) revisionsOf(spec *scenario.Workload) []*scenario.Workload {
	var revisions []*scenario.Workload
	for _, e := range c.rolloutsOf(spec.Name) {
		spec = new(*spec)
		spec.Spec = *blueprint.Patch(&spec.Spec, &e.Spec)
		if len(e.Spec.Containers) > 0 { // The new request must not be overridden by the workload's own key.
			asked := spec.Spec.Containers[0].Resources.Requests
			if _, has := asked[corev1.ResourceCPU]; has {
				spec.CPU = nil
			}
			if _, has := asked[corev1.ResourceMemory]; has {
				spec.Memory = nil
			}
		}
		if e.CPU != nil {
			spec.CPU = new(scenario.Fixed(*e.CPU))
		}
		if e.Memory != nil {
			spec.Memory = new(scenario.Fixed(*e.Memory))
		}
		if e.Spec.Priority != nil {
			spec.Priority = *e.Spec.Priority
		}
		revisions = append(revisions, spec)
	}
	return revisions
}

func (c *compiler) set(w *workload.Workload, in instance) *workload.Set {
	set := &workload.Set{
		ID:                in.id,
		Workload:          w,
		Kind:              in.Kind,
		Namespace:         in.Namespace,
		Name:              in.name,
		Draws:             in.draws,
		MaxSurge:          in.MaxSurge.Of,
		MaxUnavailable:    in.MaxUnavailable.Of,
		MinReady:          in.MinReady,
		Partition:         in.Partition,
		Ordered:           in.PodManagement == scenario.Ordered,
		ClaimTemplates:    len(in.Volumes),
		DeleteWhenScaled:  cmp.Or(in.WhenScaled, scenario.Retain) != scenario.Retain,
		DeleteWhenDeleted: cmp.Or(in.WhenDeleted, scenario.Retain) != scenario.Retain,
	}
	switch in.Strategy {
	case scenario.StrategyRecreate:
		set.Strategy = workload.Recreate
	case scenario.StrategyOnDelete:
		set.Strategy = workload.OnDelete
	}
	if in.Count != nil {
		set.Replicas = *in.Count
	}
	budgets := blueprint.Budgets(in.Workload)
	gang := newGang(in.Workload)
	for number, pods := range in.revisions {
		set.Revisions = append(set.Revisions, c.revision(in, pods, number, budgets, gang))
	}
	c.Work.AddSet(set)
	return set
}

func (c *compiler) revision(
	in instance, pods *blueprint.Blueprint, number int, budgets []*cluster.Budget, gang *cluster.Gang,
) workload.Revision {
	own := labels.Set{blueprint.SetLabel: in.name}
	added := labels.Merge(own, blueprint.RevisionLabels(in.Kind, blueprint.Hash(in.name, number)))
	// The scheduler spreads the pods that their controller selects, and a ReplicaSet selects only its own revision.
	peers := map[scenario.Kind]labels.Set{scenario.KindDeployment: added, scenario.KindStatefulSet: own}[in.Kind]
	var byOrdinal []*blueprint.Blueprint
	if in.Kind == scenario.KindStatefulSet && c.templates.SelectsIdentity {
		for ordinal := range c.mostReplicas(in.Workload) {
			identity := labels.Merge(added, blueprint.IdentityLabels(in.name, ordinal))
			byOrdinal = append(byOrdinal, c.templates.ForSet(pods, identity, peers, budgets))
		}
	} else {
		byOrdinal = append(byOrdinal, c.templates.ForSet(pods, added, peers, budgets))
	}
	revision := workload.Revision{MakePod: func(name state.Name, key engine.Key) state.PodSpec {
		pod := byOrdinal[name.Index%len(byOrdinal)].Pod(name, key)
		pod.Gang = gang
		return pod
	}}
	if in.Kind == scenario.KindDaemonSet {
		c.templates.CoverNodes(&revision, pods.Spec())
	}
	return revision
}

func (c *compiler) mostReplicas(w *scenario.Workload) int {
	most := *w.Count
	if w.HPA != nil {
		most = max(most, w.HPA.Max)
	}
	for i := range c.Scenario.Events {
		if e := &c.Scenario.Events[i]; e.Do == scenario.Scale && e.Workload == w.Name {
			most = max(most, e.Count)
		}
	}
	return most
}

// selectsIdentity reports whether anything in the run selects pods by a StatefulSet's pod name or index.
func (c *compiler) selectsIdentity() bool {
	for i := range c.Scenario.Workloads {
		if blueprint.NamesIdentity(blueprint.PodSelectors(&c.Scenario.Workloads[i].Spec)) {
			return true
		}
	}
	for i := range c.Scenario.Events {
		if blueprint.NamesIdentity(blueprint.PodSelectors(&c.Scenario.Events[i].Spec)) {
			return true
		}
	}
	return c.imports != nil && c.imports.SelectsIdentity()
}
