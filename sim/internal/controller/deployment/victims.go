package deployment

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
)

// A ReplicaSet that shrinks deletes first the pods with no node, then those that do not run, and then those that
// are not Ready. Among equals go those with a lower deletion cost, then those on a node with more of the Deployment's
// pods, and then the youngest. Follows ActivePodsWithRanks in pkg/controller/controller_utils.go, v1.37.
//
// Pods that differ only in age form a group, so that a change to a node's count moves a few groups, and not each pod.

type group struct {
	owner *replicaSet
	stage int
	cost  int32
	crowd *crowd
	// crowding is its copy of crowd.pods, since a heap can be mended for only one change at a time.
	crowding int
	// pods has the youngest last.
	pods []*pod
	// index is its place in its owner's heap.
	index int
}

// crowd is a Deployment's active pods on one node.
type crowd struct {
	pods   int
	groups []*group
}

func stageOf(p *pod) int {
	switch {
	case p.Node == cluster.NoNode:
		return 0
	case !p.Running:
		return 1
	case !p.Ready:
		return 2
	}
	return 3
}

func youngerLast(a, b *pod) int {
	return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Notes.ordinal, b.Notes.ordinal))
}

func (rs *replicaSet) addActive(p *pod) {
	p.Notes.index = len(rs.active)
	rs.active = append(rs.active, p)
	if rs.owner.crowding != nil {
		rs.rank(p)
	}
}

func (rs *replicaSet) removeActive(p *pod, was replicas.Status) {
	last := rs.active[len(rs.active)-1]
	last.Notes.index = p.Notes.index
	rs.active[p.Notes.index] = last
	rs.active = rs.active[:len(rs.active)-1]
	if rs.owner.crowding != nil {
		rs.leaveGroup(p)
		rs.owner.crowding[was.Node].add(-1)
	}
}

// rank puts an active pod in its group.
func (rs *replicaSet) rank(p *pod) {
	crowding := rs.owner.crowding
	if crowding[p.Node] == nil {
		crowding[p.Node] = &crowd{}
	}
	on := crowding[p.Node]
	stage := stageOf(p)
	i := slices.IndexFunc(on.groups, func(g *group) bool { return g.owner == rs && g.stage == stage && g.cost == p.Notes.cost })
	if i < 0 {
		p.Notes.group = &group{owner: rs, stage: stage, cost: p.Notes.cost, crowd: on, pods: []*pod{p}}
		on.groups = append(on.groups, p.Notes.group)
		heap.Push(&rs.groups, p.Notes.group)
	} else {
		g := on.groups[i]
		at, _ := slices.BinarySearchFunc(g.pods, p, youngerLast)
		g.pods = slices.Insert(g.pods, at, p)
		p.Notes.group = g
		heap.Fix(&rs.groups, g.index)
	}
	on.add(1)
}

func (on *crowd) add(pods int) {
	on.pods += pods
	for _, g := range on.groups {
		g.crowding = on.pods
		heap.Fix(&g.owner.groups, g.index)
	}
}

func (rs *replicaSet) leaveGroup(p *pod) {
	g := p.Notes.group
	if g == nil {
		return
	}
	p.Notes.group = nil
	at := len(g.pods) - 1
	if g.pods[at] != p {
		at = slices.Index(g.pods, p)
	}
	if len(g.pods) == 1 {
		heap.Remove(&rs.groups, g.index)
		g.crowd.groups = slices.DeleteFunc(g.crowd.groups, func(other *group) bool { return other == g })
		return
	}
	g.pods = slices.Delete(g.pods, at, at+1)
	heap.Fix(&rs.groups, g.index)
}

// chooseVictims returns n pods to delete. As upstream, the nodes' counts stay as they are while it chooses.
func (rs *replicaSet) chooseVictims(n int) []*pod {
	if d := rs.owner; n > 0 && d.crowding == nil {
		d.crowding = map[cluster.NodeID]*crowd{}
		for _, sibling := range d.replicaSets {
			for _, p := range slices.SortedFunc(slices.Values(sibling.active), youngerLast) {
				sibling.rank(p)
			}
		}
	}
	var victims []*pod
	for len(victims) < n {
		p := rs.groups[0].youngest()
		rs.leaveGroup(p)
		victims = append(victims, p)
	}
	return victims
}

func (g *group) youngest() *pod { return g.pods[len(g.pods)-1] }

// groupHeap has the group of the next victim first.
type groupHeap []*group

func (h groupHeap) Len() int { return len(h) }

func (h groupHeap) Less(i, j int) bool {
	a, b := h[i], h[j]
	if order := cmp.Or(a.stage-b.stage, cmp.Compare(a.cost, b.cost), b.crowding-a.crowding); order != 0 {
		return order < 0
	}
	return youngerLast(a.youngest(), b.youngest()) > 0
}

func (h groupHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index = i
	h[j].index = j
}

func (h *groupHeap) Push(x any) {
	g := x.(*group)
	g.index = len(*h)
	*h = append(*h, g)
}

func (h *groupHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
