// Package timeline turns a run's counters and levels into series over time,
// without knowing in advance how long the run will be.
package timeline

import (
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// Sampler reads running totals at even steps. When it has too many samples it
// keeps every tenth, which loses nothing since each is a total.
type Sampler struct {
	engine *engine.Engine
	// rows is the fewest rows that a step of the sampler's choice gives. The most is four times that.
	rows int
	// fixed is set if the scenario chose the step.
	fixed   bool
	step    time.Duration
	columns []column
	reads   []func(engine.Time) float64
	// samples holds the taken samples one after another, each with a value for each read.
	samples []float64
	taken   int
}

type column struct {
	name record.Column
	// value derives a row from the readings at its start and at its end.
	value func(from, to []float64, step time.Duration) float64
}

// New returns a sampler that picks a round step, for between rows and 4 × rows
// rows. Add every column before the run starts.
func New(e *engine.Engine, rows int) *Sampler {
	s := &Sampler{engine: e, rows: rows, step: time.Microsecond}
	e.Observe(s.sample)
	return s
}

// FixStep makes the sampler keep to one step.
func (s *Sampler) FixStep(step time.Duration) {
	s.step = step
	s.fixed = true
}

// read adds a value to every sample, and returns its index there.
func (s *Sampler) read(read func(engine.Time) float64) int {
	s.reads = append(s.reads, read)
	return len(s.reads) - 1
}

// Rate adds a column with a counter's growth a second.
func (s *Sampler) Rate(name record.Column, counter *int64) {
	i := s.read(func(engine.Time) float64 { return float64(*counter) })
	s.columns = append(s.columns, column{name, func(from, to []float64, step time.Duration) float64 {
		return (to[i] - from[i]) / step.Seconds()
	}})
}

// Level adds a column with a gauge's mean.
func (s *Sampler) Level(name record.Column, gauge *Gauge) { s.Mean(name, gauge.Area) }

// Mean is Level for anything that knows its integral up to a time.
func (s *Sampler) Mean(name record.Column, area func(engine.Time) float64) {
	i := s.read(area)
	s.columns = append(s.columns, column{name, func(from, to []float64, step time.Duration) float64 {
		return tidy((to[i] - from[i]) / float64(step))
	}})
}

// Share adds a column with one gauge's mean over another's, or NaN while that is 0.
func (s *Sampler) Share(name record.Column, part, whole *Gauge) {
	i, j := s.read(part.Area), s.read(whole.Area)
	s.columns = append(s.columns, column{name, func(from, to []float64, _ time.Duration) float64 {
		return tidy((to[i] - from[i]) / (to[j] - from[j]))
	}})
}

// Instant adds a column with a value at the start of each step.
func (s *Sampler) Instant(name record.Column, read func(engine.Time) float64) {
	i := s.read(read)
	s.columns = append(s.columns, column{name, func(from, _ []float64, _ time.Duration) float64 {
		return tidy(from[i])
	}})
}

// tidy drops the noise that subtracting two large totals leaves.
func tidy(x float64) float64 { return max(0, math.Round(x*1e6)/1e6) }

// sample takes every sample that is due up to a time, and returns when the next one is.
func (s *Sampler) sample(upTo engine.Time) (next engine.Time) {
	if s.fixed && upTo/engine.Time(s.step) > bounds.TimelineRows {
		s.engine.Fail(input.Errorf("timeline_step %v gives more than %d rows; use a longer step, or leave it out",
			s.step, bounds.TimelineRows))
		return engine.Forever
	}
	for !s.fixed && int64(upTo)/int64(s.step) >= int64(10*s.rows) {
		s.thin(10)
	}
	next = s.due()
	for next <= upTo && next != engine.Forever {
		s.take(next)
		next = s.due()
	}
	return next
}

func (s *Sampler) due() engine.Time {
	if int64(s.taken) > math.MaxInt64/int64(s.step) {
		return engine.Forever
	}
	return engine.Time(s.taken) * engine.Time(s.step)
}

func (s *Sampler) take(at engine.Time) {
	if len(s.samples)+len(s.reads) > cap(s.samples) {
		// This doubles the room. append would add only a quarter, and so copy five times as much.
		s.samples = slices.Grow(s.samples, max(s.rows, s.taken)*len(s.reads))
	}
	for _, read := range s.reads {
		s.samples = append(s.samples, read(at))
	}
	s.taken++
}

func (s *Sampler) row(i int) []float64 { return s.samples[i*len(s.reads):][:len(s.reads)] }

// thin keeps one sample in every so many, and lengthens the step to match.
func (s *Sampler) thin(every int) {
	s.taken = (s.taken + every - 1) / every
	for i := range s.taken {
		copy(s.row(i), s.row(i*every))
	}
	s.samples = s.samples[:s.taken*len(s.reads)]
	s.step *= time.Duration(every)
}

// Finish returns the series of a run that stopped at end. If it was cut off there,
// the last row covers only the time before that. If not, nothing more would have happened.
func (s *Sampler) Finish(end engine.Time, cutOff bool) record.Timeline {
	last := end
	if cutOff {
		last--
	}
	s.sample(last)
	rows := func() int { return int(last/engine.Time(s.step)) + 1 }
	switch {
	case !s.fixed && rows() > 8*s.rows:
		s.thin(5)
	case !s.fixed && rows() > 4*s.rows:
		s.thin(2)
	}
	// A row needs a sample at each of its ends, and the last row may lack its second.
	lastStep := s.step
	if s.taken == rows() {
		if cutOff {
			lastStep -= s.due().Sub(end)
		}
		s.take(s.due().Add(lastStep - s.step))
	}
	timeline := record.Timeline{Step: s.step}
	for _, c := range s.columns {
		values := make([]float64, s.taken-1)
		for i := range values {
			step := s.step
			if i == len(values)-1 {
				step = lastStep
			}
			values[i] = c.value(s.row(i), s.row(i+1), step)
		}
		timeline.Series = append(timeline.Series, record.Series{Name: c.name, Values: values})
	}
	return timeline
}
