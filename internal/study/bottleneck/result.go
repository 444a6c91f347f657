package bottleneck

import (
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog/backlog"
	"github.com/ksim/ksim/sim/record"
)

// Result is a ranking of the limits, and a ladder of them.
type Result struct {
	// Format rises when the JSON changes in a way that breaks its readers.
	Format   int          `json:"format"`
	Scenario string       `json:"scenario"`
	Seed     int64        `json:"seed"`
	Metric   string       `json:"metric"`
	Baseline record.Value `json:"baseline"`
	API      APILoad      `json:"api"`
	// Limits has each limit relaxed by itself, and any pair that matters only together, best first.
	Limits []Step `json:"limits"`
	// Ladder lifts the best limit again and again. Each step keeps those before it, and gains on the last.
	Ladder []Step `json:"ladder"`
	// Check is that of the last step, or of the baseline if there is none.
	Check Check `json:"check"`
	// IsCutShort is set if the ladder has as many steps as were allowed, and IsMetricGiven if the search did not pick its own.
	IsCutShort    bool `json:"-"`
	IsMetricGiven bool `json:"-"`
	// Warnings are those of the baseline, and then any others of the last step.
	Warnings []string `json:"warnings"`
}

// Step is a relaxed limit, and what it gave.
type Step struct {
	Limit
	Value record.Value `json:"value"`
	// Gain is positive for an improvement. It is null if the metric is null on one side, or would flatter.
	Gain record.Value `json:"gain"`
	API  APILoad      `json:"api"`
	// For is set if the step was chosen by another metric, once the search's own had no more to give.
	For *Reason `json:"for,omitempty"`

	gain   float64
	result *record.Result
}

// Helps reports whether the step is any improvement.
func (s *Step) Helps() bool { return s.gain > 0 }

// IsSlightBeside reports whether the step gains under a hundredth of what another does, if that is a number.
func (s *Step) IsSlightBeside(best *Step) bool {
	return s.gain < best.gain/100 && !math.IsInf(best.gain, 1)
}

// Reason is what a step did for the metric by which it was chosen.
type Reason struct {
	Metric string       `json:"metric"`
	From   record.Value `json:"from"`
	To     record.Value `json:"to"`
	// Backlog names the flow whose backlog still grew, if that was the reason.
	Backlog record.Flow `json:"backlog,omitempty"`
	// Seconds is the length of the runs that From and To are of.
	Seconds float64 `json:"sim_seconds"`
}

// APILoad is what a run asked of the API server.
type APILoad struct {
	Calls     float64 `json:"api_calls_per_s"`
	PeakCalls float64 `json:"api_calls_peak_per_s"`
	Objects   float64 `json:"objects_peak"`
}

func loadOf(r *record.Result) APILoad {
	return APILoad{number(r, "api_calls_per_s"), number(r, "api_calls_peak_per_s"), number(r, "objects_peak")}
}

// Check says whether a run was steady.
type Check struct {
	// Seconds is the length of the run that was checked.
	Seconds float64 `json:"sim_seconds"`
	// IsFed is set if work kept coming. If not, the lack of a growing backlog says little.
	IsFed   bool             `json:"work_kept_coming"`
	Growing []backlog.Growth `json:"growing"`

	// longer holds the overrides that made the run longer than the scenario's own, if it was.
	longer []string
	result *record.Result
}

// Overrides lists those of all the ladder's steps. A key that several of them set has its last value.
func (r *Result) Overrides() []string {
	var sets []string
	for _, step := range r.Ladder {
		for _, set := range step.Set {
			key, _, _ := strings.Cut(set, "=")
			sets = slices.DeleteFunc(sets, func(earlier string) bool { return strings.HasPrefix(earlier, key+"=") })
			sets = append(sets, set)
		}
	}
	return sets
}
