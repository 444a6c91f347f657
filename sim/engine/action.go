package engine

import (
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/internal/pqueue"
)

// Option changes how an Action's events are treated.
type Option uint8

const (
	// Late events fire after the ordinary events of their instant.
	Late Option = 1 << iota
	// Background events do not keep a run going by themselves; see Engine.KeepAlive.
	Background
	// Driving events bring news from outside, such as an arrival; see Engine.Driven.
	Driving
	// Early events fire before the ordinary events of their instant.
	Early
	// Last events fire after the Late events of their instant.
	Last
)

// These go above the sequence number in a key.
const (
	earlyPriority uint64 = iota << 62
	ordinaryPriority
	latePriority
	lastPriority
)

// Action is one kind of event: a handler, and the times at which to call it with
// a value. Scheduling an event allocates nothing.
type Action[T any] struct {
	lane
	engine              *Engine
	handle              func(T)
	events              pqueue.Queue[due[T]]
	priority            uint64
	foreground, driving int // what each event adds to the Engine's counts of those names: 0 or 1
	pending             pendingSet
	cancelled           int // how many of events are no longer pending. They are dropped as they come to the front.
}

// due is an event in its action's queue.
type due[T any] struct {
	number uint64
	value  T
}

// Event identifies a scheduled event to the Action that made it. The zero Event is none.
type Event struct {
	at     Time
	number uint64
}

// Time returns when the event is due.
func (ev Event) Time() Time { return ev.at }

// NewAction returns an action that calls handle for each of its events.
func NewAction[T any](e *Engine, handle func(T), options ...Option) *Action[T] {
	a := &Action[T]{engine: e, handle: handle, priority: ordinaryPriority, foreground: 1}
	a.lane = lane{index: -1, fire: a.fireNext}
	for _, option := range options {
		switch {
		case option&Early != 0:
			a.priority = earlyPriority
		case option&Late != 0:
			a.priority = latePriority
		case option&Last != 0:
			a.priority = lastPriority
		}
		if option&Background != 0 {
			a.foreground = 0
		}
		if option&Driving != 0 {
			a.driving = 1
		}
	}
	return a
}

// At schedules an event. A time in the past is a fault in the model, and fails the run.
func (a *Action[T]) At(at Time, value T) Event {
	e := a.engine
	if at < e.now {
		e.Fail(fmt.Errorf("an event for %v was scheduled at %v", at.Sub(0), e.now.Sub(0)))
		return Event{}
	}
	e.sequence++
	key := pqueue.Key{Major: uint64(at), Minor: a.priority | e.sequence}
	number := a.pending.add()
	a.events.Push(key, due[T]{number, value})
	a.count(1)
	if a.index < 0 || key.Before(a.next) {
		a.next = key
		e.place(&a.lane)
	}
	return Event{at, number}
}

// After schedules an event d from now.
func (a *Action[T]) After(d time.Duration, value T) Event { return a.At(a.engine.now.Add(d), value) }

// Pending reports whether an event has yet to fire.
func (a *Action[T]) Pending(ev Event) bool { return a.pending.has(ev.number) }

// HasPending reports whether any of its events has yet to fire.
func (a *Action[T]) HasPending() bool { return a.index >= 0 }

// Next returns the value of the event that is due first, if there is one.
func (a *Action[T]) Next() (value T, ok bool) {
	if a.index < 0 {
		return value, false
	}
	_, first := a.events.First()
	return first.value, true
}

// Cancel drops an event if it is pending, and clears the caller's copy.
func (a *Action[T]) Cancel(ev *Event) {
	if a.Pending(*ev) {
		a.pending.remove(ev.number)
		a.count(-1)
		a.cancelled++
		if a.driving > 0 && a.engine.driving == 0 {
			a.engine.lulls++
		}
		a.reposition()
	}
	*ev = Event{}
}

func (a *Action[T]) count(events int) {
	a.engine.foreground += events * a.foreground
	a.engine.driving += events * a.driving
}

func (a *Action[T]) fireNext() {
	event := a.events.Pop()
	a.pending.remove(event.number)
	a.count(-1)
	a.reposition()
	a.handle(event.value)
}

// reposition shows the engine the next live event, so a cancelled one never moves the clock.
func (a *Action[T]) reposition() {
	for a.events.Len() > 0 {
		if key, first := a.events.First(); a.cancelled == 0 || a.pending.has(first.number) {
			a.next = key
			a.engine.place(&a.lane)
			return
		}
		a.events.Pop()
		a.cancelled--
	}
	a.engine.remove(&a.lane)
}
