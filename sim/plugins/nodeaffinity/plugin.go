// Package nodeaffinity applies a pod's nodeSelector and node affinity, and the
// affinity that its arguments add to every pod.
//
// Follows pkg/scheduler/framework/plugins/nodeaffinity/node_affinity.go, v1.37.
package nodeaffinity

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
)

// Name is the plugin's name.
const Name = "NodeAffinity"

const (
	unselected = iota
	barred
)

type plugin struct {
	templates static.PerTemplate[compiled]
	// barred is the nodes that the added affinity rules out.
	barred static.NodeSet
}

type compiled struct {
	excluded  static.NodeSet
	preferred static.Weights
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	var args struct {
		Added *corev1.NodeAffinity `key:"addedAffinity"`
	}
	if err := env.Decode(&args); err != nil {
		return plugins.Plugin{}, err
	}
	added := &corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: args.Added}}
	allows, favours := nodematch.Selects(added), nodematch.Prefers(added)
	p := &plugin{barred: static.Select(env.View.Nodes(), func(node *cluster.Node) bool { return !allows(node) })}
	p.templates.Compile = func(template *cluster.Template) *compiled {
		selects, prefers := nodematch.Selects(template.Spec), nodematch.Prefers(template.Spec)
		return &compiled{
			excluded: static.Select(env.View.Nodes(), func(node *cluster.Node) bool { return !selects(node) }),
			preferred: static.Weigh(env.View.Nodes(), func(node *cluster.Node) int64 {
				return prefers(node) + favours(node)
			}),
		}
	}
	return plugins.Plugin{Filter: p, Scorer: p}, nil
}

// Labels never change in a run, so only a new node can help.
func (*plugin) Reasons() []plugins.Reason {
	return []plugins.Reason{
		unselected: {Text: "node(s) didn't match Pod's node affinity/selector", Wakes: plugins.NodeJoined},
		barred:     {Text: "node(s) didn't match scheduler-enforced node affinity", Wakes: plugins.NodeJoined},
	}
}

func (p *plugin) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if p.templates.For(pod.Template).excluded == nil && p.barred == nil {
		return plugins.Nothing
	}
	return plugins.OneNode
}

func (p *plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	p.templates.For(pod.Template).excluded.Reject(nodes, verdicts, plugins.Because(unselected))
	p.barred.Reject(nodes, verdicts, plugins.Because(barred))
}

func (p *plugin) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	return p.templates.For(pod.Template).preferred.Inputs()
}

func (p *plugin) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	p.templates.For(pod.Template).preferred.Scale(nodes, scores)
}
