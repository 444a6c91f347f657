//go:build property

package compare

import (
	"flag"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

var selfComparisons = flag.Int("comparisons", 200, "how often TestFalsePositiveRate compares a scenario with itself")

// TestFalsePositiveRate gives the figures in docs/reference/commands.md.
func TestFalsePositiveRate(t *testing.T) {
	const seeds = 10
	comparisons := *selfComparisons
	const text = `timeline_step = "1h"
nodes.n = { count = 4, cpu = 4, memory = "16Gi" }
[workloads.w]
count = 40
arrival = { process = "poisson", rate = 0.2 }
duration = { dist = "exponential", mean = "1m" }
cpu = { dist = "choice", values = ["500m", 1, 2] }
memory = "1Gi"`
	sc, err := scenario.LoadFS(fstest.MapFS{"s.toml": {Data: []byte(text)}}, "s.toml")
	if err != nil {
		t.Fatal(err)
	}
	unchanged := experiment.Vary{Key: "scheduler.qps", Values: []string{"50"}}
	e, err := experiment.NewGrid(t.Context(), sim.Input{Scenario: sc}, []experiment.Vary{unchanged}, 2*seeds*comparisons, nil)
	if err != nil {
		t.Fatal(err)
	}
	// Pair each run with the next, which has another seed.
	twins := *e
	twins.Variants = slices.Repeat(e.Variants, 2)
	tally := NewTally(&twins)
	var runs experiment.Round
	var claims, tests, anyClaim int
	err = e.Run(t.Context(), func(round experiment.Round) error {
		runs = append(runs, round...)
		if len(runs) < 2*seeds {
			return nil
		}
		for pair := range slices.Chunk(runs, 2) {
			tally.Add(pair)
		}
		result := tally.Result()
		before := claims
		tests += result.Tests()
		for _, row := range result.Contrasts[0].Differing() {
			if row.Verdict.IsClear() {
				claims++
			}
		}
		anyClaim += min(claims-before, 1)
		runs = nil
		tally = NewTally(&twins)
		return nil
	})
	rate := float64(claims) / float64(tests)
	t.Logf("%d of %d tests claimed a difference (%.1f%%), in %d of %d comparisons",
		claims, tests, 100*rate, anyClaim, comparisons)
	if plausible := rate > 0.025 && rate < 0.07; err != nil || !plausible {
		t.Errorf("got error %v and a rate of %v, want about 0.05", err, rate)
	}
}
