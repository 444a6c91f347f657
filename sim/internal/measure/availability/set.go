package availability

import (
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// counts is a set's replicas at one time. None is above the one before it.
type counts struct{ wanted, due, serving int }

func (c counts) down() int { return c.due - c.serving }

// set counts the replicas of one set.
//
// A Deployment's are alike, so any pod that serves stands in for any other. A StatefulSet has a place for each
// ordinal, and a DaemonSet one for each node, which only its own pods can fill.
type set struct {
	*workload.Set
	counts
	created bool
	spec    apiserver.SetEvent
	// pods counts all that serve, the surplus ones too.
	pods    int
	places  map[int]place
	tally   tally
	history history
}

type place struct {
	isWanted, isDue bool
	// pods counts those that serve here. A DaemonSet that surges has two.
	pods int
}

func (s *set) hasPlaces() bool { return s.Kind != scenario.KindDeployment }

func (s *set) resize(replicas int) {
	if !s.hasPlaces() {
		s.wanted = replicas
		s.recount()
		return
	}
	was := s.wanted
	for ordinal := min(was, replicas); ordinal < max(was, replicas); ordinal++ {
		s.setWanted(ordinal, ordinal < replicas)
	}
}

func (s *set) addServing(at, delta int) {
	s.pods += delta
	if !s.hasPlaces() {
		s.recount()
		return
	}
	p := s.places[at]
	p.pods += delta
	s.replace(at, p)
}

// recount is for a set without places.
func (s *set) recount() {
	s.serving = min(s.pods, s.wanted)
	s.due = min(max(s.due, s.serving), s.wanted)
}

func (s *set) setWanted(at int, isWanted bool) {
	p := s.places[at]
	if p.isWanted != isWanted {
		p.isWanted = isWanted
		s.replace(at, p)
	}
}

func (s *set) replace(at int, p place) {
	p.isDue = p.isWanted && (p.isDue || p.pods > 0)
	s.count(s.places[at], -1)
	s.count(p, 1)
	s.places[at] = p
}

func (s *set) count(p place, sign int) {
	if p.isWanted {
		s.wanted += sign
	}
	if p.isDue {
		s.due += sign
	}
	if p.isDue && p.pods > 0 {
		s.serving += sign
	}
}
