package fit

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/requirement"
)

// Follows existingnode.go.

// Node is a node that exists or is on its way, whether or not it is Karpenter's own.
type Node struct {
	*cluster.Node
	ID     cluster.NodeID
	Status cluster.NodeStatus
	Pods   []*fleet.Pod
	// Owner is nil for a node that is not Karpenter's. Capacity is what it takes of that pool's limits.
	Owner    *Pool
	Capacity cluster.Amounts

	IsInitialized, IsDeleting bool
	// IsSettling is set while its consolidateAfter runs. No consolidation counts on it then.
	IsSettling bool

	// free is what is left once its DaemonSets have their pods. ownRoom is its room outside any pass, unless it is deleting.
	free    cluster.Amounts
	ownRoom cluster.Compute
	// index is its place in the snapshot, and guests lists the pods that the present pass has put on it.
	index  int
	guests []*fleet.Pod
	// movable holds its pods that need a place elsewhere if it goes, in the order of a pass.
	movable []pod
}

// Refresh must follow a change to a node's pods.
func (s *Solver) Refresh(n *Node) {
	n.free = append(n.free[:0], n.Allocatable...)
	for _, p := range n.Pods {
		subtract(n.free, p.Requests)
	}
	if len(s.daemons) > 0 {
		s.reserveForDaemons(n)
	}
	n.ownRoom = n.room()
}

func (s *Solver) reserveForDaemons(n *Node) {
	missing := make(cluster.Amounts, s.resources)
	for _, daemon := range s.daemons {
		// Only the last attempt overlooks PreferNoSchedule.
		attempts := s.rulesOf(daemon.Template).attempts
		if attempts[len(attempts)-1].tolerates(n.Taints) && attempts[0].required.AreMetBy(n.Labels) {
			add(missing, daemon.Requests)
		}
	}
	for _, p := range n.Pods {
		if p.Origin.Daemon {
			subtract(missing, p.Requests)
		}
	}
	for r, amount := range missing {
		n.free[r] -= max(0, amount)
	}
}

// view is the present snapshot.
type view struct {
	snapshot int // its number
	nodes    []*Node
	bySlot   []*Node
	// room has each node's free CPU and memory in the present pass, and roomBefore what it has outside any.
	room, roomBefore []cluster.Compute
	// Most nodes are full, so each size of pod keeps a list of those that are not.
	roomyNodes map[cluster.Compute]*roomyNodes
	probes     map[probeKey]probe
	// placed is nil until a group needs it.
	placed  []placedPods
	choices map[*cluster.Class][]*requirement.Set
}

// roomyNodes lists the nodes that have the CPU and memory for some size of pod. It grows as far as a pass needs it.
type roomyNodes struct {
	indexes []int
	// scanned counts the nodes that have been looked at.
	scanned int
	// filled counts the first indexes, on which the pass with this number has left too little.
	filled, pass int
}

// closed is the room of a node that takes no pod.
var closed = cluster.Compute{CPU: -1, Memory: -1}

type placedPods struct {
	template *cluster.Template
	pods     []*fleet.Pod
}

// Snapshot names the nodes that the next passes see, in the order in which they are tried. They must not change meanwhile.
func (s *Solver) Snapshot(nodes []*Node) {
	s.snapshot++
	s.nodes = nodes
	s.room = s.room[:0]
	clear(s.roomyNodes)
	clear(s.probes)
	s.placed = nil
	clear(s.choices)
	for _, p := range s.Pools {
		clear(p.used)
		p.nodes = 0
	}
	for i, n := range nodes {
		n.index = i
		s.bySlot[n.ID] = n
		if n.IsDeleting {
			s.room = append(s.room, closed)
			continue
		}
		s.room = append(s.room, n.ownRoom)
		if n.Owner != nil {
			n.Owner.count(n)
		}
	}
	s.roomBefore = append(s.roomBefore[:0], s.room...)
}

func (n *Node) room() cluster.Compute {
	if n.free[cluster.Pods] < 1 {
		return closed
	}
	return cluster.Compute{CPU: n.free[cluster.CPU], Memory: n.free[cluster.Memory]}
}

func (s *Solver) podsByTemplate() []placedPods {
	if s.placed != nil {
		return s.placed
	}
	index := map[*cluster.Template]int{}
	for _, n := range s.nodes {
		for _, p := range n.Pods {
			i, isListed := index[p.Template]
			if !isListed {
				i = len(s.placed)
				index[p.Template] = i
				s.placed = append(s.placed, placedPods{template: p.Template})
			}
			s.placed[i].pods = append(s.placed[i].pods, p)
		}
	}
	return s.placed
}

// firstNodeFor returns the first node that takes a pod, or nil.
func (s *Solver) firstNodeFor(p *pod, a *attempt, groups []*group) *Node {
	roomy := s.roomyNodes[p.size]
	if roomy == nil {
		roomy = &roomyNodes{}
		s.roomyNodes[p.size] = roomy
	}
	if roomy.pass != s.pass.number {
		roomy.pass = s.pass.number
		roomy.filled = 0
	}
	for at := roomy.filled; at < len(roomy.indexes) || roomy.grow(s.roomBefore, p.size); at++ {
		switch i := roomy.indexes[at]; {
		case holds(s.room[i], p.size):
			if s.takes(s.nodes[i], p, a, groups) {
				return s.nodes[i]
			}
		case at == roomy.filled:
			roomy.filled++
		}
	}
	return nil
}

// grow reports whether there was another node to list.
func (r *roomyNodes) grow(room []cluster.Compute, size cluster.Compute) bool {
	for r.scanned < len(room) {
		r.scanned++
		if holds(room[r.scanned-1], size) {
			r.indexes = append(r.indexes, r.scanned-1)
			return true
		}
	}
	return false
}

func holds(room, size cluster.Compute) bool {
	return size.CPU <= room.CPU && size.Memory <= room.Memory
}

func (s *Solver) takes(n *Node, p *pod, a *attempt, groups []*group) bool {
	for r, free := range n.free {
		if p.Requests[r] > free {
			return false
		}
	}
	if n.IsSettling && p.role == moving || n.Status&a.barred != 0 {
		return false
	}
	suitsVolumes := func(choice *requirement.Set) bool { return choice.AreMetBy(n.Labels) }
	return a.tolerates(n.Taints) && a.wanted.AreMetBy(n.Labels) && nodematch.AcceptsModel(p.Template, n.Node) &&
		slices.ContainsFunc(s.volumeChoices(p.Class), suitsVolumes) && !n.exceedsAttachLimit(p.Class) &&
		!s.lacksPorts(n, p) && s.nodeMeetsGroups(groups, p.Template, a, n)
}

func (s *Solver) lacksPorts(n *Node, p *pod) bool {
	takesOne := func(other *fleet.Pod) bool { return conflict(p.rules.ports, s.rulesOf(other.Template).ports) }
	return len(p.rules.ports) > 0 && (slices.ContainsFunc(n.Pods, takesOne) || slices.ContainsFunc(n.guests, takesOne))
}

func (s *Solver) addToNode(n *Node, p *pod) {
	n.guests = append(n.guests, p.Pod)
	subtract(n.free, p.Requests)
	s.room[n.index] = n.room()
	for _, g := range s.pass.groups {
		if s.counts(g, p.Template) {
			g.countOnNode(n, 1)
		}
	}
}
