// Package engine is a discrete-event core: a virtual clock, cancellable events,
// token buckets, work queues and keyed random draws. It knows no Kubernetes.
package engine

import (
	"context"
	"errors"

	"github.com/ksim/ksim/sim/internal/pqueue"
)

// ErrEndOfTime is returned by a run that outlasts the clock, which holds 292 years.
var ErrEndOfTime = errors.New("the run goes on past the end of the virtual clock, at 292 years")

// Engine runs events in the order of (time, priority, sequence).
//
// Each Action keeps its own events, so the engine only orders the few actions
// that have any, by their next event.
type Engine struct {
	now        Time
	sequence   uint64
	lanes      []*lane // a binary heap
	foreground int     // pending events that keep the run going
	driving    int     // pending events that are Driving
	lulls      int     // times that the last of those was cancelled
	until      Time
	keepAlive  []func() bool
	observers  []observer
	observeAt  Time // the earliest time that an observer has asked for
	err        error
}

// lane is the part of an Action that the engine sees: the key of its next event, and how to fire that.
type lane struct {
	next  pqueue.Key
	index int // in Engine.lanes, or -1 while the action has no events
	fire  func()
}

type observer struct {
	at      Time
	observe func(upTo Time) Time
}

// New returns an engine at time 0.
func New() *Engine { return &Engine{} }

// Now returns the virtual time.
func (e *Engine) Now() Time { return e.now }

// KeepAlive registers a question for when only Background events remain: could
// they still change something? The run goes on while any answer is yes.
func (e *Engine) KeepAlive(could func() bool) { e.keepAlive = append(e.keepAlive, could) }

// Driven reports whether the run goes on anyway: it has a fixed end, or a Driving
// event is pending. If not, a retry that must fail again should rest, so that the run can end.
func (e *Engine) Driven() bool { return e.until != Forever || e.driving > 0 }

// Lulls counts the times that a run with no fixed end stopped being Driven, because an event was cancelled.
// Whatever drives it after that is of its own making.
func (e *Engine) Lulls() int {
	if e.until != Forever {
		return 0
	}
	return e.lulls
}

// Observe lets a sampler read the state between events without being one, so
// that sampling neither prolongs a run nor changes it. The state that observe
// sees has held since the last event, and holds until upTo. It returns the time
// from which it next wants to be called.
func (e *Engine) Observe(observe func(upTo Time) (next Time)) {
	e.observers = append(e.observers, observer{e.now, observe})
	e.observeAt = e.now
}

// Fail stops the run, which returns err.
func (e *Engine) Fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

// Err returns what was given to Fail.
func (e *Engine) Err() error { return e.err }

// Run fires the events that lie before until, and leaves the clock there. Given
// Forever, it stops instead at the last event that can change anything.
func (e *Engine) Run(ctx context.Context, until Time) error {
	const eventsPerCancelCheck = 1024
	e.until = until
	for fired := 0; e.err == nil && len(e.lanes) > 0; fired++ {
		if fired%eventsPerCancelCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if until == Forever && e.foreground == 0 && !e.alive() {
			break
		}
		first := e.lanes[0]
		at := Time(first.next.Major)
		if at >= until {
			if until == Forever {
				return ErrEndOfTime
			}
			break
		}
		e.advance(at)
		first.fire()
	}
	if e.err == nil && until != Forever {
		e.advance(until)
	}
	return e.err
}

func (e *Engine) alive() bool {
	for _, could := range e.keepAlive {
		if could() {
			return true
		}
	}
	return false
}

func (e *Engine) advance(to Time) {
	if to >= e.observeAt {
		e.observeAt = Forever
		for i := range e.observers {
			o := &e.observers[i]
			if to >= o.at {
				o.at = o.observe(to)
			}
			e.observeAt = min(e.observeAt, o.at)
		}
	}
	e.now = to
}

// place puts a lane where its next event belongs in the heap.
func (e *Engine) place(l *lane) {
	i := l.index
	if i < 0 {
		i = len(e.lanes)
		e.lanes = append(e.lanes, l)
	}
	lanes := e.lanes
	move := func(from int) {
		lanes[i] = lanes[from]
		lanes[i].index = i
		i = from
	}
	for i > 0 && l.next.Before(lanes[(i-1)/2].next) {
		move((i - 1) / 2)
	}
	for child := 2*i + 1; child < len(lanes); child = 2*i + 1 {
		if child+1 < len(lanes) && lanes[child+1].next.Before(lanes[child].next) {
			child++
		}
		if !lanes[child].next.Before(l.next) {
			break
		}
		move(child)
	}
	lanes[i] = l
	l.index = i
}

func (e *Engine) remove(l *lane) {
	last := e.lanes[len(e.lanes)-1]
	e.lanes = e.lanes[:len(e.lanes)-1]
	if last != l {
		last.index = l.index
		e.place(last)
	}
	l.index = -1
}
