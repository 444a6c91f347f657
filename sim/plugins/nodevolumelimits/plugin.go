// Package nodevolumelimits keeps a node within the number of volumes that each CSI driver can attach to it.
//
// Follows pkg/scheduler/framework/plugins/nodevolumelimits/csi.go, v1.37.
package nodevolumelimits

import (
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/csidrivers"
	"github.com/ksim/ksim/sim/plugins"
)

// Name is the plugin's name.
const Name = "NodeVolumeLimits"

// volume is one that counts against a driver. It has no name if no other pod can use it.
type volume struct {
	driver *driver
	name   string
}

type volumeOnNode struct {
	node cluster.NodeID
	volume
}

// driver has a limit on some node. Its counts are lists by node, since each new class of pods asks about every node.
type driver struct{ limit, attached []int }

type plugin struct {
	limited map[string]*driver
	// users counts the pods that use a volume on a node.
	users   map[volumeOnNode]int
	volumes []volume // a buffer
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := &plugin{limited: map[string]*driver{}, users: map[volumeOnNode]int{}}
	nodes := env.View.Nodes()
	for i := range nodes {
		for name, limit := range nodes[i].AttachLimits {
			if p.limited[name] == nil {
				p.limited[name] = &driver{limit: slices.Repeat([]int{math.MaxInt}, len(nodes)), attached: make([]int, len(nodes))}
			}
			p.limited[name].limit[i] = limit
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
		if v.driver != nil && (v.name == "" || !slices.Contains(p.volumes, v)) {
			p.volumes = append(p.volumes, v)
		}
	}
	for i := range pod.Claims {
		add(volume{p.limited[pod.Claims[i].Driver()], pod.Claims[i].Key})
	}
	for i := range pod.Spec.Volumes {
		driver, disk := csidrivers.OfInlineVolume(&pod.Spec.Volumes[i].VolumeSource)
		add(volume{p.limited[driver], "inline " + disk})
	}
	return p.volumes
}

func (p *plugin) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	for _, v := range p.volumesOf(pod) {
		here := volumeOnNode{node, v}
		before := p.users[here]
		p.users[here] += delta
		// A volume is attached once, however many pods use it.
		if v.name == "" || before == 0 || p.users[here] == 0 {
			v.driver.attached[node] += delta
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
	for _, v := range volumes {
		room := v.driver.limit[node] - v.driver.attached[node]
		if room >= len(volumes) { // Then it does not matter which of them are there already.
			continue
		}
		added := 0
		for _, other := range volumes {
			if other.driver == v.driver && (other.name == "" || p.users[volumeOnNode{node, other}] == 0) {
				added++
			}
		}
		if added > max(0, room) {
			return true
		}
	}
	return false
}
