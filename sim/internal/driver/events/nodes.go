package events

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// switchNodes begins or ends an event on nodes.
func (p *Player) switchNodes(e *Event, nodes []cluster.NodeID, on bool) {
	switch e.Do {
	case scenario.FailNode:
		flipped := p.hold(nodes, cluster.Down, on)
		p.Kubelets.SetDown(flipped, on)
		p.Nodes.SetSilent(flipped, on)
		if e.For == nil {
			p.API.Direct().WriteOff(nodes)
		}
	case scenario.FailDisk:
		p.switchDisks(e, nodes, on)
	default:
		p.API.Direct().UpdateNodes(apiserver.NodeEvent{Nodes: p.hold(nodes, cluster.Cordoned, on), Status: cluster.Cordoned, On: on})
		if e.Do == scenario.Drain {
			p.Nodes.SetDraining(nodes, on)
		}
	}
}

// hold counts an event for or against a status, and returns the nodes whose status that flips.
func (p *Player) hold(nodes []cluster.NodeID, status cluster.NodeStatus, on bool) (flipped []cluster.NodeID) {
	for _, node := range nodes {
		h := hold{node, status}
		if !on {
			p.holds[h]--
		}
		if p.holds[h] == 0 {
			flipped = append(flipped, node)
		}
		if on {
			p.holds[h]++
		}
	}
	return flipped
}

func (p *Player) switchDisks(e *Event, nodes []cluster.NodeID, failed bool) {
	var disks []state.DiskID
	for _, node := range nodes {
		for i, disk := range p.Cluster.Disks(node) {
			if e.Group == "" || e.Group == p.Cluster.Groups[disk.Group] {
				disks = append(disks, state.DiskID{Node: node, Disk: i})
			}
		}
		p.Provisioner.DisksChanged(node)
	}
	if !failed {
		p.Cluster.ReplaceDisks(disks)
		return
	}
	for _, claim := range p.Cluster.FailDisks(disks) {
		p.Kubelets.LoseVolume(p.Cluster.Claims.Get(claim).Pod)
	}
}
