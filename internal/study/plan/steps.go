package plan

import "slices"

const (
	// A range of up to mostTriedInFull values is tried in full. A larger one is first tried at
	// firstSamples evenly spaced values, and then bisected.
	mostTriedInFull = 12
	firstSamples    = 9
	// Bisection assumes a smooth response, which may not hold. So this many values on each
	// side of an answer are tried too.
	neighbours = 2
)

// next chooses the steps to try from the points tried so far, which are in order of step.
// It returns none once the answer is known.
//
// It first looks for the smallest step that meets the goal. That need not have the least metric, so it then
// closes in on the point that has. If the metric rises with the step, or there is none, that takes no more runs.
func (a axis) next(tried []*Point, descends bool) []int64 {
	if steps := a.nextSamples(tried, descends); len(steps) > 0 {
		return steps
	}
	first := slices.IndexFunc(tried, (*Point).Meets)
	if first < 0 {
		return nil
	}
	if steps := halfway(tried, first-1); len(steps) > 0 {
		return steps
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

// nextSamples returns all the samples at once. If the search descends, it returns them one at a time from the top,
// until one misses below one that meets. That spares the runs far below the answer, whose queues make them the slowest.
func (a axis) nextSamples(tried []*Point, descends bool) []int64 {
	descends = descends && a.isSampled()
	switch {
	case len(tried) == 0 && descends:
		return []int64{a.high}
	case len(tried) == 0:
		return a.firstSteps()
	case !descends || slices.IndexFunc(tried, (*Point).Meets) > 0:
		return nil
	}
	samples := a.firstSteps()
	below, _ := slices.BinarySearch(samples, tried[0].step)
	return samples[max(0, below-1):below]
}

func (a axis) isSampled() bool { return a.isRange() && a.size() > mostTriedInFull }

func (a axis) firstSteps() []int64 {
	n := a.size()
	if a.isSampled() {
		n = firstSamples
	}
	var steps []int64
	for i := range n {
		steps = append(steps, a.low+(a.high-a.low)*i/max(1, n-1))
	}
	return steps
}

// halfway returns the step in the middle of the gap after tried[i], if there is such a gap.
func halfway(tried []*Point, i int) []int64 {
	if i < 0 || i+1 == len(tried) || tried[i+1].step-tried[i].step == 1 {
		return nil
	}
	return []int64{(tried[i].step + tried[i+1].step) / 2}
}

func (a axis) untriedNeighbours(tried []*Point, i int) []int64 {
	var steps []int64
	for step := max(a.low, tried[i].step-neighbours); step <= min(a.high, tried[i].step+neighbours); step++ {
		if !slices.ContainsFunc(tried, func(p *Point) bool { return p.step == step }) {
			steps = append(steps, step)
		}
	}
	return steps
}
