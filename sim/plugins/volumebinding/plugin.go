// Package volumebinding holds a pod to the nodes that can reach its volumes, and on which its other claims
// can get one. With storage.plugin = "csi-capacity" it is also stock Kubernetes' check of local
// disks, which takes each claim alone, so a pod can pass with room for only one.
//
// Follows pkg/scheduler/framework/plugins/volumebinding, v1.37, in which StorageCapacityScoring is on.
package volumebinding

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/volumematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/disks"
	"github.com/ksim/ksim/sim/scenario"
)

// Name is the plugin's name.
const Name = "VolumeBinding"

const (
	nodeConflict = iota
	bindConflict
	noRoom
)

type plugin struct {
	view *cluster.View
	// checksDisks is set if no other plugin looks after the nodes' disks.
	checksDisks bool
	disks       disks.Filter
	matcher     *volumematch.Matcher
	needs       needs
	usage       []classUsage // a buffer
}

// needs is the claims of one class of pods, sorted for checking.
type needs struct {
	class *cluster.Class
	// volumes and pins are where the bound claims lie, and selected where the volumes of others are being made.
	volumes        []*cluster.PersistentVolume
	pins, selected []cluster.NodeID
	// unbound has the claims that need a volume, and order their indexes.
	unbound []cluster.Claim
	order   []int
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := &plugin{
		view:        env.View,
		checksDisks: env.Scenario.Storage.Plugin == scenario.CSICapacity,
		disks:       disks.Filter{View: env.View},
		matcher:     volumematch.New(env.View),
	}
	return plugins.Plugin{Filter: p, Scorer: p}, nil
}

func (p *plugin) needsOf(class *cluster.Class) *needs {
	n := &p.needs
	if n.class == class {
		return n
	}
	*n = needs{class: class, volumes: n.volumes[:0], pins: n.pins[:0], selected: n.selected[:0], unbound: n.unbound[:0], order: n.order[:0]}
	for _, claim := range class.Claims {
		if claim.Volume != nil {
			n.volumes = append(n.volumes, claim.Volume)
			continue
		}
		if claim.Selected && !claim.Bound && (p.checksDisks || !claim.OnDisks()) {
			n.selected = append(n.selected, claim.Node)
		}
		if !claim.OnDisks() {
			n.unbound = append(n.unbound, claim)
		}
	}
	for _, request := range class.Volumes {
		n.unbound = append(n.unbound, cluster.Claim{VolumeRequest: request, ClaimTerms: plainTerms})
	}
	for _, pin := range class.Pins {
		isBoundThere := func(c cluster.Claim) bool { return c.Bound && c.OnDisks() && c.Node == pin }
		if p.checksDisks && (!slices.Contains(n.selected, pin) || slices.ContainsFunc(class.Claims, isBoundThere)) {
			n.pins = append(n.pins, pin)
		}
	}
	n.order = volumematch.SmallestFirst(n.order, n.unbound)
	return n
}

var plainTerms = &cluster.ClaimTerms{}

func (*plugin) Reasons() []plugins.Reason {
	return []plugins.Reason{
		nodeConflict: {Text: disks.StockTexts("").WrongNode, Kind: plugins.VolumeReach, Wakes: plugins.NodeJoined},
		bindConflict: {
			Text: "node(s) didn't find available persistent volumes to bind",
			Kind: plugins.VolumeReach, Wakes: plugins.StorageChanged,
		},
		noRoom: {Text: "node(s) did not have enough free storage", Kind: plugins.DiskCapacity, Wakes: plugins.StorageChanged},
	}
}

func (p *plugin) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	inputs := plugins.Nothing
	if p.checksDisks {
		inputs = p.disks.FilterInputs(pod)
	}
	for i := range pod.Claims {
		switch claim := &pod.Claims[i]; {
		case volumematch.Seeks(claim): // A volume that many nodes reach is taken with no change to most of them.
			return plugins.Anything
		case !claim.OnDisks() || claim.Allowed != nil:
			inputs = plugins.OneNode
		}
	}
	return inputs
}

func (p *plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	n := p.needsOf(pod.Class)
	for i, node := range nodes { // A node may fail on both counts.
		verdicts[i] = p.checkBound(n, node) | p.checkUnbound(n, node)
	}
}

func (p *plugin) checkBound(n *needs, node cluster.NodeID) plugins.Verdict {
	isOutOfReach := func(volume *cluster.PersistentVolume) bool { return !p.view.Reaches(node, volume) }
	if hasOther(n.pins, node) || slices.ContainsFunc(n.volumes, isOutOfReach) {
		return plugins.Because(nodeConflict)
	}
	return plugins.Fits
}

// checkUnbound stops at the first claim that gets neither a static volume nor a new one.
func (p *plugin) checkUnbound(n *needs, node cluster.NodeID) plugins.Verdict {
	if hasOther(n.selected, node) {
		return plugins.Because(bindConflict)
	}
	matched := p.matcher.Match(n.unbound, n.order, node)
	for _, i := range n.order {
		switch claim := &n.unbound[i]; {
		case matched[i] != nil:
		case claim.Static || !claim.Allowed.Includes(&p.view.Nodes()[node]):
			return plugins.Because(bindConflict)
		case p.checksDisks && claim.OnDisks() && !p.disks.FitsAlone(claim.VolumeRequest, node):
			return plugins.Because(noRoom)
		}
	}
	return plugins.Fits
}

func hasOther(nodes []cluster.NodeID, node cluster.NodeID) bool {
	return slices.ContainsFunc(nodes, func(other cluster.NodeID) bool { return other != node })
}
