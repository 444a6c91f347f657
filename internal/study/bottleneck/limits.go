package bottleneck

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Limit is one thing that might hold a run back, and how to relax it.
type Limit struct {
	// Cause is that of the waits which the limit makes. A pair with two has both, joined by "+".
	Cause string `json:"cause"`
	Name  string `json:"name"`
	// Set lists the overrides that relax it, and Real what they stand for in a real cluster.
	Set    []string    `json:"set"`
	Real   string      `json:"real"`
	Kind   causes.Kind `json:"kind"`
	IsPair bool        `json:"-"`
}

// limitsOf lists the limits that a run had, and that can be relaxed.
func limitsOf(sc *scenario.Scenario, result *record.Result, flow record.Flow) []Limit {
	var limits []Limit
	for _, r := range causes.Relaxations(causes.Run{Scenario: sc, Result: result, Flow: flow}) {
		// The overrides are refused if the limit is already as wide as a scenario allows.
		if _, err := sc.With(r.Set...); err == nil {
			limits = append(limits, Limit{Cause: r.Cause.String(), Name: r.Name, Set: r.Set, Real: r.Real, Kind: r.Kind})
		}
	}
	return limits
}

// pair returns the limit that relaxes both of two. Its kind is that of the one which is harder to lift.
func pair(a, b Limit) Limit {
	kind := a.Kind
	if kind == causes.Setting || b.Kind == causes.Speed {
		kind = b.Kind
	}
	return Limit{
		Kind:   kind,
		Cause:  strings.Join(slices.Compact([]string{a.Cause, b.Cause}), "+"),
		IsPair: true,
		Name:   a.Name + " and " + b.Name,
		Set:    slices.Concat(a.Set, b.Set),
		Real:   a.Real + "; " + b.Real,
	}
}

// together returns a nameless limit that relaxes all of some.
func together(limits []Limit) Limit {
	var all Limit
	for _, l := range limits {
		all.Set = append(all.Set, l.Set...)
	}
	return all
}
