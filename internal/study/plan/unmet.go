package plan

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Reason says why nothing meets a goal.
type Reason string

// The reasons.
const (
	// Conflict is for a condition that comes nearer only where another fails.
	Conflict Reason = "conflict"
	// BeyondRange is for one that is still coming nearer at an end of the range.
	BeyondRange Reason = "beyond_range"
	// NoHelp is for one that the key brings no nearer.
	NoHelp Reason = "no_help"
	// NotListed is for one that no value of a list meets.
	NotListed Reason = "not_listed"
)

// Unmet explains a goal that nothing meets, by the point that came nearest.
type Unmet struct {
	Reason  Reason `json:"reason"`
	Nearest *Point `json:"nearest"`
	// Want is a condition that Nearest misses, and Metric is that condition's.
	Want   string `json:"want"`
	Metric string `json:"-"`
	// Against is the condition that it conflicts with.
	Against string `json:"against,omitempty"`
	// Other is the point that bears the reason out. It may be nil.
	Other *Point `json:"-"`
	// Scenario and Run are those of Nearest's telling run, in full, for a reason other than Conflict.
	Scenario *scenario.Scenario `json:"-"`
	Run      *record.Result     `json:"-"`
}

// explain is for a search in which no point met the goal.
func (s *search) explain(ctx context.Context) (*Unmet, error) {
	all := slices.Concat(s.tried...)
	if !s.Space.axes[0].ascends() {
		slices.Reverse(all) // Of equals, the one with the most capacity shows best what else is in the way.
	}
	nearest := slices.MinFunc(all, byNearness)
	want := nearest.Missed()[0]
	u := &Unmet{Nearest: nearest, Want: s.goal[want].String(), Metric: s.goal[want].Metric}
	group := s.tried[nearest.Group]
	if other, against := conflict(group, nearest, want); other != nil {
		u.Reason = Conflict
		u.Other = other
		u.Against = s.goal[against].String()
		return u, nil
	}

	// A search keeps too little of a run to say what held it back.
	in, err := s.bench.Prepare(s.sets(nearest, nearest.Ran-1))
	if err != nil {
		return nil, err
	}
	run, err := sim.Run(ctx, in, record.Sink{})
	if err != nil {
		return nil, err
	}
	u.Scenario = in.Scenario
	u.Run = &run.Result
	u.Reason = NotListed
	if s.Space.HasRange() && len(group) > 1 {
		u.Reason, u.Other = s.Space.axes[0].trend(group, nearest, want, u.IsAsWhenIdle())
	}
	return u, nil
}

// IsAsWhenIdle reports whether the metric is a start-up time that is about as short as on an idle cluster.
func (u *Unmet) IsAsWhenIdle() bool {
	name := catalog.Lookup(u.Metric).Name
	scope := strings.TrimSuffix(u.Metric, name)
	value, isNumber := u.Run.Metrics.Get(u.Metric).Number()
	limit, _ := u.Run.Metrics.Get(scope + "startup_bottleneck").Text()
	// A tail can be long though no cause adds much to the mean.
	median, _ := u.Run.Metrics.Get(scope + "startup_p50_s").Number()
	return strings.HasPrefix(name, "startup_") && isNumber && limit == catalog.NoBottleneck && value < 2*median
}

// conflict finds the point closest to p that is nearer to a condition, but misses another which p meets.
func conflict(group []*Point, p *Point, want int) (other *Point, against int) {
	gap := func(q *Point) float64 { return math.Abs(float64(q.step - p.step)) }
	for _, q := range group {
		i := slices.IndexFunc(q.Missed(), func(w int) bool { return !slices.Contains(p.Missed(), w) })
		if i >= 0 && q.isNearer(p, want, slightly) && (other == nil || gap(q) < gap(other)) {
			other, against = q, q.Missed()[i]
		}
	}
	return other, against
}

// trend tells whether a condition is still coming nearer at p, and returns a point to hold p against.
func (a axis) trend(group []*Point, p *Point, want int, isAtFloor bool) (Reason, *Point) {
	// inward runs from p's end of the range, if it is at one.
	inward := slices.Clone(group)
	if p.step == a.high {
		slices.Reverse(inward)
	}
	isAtEnd := p.step == a.high || p.step == a.low && a.low > 0
	nears := p.isNearer(inward[1], want, slightly)
	// A short range of a large cluster moves a metric by little, but does so at each step.
	creeps := len(inward) > 2 && p.isNearer(inward[1], want, 1) && inward[1].isNearer(inward[2], want, 1) &&
		math.Abs(float64(p.step-inward[1].step)) == 1
	switch {
	case isAtEnd && !isAtFloor && (nears || creeps):
		return BeyondRange, inward[1]
	case p.step == a.high:
		return NoHelp, inward[1]
	}
	return NoHelp, group[len(group)-1]
}
