package progress_test

import (
	"slices"
	"testing"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/progress"
)

func TestAnEffortStallsAfterItsLimitOfTriesWithNoChange(t *testing.T) {
	m := progress.NewMonitor(undriven(t))
	var streak progress.Streak
	wantStalled := func(when string, want bool) {
		t.Helper()
		if got := m.Stalled(streak, 2); got != want {
			t.Errorf("%s: stalled is %v", when, got)
		}
	}
	m.Tried(&streak)
	wantStalled("after one try", false)
	m.Tried(&streak)
	wantStalled("after two tries", true)
	m.Changed()
	wantStalled("after a change", false)
	if !streak.EverTried() {
		t.Error("a change wiped out the fact that there were tries")
	}
	m.Tried(&streak)
	wantStalled("after one try since the change", false)
	m.Tried(&streak)
	wantStalled("after two tries since the change", true)
}

func TestNothingStallsWhileTheRunIsDriven(t *testing.T) {
	for until, want := range map[engine.Time][]bool{engine.Forever: {false, true}, 100: {false, false}} {
		e := engine.New()
		m := progress.NewMonitor(e)
		var streak progress.Streak
		var got []bool
		try := engine.NewAction(e, func(struct{}) {
			m.Tried(&streak)
			got = append(got, m.Stalled(streak, 1))
		})
		try.At(1, struct{}{})
		engine.NewAction(e, func(struct{}) {}, engine.Driving).At(2, struct{}{})
		try.At(3, struct{}{})
		if err := e.Run(t.Context(), until); err != nil || !slices.Equal(got, want) {
			t.Errorf("until %d: stalled %v before and after a driving event, want %v; error %v", until, got, want, err)
		}
	}
}

func TestAChangeResumesEachSuspendedEffortOnceAndInOrder(t *testing.T) {
	m := progress.NewMonitor(undriven(t))
	resumed := ""
	m.Suspend(func() {
		resumed += "a"
		m.Suspend(func() { resumed += "c" })
	})
	m.Suspend(func() { resumed += "b" })
	for _, want := range []string{"ab", "abc", "abc"} {
		m.Changed()
		if resumed != want {
			t.Fatalf("resumed %q, want %q", resumed, want)
		}
	}
}

// undriven returns the engine of a run that has no fixed end, and no events left.
func undriven(t *testing.T) *engine.Engine {
	t.Helper()
	e := engine.New()
	if err := e.Run(t.Context(), engine.Forever); err != nil {
		t.Fatal(err)
	}
	return e
}
