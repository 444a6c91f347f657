package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/record"
)

// Run is one point on one seed, with the metrics that the goal names and the one that is minimized.
type Run struct {
	// Value is that of the first key. Values has every key's, if a metric is minimized.
	Value   record.Value   `json:"value"`
	Values  record.Metrics `json:"values,omitempty"`
	Seed    int64          `json:"seed"`
	Met     bool           `json:"met"`
	Metrics record.Metrics `json:"metrics"`

	// standings has one for each condition of the goal.
	standings []standing
	unstarted float64
	// utilization is that of the busiest resource.
	utilization float64
	seconds     float64
	warnings    []string
}

// Point is one combination of values, on each seed up to the first that misses the goal.
type Point struct {
	// Rank counts from 1, and points that tie share one. It is 0 for a point that is not in the ranking.
	Rank int `json:"rank,omitempty"`
	// Values has each key's value, and Texts the same as they are typed.
	Values record.Metrics `json:"values"`
	Texts  []string       `json:"-"`
	// Set has the overrides that give the point, in the order in which they apply.
	Set []string `json:"set"`
	// Ran counts the seeds that were run, and Met those that met the goal.
	Ran int `json:"-"`
	Met int `json:"seeds_met"`
	// These sum up the minimized metric over the seeds that were run. They are null if it is on any.
	Mean    record.Value `json:"mean"`
	Lowest  record.Value `json:"lowest"`
	Highest record.Value `json:"highest"`
	// Telling is the first run that missed the goal, or else the first of all.
	Telling Run `json:"-"`
	// Group is the index of the second key's value. Place is the first key's as a number, if it takes a range.
	Group int     `json:"-"`
	Place float64 `json:"-"`

	step int64
	runs []Run
}

// Meets reports whether the point meets the goal on every seed.
func (p *Point) Meets() bool { return p.Met == len(p.runs) }

// isDropped reports whether the last seed that was run missed the goal.
func (p *Point) isDropped() bool { return len(p.runs) > 0 && !p.runs[len(p.runs)-1].Met }

// sumUp fills in what follows from the runs.
func (p *Point) sumUp(metric string) {
	var figures []float64
	var sum float64
	for _, run := range p.runs {
		if run.Met {
			p.Met++
		}
		if x, isNumber := run.Metrics.Get(metric).Number(); isNumber {
			figures = append(figures, x)
			sum += x
		}
	}
	p.Ran = len(p.runs)
	p.Telling = p.runs[max(0, slices.IndexFunc(p.runs, func(r Run) bool { return !r.Met }))]
	if len(figures) < len(p.runs) {
		return
	}
	// Metrics have nine decimals. With as many, an error of rounding does not break a tie.
	mean := sum / float64(len(figures))
	if mean != math.Trunc(mean) {
		mean = math.Round(mean*1e9) / 1e9
	}
	p.Mean = record.Number(mean)
	p.Lowest = record.Number(slices.Min(figures))
	p.Highest = record.Number(slices.Max(figures))
}

// score is the mean by which a point ranks. It is infinite for one that misses the goal, or has no mean.
func (p *Point) score() float64 {
	mean, isNumber := p.Mean.Number()
	if !isNumber || !p.Meets() {
		return math.Inf(1)
	}
	return mean
}

// canRank reports whether the point meets the goal, and has a mean.
func (p *Point) canRank() bool { return !math.IsInf(p.score(), 1) }

// byMerit puts the better point first. Of two that tie, that is the one with the smaller or earlier values.
// Of two that miss the goal after as many seeds it is the larger, which is likely to have come nearer.
func byMerit(a, b *Point) int {
	steps := byStep(a, b)
	if !a.Meets() {
		steps = -steps
	}
	return cmp.Or(cmp.Compare(b.Met, a.Met), cmp.Compare(a.score(), b.score()), steps, cmp.Compare(a.Group, b.Group))
}

func byStep(a, b *Point) int { return cmp.Compare(a.step, b.step) }

// warnings returns those of the first seed that had any.
func (p *Point) warnings() []string {
	for _, run := range p.runs {
		if len(run.warnings) > 0 {
			return run.warnings
		}
	}
	return nil
}
