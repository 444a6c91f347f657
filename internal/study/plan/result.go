package plan

import (
	"slices"

	"github.com/ksim/ksim/sim/record"
)

// Result is an answer, and the runs behind it.
type Result struct {
	// Format rises when the JSON changes in a way that breaks its readers.
	Format   int    `json:"format"`
	Scenario string `json:"scenario"`
	// Key is the first key.
	Key string `json:"key"`
	// Value is null if there is no answer. It is a text unless it is a plain number.
	Value record.Value `json:"value"`
	Want  []string     `json:"want"`
	Seeds int          `json:"seeds"`
	// Monotonic is false if some value of a range misses the goal, though a smaller one meets it.
	Monotonic bool `json:"monotonic"`
	// Unmet is nil unless no point meets the goal.
	Unmet *Unmet `json:"unmet,omitempty"`
	// Ranking is nil unless a metric is minimized.
	*Ranking
	// Runs is in the order of Points, and then of seed.
	Runs []Run `json:"runs"`
	// Warnings are those of the answer's runs, with the first seed that had any, and those about the metric.
	Warnings []string `json:"warnings"`
	// Points is in order of the second key's value, and then of the first's.
	Points []*Point `json:"-"`
}

// Found reports whether there is an answer.
func (r *Result) Found() bool { return r.Value != record.Value{} }

func (s *search) result() *Result {
	r := &Result{
		Format:    1,
		Scenario:  s.bench.Base.Scenario.Name,
		Key:       s.Space.axes[0].key,
		Seeds:     s.Seeds,
		Monotonic: !s.Space.HasRange() || !slices.ContainsFunc(s.tried, missesAfterMeeting),
		Warnings:  []string{},
		Points:    slices.Concat(s.tried...),
	}
	for _, want := range s.goal {
		r.Want = append(r.Want, want.String())
	}
	for _, p := range r.Points {
		r.Runs = append(r.Runs, p.runs...)
	}
	var answer *Point
	if s.Minimize != "" {
		r.Ranking = rank(s.Question, s.tried)
		r.Warnings = append(r.Warnings, r.doubts(s.bench.Base.Scenario, s.pluginMetrics)...)
		answer = r.Best
	} else if first := slices.IndexFunc(r.Points, (*Point).Meets); first >= 0 {
		answer = r.Points[first]
	}
	if answer != nil {
		r.Value = answer.Values[0].Value
		r.Warnings = append(r.Warnings, answer.warnings()...)
	}
	return r
}

func missesAfterMeeting(tried []*Point) bool {
	first := slices.IndexFunc(tried, (*Point).Meets)
	return first >= 0 && slices.ContainsFunc(tried[first:], func(p *Point) bool { return !p.Meets() })
}
