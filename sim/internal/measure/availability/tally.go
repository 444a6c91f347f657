package availability

import (
	"math"
	"slices"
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
	const mostPoints, stretches = 4096, 1024
	if n := len(*h); n > 0 && (*h)[n-1].At == point.At {
		*h = (*h)[:n-1]
	}
	if len(*h) == mostPoints {
		h.thin(point.At/stretches + 1)
	}
	*h = append(*h, point)
}

// thin keeps the worst and the last point of each stretch of time, so that no dip is lost.
func (h *history) thin(stretch record.Time) {
	var kept history
	for rest := *h; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].At/stretch == rest[0].At/stretch {
			n++
		}
		worst := slices.MaxFunc(rest[:n], func(a, b record.ReplicaPoint) int { return a.Down - b.Down })
		kept = append(kept, worst)
		if last := rest[n-1]; last != worst {
			kept = append(kept, last)
		}
		rest = rest[n:]
	}
	*h = kept
}
