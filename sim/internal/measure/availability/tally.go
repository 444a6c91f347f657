package availability

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/record"
)

// tally adds up one set's losses over the measured interval. A state that lasts no time counts for nothing.
type tally struct {
	window timeline.Window
	// counts has held since a time.
	counts counts
	since  engine.Time

	// leastShare is +Inf until a replica has been due.
	leastShare         float64
	downReplicaSeconds float64
	outage             time.Duration
	// stretch is how long some replica has been down without a break, and longest the most that this has been.
	stretch, longest time.Duration
	isDown           bool
}

func newTally(window timeline.Window) tally { return tally{window: window, leastShare: math.Inf(1)} }

func (t *tally) change(now engine.Time, to counts) {
	if lasted := t.measuredUntil(now); lasted > 0 {
		t.add(lasted)
	}
	t.counts = to
	t.since = now
}

func (t *tally) measuredUntil(now engine.Time) time.Duration {
	return t.window.Clip(now).Sub(t.window.Clip(t.since))
}

func (t *tally) add(lasted time.Duration) {
	c := t.counts
	if c.due > 0 {
		t.leastShare = min(t.leastShare, float64(c.serving)/float64(c.due))
	}
	t.isDown = c.down() > 0
	if !t.isDown {
		t.stretch = 0
		return
	}
	// The conversion forbids a fused multiply-add, which some processors would round differently.
	t.downReplicaSeconds += float64(float64(c.down()) * lasted.Seconds())
	t.stretch += lasted
	t.longest = max(t.longest, t.stretch)
	if c.serving == 0 {
		t.outage += lasted
	}
}

// until returns the tally of a run that is measured up to a time. The state that it ends in counts, however brief.
func (t tally) until(end engine.Time) tally {
	if t.since < t.window.To {
		t.add(t.measuredUntil(end))
	}
	return t
}

// history is a set's changes, for plots.
type history []record.ReplicaPoint

func (h *history) add(point record.ReplicaPoint) {
	timeOf := func(p record.ReplicaPoint) record.Time { return p.At }
	*h = timeline.AddPoint(*h, point, timeOf, func(a, b record.ReplicaPoint) int { return a.Down - b.Down })
}
