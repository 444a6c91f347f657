//go:build property

package summary_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/internal/simtest/draw"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

var (
	adviceFirst = flag.Uint64("advice-first", 0, "the seed of the first scenario on which advice is followed")
	adviceCases = flag.Int("advice-cases", 400, "on how many scenarios advice is followed")
)

// TestFollowingTheAdviceHelps does what the summary's own words say, and nothing else.
func TestFollowingTheAdviceHelps(t *testing.T) {
	// Chance alone moves the waiting a little, so a cut has to be at least this.
	const leastCut = 0.05
	type tally struct{ cases, helped int }
	byCause := map[string]tally{}
	var all tally
	for seed := *adviceFirst; all.cases < *adviceCases; seed++ {
		c := draw.NewStrained(seed)
		before, words := runStrained(t, c)
		waits := slices.DeleteFunc(before.Causes, func(w record.CauseWait) bool { return w.Flow != record.FlowStartup })
		advice := adviceOn(words, waits[0].Cause)
		if waits[0].Share <= 0.5 || advice == "" {
			continue
		}
		was := c.TOML()
		changed := c.Follow(advice)
		after, _ := runStrained(t, c)
		helped := 0
		if started(after) > 1.01*started(before) || waiting(after.Causes) < (1-leastCut)*waiting(waits) {
			helped = 1
		} else {
			t.Logf("seed %d: %s\nchanged %q; waiting %.0f to %.0f s, started %.0f to %.0f, in\n%s",
				seed, advice, changed, waiting(waits), waiting(after.Causes), started(before), started(after), was)
		}
		name := waits[0].Cause.String()
		byCause[name] = tally{byCause[name].cases + 1, byCause[name].helped + helped}
		all = tally{all.cases + 1, all.helped + helped}
	}
	for _, name := range slices.Sorted(maps.Keys(byCause)) {
		t.Logf("%s: %d of %d", name, byCause[name].helped, byCause[name].cases)
	}
	t.Logf("in all: %d of %d", all.helped, all.cases)
	if 100*all.helped < 95*all.cases {
		t.Errorf("the advice helped in only %d of %d scenarios", all.helped, all.cases)
	}
	const leastCauses = 12
	if len(byCause) < leastCauses {
		t.Errorf("only %d causes led a scenario, want %d", len(byCause), leastCauses)
	}
}

func runStrained(t *testing.T, c *draw.Strained) (*record.Result, summary.RunWords) {
	t.Helper()
	in := simtest.Load(t, c.TOML())
	result, err := sim.Run(context.Background(), in, record.Sink{})
	if err != nil {
		t.Fatalf("%v in\n%s", err, c.TOML())
	}
	return &result.Result, summary.DescribeRun(in.Scenario, &result.Result)
}

// adviceOn returns the last paragraph that blames a cause, less any runner-up.
func adviceOn(words summary.RunWords, cause record.Cause) (advice string) {
	for _, paragraph := range words.Answer {
		if strings.Contains(paragraph, fmt.Sprintf("(%s)", cause)) {
			advice = regexp.MustCompile(` Next comes .*`).ReplaceAllString(paragraph, "")
		}
	}
	return advice
}

func started(r *record.Result) float64 {
	n, _ := r.Metrics.Get("pods_started").Number()
	return n
}

func waiting(waits []record.CauseWait) (seconds float64) {
	for _, w := range waits {
		if w.Flow == record.FlowStartup {
			seconds += w.WaitSeconds
		}
	}
	return seconds
}
