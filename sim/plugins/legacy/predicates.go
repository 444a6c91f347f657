// Package legacy has the predicates and priorities of the 2015 scheduler, under
// their names of the time. Its priorities score from 0 to 10.
//
// Follows plugin/pkg/scheduler/algorithm/predicates and priorities, v1.1.
package legacy

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/exclusive"
	"github.com/ksim/ksim/sim/plugins/internal/static"
	"github.com/ksim/ksim/sim/plugins/noderesourcesfit"
	"github.com/ksim/ksim/sim/plugins/volumerestrictions"
)

// Registry returns the predicates and priorities.
func Registry() plugins.Registry {
	return plugins.Registry{
		"NodeReady":         newNodeReady,
		"PodFitsHostPorts":  newPodFitsHostPorts,
		"PodFitsPorts":      newPodFitsHostPorts,
		"PodFitsResources":  newPodFitsResources,
		"NoDiskConflict":    volumerestrictions.New,
		"MatchNodeSelector": newMatchNodeSelector,
		// A pod that names its node never reaches the scheduler, so this has nothing to reject.
		"HostName": func(plugins.Env) (plugins.Plugin, error) { return plugins.Plugin{}, nil },

		"LeastRequestedPriority":     byResources(leastRequested),
		"MostRequestedPriority":      byResources(mostRequested),
		"BalancedResourceAllocation": byResources(balanced),
		"EqualPriority":              byResources(func(_, _ cluster.Cell) int64 { return 1 }),
		"SelectorSpreadPriority":     newSelectorSpread,
	}
}

func newPodFitsResources(env plugins.Env) (plugins.Plugin, error) {
	fit, err := noderesourcesfit.New(env)
	return plugins.Plugin{Filter: fit.Filter}, err
}

// newPodFitsHostPorts compares numbers alone: protocols and addresses were told apart only later.
func newPodFitsHostPorts(env plugins.Env) (plugins.Plugin, error) {
	return exclusive.HostPorts(env.View, func(a, b podmatch.Port) bool { return a.Number == b.Number }), nil
}

// predicate is a filter with one reason, whose answers depend on one node.
type predicate struct {
	reason string
	filter func(*plugins.Pod, []cluster.NodeID, []plugins.Verdict)
}

func (p predicate) Reasons() []plugins.Reason                { return []plugins.Reason{{Text: p.reason}} }
func (p predicate) FilterInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (p predicate) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	p.filter(pod, nodes, verdicts)
}

// newNodeReady stands for the scheduler's list of nodes, which left out
// the cordoned and the unready ones whatever the policy.
func newNodeReady(env plugins.Env) (plugins.Plugin, error) {
	filter := func(_ *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
		static.RejectStatus(env.View, cluster.Cordoned|cluster.Unreachable, nodes, verdicts)
	}
	return plugins.Plugin{Filter: predicate{"node(s) were unschedulable or not ready", filter}}, nil
}

func newMatchNodeSelector(env plugins.Env) (plugins.Plugin, error) {
	excluded := static.PerTemplate[static.NodeSet]{Compile: func(template *cluster.Template) *static.NodeSet {
		selects := nodematch.Selects(&corev1.PodSpec{NodeSelector: template.Spec.NodeSelector})
		return new(static.Select(env.View.Nodes(), func(node *cluster.Node) bool { return !selects(node) }))
	}}
	filter := func(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
		excluded.For(pod.Template).Reject(nodes, verdicts, plugins.Because(0))
	}
	return plugins.Plugin{Filter: predicate{"node(s) didn't match node selector", filter}}, nil
}
