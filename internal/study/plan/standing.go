package plan

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// standing is how a run stands to one condition of the goal. It is zero if the condition holds.
type standing struct {
	miss miss
	// distance is from the metric to the condition's bound, as a share of that bound unless it is 0.
	// It is infinite for a null.
	distance float64
}

// miss is a way of missing a condition. Between two values that miss in different ways, one may meet it.
type miss uint8

const (
	holds miss = iota
	// fails is the only way to miss, except that a metric which must equal a number may also overshoot.
	fails
	overshoots
)

func standingOf(want scenario.Expectation, value record.Value) standing {
	x, isNumber := value.Number()
	switch {
	case want.Met(value):
		return standing{}
	case want.IsText():
		return standing{fails, 1}
	case !isNumber:
		return standing{fails, math.Inf(1)}
	}
	// A condition reads METRIC OP NUMBER.
	words := strings.Fields(want.String())
	bound, _ := strconv.ParseFloat(words[2], 64)
	s := standing{fails, math.Abs(x-bound) / cmp.Or(math.Abs(bound), 1)}
	if words[1] == "==" && x > bound {
		s.miss = overshoots
	}
	return s
}

// isNearer reports whether p meets a condition that q misses, or misses it by less, by more than a factor.
// Between two nulls, the one with fewer pods that did not start is the nearer.
func (p *Point) isNearer(q *Point, want int, factor float64) bool {
	a, b := p.Telling.standings[want], q.Telling.standings[want]
	switch {
	case b.miss == holds:
		return false
	case a.miss == holds:
		return true
	case math.IsInf(a.distance, 1) && math.IsInf(b.distance, 1):
		return factor*p.Telling.unstarted < q.Telling.unstarted
	}
	return factor*a.distance < b.distance
}

// Missed lists the indexes of the conditions that the point's telling run misses.
func (p *Point) Missed() (wants []int) {
	for i, s := range p.Telling.standings {
		if s.miss != holds {
			wants = append(wants, i)
		}
	}
	return wants
}

// missesAlike reports whether two points stand to a condition in the same way.
func (p *Point) missesAlike(q *Point, want int) bool {
	return p.Telling.standings[want].miss == q.Telling.standings[want].miss
}

// shortfall adds up how far the point is from each condition.
func (p *Point) shortfall() (sum float64) {
	for _, s := range p.Telling.standings {
		sum += s.distance
	}
	return sum
}

// byNearness puts first the point that came nearer to the goal.
func byNearness(a, b *Point) int {
	return cmp.Or(
		cmp.Compare(len(a.Missed()), len(b.Missed())),
		cmp.Compare(a.shortfall(), b.shortfall()),
		cmp.Compare(a.Telling.unstarted, b.Telling.unstarted),
	)
}
