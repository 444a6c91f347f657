package timeline

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

func TestEachKindOfColumn(t *testing.T) {
	e := engine.New()
	s := New(e, 500)
	s.FixStep(2 * time.Second)
	var count int64
	var part, whole Gauge
	s.Rate("rate", &count)
	s.Level("level", &part)
	s.Share("share", &part, &whole)
	s.Instant("instant", func(engine.Time) float64 { return part.Level() })
	add := engine.NewAction(e, func(n float64) { count++; part.Add(e.Now(), n); whole.Add(e.Now(), 10-whole.Level()) })
	add.After(2*time.Second, 4) // on a boundary, so in the row that begins there
	add.After(3*time.Second, 2)
	add.After(5*time.Second, -6)
	if err := e.Run(t.Context(), engine.Forever); err != nil {
		t.Fatal(err)
	}
	want := []record.Series{
		{Name: "rate", Values: []float64{0, 1, 0.5}},
		{Name: "level", Values: []float64{0, 5, 3}},
		{Name: "share", Values: []float64{math.NaN(), 0.5, 0.3}},
		{Name: "instant", Values: []float64{0, 0, 6}},
	}
	if diff := cmp.Diff(want, s.Finish(e.Now(), false).Series, cmpopts.EquateNaNs()); diff != "" {
		t.Error(diff)
	}
}

func TestThinningKeepsEveryEventInItsRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := engine.New()
		s := New(e, 500)
		var count int64
		s.Rate("rate", &count)
		tick := engine.NewAction(e, func(struct{}) { count++ })
		// Round lengths put events on the boundaries of rows, and of the choices of step.
		unit := engine.Time(math.Pow10(rapid.IntRange(3, 14).Draw(t, "unit")))
		length := rapid.OneOf(rapid.SampledFrom([]int{500, 1999, 2000, 3999, 4000, 4999, 5000}), rapid.IntRange(500, 5000)).Draw(t, "length")
		times := append(rapid.SliceOf(rapid.IntRange(0, length)).Draw(t, "times"), length)
		for _, at := range times {
			tick.At(engine.Time(at)*unit, struct{}{})
		}
		if err := e.Run(t.Context(), engine.Forever); err != nil {
			t.Fatal(err)
		}
		got := s.Finish(e.Now(), false)
		if rows := got.Rows(); rows < 500 || rows > 2000 || rows != int(e.Now().Sub(0)/got.Step)+1 {
			t.Fatalf("%d rows of %v, for a run of %v", rows, got.Step, e.Now().Sub(0))
		}
		want := make([]float64, got.Rows())
		for _, at := range times {
			want[engine.Time(at)*unit/engine.Time(got.Step)]++
		}
		if floats.Scale(got.Step.Seconds(), got.Values("rate")); !floats.EqualApprox(want, got.Values("rate"), 1e-9) {
			t.Fatalf("events by row: %v, want %v", got.Values("rate"), want)
		}
	})
}

func TestAPeakCountsOnlyLevelsThatLastWithinTheWindow(t *testing.T) {
	window := Window{From: 10, To: 20}
	var g PeakGauge
	// The level is 9 before the window, 2 and then 3 inside it, 8 for no time at 15, and 7 after it.
	for _, change := range [][2]int{{0, 9}, {5, -7}, {15, 6}, {15, -5}, {20, 4}, {30, -7}} {
		g.Add(window.Clip(engine.Time(change[0])), float64(change[1]))
	}
	if peak, area := g.Peak(20), g.Area(20); peak != 3 || area != 2*5+3*5 {
		t.Errorf("the peak is %v and the area %v, want 3 and 25", peak, area)
	}
}
