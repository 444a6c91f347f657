// Package submit plays the cluster's users: it submits each workload's items
// when they are due, and deletes plain pods when they finish.
package submit

import (
	"cmp"
	"fmt"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// Stream is a sequence of items, which are made only as they come due.
type Stream struct {
	// Due returns when item i is submitted, or false past the last. It is called for i = 0, 1, ... in turn.
	Due    func(i int) (engine.Time, bool)
	Submit func(store *apiserver.Store, i int, now engine.Time) error
}

// Pods returns the Submit function of a stream of plain pods.
func Pods(spec func(i int) state.PodSpec) func(*apiserver.Store, int, engine.Time) error {
	return func(store *apiserver.Store, i int, now engine.Time) error {
		return store.CreatePod(store.WantPod(spec(i), now))
	}
}

// Jobs returns the Submit function of a stream of Jobs.
func Jobs(spec func(i int) state.JobSpec) func(*apiserver.Store, int, engine.Time) error {
	return func(store *apiserver.Store, i int, _ engine.Time) error {
		_, err := store.CreateJob(spec(i))
		return err
	}
}

// Set returns the stream that submits one set or CronJob.
func Set(id cluster.SetID, w *scenario.Workload, budgets ...*cluster.Budget) Stream {
	return Stream{
		Due: func(i int) (engine.Time, bool) { return engine.Time(w.Start), i == 0 },
		Submit: func(store *apiserver.Store, _ int, _ engine.Time) error {
			store.CreateSet(id, *cmp.Or(w.Count, new(0)), budgets)
			return nil
		},
	}
}

type submitter struct {
	apiserver.Env
	streams []Stream
	due     pqueue.Queue[item]
	timer   *engine.Action[struct{}]
}

type item struct{ stream, index int }

// Start adds the streams to a run. Items due at one instant go in the order of their streams.
func Start(env apiserver.Env, streams []Stream) {
	s := &submitter{Env: env, streams: streams}
	s.timer = engine.NewAction(env.Engine, s.submit, engine.Driving)
	for i := range streams {
		s.plan(item{stream: i})
	}
	s.sleep()
	env.API.WatchPods("workload", apiserver.PodFinished, func(ev apiserver.PodEvent) {
		if !ev.Job.IsSet() && ev.Set == 0 {
			_ = env.API.Direct().DeletePod(ev.Pod, "") // it can only fail by being gone already
		}
	})
}

func (s *submitter) plan(next item) {
	if at, more := s.streams[next.stream].Due(next.index); more {
		s.due.Push(pqueue.Key{Major: uint64(at), Minor: uint64(next.stream)}, next)
	}
}

func (s *submitter) sleep() {
	if s.due.Len() > 0 {
		s.timer.At(engine.Time(s.due.Min().Major), struct{}{})
	}
}

// submit takes one item an event, so that a run can be interrupted inside a large burst.
func (s *submitter) submit(struct{}) {
	next := s.due.Pop()
	if err := s.streams[next.stream].Submit(s.API.Direct(), next.index, s.Engine.Now()); err != nil {
		s.Engine.Fail(fmt.Errorf("a submission was refused: %w", err))
	}
	s.plan(item{next.stream, next.index + 1})
	s.sleep()
}
