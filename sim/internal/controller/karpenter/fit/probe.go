package fit

import (
	"slices"
	"sort"

	"github.com/ksim/ksim/sim/cluster"
)

// In a busy cluster nearly every trial of a single node fails in one way: its largest pod fits only on a node that is
// booting. That is the same for all nodes whose largest pods are alike, so one probe stands for their trials.

// probeKey is a class of pod that moves, and the number of waiting pods that have their turn before it.
type probeKey struct {
	class *cluster.Class
	after int
}

// probe is the outcome of a pass that does without no node, and that ends with such a pod.
type probe struct {
	endsOnBootingNode bool
	// used lists the nodes that took a pod. A trial without one of them would go otherwise.
	used []*Node
}

// isSureToFail is never wrong when it says so, and saves the trial.
func (s *Solver) isSureToFail(n *Node) bool {
	if len(n.movable) == 0 {
		return false
	}
	first, waiting := &n.movable[0], s.pass.waiting
	key := probeKey{first.Class, sort.Search(len(waiting), func(i int) bool { return first.isBefore(&waiting[i]) })}
	found, isKnown := s.probes[key]
	if !isKnown {
		found = s.probe(waiting[:key.after], n.movable[:1])
		s.probes[key] = found
	}
	return found.endsOnBootingNode && !slices.Contains(found.used, n)
}

func (s *Solver) probe(waiting, moving []pod) (found probe) {
	s.listPods(waiting, moving)
	s.begin(nil)
	for i := range s.pass.pods {
		s.place(&s.pass.pods[i])
	}
	s.end()
	// A missing node changes the counts of groups. It also frees limits, and so decides when a preference is given up.
	hasPreferences := func(p pod) bool { return len(p.rules.attempts) > 1 }
	found.endsOnBootingNode = s.pass.countsOnBootingNode && len(s.pass.groups) == 0 && !slices.ContainsFunc(s.pass.pods, hasPreferences)
	for _, placed := range s.pass.OnNodes {
		found.used = append(found.used, placed.Node)
	}
	return found
}
