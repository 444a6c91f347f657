package events

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/state"
)

// addNodes has machines that take no time to boot.
func (p *player) addNodes(e *actor.Event) bool {
	p.API.Direct().SetNodePhase(e.Nodes, state.NodeBooting)
	p.API.Direct().SetNodePhase(e.Nodes, state.NodeReady)
	return true
}

func (p *player) removeEvent(e *actor.Event) bool {
	nodes := p.API.Direct().Present(e.Nodes)
	if e.Count > 0 {
		nodes = nodes[max(0, len(nodes)-e.Count):]
	}
	p.removeNodes(nodes)
	return len(nodes) > 0
}

// removeNodes switches machines off, with all that their disks hold, and deletes their Node objects.
func (p *player) removeNodes(nodes []cluster.NodeID) {
	store := p.API.Direct()
	p.actors.PowerChanged(store.Outages.Take(nodes), true)
	if disks := p.disksOf(nodes, ""); len(disks) > 0 {
		p.cluster.FailDisks(disks)
	}
	store.SetNodePhase(nodes, state.NodeAbsent)
}

// disksOf lists some nodes' disks: those of a group, or with "" all.
func (p *player) disksOf(nodes []cluster.NodeID, group string) (disks []state.DiskID) {
	for _, node := range nodes {
		for i, disk := range p.cluster.Disks(node) {
			if group == "" || group == p.cluster.Groups[disk.Group] {
				disks = append(disks, state.DiskID{Node: node, Disk: i})
			}
		}
	}
	return disks
}

func (p *player) cordon(e *actor.Event) (end func(), hit bool) {
	nodes := p.API.Direct().Present(e.Nodes)
	return p.API.Direct().Cordon(nodes), len(nodes) > 0
}

func (p *player) failNodes(e *actor.Event) (end func(), hit bool) {
	store := p.API.Direct()
	nodes := store.Present(e.Nodes)
	p.actors.PowerChanged(store.Outages.Take(nodes), true)
	if e.For == nil {
		store.WriteOff(nodes)
	}
	survivors := store.Survivors(nodes)
	return func() { p.actors.PowerChanged(store.Outages.Release(survivors()), false) }, len(nodes) > 0
}

func (p *player) failDisks(e *actor.Event) (end func(), hit bool) {
	nodes := p.API.Direct().Present(e.Nodes)
	disks := p.disksOf(nodes, e.Group)
	for _, node := range nodes {
		p.actors.DisksChanged(node)
	}
	for _, claim := range p.cluster.FailDisks(disks) {
		p.actors.VolumeLost(p.cluster.Claims.Get(claim).Pod)
	}
	survivors := p.API.Direct().Survivors(nodes)
	return func() {
		for _, node := range survivors() {
			p.actors.DisksChanged(node)
		}
		p.cluster.ReplaceDisks(p.disksOf(survivors(), e.Group))
	}, len(nodes) > 0
}
