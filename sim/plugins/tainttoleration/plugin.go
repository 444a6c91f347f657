// Package tainttoleration keeps pods off nodes with taints that they do not
// tolerate, and prefers the nodes with fewest untolerated PreferNoSchedule taints.
//
// Follows pkg/scheduler/framework/plugins/tainttoleration, v1.37.
package tainttoleration

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
	"github.com/ksim/ksim/sim/scenario"
)

// Name is the plugin's name.
const Name = "TaintToleration"

type plugin struct {
	view *cluster.View
	// hasCandidates is set if an autoscaler may taint the nodes that it finds unneeded.
	hasCandidates bool
	templates     static.PerTemplate[compiled]
}

// compiled is how one template stands to the nodes' taints.
type compiled struct {
	untolerated      static.NodeSet     // the nodes with a taint that keeps the pods off
	barred           cluster.NodeStatus // the statuses that bring such a taint
	preferNoSchedule static.Weights     // by node: how many of those taints the pods do not tolerate
	avoidsCandidates bool
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := &plugin{view: env.View, hasCandidates: env.Scenario != nil && env.Scenario.AutoscalerKind() == scenario.ClusterAutoscaler}
	p.templates.Compile = p.compile
	return plugins.Plugin{Filter: p, Scorer: p}, nil
}

func (p *plugin) compile(template *cluster.Template) *compiled {
	return &compiled{
		avoidsCandidates: p.hasCandidates && nodematch.AvoidsDeletionCandidates(template.Spec),
		barred:           nodematch.BarredStatuses(template.Spec),
		untolerated: static.Select(p.view.Nodes(), func(node *cluster.Node) bool {
			return nodematch.Repels(node.Taints, template.Spec)
		}),
		preferNoSchedule: static.Weigh(p.view.Nodes(), func(node *cluster.Node) (count int64) {
			for _, taint := range node.Taints {
				if taint.Effect == corev1.TaintEffectPreferNoSchedule && !nodematch.Tolerates(template.Spec, &taint) {
					count++
				}
			}
			return count
		}),
	}
}

func (*plugin) Reasons() []plugins.Reason {
	return []plugins.Reason{{Text: "node(s) had untolerated taint(s)", Wakes: plugins.NodeChanged}}
}

func (*plugin) FilterInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (p *plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	c := p.templates.For(pod.Template)
	c.untolerated.Reject(nodes, verdicts, plugins.Because(0))
	static.RejectStatus(p.view, c.barred, nodes, verdicts)
}

func (p *plugin) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	c := p.templates.For(pod.Template)
	if c.avoidsCandidates && c.preferNoSchedule == nil {
		return plugins.OneNode // With one taint at most, a node scores all or nothing, whatever the others have.
	}
	return c.preferNoSchedule.Inputs()
}

func (p *plugin) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	c := p.templates.For(pod.Template)
	most := int64(1)
	for i, node := range nodes {
		if c.preferNoSchedule != nil {
			scores[i] = int64(c.preferNoSchedule[node])
		}
		if c.avoidsCandidates && p.view.Status(node)&cluster.DeletionCandidate != 0 {
			scores[i]++
		}
		most = max(most, scores[i])
	}
	for i, taints := range scores {
		scores[i] = plugins.MaxScore - plugins.MaxScore*taints/most
	}
}
