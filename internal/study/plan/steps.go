package plan

import (
	"slices"
	"strings"
)

const (
	// A range of up to mostTriedInFull values is tried in full. A larger one is walked from its cheap end, and bisected.
	mostTriedInFull = 12
	// Bisection assumes a smooth response, which may not hold. So this many values on each
	// side of an answer are tried too.
	neighbours = 2
	// A distance from the goal must change by the factor beyondNoise to turn a walk back, and by slightly to count at all.
	beyondNoise, slightly = 1.25, 1.01
	// Nodes whose utilization is above busy could be swamped at a peak if they were halved, so they lose only a quarter.
	busy = 0.25
)

// next chooses the steps to try from the points tried so far, which are in order of step.
// It returns none once the answer is known.
//
// It first looks for the smallest step that meets the goal. That need not have the least metric, so it then
// closes in on the point that has. If the metric rises with the step, or there is none, that takes no more runs.
func (a axis) next(tried []*Point, minimizes bool) []int64 {
	if !a.isWalked() {
		return a.untried(tried, a.low, a.high)
	}
	if steps := a.walk(tried, minimizes); len(steps) > 0 {
		return steps
	}
	if steps := bisect(tried); len(steps) > 0 {
		return steps
	}
	first := slices.IndexFunc(tried, (*Point).Meets)
	if first < 0 {
		return aroundNearMiss(tried)
	}
	if steps := a.untriedNeighbours(tried, first); len(steps) > 0 {
		return steps
	}
	best := slices.Index(tried, slices.MinFunc(tried, byMerit))
	if steps := append(halfway(tried, best-1), halfway(tried, best)...); len(steps) > 0 {
		return steps
	}
	return a.untriedNeighbours(tried, best)
}

func (a axis) isWalked() bool { return a.isRange() && a.size() > mostTriedInFull }

// ascends reports whether the low end of the range is the cheap one to run. An overloaded cluster is by far
// the slowest to simulate, and that is one with little capacity, or with much load or long delays.
func (a axis) ascends() bool {
	table, _, _ := strings.Cut(a.key, ".")
	name := a.key[strings.LastIndex(a.key, ".")+1:]
	if table == "workloads" || table == "traces" {
		return name != "max"
	}
	// The unit m is minutes, unless it is thousandths of a CPU.
	return slices.Contains([]string{"us", "ms", "s", "h", "d"}, a.unit) || a.unit == "m" && name != "cpu"
}

// walk halves the value from the top of the range, or doubles it from the bottom, one point at a time.
// It stops once a condition recedes, since the values beyond are taken to be worse still, and are the slowest to run.
func (a axis) walk(tried []*Point, minimizes bool) []int64 {
	switch {
	case len(tried) == 0 && a.ascends():
		return []int64{a.low}
	case len(tried) == 0:
		return []int64{a.high}
	}
	last, end := tried[0], a.low
	step := max(end, last.step/2)
	if strings.HasPrefix(a.key, "nodes.") && last.Telling.utilization > busy {
		step = max(end, last.step*3/4)
	}
	if a.ascends() {
		last, end = tried[len(tried)-1], a.high
		step = min(end, max(1, 2*last.step))
	}
	recedes := slices.ContainsFunc(last.Missed(), func(want int) bool {
		return slices.ContainsFunc(tried, func(p *Point) bool { return p.isNearer(last, want, beyondNoise) })
	})
	if last.step == end || recedes || a.ascends() && !minimizes && last.Meets() {
		return nil
	}
	return []int64{step}
}

// bisect halves the lowest gap in which a condition comes to hold. That finds a value between a goal,
// which the smaller values miss, and a budget, which the larger ones miss.
func bisect(tried []*Point) []int64 {
	for i := 0; i+1 < len(tried) && !tried[i].Meets(); i++ {
		below, above := tried[i], tried[i+1]
		var opens, isBarred bool
		for _, want := range below.Missed() {
			differs := func(p *Point) bool { return !below.missesAlike(p, want) }
			opens = opens || differs(above)
			// A condition that comes to hold only further up rules this gap out.
			isBarred = isBarred || !differs(above) && slices.ContainsFunc(tried[i+1:], differs)
		}
		if steps := halfway(tried, i); opens && !isBarred && len(steps) > 0 {
			return steps
		}
	}
	return nil
}

// aroundNearMiss is for a search in which nothing has met the goal. It closes in on a dip, such as that of
// a bill which is high both for too few nodes and for too many.
func aroundNearMiss(tried []*Point) []int64 {
	nearest := slices.MinFunc(tried, byNearness)
	i := slices.Index(tried, nearest)
	isFurther := func(p *Point) bool { return p.shortfall() > slightly*nearest.shortfall() }
	risesBelow, risesAbove := slices.ContainsFunc(tried[:i], isFurther), slices.ContainsFunc(tried[i+1:], isFurther)
	steps := append(halfway(tried, i-1), halfway(tried, i)...)
	switch {
	case risesBelow && risesAbove:
		return steps
	case risesBelow || risesAbove:
		// A wide gap may still hide a dip, or the value from which more is of no help.
		const narrow = 16
		return slices.DeleteFunc(steps, func(step int64) bool { return narrow*max(step-nearest.step, nearest.step-step) <= nearest.step })
	}
	return nil
}

// halfway returns the step in the middle of the gap after tried[i], if there is such a gap.
func halfway(tried []*Point, i int) []int64 {
	if i < 0 || i+1 == len(tried) || tried[i+1].step-tried[i].step == 1 {
		return nil
	}
	return []int64{(tried[i].step + tried[i+1].step) / 2}
}

func (a axis) untriedNeighbours(tried []*Point, i int) []int64 {
	return a.untried(tried, tried[i].step-neighbours, tried[i].step+neighbours)
}

// untried lists the steps from one to another that are in the range, and have not been tried.
func (a axis) untried(tried []*Point, from, to int64) []int64 {
	var steps []int64
	for step := max(a.low, from); step <= min(a.high, to); step++ {
		if _, isTried := slices.BinarySearchFunc(tried, &Point{step: step}, byStep); !isTried {
			steps = append(steps, step)
		}
	}
	return steps
}
