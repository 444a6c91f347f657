// Package submit plays the cluster's users: it submits each workload's items
// when they are due, and deletes plain pods when they finish.
package submit

import (
	"fmt"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
)

type submitter struct {
	apiserver.Env
	actors  *actor.List
	streams []workload.Stream
	due     pqueue.Queue[item]
	timer   *engine.Action[struct{}]
	// createPod is made once, since a method value would be allocated for each pod.
	createPod func(state.PodSpec)
}

type item struct{ stream, index int }

// Start adds the streams to a run. Items due at one instant go in the order of their streams.
func Start(env apiserver.Env, actors *actor.List, work *workload.Model) actor.Hooks {
	s := &submitter{Env: env, actors: actors, streams: work.Streams}
	store := env.API.Direct()
	s.createPod = func(spec state.PodSpec) { s.mustSucceed(store.SubmitPod(spec)) }
	s.timer = engine.NewAction(env.Engine, s.submit, engine.Driving)
	for i := range s.streams {
		s.plan(item{stream: i})
	}
	s.sleep()
	env.API.WatchPods("workload", apiserver.PodFinished, func(ev apiserver.PodEvent) {
		if !ev.Job.IsSet() && ev.Set == 0 {
			_ = store.DeletePod(ev.Pod, "") // It can only fail by being gone already.
		}
	})
	return actor.Hooks{HasMoreDue: s.timer.HasPending}
}

func (s *submitter) plan(next item) {
	if at, more := s.streams[next.stream].Due(next.index); more {
		s.due.Push(pqueue.Key{Major: uint64(at), Minor: uint64(next.stream)}, next)
	}
}

func (s *submitter) sleep() {
	if s.due.Len() > 0 {
		s.timer.At(engine.Time(s.due.First().Key.Major), struct{}{})
	}
}

// submit takes one item an event, so that a run can be interrupted inside a large burst.
func (s *submitter) submit(struct{}) {
	next := s.due.Pop()
	switch stream := &s.streams[next.stream]; {
	case stream.Pods != nil:
		stream.Pods(next.index, s.createPod)
	case stream.Job != nil:
		_, err := s.API.Direct().CreateJob(stream.Job(next.index))
		s.mustSucceed(err)
	case stream.Set != nil:
		s.API.Direct().CreateSet(stream.Set.ID, stream.Set.Replicas)
	case stream.CronJob != nil:
		s.API.Direct().CreateCronJob(stream.CronJob.ID, stream.CronJob.Suspend)
	default:
		s.actors.SubmitTopology(stream.Topology.ID)
	}
	s.plan(item{next.stream, next.index + 1})
	s.sleep()
}

func (s *submitter) mustSucceed(err error) {
	if err != nil {
		s.Engine.Fail(fmt.Errorf("a submission was refused: %w", err))
	}
}
