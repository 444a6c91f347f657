package engine

import (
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
	engine *Engine
	handle func(T)
	// Most events follow a fixed delay, and so come in order. This is a pqueue.Queue, spelt out so that its steps are inlined.
	ordered pqueue.Ring[pqueue.Entry[due[T]]]
	rest    pqueue.Tiers[due[T]]

	id actionID
	// next is the key that the engine has for it, or the zero Key while it has no events.
	next                pqueue.Key
	priority            uint64
	foreground, driving int // what each event adds to the Engine's counts of those names: 0 or 1
	pending             pendingSet
	cancelled           int // how many of its events are no longer pending. They are dropped as they come to the front.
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
	a.id = actionID(len(e.actions))
	e.actions = append(e.actions, a.fireNext)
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
		e.failInPast(at)
		return Event{}
	}
	e.sequence++
	key := pqueue.Key{Major: uint64(at), Minor: a.priority | e.sequence}
	number := a.pending.add()
	e.foreground += a.foreground
	e.driving += a.driving

	if n := a.ordered.Len(); n == 0 || key.Major >= a.ordered.At(n-1).Key.Major {
		if a.ordered.IsFull() {
			a.ordered.Grow()
		}
		entry := a.ordered.Extend()
		entry.Key = key
		entry.Item.number = number
		entry.Item.value = value
	} else {
		a.rest.Push(pqueue.Entry[due[T]]{Key: key, Item: due[T]{number, value}})
	}

	if a.HasPending() {
		if key.Major >= a.next.Major {
			return Event{at, number}
		}
		e.unlist(a.id)
	}
	a.next = key
	e.list(key, a.id)
	return Event{at, number}
}

// After schedules an event d from now.
func (a *Action[T]) After(d time.Duration, value T) Event { return a.At(a.engine.now.Add(d), value) }

// Pending reports whether an event has yet to fire.
func (a *Action[T]) Pending(ev Event) bool { return a.pending.has(ev.number) }

// HasPending reports whether any of its events has yet to fire.
func (a *Action[T]) HasPending() bool { return a.next.Minor != 0 }

// Next returns the value of the event that is due first, if there is one.
func (a *Action[T]) Next() (value T, ok bool) {
	switch {
	case !a.HasPending():
		return value, false
	case a.isOrderedNext():
		return a.ordered.At(0).Item.value, true
	}
	return a.rest.First().Item.value, true
}

// isOrderedNext says where the event with the key a.next is.
func (a *Action[T]) isOrderedNext() bool {
	return a.ordered.Len() > 0 && a.ordered.At(0).Key.Minor == a.next.Minor
}

// Cancel drops an event if it is pending, and clears the caller's copy.
func (a *Action[T]) Cancel(ev *Event) {
	if e := a.engine; a.Pending(*ev) {
		a.pending.remove(ev.number)
		e.foreground -= a.foreground
		e.driving -= a.driving
		a.cancelled++
		if a.driving > 0 && e.driving == 0 {
			e.lulls++
		}
		if uint64(ev.at) == a.next.Major {
			e.unlist(a.id)
			a.listNext()
		}
	}
	*ev = Event{}
}

// fireNext is called by the engine, which has taken the action off its list.
func (a *Action[T]) fireNext() {
	var event due[T]
	if a.rest.Len() == 0 || a.isOrderedNext() {
		event = a.ordered.Advance().Item
	} else {
		event = a.rest.First().Item
		a.rest.DropFirst()
	}
	a.pending.remove(event.number)
	e := a.engine
	e.foreground -= a.foreground
	e.driving -= a.driving
	switch {
	case a.rest.Len() > 0 || a.cancelled > 0:
		a.listNext()
	case a.ordered.Len() > 0:
		a.next = a.ordered.At(0).Key
		e.list(a.next, a.id)
	default:
		a.next = pqueue.Key{}
	}
	a.handle(event.value)
}

// listNext shows the engine the next live event, so a cancelled one never moves the clock.
func (a *Action[T]) listNext() {
	for a.ordered.Len()+a.rest.Len() > 0 {
		var first *pqueue.Entry[due[T]]
		if a.rest.Len() > 0 {
			first = a.rest.First()
		}
		isOrdered := first == nil || a.ordered.Len() > 0 && a.ordered.At(0).Key.Before(first.Key)
		if isOrdered {
			first = a.ordered.At(0)
		}
		if a.cancelled == 0 || a.pending.has(first.Item.number) {
			a.next = first.Key
			a.engine.list(a.next, a.id)
			return
		}
		a.cancelled--
		if isOrdered {
			a.ordered.Advance()
		} else {
			a.rest.DropFirst()
		}
	}
	a.next = pqueue.Key{}
}
