package plan

import "slices"

// Ranking orders the candidates by the mean of a metric. With a range and a second key, the candidates
// are the best point for each value of that key. Otherwise they are all the points that were tried.
type Ranking struct {
	Minimize string   `json:"minimize"`
	Keys     []string `json:"keys"`
	// Exhaustive says that every combination was tried, so that the answer rests on no assumption.
	Exhaustive bool `json:"exhaustive"`
	// Best is null if no point both meets the goal and has a mean. No point that was tried has a lower one.
	Best      *Point   `json:"best"`
	RunnersUp []*Point `json:"runners_up"`
	// Unranked has the candidates that have no mean, and then those that miss the goal.
	Unranked []*Point `json:"unranked"`

	// Combinations counts all that there are, tried or not.
	Combinations float64 `json:"-"`
	// HasRange says that the first key takes a range, and Unit is the unit of its points' places.
	HasRange bool   `json:"-"`
	Unit     string `json:"-"`
}

// rank takes the points that were tried, by group.
func rank(q Question, tried [][]*Point) *Ranking {
	all := slices.Concat(tried...)
	r := &Ranking{
		Minimize:     q.Minimize,
		Keys:         q.Space.Keys(),
		Exhaustive:   float64(len(all)) == q.Space.size(),
		RunnersUp:    []*Point{},
		Unranked:     []*Point{},
		Combinations: q.Space.size(),
		HasRange:     q.Space.HasRange(),
		Unit:         q.Space.axes[0].unit,
	}
	candidates := all
	if r.IsByGroup() {
		candidates = nil
		for _, group := range tried {
			candidates = append(candidates, slices.MinFunc(group, byMerit))
		}
	}
	slices.SortFunc(candidates, byMerit)
	for i, p := range candidates {
		switch {
		case !p.canRank():
			r.Unranked = append(r.Unranked, p)
		case i == 0:
			p.Rank = 1
			r.Best = p
		default:
			p.Rank = i + 1
			if before := candidates[i-1]; before.Mean == p.Mean {
				p.Rank = before.Rank
			}
			r.RunnersUp = append(r.RunnersUp, p)
		}
	}
	return r
}

// IsByGroup reports whether there is one candidate for each value of the second key.
func (r *Ranking) IsByGroup() bool { return r.HasRange && len(r.Keys) == 2 }

// Ranked returns the best, and then the runners-up.
func (r *Ranking) Ranked() []*Point {
	if r.Best == nil {
		return nil
	}
	return append([]*Point{r.Best}, r.RunnersUp...)
}

// Upsets counts the seeds on which a runner-up has a lower metric than the best.
func (r *Ranking) Upsets(runnerUp *Point) int {
	upsets := 0
	for seed, run := range runnerUp.runs {
		its, _ := run.Metrics.Get(r.Minimize).Number()
		best, _ := r.Best.runs[seed].Metrics.Get(r.Minimize).Number()
		if its < best {
			upsets++
		}
	}
	return upsets
}
