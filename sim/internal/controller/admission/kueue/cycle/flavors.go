package cycle

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
)

// This file follows pkg/scheduler/flavorassigner.

// grade is what it would take to get a resource from a flavor, from the worst.
type grade uint8

const (
	noFit grade = iota
	noVictims
	// preempts has some victims in the head's own queue, and reclaims has none there.
	preempts
	reclaims
	fits
)

// verdict is a grade, and how far the queue would borrow once the victims are gone.
type verdict struct {
	grade grade
	level int
}

// scan is where a Workload's next search for flavors resumes.
type scan struct {
	// next has an index for each group. It is nil if all are 0.
	next              []int
	cycle, generation int
}

// assignment is a choice of flavors for some of a Workload's pods.
type assignment struct {
	// grade is the worst of its flavors', and level the highest of its resources'.
	verdict
	pods  int
	usage quota.Usage
	// short lists the cells of usage that are not available.
	short   []quota.Cell
	next    []int
	why     Reason
	message Message
}

// nominate gives a head flavors, and victims if it needs them, as though it were alone.
func (s *Scheduler) nominate(w *Workload) (assignment, []Victim) {
	if s.cycles-w.scan.cycle > 1 && w.Queue.generation > w.scan.generation {
		w.scan = scan{}
	}
	whole, victims, isViable := s.try(w, w.Pods)
	if isViable || w.MinPods == 0 || w.MinPods >= w.Pods {
		return whole, victims
	}
	best := whole
	sort.Search(w.Pods-w.MinPods+1, func(fewer int) bool {
		part, itsVictims, isViable := s.try(w, w.Pods-fewer)
		if isViable {
			best, victims = part, itsVictims
		}
		return isViable
	})
	return best, victims
}

func (s *Scheduler) try(w *Workload, pods int) (a assignment, victims []Victim, isViable bool) {
	a = s.assign(w, pods)
	if a.grade != fits && a.grade != noFit {
		victims = s.victims(w, a.usage, a.short)
	}
	return a, victims, a.grade == fits || len(victims) > 0
}

func (s *Scheduler) assign(w *Workload, pods int) assignment {
	if why, lacks := w.uncovered(); lacks {
		return assignment{why: why, message: Message(0).with(int64(why.Obstacle))}
	}
	a := assignment{verdict: verdict{grade: fits}, pods: pods}
	for g, group := range w.Queue.Groups {
		first := slices.IndexFunc(group.Resources, func(r cluster.Resource) bool { return w.request(r, pods) > 0 })
		if first < 0 {
			continue
		}
		best, next := s.search(w, pods, g)
		if best.grade == noFit {
			why := cmp.Or(best.why, Reason{Obstacle: NoFlavor, Resource: group.Resources[first]})
			return assignment{why: why, message: best.message}
		}
		if best.grade != fits {
			a.message = a.message.with(int64(best.message))
		}
		a.grade = min(a.grade, best.grade)
		a.level = max(a.level, best.highestLevel)
		a.usage = append(a.usage, best.usage...)
		a.short = append(a.short, best.short...)
		a.why = cmp.Or(a.why, best.why)
		if next > 0 {
			if a.next == nil {
				a.next = make([]int, len(w.Queue.Groups))
			}
			a.next[g] = next
		}
	}
	return a
}

// offer is what one flavor can do for the resources of one group.
type offer struct {
	// verdict is that of its least preferred resource.
	verdict
	highestLevel int
	usage        quota.Usage
	short        []quota.Cell
	why          Reason
	message      Message
}

// search picks a flavor of a group. It also returns the flavor at which a retry begins.
func (s *Scheduler) search(w *Workload, pods, group int) (best offer, next int) {
	q := w.Queue
	flavors := q.Groups[group].Flavors
	if w.scan.next != nil {
		next = w.scan.next[group]
	}
	var message Message
	for next < len(flavors) {
		f := next
		next++
		if !w.Placement.accepts(flavors[f].Flavor) {
			message = message.with(int64(f))
			continue
		}
		o := s.weigh(w, pods, q.cells[group][f])
		if o.message != 0 {
			message = message.with(int64(o.message))
		}
		if q.stopsAt(o.verdict) {
			best = o
			break
		}
		if q.prefers(o.verdict, best.verdict) || best.grade == noFit && o.why.Obstacle > best.why.Obstacle {
			best = o
		}
	}
	best.message = message
	if next == len(flavors) {
		return best, 0
	}
	return best, next
}

func (s *Scheduler) weigh(w *Workload, pods int, cells []quota.Cell) offer {
	q := w.Queue
	o := offer{verdict: verdict{grade: fits}}
	for _, cell := range cells {
		amount := quota.Amount{Cell: cell, Value: w.request(s.Resource(cell), pods)}
		if amount.Value == 0 {
			continue
		}
		v, why := s.judge(w, amount)
		if q.prefers(o.verdict, v) {
			o.verdict = v
		}
		o.highestLevel = max(o.highestLevel, v.level)
		o.usage = append(o.usage, amount)
		if v.grade == fits {
			continue
		}
		o.short = append(o.short, cell)
		o.message = o.message.with(int64(cell), int64(why.Obstacle), why.Needed-why.Offered)
		if o.why.Obstacle == Untried || why.Obstacle < o.why.Obstacle {
			o.why = why
		}
	}
	return o
}

// judge grades one resource of one flavor.
func (s *Scheduler) judge(w *Workload, amount quota.Amount) (verdict, Reason) {
	q, node := w.Queue, w.Queue.Quota
	if most := node.Potential(amount.Cell); amount.Value > most {
		return verdict{}, s.reason(TooLarge, amount, most)
	}
	level, isBelowRoot := node.Level(amount)
	available := node.Available(amount.Cell)
	if amount.Value <= available {
		return verdict{fits, level}, Reason{}
	}
	why := s.reason(Short, amount, available)
	preemptsToBorrow := isOn(q.BorrowWithinCohort) || s.strategies != nil && isOn(q.Reclaim)
	if amount.Value > node.Quota(amount.Cell) && !isBelowRoot && !preemptsToBorrow {
		return verdict{noFit, level}, why
	}
	if !isOn(q.PreemptWithin) && !isOn(q.Reclaim) {
		return verdict{noVictims, level}, why
	}
	victims := s.victims(w, quota.Usage{amount}, []quota.Cell{amount.Cell})
	if len(victims) == 0 {
		return verdict{noVictims, level}, why
	}
	refund(victims)
	level, _ = node.Level(amount)
	recharge(victims)
	if slices.ContainsFunc(victims, func(v Victim) bool { return v.Queue == q }) {
		return verdict{preempts, level}, why
	}
	return verdict{reclaims, level}, why
}

// stopsAt reports whether a flavor is good enough to end the search.
func (q *Queue) stopsAt(v verdict) bool {
	return v.grade > noVictims && (v.grade == fits || q.StopsToPreempt) && (v.level == 0 || !q.TriesNextBeforeBorrowing)
}

// prefers reports whether one verdict is better than another. Borrowing never makes one worse than having no victims.
func (q *Queue) prefers(a, b verdict) bool {
	if a.grade == noFit {
		return false
	}
	byGrade, byLevel := cmp.Compare(a.grade, b.grade), cmp.Compare(b.level, a.level)
	if q.PrefersPreemption && min(a.grade, b.grade) > noVictims {
		return cmp.Or(byLevel, byGrade) > 0
	}
	return cmp.Or(byGrade, byLevel) > 0
}
