package apiserver

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
)

// meter counts the calls that the server takes, by the seconds of the measured interval.
type meter struct {
	window timeline.Window
	total  int64
	// The second that is being counted lasts until next, and began with a total of before.
	next       engine.Time
	before     int64
	isMeasured bool
	// measured and peak leave that second out.
	measured, peak int64
}

func (m *meter) count(now engine.Time, calls int) {
	if now >= m.next {
		m.beginSecond(now)
	}
	m.total += int64(calls)
}

func (m *meter) beginSecond(now engine.Time) {
	m.measured, m.peak = m.read()
	m.before = m.total
	m.isMeasured = m.window.Contains(now)
	switch {
	case m.isMeasured:
		m.next = min(m.window.To, now.Add(time.Second-now.Sub(m.window.From)%time.Second))
	case now < m.window.From:
		m.next = m.window.From
	default:
		m.next = engine.Forever
	}
}

func (m *meter) read() (measured, peak int64) {
	if !m.isMeasured {
		return m.measured, m.peak
	}
	last := m.total - m.before
	return m.measured + last, max(m.peak, last)
}

// CallRates returns the mean and the peak of the calls a second, for a measured interval that ends at a time.
// Both are NaN if that has no length.
func (s *Server) CallRates(to engine.Time) (mean, peak float64) {
	seconds := to.Sub(s.meter.window.From).Seconds()
	if seconds <= 0 {
		return math.NaN(), math.NaN()
	}
	calls, most := s.meter.read()
	mean = float64(calls) / seconds
	return mean, max(mean, float64(most)) // The interval may end within its busiest second.
}
