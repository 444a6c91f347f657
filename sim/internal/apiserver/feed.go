package apiserver

import "github.com/ksim/ksim/sim/engine"

// feed carries the changes to one kind of object to those who watch it.
type feed[E describer] struct {
	server   *Server
	name     string
	watchers []*watcher[E]
	// With a constant delay all watchers hear of a change together, so one event serves them all.
	together *engine.Action[posted[E]]
	delay    delay
}

// topics is a set of the kinds of change that a watcher cares for.
type topics uint16

const anyTopic = ^topics(0)

type posted[E any] struct {
	topic topics
	event E
}

type watcher[E any] struct {
	topics  topics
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
		for _, w := range f.watchers {
			if w.topics&p.topic != 0 {
				w.handle(p.event)
			}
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
	f.watchers = append(f.watchers, &watcher[E]{
		topics: topics, handle: handle, connection: connection,
		deliver: engine.NewAction(s.engine, handle),
		delay:   newDelay(&s.config.WatchDelay, s.draws.Name(f.name).Name(name)),
	})
}

// post sends an event, and returns the number of watchers that will get it.
func (f *feed[E]) post(topic topics, event E) (audience int) {
	for _, w := range f.watchers {
		if w.topics&topic == 0 {
			continue
		}
		audience++
		if !f.delay.constant {
			w.post(f.server.engine.Now(), event)
		}
	}
	if audience > 0 && f.delay.constant {
		f.together.After(f.delay.fixed, posted[E]{topic, event})
	}
	return audience
}

// list tells of an object at once, as the list does with which a watch begins.
func (f *feed[E]) list(topic topics, event E) {
	for _, w := range f.watchers {
		if w.topics&topic != 0 {
			w.handle(event)
		}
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
