// Package nodevolumelimits keeps a node within the number of volumes that each CSI driver can attach to it.
//
// Follows pkg/scheduler/framework/plugins/nodevolumelimits/csi.go, v1.37.
package nodevolumelimits

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
)

// Name is the plugin's name.
const Name = "NodeVolumeLimits"

// onNode names a claim or a driver on one node.
type onNode struct {
	node cluster.NodeID
	name string
}

type plugin struct {
	nodes []cluster.Node
	// users counts the pods that use a claim on a node, and attached the volumes of a driver there.
	users, attached map[onNode]int
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := &plugin{nodes: env.View.Nodes(), users: map[onNode]int{}, attached: map[onNode]int{}}
	return plugins.Plugin{Filter: p, Tracker: p}, nil
}

func (p *plugin) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	for _, v := range pod.Attached {
		claim := onNode{node, v.Claim}
		before := p.users[claim]
		p.users[claim] += delta
		// A claim is attached once, however many pods use it. A volume with no claim is never shared.
		if v.Claim == "" || before == 0 || p.users[claim] == 0 {
			p.attached[onNode{node, v.Driver}] += delta
		}
	}
}

func (*plugin) Reasons() []plugins.Reason {
	return []plugins.Reason{
		{Text: "node(s) exceed max volume count", Kind: plugins.NodeCapacity, Wakes: plugins.PodRemoved},
	}
}

func (*plugin) FilterInputs(pod *plugins.Pod) plugins.Inputs { return static.IfAttached(pod) }

func (p *plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	if len(pod.Attached) == 0 {
		return
	}
	for i, node := range nodes {
		if p.exceedsLimit(pod, node) {
			verdicts[i] = plugins.Because(0)
		}
	}
}

// exceedsLimit reports whether the volumes that a pod would newly attach to a node are too many for a driver.
func (p *plugin) exceedsLimit(pod *plugins.Pod, node cluster.NodeID) bool {
	added := map[string]int{} // by driver
	seen := map[string]bool{} // by claim
	for _, v := range pod.Attached {
		limit, limited := p.nodes[node].AttachLimits[v.Driver]
		if !limited {
			continue
		}
		if v.Claim != "" && (seen[v.Claim] || p.users[onNode{node, v.Claim}] > 0) {
			continue // It is counted already.
		}
		seen[v.Claim] = true
		added[v.Driver]++
		if p.attached[onNode{node, v.Driver}]+added[v.Driver] > limit {
			return true
		}
	}
	return false
}
