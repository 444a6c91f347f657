// Package applimit keeps a trace's limits on how many pods of one app share a node.
//
// Kubernetes has no such plugin. The limits are the max_instance_per_node of Alibaba's DLRM trace.
package applimit

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Name is the plugin's name.
const Name = "AppLimit"

// placed lists, by node, the template of each pod that has an app.
type placed [][]*cluster.Template

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := make(placed, len(env.View.Nodes()))
	return plugins.Plugin{Filter: p, Tracker: p}, nil
}

func (placed) Reasons() []plugins.Reason {
	const text = "node(s) had the most pods of this app that its limit allows"
	return []plugins.Reason{{Text: text, Wakes: plugins.PodRemoved}}
}

func (placed) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if pod.App == "" {
		return plugins.Nothing
	}
	return plugins.OneNode
}

// Filter also heeds the limits of the pods that are there, since those of one app may differ.
func (p placed) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	for i, node := range nodes {
		count := 1
		limit := pod.MaxPerNode // 0 means no limit
		for _, other := range p[node] {
			if other.App != pod.App || other.Workload != pod.Workload {
				continue
			}
			count++
			if limit == 0 || other.MaxPerNode > 0 && other.MaxPerNode < limit {
				limit = other.MaxPerNode
			}
		}
		if limit > 0 && count > limit {
			verdicts[i] = plugins.Because(0)
		}
	}
}

func (p placed) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	switch {
	case pod.App == "":
	case delta > 0:
		p[node] = append(p[node], pod.Template)
	default:
		i := slices.Index(p[node], pod.Template)
		p[node] = slices.Delete(p[node], i, i+1)
	}
}
