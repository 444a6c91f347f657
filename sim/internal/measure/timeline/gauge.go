package timeline

import "github.com/ksim/ksim/sim/engine"

// Gauge is a level that changes in steps, and its integral over time.
type Gauge struct {
	level float64
	since engine.Time
	area  float64 // in level × nanoseconds, which would overflow an integer
}

// Level returns the present level.
func (g *Gauge) Level() float64 { return g.level }

// Add changes the level from now on.
func (g *Gauge) Add(now engine.Time, delta float64) {
	g.area = g.Area(now)
	g.since = now
	g.level += delta
}

// AddPast makes up for changes that were not told as they happened: by now they come to delta, and have added area.
func (g *Gauge) AddPast(now engine.Time, delta, area float64) {
	g.Add(now, delta)
	g.area += area
}

// Area returns the integral up to a time that is not before the last change.
func (g *Gauge) Area(at engine.Time) float64 {
	// The conversion forbids a fused multiply-add, which some processors would round differently.
	return g.area + float64(g.level*float64(at-g.since))
}

// Window is the measured interval. To is engine.Forever if it lasts as long as the run.
type Window struct{ From, To engine.Time }

// Contains reports whether an instant is measured.
func (w Window) Contains(at engine.Time) bool { return w.From <= at && at < w.To }

// Clip returns the instant of the window that is nearest to at.
func (w Window) Clip(at engine.Time) engine.Time { return min(max(at, w.From), w.To) }

// PeakGauge is a Gauge that also knows its highest level. Given clipped times, it
// covers just a Window.
type PeakGauge struct {
	Gauge
	peak float64
}

// Add changes the level from now on.
func (g *PeakGauge) Add(now engine.Time, delta float64) {
	g.peak = g.Peak(now)
	g.Gauge.Add(now, delta)
}

// Peak returns the highest level that held for any length of time before at.
func (g *PeakGauge) Peak(at engine.Time) float64 {
	if at > g.since && g.level > g.peak {
		return g.level
	}
	return g.peak
}

// Restart forgets the past, and keeps the level.
func (g *Gauge) Restart() { g.area = 0 }

// Restart forgets the past, and keeps the level.
func (g *PeakGauge) Restart() {
	g.Gauge.Restart()
	g.peak = 0
}
