// Package nodevolumelimits keeps a node within the number of volumes that each CSI driver can attach to it.
//
// Follows pkg/scheduler/framework/plugins/nodevolumelimits/csi.go, v1.37.
package nodevolumelimits

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/csidrivers"
	"github.com/ksim/ksim/sim/plugins"
)

// Name is the plugin's name.
const Name = "NodeVolumeLimits"

// volume is one that counts against a driver. It has no name if no other pod can use it.
type volume struct{ driver, name string }

type onNode[T comparable] struct {
	node cluster.NodeID
	what T
}

type plugin struct {
	nodes []cluster.Node
	// limited holds the drivers that have a limit on some node.
	limited map[string]bool
	// users counts the pods that use a volume on a node, and attached the volumes of a driver there.
	users    map[onNode[volume]]int
	attached map[onNode[string]]int
	volumes  []volume // a buffer
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := &plugin{
		nodes:    env.View.Nodes(),
		limited:  map[string]bool{},
		users:    map[onNode[volume]]int{},
		attached: map[onNode[string]]int{},
	}
	for i := range p.nodes {
		for driver := range p.nodes[i].AttachLimits {
			p.limited[driver] = true
		}
	}
	return plugins.Plugin{Filter: p, Tracker: p}, nil
}

// volumesOf lists, until its next call, those of a pod's volumes that some node has a limit for.
func (p *plugin) volumesOf(pod *plugins.Pod) []volume {
	if len(p.limited) == 0 {
		return nil
	}
	p.volumes = p.volumes[:0]
	add := func(v volume) {
		if p.limited[v.driver] && (v.name == "" || !slices.Contains(p.volumes, v)) {
			p.volumes = append(p.volumes, v)
		}
	}
	for i := range pod.Claims {
		add(volume{pod.Claims[i].Driver(), pod.Claims[i].Key})
	}
	for i := range pod.Spec.Volumes {
		driver, disk := csidrivers.OfInlineVolume(&pod.Spec.Volumes[i].VolumeSource)
		add(volume{driver, "inline " + disk})
	}
	return p.volumes
}

func (p *plugin) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	for _, v := range p.volumesOf(pod) {
		here := onNode[volume]{node, v}
		before := p.users[here]
		p.users[here] += delta
		// A volume is attached once, however many pods use it.
		if v.name == "" || before == 0 || p.users[here] == 0 {
			p.attached[onNode[string]{node, v.driver}] += delta
		}
	}
}

func (*plugin) Reasons() []plugins.Reason {
	return []plugins.Reason{
		{Text: "node(s) exceed max volume count", Kind: plugins.NodeCapacity, Wakes: plugins.PodRemoved},
	}
}

func (p *plugin) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if len(p.volumesOf(pod)) == 0 {
		return plugins.Nothing
	}
	return plugins.OneNode
}

func (p *plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	volumes := p.volumesOf(pod)
	for i, node := range nodes {
		if p.exceedsLimit(volumes, node) {
			verdicts[i] = plugins.Because(0)
		}
	}
}

// exceedsLimit reports whether the volumes that would newly be attached to a node are too many for a driver.
func (p *plugin) exceedsLimit(volumes []volume, node cluster.NodeID) bool {
	added := map[string]int{} // by driver
	for _, v := range volumes {
		limit, limited := p.nodes[node].AttachLimits[v.driver]
		if !limited || v.name != "" && p.users[onNode[volume]{node, v}] > 0 {
			continue
		}
		added[v.driver]++
		if p.attached[onNode[string]{node, v.driver}]+added[v.driver] > limit {
			return true
		}
	}
	return false
}
