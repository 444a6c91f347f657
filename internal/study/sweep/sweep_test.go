package sweep

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newStore has three prices, with the seeds 1 to 3.
func newStore(t *testing.T) *Store {
	t.Helper()
	const text = `nodes.n = { count = 1, cpu = 1, memory = "1Gi" }
workloads.w = { count = 1, cpu = 1, duration = "1h" }`
	sc, err := scenario.LoadFS(fstest.MapFS{"s.toml": {Data: []byte(text)}}, "s.toml")
	must(t, err)
	s, err := New(t.Context(), sim.Input{Scenario: sc}, []experiment.Vary{{Key: "nodes.n.price", Values: []string{"1", "2", "3"}}}, 3, nil)
	must(t, err)
	st, err := s.Open(t.Context(), t.TempDir())
	must(t, err)
	return st
}

func TestAPointHasAMeanOnlyIfEverySeedHasAValue(t *testing.T) {
	st := newStore(t)
	st.simulate = func(v *experiment.Variant, ctx context.Context, seed int64) (*sim.Result, error) {
		cost := float64(seed)
		switch {
		case v.Value == "2" && seed == 2:
			panic("boom")
		case v.Value == "3" && seed == 3:
			cost = math.NaN()
		}
		result, err := v.Simulate(ctx, seed)
		if err == nil {
			result.Metrics = record.Metrics{{Name: "cost", Value: record.Number(cost)}}
		}
		return result, err
	}
	runs, _, err := st.Unfinished(Whole)
	must(t, err)
	failures, err := st.Simulate(t.Context(), runs, 2, func() {})
	must(t, err)
	if p, ok := errors.AsType[*PanicError](failures[4]); !ok || p.Value != "boom" || len(failures) != 1 {
		t.Errorf("got the failures %v, want a panic in run 4 alone", failures)
	}

	r, err := st.Merge(t.Context())
	must(t, err)
	if diff := cmp.Diff([]int{4}, r.Missing); diff != "" {
		t.Error(diff)
	}
	// 1, 2 and 3 have a deviation of 1, and t is 4.3027 for two degrees of freedom.
	margin, none := 4.3027/math.Sqrt(3), Estimate{math.NaN(), math.NaN(), math.NaN()}
	for i, want := range []Estimate{{2, 2 - margin, 2 + margin}, none, none} {
		if diff := cmp.Diff(want, r.Points[i].Estimate("cost"), cmpopts.EquateApprox(0, 1e-4), cmpopts.EquateNaNs()); diff != "" {
			t.Errorf("point %d:\n%s", i, diff)
		}
	}
}

func TestAnInterruptKeepsWhatHasFinished(t *testing.T) {
	st := newStore(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := st.Simulate(ctx, []int{0, 1, 2, 3}, 1, cancel); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want an interrupt", err)
	}
	awaited, err := st.Awaited([]int{0, 3})
	if diff := cmp.Diff([]int{3}, awaited); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestAnotherFormatIsRefused(t *testing.T) {
	st := newStore(t)
	st.identity.Format++
	if _, err := st.Open(t.Context(), st.Dir+"/.."); err == nil || !strings.Contains(err.Error(), "they have format 1") {
		t.Errorf("got %v", err)
	}
}
