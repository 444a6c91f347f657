package fit

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
)

// Follows queue.go.

// role is why a pod is in a pass.
type role uint8

const (
	pending role = iota
	// leaving is a pod of a node that is being deleted, and moving one of a node that the pass is to do without.
	leaving
	moving
)

type pod struct {
	*fleet.Pod
	rules *rules
	role  role
	// These decide the order. They are copies, since sorting is most of a trial's work.
	size   cluster.Compute
	second time.Duration
	draws  engine.Key
	// failedAt is the length of the queue when it last found no place, or 0.
	failedAt int
}

// SetWaiting names the pods that each pass must place: those that are pending, and those of nodes that are being deleted.
func (s *Solver) SetWaiting(pods []*fleet.Pod) {
	s.pass.waiting = s.pass.waiting[:0]
	for _, p := range pods {
		role := pending
		if p.Bound != cluster.NoNode {
			role = leaving
		}
		s.pass.waiting = append(s.pass.waiting, s.newPod(p, role))
	}
	slices.SortFunc(s.pass.waiting, largestFirst)
}

// SetMovable names the pods that a pass without a node must place.
func (s *Solver) SetMovable(n *Node, pods []*fleet.Pod) {
	n.movable = n.movable[:0]
	for _, p := range pods {
		n.movable = append(n.movable, s.newPod(p, moving))
	}
	slices.SortFunc(n.movable, largestFirst)
}

func (s *Solver) newPod(p *fleet.Pod, role role) pod {
	return pod{
		Pod:    p,
		rules:  s.rulesOf(p.Template),
		role:   role,
		size:   cluster.Compute{CPU: p.Requests[cluster.CPU], Memory: p.Requests[cluster.Memory]},
		second: time.Duration(p.Created).Truncate(time.Second),
		draws:  p.Draws,
	}
}

// isBefore puts the largest first. It then goes by whole seconds, as timestamps do, and by a draw in place of the random UID.
func (p *pod) isBefore(other *pod) bool {
	switch {
	case p.size.CPU != other.size.CPU:
		return p.size.CPU > other.size.CPU
	case p.size.Memory != other.size.Memory:
		return p.size.Memory > other.size.Memory
	case p.second != other.second:
		return p.second < other.second
	}
	return p.draws < other.draws
}

func largestFirst(a, b pod) int {
	if a.isBefore(&b) {
		return -1
	}
	if b.isBefore(&a) {
		return 1
	}
	return 0
}

// listPods merges the pods that are to move with those that wait.
func (s *Solver) listPods(waiting, moving []pod) {
	pass := &s.pass
	pass.pods = appendMerged(pass.pods[:0], waiting, moving)
	pass.merged = pass.merged[:0]
}

// movableOf merges the lists of one or more nodes, which are sorted already, by halves.
func (pass *pass) movableOf(nodes []*Node) []pod {
	if len(nodes) == 1 {
		return nodes[0].movable
	}
	first, second := pass.movableOf(nodes[:len(nodes)/2]), pass.movableOf(nodes[len(nodes)/2:])
	start := len(pass.merged)
	pass.merged = appendMerged(pass.merged, first, second)
	return pass.merged[start:]
}

func appendMerged(merged, a, b []pod) []pod {
	for len(a) > 0 && len(b) > 0 {
		if b[0].isBefore(&a[0]) {
			a, b = b, a
		}
		run := 1
		for run < len(a) && a[run].isBefore(&b[0]) {
			run++
		}
		merged = append(merged, a[:run]...)
		a = a[run:]
	}
	return append(append(merged, a...), b...)
}
