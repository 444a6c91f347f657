package apiserver

import "github.com/ksim/ksim/sim/scenario"

// Echo is an actor's watch on objects that only it writes and reads, and that the store therefore does not keep.
type Echo struct{ feed *feed[echoed] }

type echoed struct {
	object, change string
	heard          func()
}

func (e echoed) describe(*Store) string { return e.object + " " + e.change }

// NewEcho returns a watch on a kind of object.
func NewEcho(s *Server, name string, kind scenario.APIResource) Echo {
	f := newFeed[echoed](s, string(kind))
	f.watch(name, anyTopic, nil, func(e echoed) { e.heard() })
	return Echo{f}
}

// Post tells of a write. After the watch's delay, and after those before it, it calls heard.
func (e Echo) Post(object, change string, heard func()) {
	e.feed.post(anyTopic, echoed{object, change, heard})
}
