package provisioner

import (
	"strconv"
	"strings"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
)

// couldBeMade reports whether a claim has room.
func (p *provisioner) couldBeMade(c pendingClaim) bool {
	claim := p.lookUp(c)
	return claim != nil && p.nodeFor(claim) != cluster.NoNode
}

// nodeFor returns the node on which, or near which, a claim's volume can be made now, if there is one.
func (p *provisioner) nodeFor(claim *state.Claim) cluster.NodeID {
	switch {
	case claim.Immediate && !claim.Spec.Selected && claim.Spec.OnDisks():
		return p.pickByRoom(claim.VolumeRequest)
	case claim.Immediate && !claim.Spec.Selected:
		return p.pickInTurn(claim)
	case p.canMakeOn(claim, claim.Node):
		return claim.Node
	}
	return cluster.NoNode
}

func (p *provisioner) canMakeOn(claim *state.Claim, node cluster.NodeID) bool {
	status := p.cluster.Status(node)
	switch {
	case claim.Spec.OnDisks():
		_, fits := p.cluster.PlaceVolume(node, claim.VolumeRequest)
		return fits && status&(cluster.Down|cluster.Absent) == 0
	case claim.Scope == cluster.NodeScope:
		return status&(cluster.Down|cluster.Absent) == 0
	}
	return status&cluster.Absent == 0 // The node only lends its zone.
}

// pickByRoom finds the fitting group with least free space when packing, and else with most.
func (p *provisioner) pickByRoom(request cluster.VolumeRequest) cluster.NodeID {
	best, bestFree := cluster.NoNode, int64(0)
	for node := range cluster.NodeID(len(p.cluster.Nodes())) {
		volume, fits := p.cluster.PlaceVolume(node, request)
		if !fits || p.cluster.Status(node)&^(cluster.Unreachable|cluster.DeletionCandidate) != 0 || !request.Allowed.Includes(&p.cluster.Nodes()[node]) {
			continue
		}
		free := p.cluster.FreeDisk(node)[volume.Data.Disk]
		if best == cluster.NoNode || p.pack && free < bestFree || !p.pack && free > bestFree {
			best, bestFree = node, free
		}
	}
	return best
}

// pickInTurn is for a class whose room is not known. As with external-provisioner, the claims of a StatefulSet
// take the zones or the nodes in turn, from a start that depends on its name, and those of one pod stay together.
func (p *provisioner) pickInTurn(claim *state.Claim) cluster.NodeID {
	var places []cluster.NodeID
	zones := map[string]bool{}
	for id := range cluster.NodeID(len(p.cluster.Nodes())) {
		node := &p.cluster.Nodes()[id]
		if claim.Scope == cluster.ZoneScope && zones[node.Zone] || !p.canMakeOn(claim, id) || !claim.Allowed.Includes(node) {
			continue
		}
		if claim.Scope == cluster.AnyScope {
			return id
		}
		zones[node.Zone] = true
		places = append(places, id)
	}
	if len(places) == 0 {
		return cluster.NoNode
	}
	set, ordinal := setAndOrdinal(claim)
	start := int(p.Draws.Name("places").Name(set).Uniform() * float64(len(places)))
	return places[(start+ordinal%len(places))%len(places)]
}

// setAndOrdinal reads a shared claim's name as TEMPLATE-SET-ORDINAL, and keeps only the last word of SET.
func setAndOrdinal(claim *state.Claim) (set string, ordinal int) {
	if !claim.IsShared() {
		return claim.PodName.Base, max(0, claim.PodName.Index)
	}
	words := strings.Split(claim.Spec.Key, "-")
	ordinal, err := strconv.Atoi(words[len(words)-1])
	if err != nil || ordinal < 0 {
		return claim.Spec.Key, 0
	}
	return words[len(words)-2], ordinal
}
