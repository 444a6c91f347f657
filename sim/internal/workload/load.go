package workload

import (
	"math"
	"sort"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Load is the CPU, in thousandths of a core, that the serving replicas of a set use together.
type Load interface {
	// At returns the load at an instant.
	At(engine.Time) int64
	// NextChange returns the first later instant at which the load may differ, or engine.Forever.
	NextChange(engine.Time) engine.Time
	// LastChange returns the instant from which the load stays as it is, or engine.Forever.
	LastChange() engine.Time
	// Peak returns the highest load from one instant until before another.
	Peak(from, to engine.Time) int64
	// TimeAbove returns for how much of that time the load is above a level.
	TimeAbove(level int64, from, to engine.Time) time.Duration
}

// NewLoad returns the load that a scenario describes. The file counts only if the scenario names one.
func NewLoad(spec *scenario.CPULoad, file source.Load) Load {
	switch {
	case spec.Process == scenario.Diurnal:
		return &wave{mean: float64(spec.CPU), swing: float64(spec.CPU) * spec.Amplitude, period: spec.Period}
	case spec.File != "":
		return new(steps(file.Steps))
	}
	var all steps
	for _, step := range spec.Steps {
		all = append(all, source.LoadStep{At: step.At, CPUMilli: int64(step.CPU)})
	}
	return &all
}

// steps is never empty. The load is 0 before the first.
type steps []source.LoadStep

// begun counts the steps that have begun by an instant.
func (s *steps) begun(at engine.Time) int {
	return sort.Search(len(*s), func(i int) bool { return engine.Time((*s)[i].At) > at })
}

func (s *steps) At(at engine.Time) int64 {
	if n := s.begun(at); n > 0 {
		return (*s)[n-1].CPUMilli
	}
	return 0
}

func (s *steps) NextChange(after engine.Time) engine.Time {
	if n := s.begun(after); n < len(*s) {
		return engine.Time((*s)[n].At)
	}
	return engine.Forever
}

func (s *steps) LastChange() engine.Time { return engine.Time((*s)[len(*s)-1].At) }

func (s *steps) Peak(from, to engine.Time) (peak int64) {
	for at := from; at < to; at = s.NextChange(at) {
		peak = max(peak, s.At(at))
	}
	return peak
}

func (s *steps) TimeAbove(level int64, from, to engine.Time) (total time.Duration) {
	for at := from; at < to; {
		next := min(s.NextChange(at), to)
		if s.At(at) > level {
			total += next.Sub(at)
		}
		at = next
	}
	return total
}

// wave is mean + swing × sin(2π × time / period), like a diurnal arrival.
type wave struct {
	mean, swing float64
	period      time.Duration
}

// phase returns how far into its cycle an instant lies, from 0 to 1.
func (w *wave) phase(at engine.Time) float64 {
	return float64(time.Duration(at)%w.period) / float64(w.period)
}

func (w *wave) At(at engine.Time) int64 {
	// The conversion forbids a fused multiply-add, which some processors would round differently.
	return int64(math.Round(w.mean + float64(w.swing*math.Sin(2*math.Pi*w.phase(at)))))
}

func (w *wave) NextChange(after engine.Time) engine.Time {
	if w.swing == 0 {
		return engine.Forever
	}
	return after.Add(1)
}

func (w *wave) LastChange() engine.Time { return engine.Forever }

func (w *wave) Peak(from, to engine.Time) int64 {
	untilCrest := math.Mod(1.25-w.phase(from), 1) * float64(w.period)
	if untilCrest < float64(to-from) {
		return int64(math.Round(w.mean + w.swing))
	}
	return max(w.At(from), w.At(to))
}

func (w *wave) TimeAbove(level int64, from, to engine.Time) time.Duration {
	height := float64(level) - w.mean
	switch {
	case height >= w.swing:
		return 0
	case height <= -w.swing:
		return to.Sub(from)
	}
	// In each cycle, the load is above the level from the phase rise, for a share of the cycle.
	rise := math.Asin(height/w.swing) / (2 * math.Pi)
	share := 0.5 - (rise + rise)
	aboveUntil := func(at engine.Time) time.Duration {
		sinceRise := w.phase(at) - rise
		part := sinceRise - math.Floor(sinceRise)
		cycles := math.Floor(sinceRise) + float64(time.Duration(at)/w.period)
		return time.Duration(math.Round((float64(cycles*share) + min(part, share)) * float64(w.period)))
	}
	return min(max(0, aboveUntil(to)-aboveUntil(from)), to.Sub(from))
}
