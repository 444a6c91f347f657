// Package engine is a discrete-event core: a virtual clock, cancellable events,
// token buckets, work queues and keyed random draws. It knows no Kubernetes.
package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/ksim/ksim/sim/internal/pqueue"
)

// ErrEndOfTime is returned by a run that outlasts the clock, which holds 292 years.
var ErrEndOfTime = errors.New("the run goes on past the end of the virtual clock, at 292 years")

// Engine runs events in the order of (time, priority, sequence).
//
// Each Action keeps its own events, so the engine only orders the few actions
// that have any, by their next event.
type Engine struct {
	now      Time
	sequence uint64
	actions  []func() // by actionID, each firing its action's next event
	// agenda has the next event of each action that has any, the earliest last. There are a few dozen at most,
	// and a new event is mostly due sooner than the others, so a sorted list beats a heap.
	agenda     []nextEvent
	foreground int // pending events that keep the run going
	driving    int // pending events that are Driving
	lulls      int // times that the last of those was cancelled
	until      Time
	keepAlive  []func() bool
	observers  []observer
	observeAt  Time // the earliest time that an observer has asked for
	err        error
}

type actionID int

type nextEvent struct {
	key    pqueue.Key
	action actionID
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
	for fired := uint(0); e.err == nil && len(e.agenda) > 0; fired++ {
		if fired%eventsPerCancelCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if e.foreground == 0 && until == Forever && !e.alive() {
			break
		}
		at := e.nextTime()
		if at >= until {
			if until == Forever {
				return ErrEndOfTime
			}
			break
		}
		if at >= e.observeAt {
			e.callObservers(at)
			if len(e.agenda) == 0 || e.nextTime() != at { // An observer has scheduled or cancelled an event.
				continue
			}
		}
		e.now = at
		last := len(e.agenda) - 1
		action := e.agenda[last].action
		e.agenda = e.agenda[:last]
		e.actions[action]()
	}
	if e.err == nil && until != Forever {
		e.callObservers(until)
		e.now = until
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

func (e *Engine) nextTime() Time { return Time(e.agenda[len(e.agenda)-1].key.Major) }

func (e *Engine) callObservers(upTo Time) {
	e.observeAt = Forever
	for i := range e.observers {
		o := &e.observers[i]
		if upTo >= o.at {
			o.at = o.observe(upTo)
		}
		e.observeAt = min(e.observeAt, o.at)
	}
}

// list puts an action's next event on the agenda.
func (e *Engine) list(key pqueue.Key, action actionID) {
	e.agenda = append(e.agenda, nextEvent{})
	agenda := e.agenda
	i := len(agenda) - 1
	for ; i > 0 && agenda[i-1].key.Before(key); i-- {
		agenda[i] = agenda[i-1]
	}
	agenda[i] = nextEvent{key, action}
}

func (e *Engine) unlist(action actionID) {
	i := len(e.agenda) - 1
	for e.agenda[i].action != action {
		i--
	}
	e.agenda = append(e.agenda[:i], e.agenda[i+1:]...)
}

func (e *Engine) failInPast(at Time) {
	e.Fail(fmt.Errorf("an event for %v was scheduled at %v", at.Sub(0), e.now.Sub(0)))
}
