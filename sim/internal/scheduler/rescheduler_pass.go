package scheduler

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// reschedulingPass is the plugins.Pass of one call. It panics at a plugin's mistake, which is then reported as that plugin's.
type reschedulingPass struct {
	*rescheduler
	// listed has the pods that the plugin has been given.
	listed map[*plugins.Pod]*podState
	// bound is by node, and nil until it is needed.
	bound              [][]*podState
	hasEvicted, isOver bool
}

func (r *reschedulingPass) Unschedulable() []plugins.PodInfo {
	r.checkIsOpen()
	r.interruptStreak()
	var waiting []*podState
	for _, p := range r.pods.All() {
		isQueued := p.location == inActiveQ || p.location == inBackoff || p.location == inUnschedulablePods
		// No room would help a pod that its claims turn away.
		if isQueued && p.diagnosis != nil && p.Node == cluster.NoNode && r.resolveClaims(p).Message == "" {
			waiting = append(waiting, p)
		}
	}
	return r.list(waiting)
}

func (r *reschedulingPass) PodsOn(node cluster.NodeID) []plugins.PodInfo {
	r.checkIsOpen()
	if r.bound == nil {
		r.bound = make([][]*podState, len(r.cache.Nodes()))
		for _, p := range r.pods.All() {
			if p.confirmed && p.Node != cluster.NoNode {
				r.bound[p.Node] = append(r.bound[p.Node], p)
			}
		}
	}
	r.bound[node] = slices.DeleteFunc(r.bound[node], isLeaving)
	return r.list(r.bound[node])
}

func isLeaving(p *podState) bool { return p.Terminating || p.Preempted || p.evicted }

func (r *reschedulingPass) list(pods []*podState) []plugins.PodInfo {
	if r.listed == nil {
		r.listed = map[*plugins.Pod]*podState{}
	}
	infos := make([]plugins.PodInfo, len(pods))
	for i, p := range pods {
		r.listed[&p.Pod] = p
		infos[i] = r.describe(p)
	}
	slices.SortStableFunc(infos, func(a, b plugins.PodInfo) int { return cmp.Compare(a.Since, b.Since) })
	return infos
}

func (r *reschedulingPass) checkIsOpen() {
	if r.isOver {
		panic("a Pass was used after its Reschedule had returned")
	}
}

func (r *reschedulingPass) find(pod *plugins.Pod) *podState {
	r.checkIsOpen()
	p := r.listed[pod]
	if p == nil {
		panic("a Pass was given a pod that it had not listed")
	}
	return p
}

func (r *reschedulingPass) Fits(moves ...plugins.Move) bool {
	trial := r.cache.BeginTrial()
	defer trial.Undo()
	for _, move := range moves {
		trial.Remove(&r.find(move.Pod).PodInfo)
	}
	for _, move := range moves {
		if move.Node == cluster.NoNode {
			continue
		}
		p := r.find(move.Pod)
		decider := cmp.Or(p.decider, r.cache.DefaultDecider())
		if !trial.Fits(decider, &p.PodInfo, move.Node) {
			return false
		}
		devices, err := decider.PickDevices(&p.Pod, move.Node)
		r.Engine.Fail(err)
		trial.Place(&p.PodInfo, move.Node, devices)
	}
	return true
}

func (r *reschedulingPass) Evict(victim, waiting *plugins.Pod) {
	p := r.find(victim)
	if p.Node == cluster.NoNode {
		panic("Evict was given a victim that has no node")
	}
	if isLeaving(p) {
		return
	}
	ev := eviction{victim: p.Ref}
	if waiting != nil {
		nominee := r.find(waiting)
		if nominee.Node != cluster.NoNode {
			panic("Evict was given a waiting pod that has a node")
		}
		ev.preemptor = nominee.Ref
		r.makingRoom = append(r.makingRoom, ev)
		if nominee.Nominated != p.Node {
			r.nominate(nominee, p.Node)
			r.markNominated.Send(r.client, unschedulableMark{nominee.Ref, p.Node})
		}
	}
	p.evicted = true
	r.hasEvicted = true
	r.evict.Send(r.client, ev)
}
