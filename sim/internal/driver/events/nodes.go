package events

import (
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/state"
)

// addNodes has machines that take no time to boot.
func (p *player) addNodes(e *actor.Event) bool {
	p.API.Direct().SetNodePhase(e.Nodes, state.NodeBooting)
	p.API.Direct().SetNodePhase(e.Nodes, state.NodeReady)
	return true
}

func (p *player) cordon(e *actor.Event) (end func(), hit bool) {
	nodes := p.API.Direct().Present(e.Nodes)
	return p.API.Direct().Cordon(nodes), len(nodes) > 0
}

func (p *player) failNodes(e *actor.Event) (end func(), hit bool) {
	nodes := p.API.Direct().Present(e.Nodes)
	p.actors.PowerChanged(p.failures.Take(nodes), true)
	if e.For == nil {
		p.API.Direct().WriteOff(nodes)
	}
	return func() { p.actors.PowerChanged(p.failures.Release(nodes), false) }, len(nodes) > 0
}

func (p *player) failDisks(e *actor.Event) (end func(), hit bool) {
	nodes := p.API.Direct().Present(e.Nodes)
	var disks []state.DiskID
	for _, node := range nodes {
		for i, disk := range p.cluster.Disks(node) {
			if e.Group == "" || e.Group == p.cluster.Groups[disk.Group] {
				disks = append(disks, state.DiskID{Node: node, Disk: i})
			}
		}
		p.actors.DisksChanged(node)
	}
	for _, claim := range p.cluster.FailDisks(disks) {
		p.actors.VolumeLost(p.cluster.Claims.Get(claim).Pod)
	}
	return func() {
		for _, node := range nodes {
			p.actors.DisksChanged(node)
		}
		p.cluster.ReplaceDisks(disks)
	}, len(nodes) > 0
}
