package cycle

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/workload"
)

// Obstacle is a kind of reason for which a Workload is not admitted.
type Obstacle uint8

// The obstacles. Of several flavors, the one with the latest of the first four is nearest to fitting.
const (
	// Untried is the Obstacle of a Workload that has not been a head yet.
	Untried Obstacle = iota
	// NoFlavor means that the pods' selector, affinity or tolerations rule out every flavor that has Resource.
	NoFlavor
	// TooLarge means that the queue could not give Needed if its whole tree were idle, but only Offered.
	TooLarge
	// Short means that it could, but that only Offered is available now.
	Short
	// NotCovered means that the queue has no quota of Resource at all.
	NotCovered
	// Preempting means that it waits for its victims to give their quota back.
	Preempting
	// Outranked means that another head of the cycle took or reserved what it needs.
	Outranked
	// Masked means that its flavor was graded as fitting, though it needs victims, so it is skipped in every cycle.
	Masked
)

// Reason says why a Workload was not admitted.
type Reason struct {
	Obstacle Obstacle
	// Flavor is nil for NoFlavor and NotCovered.
	Flavor          *workload.Flavor
	Resource        cluster.Resource
	Needed, Offered int64
}

// IsForGood reports whether nothing that happens in a run can remove the obstacle.
func (r Reason) IsForGood() bool {
	return r.Obstacle == NoFlavor || r.Obstacle == TooLarge || r.Obstacle == NotCovered
}

// Why returns the last failure of a waiting Workload, or of another with its shape.
func (w *Workload) Why() Reason { return w.shape.why }

// Hopeless returns a reason that IsForGood, if a Workload could not be admitted with its tree idle.
func (s *Scheduler) Hopeless(w *Workload) (why Reason, is bool) {
	if why, lacks := w.uncovered(); lacks {
		return why, true
	}
	pods := min(w.Pods, cmp.Or(w.MinPods, w.Pods))
	for g, group := range w.Queue.Groups {
		first := slices.IndexFunc(group.Resources, func(r cluster.Resource) bool { return w.request(r, pods) > 0 })
		if first < 0 {
			continue
		}
		why = Reason{Obstacle: NoFlavor, Resource: group.Resources[first]}
		for f, flavor := range group.Flavors {
			if why.Obstacle != Untried && w.Placement.accepts(flavor.Flavor) {
				why = s.excess(w, pods, w.Queue.cells[g][f])
			}
		}
		if why.Obstacle != Untried {
			return why, true
		}
	}
	return Reason{}, false
}

// excess returns the first of the cells in which a Workload is TooLarge, or else the zero Reason.
func (s *Scheduler) excess(w *Workload, pods int, cells []quota.Cell) Reason {
	for _, cell := range cells {
		amount := quota.Amount{Cell: cell, Value: w.request(s.Resource(cell), pods)}
		if most := w.Queue.Quota.Potential(cell); amount.Value > most {
			return s.reason(TooLarge, amount, most)
		}
	}
	return Reason{}
}

// uncovered finds a resource that the Workload requests, and that an imported queue has no group for.
func (w *Workload) uncovered() (why Reason, found bool) {
	if !w.Queue.IsImported {
		return Reason{}, false
	}
	for r := range cluster.Resource(len(w.Requests)) {
		if w.Requests[r] > 0 && r != cluster.Pods && !w.Queue.covers(r) {
			return Reason{Obstacle: NotCovered, Resource: r}, true
		}
	}
	return Reason{}, false
}

func (s *Scheduler) reason(obstacle Obstacle, needed quota.Amount, offered int64) Reason {
	return Reason{obstacle, s.Flavor(needed.Cell), s.Resource(needed.Cell), needed.Value, offered}
}

// Message stands for the text of a Workload's condition, which is patched only when it changes. It is a hash.
type Message engine.Key

func (m Message) with(parts ...int64) Message {
	for _, part := range parts {
		m = Message(engine.Key(m).Index(int(part)))
	}
	return m
}
