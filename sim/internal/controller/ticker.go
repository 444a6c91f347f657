package controller

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
)

// Ticker runs a periodic pass, such as an autoscaler's loop, for only as long as that can have an effect.
//
// The real loop runs all the time. Here it sleeps after a pass that leaves nothing to do, so that idle time costs
// no events and a run without until can end. When it is woken, its next pass comes when the real one's would.
type Ticker struct {
	engine *engine.Engine
	period time.Duration
	pass   func() (again bool)
	tick   *engine.Action[struct{}]
	next   engine.Event
	// last is the time of the latest pass, or 0. Every later one is a whole number of periods after it.
	last engine.Time
}

// NewTicker returns a ticker that is asleep. Its pass reports whether the next one is needed even if nothing changes.
func NewTicker(e *engine.Engine, period time.Duration, pass func() (again bool), options ...engine.Option) *Ticker {
	t := &Ticker{engine: e, period: period, pass: pass}
	t.tick = engine.NewAction(e, func(struct{}) { t.PassNow() }, options...)
	return t
}

// Wake books the next pass, after a change that may give it something to do.
func (t *Ticker) Wake() { t.WakeBy(t.engine.Now() + 1) }

// WakeBy books the first pass that is not before a time, unless an earlier one is booked.
func (t *Ticker) WakeBy(at engine.Time) {
	if at != engine.Forever {
		slept := (max(at, t.engine.Now()+1) - 1).Sub(t.last).Truncate(t.period)
		t.PassAt(t.last.Add(slept).Add(t.period))
	}
}

// PassAt books a pass out of turn, unless an earlier one is booked.
func (t *Ticker) PassAt(at engine.Time) {
	if t.tick.Pending(t.next) && t.next.Time() <= at {
		return
	}
	t.tick.Cancel(&t.next)
	t.next = t.tick.At(at, struct{}{})
}

// PassNow runs a pass at once, and counts the periods from it.
func (t *Ticker) PassNow() {
	t.last = t.engine.Now()
	if t.pass() {
		t.Wake()
	}
}
