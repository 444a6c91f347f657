// Package tainttoleration keeps pods off nodes with taints that they do not
// tolerate, and prefers the nodes with fewest untolerated PreferNoSchedule taints.
package tainttoleration

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
)

// Name is the plugin's name.
const Name = "TaintToleration"

type plugin struct {
	view      *cluster.View
	templates static.PerTemplate[compiled]
}

type compiled struct {
	repelled static.NodeSet
	barred   cluster.NodeStatus
	dislikes static.Weights
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := &plugin{view: env.View}
	p.templates.Compile = p.compile
	return plugins.Plugin{Filter: p, Scorer: p}, nil
}

func (p *plugin) compile(template *cluster.Template) *compiled {
	return &compiled{
		barred: nodematch.BarredStatuses(template.Spec),
		repelled: static.Select(p.view.Nodes(), func(node *cluster.Node) bool {
			return nodematch.Repels(node.Taints, template.Spec)
		}),
		dislikes: static.Weigh(p.view.Nodes(), func(node *cluster.Node) (count int64) {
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
	c.repelled.Reject(nodes, verdicts, plugins.Because(0))
	static.RejectStatus(p.view, c.barred, nodes, verdicts)
}

func (p *plugin) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	return p.templates.For(pod.Template).dislikes.Inputs()
}

func (p *plugin) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	p.templates.For(pod.Template).dislikes.Scale(nodes, scores)
	for i := range scores {
		scores[i] = plugins.MaxScore - scores[i]
	}
}
