package apiserver

import (
	"math/bits"

	"github.com/ksim/ksim/sim/engine"
)

// feed carries the changes to one kind of object to those who watch it.
type feed[E describer] struct {
	server *Server
	name   string
	// watchers has those of each topic, by its bit.
	watchers [16][]*watcher[E]
	// With a constant delay all watchers hear of a change together, so one event serves them all.
	together *engine.Action[posted[E]]
	delay    delay
}

// topics is a set of the kinds of change that a watcher cares for.
type topics uint16

const anyTopic = ^topics(0)

// first returns the bit of a single topic. A feed with no topics, whose watchers have all, may use any bit.
func (t topics) first() int { return bits.TrailingZeros16(uint16(t)) % 16 }

type posted[E any] struct {
	topic topics
	event E
}

type watcher[E any] struct {
	handle  func(E)
	deliver *engine.Action[E]
	delay   delay
	// A watcher may stand for many, such as all the kubelets. Each has a connection,
	// on which a short delay never overtakes a long one.
	connection func(E) int
	lastAt     []engine.Time
}

func newFeed[E describer](s *Server, name string) *feed[E] {
	f := &feed[E]{server: s, name: name, delay: newDelay(&s.config.WatchDelay, 0)}
	f.together = engine.NewAction(s.engine, func(p posted[E]) {
		for _, w := range f.watchers[p.topic.first()] {
			w.handle(p.event)
		}
	})
	return f
}

func (f *feed[E]) watch(name string, topics topics, connection func(E) int, handle func(E)) {
	s := f.server
	if s.transcript != nil {
		untranscribed := handle
		handle = func(event E) {
			s.transcribe("watch", name, event.describe(&s.store))
			untranscribed(event)
		}
	}
	w := &watcher[E]{
		handle: handle, connection: connection,
		deliver: engine.NewAction(s.engine, handle),
		delay:   newDelay(&s.config.WatchDelay, s.draws.Name(f.name).Name(name)),
	}
	for rest := topics; rest != 0; rest &= rest - 1 {
		f.watchers[rest.first()] = append(f.watchers[rest.first()], w)
	}
}

// audience counts the watchers of a topic.
func (f *feed[E]) audience(topic topics) int { return len(f.watchers[topic.first()]) }

// post sends an event of one topic.
func (f *feed[E]) post(topic topics, event E) {
	watchers, now := f.watchers[topic.first()], f.server.engine.Now()
	if f.delay.constant && len(watchers) > 0 {
		f.together.At(now.Add(f.delay.fixed), posted[E]{topic, event})
		return
	}
	for _, w := range watchers {
		w.post(now, event)
	}
}

// list tells of an object at once, as the list does with which a watch begins.
func (f *feed[E]) list(topic topics, event E) {
	for _, w := range f.watchers[topic.first()] {
		w.handle(event)
	}
}

func (w *watcher[E]) post(now engine.Time, event E) {
	connection := 0
	if w.connection != nil {
		connection = w.connection(event)
	}
	for connection >= len(w.lastAt) {
		w.lastAt = append(w.lastAt, 0)
	}
	w.lastAt[connection] = max(w.lastAt[connection], now.Add(w.delay.next()))
	w.deliver.At(w.lastAt[connection], event)
}
