package sweep

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// fakeBuild stands for an executable in whose model every run has one cost.
type fakeBuild struct {
	id   string
	cost float64
	// lacks is a metric that came later.
	lacks string
}

// work opens the sweep in dir and does up to most runs. It counts the simulations, replays included.
func (b fakeBuild) work(t *testing.T, dir string, most int) (r *Result, simulated int) {
	t.Helper()
	s := newStore(t).Sweep
	s.build.ID = b.id
	s.build.Metrics = slices.DeleteFunc(s.build.Metrics, func(name string) bool { return name == b.lacks })
	s.identity.Variants, s.identity.Stamp = b.id, b.id // Each build has defaults of its own.
	s.simulate = func(v *experiment.Variant, ctx context.Context, seed int64) (*sim.Result, error) {
		simulated++
		result, err := v.Simulate(ctx, seed)
		must(t, err)
		all := record.Metrics{{Name: "cost", Value: record.Number(b.cost)}, {Name: "node_hours", Value: record.Number(1)}}
		result.Metrics = slices.DeleteFunc(all, func(m record.Metric) bool { return m.Name == b.lacks })
		return result, nil
	}
	st, err := s.Open(t.Context(), dir)
	must(t, err)
	runs, _, err := st.Unfinished(Whole)
	must(t, err)
	_, err = st.Simulate(t.Context(), runs[:min(most, len(runs))], 1, func() {})
	must(t, err)
	r, err = st.Merge(t.Context())
	must(t, err)
	return r, simulated
}

func wantCosts(t *testing.T, r *Result, cost float64) {
	t.Helper()
	for i, p := range r.Points {
		if diff := cmp.Diff(Estimate{cost, cost, cost}, p.Estimate("cost")); diff != "" {
			t.Errorf("point %d:\n%s", i, diff)
		}
	}
}

func wantWarning(t *testing.T, r *Result, words ...string) {
	t.Helper()
	for _, want := range words {
		if got := strings.Join(r.Warnings, "\n"); !strings.Contains(got, want) {
			t.Errorf("got the warnings %q, want %q", got, want)
		}
	}
}

func TestABuildThatAgreesGoesOnAndSaysSo(t *testing.T) {
	dir, later := t.TempDir(), fakeBuild{id: "new", cost: 1}
	fakeBuild{id: "old", cost: 1, lacks: "node_hours"}.work(t, dir, 7)
	_, first := later.work(t, dir, 1)
	r, second := later.work(t, dir, 9)
	if first != replays+1 || second != 1 {
		t.Errorf("simulated %d and then %d runs, want the replays once and the two that were left", first, second)
	}
	wantCosts(t, r, 1)
	wantWarning(t, r, "7 of 9 runs are from", "(build old)", "a sample", "that build lacks them: node_hours;")
	if slices.ContainsFunc(r.Metrics, func(m catalog.Named) bool { return m.FullName == "node_hours" }) {
		t.Error("a metric that most runs lack is among the results")
	}
}

func TestABuildThatDisagreesBeginsAgainAndKeepsTheEarlierRuns(t *testing.T) {
	dir, earlier := t.TempDir(), fakeBuild{id: "old", cost: 1}
	earlier.work(t, dir, 7)
	r, simulated := fakeBuild{id: "new", cost: 2}.work(t, dir, 9)
	if wantCosts(t, r, 2); simulated != 1+9 || r.Dir != filepath.Join(dir, "runs", "rerun") || len(r.Warnings) > 0 {
		t.Errorf("simulated %d runs into %s, with the warnings %q", simulated, r.Dir, r.Warnings)
	}
	r, simulated = earlier.work(t, dir, 9)
	if wantCosts(t, r, 1); simulated != 2 {
		t.Errorf("the earlier build simulated %d runs, want the 2 that it had left", simulated)
	}
}

func TestAFinishedSweepOfAnotherBuildIsOnlyMerged(t *testing.T) {
	dir := t.TempDir()
	fakeBuild{id: "old", cost: 1}.work(t, dir, 9)
	r, simulated := fakeBuild{id: "new", cost: 2}.work(t, dir, 9)
	if wantCosts(t, r, 1); simulated != 0 {
		t.Errorf("simulated %d runs", simulated)
	}
	wantWarning(t, r, "9 of 9 runs are from")
}
