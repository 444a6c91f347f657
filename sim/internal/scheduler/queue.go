// Follows pkg/scheduler/backend/queue, v1.37.

package scheduler

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// location is where in the scheduler a pod is.
type location uint8

const (
	notQueued location = iota // gated, in a scheduling cycle, or bound
	inActiveQ
	inBackoff // in backoffQ, or waiting for a retry after an error
	inUnschedulablePods
	waitingOnPermit
	inBinding
	numLocations
)

// podHandle refers to a pod until that next moves. Queues, timers and API calls hold
// handles, so that a pod that moves or goes need not be taken out of them.
type podHandle struct {
	pod        state.PodRef
	generation uint32
}

func (p *podState) handle() podHandle { return podHandle{p.Ref, p.generation} }

// lookUp returns a handle's pod, or nil if that has moved or gone.
func (s *Scheduler) lookUp(h podHandle) *podState {
	if p := s.pods.Get(h.pod); p != nil && p.generation == h.generation {
		return p
	}
	return nil
}

// move takes a pod out of its location, and returns its handle in the new one.
func (s *Scheduler) move(p *podState, to location) podHandle {
	s.interruptStreak()
	now := s.Engine.Now()
	switch {
	case p.member != nil:
		s.leaveCohort(p)
	case p.location == inUnschedulablePods:
		s.unschedulable.remove(p)
	case p.location == waitingOnPermit:
		s.analyst.count(p, 1)
		s.circumstancesChanged()
	case len(p.claims) > 0:
		s.volumes.poll.Cancel(&p.volumePoll)
	}
	if to == waitingOnPermit {
		s.analyst.count(p, -1)
	}
	if p.location != notQueued {
		s.queue.depths[p.location].Add(now, -1)
	}
	if to != notQueued {
		s.queue.depths[to].Add(now, 1)
	}
	p.location = to
	p.generation++
	return p.handle()
}

// queue holds the pods that are due for a decision.
type queue struct {
	activeQ, backoffQ pqueue.Queue[podHandle]
	arrivals          uint64
	ranker            plugins.Ranker // It may be nil.
	depths            [numLocations]timeline.Gauge
	ungate            *engine.Action[podHandle]
}

func (s *Scheduler) startQueue() {
	q := &s.queue
	s.Timeline.Mean(record.QueueActive, func(at engine.Time) float64 { return s.depthArea(inActiveQ, at) })
	s.Timeline.Mean(record.QueueBackoff, func(at engine.Time) float64 { return s.depthArea(inBackoff, at) })
	s.Timeline.Mean(record.QueueUnschedulable, func(at engine.Time) float64 { return s.depthArea(inUnschedulablePods, at) })
	s.Timeline.Level(record.QueuePermit, &q.depths[waitingOnPermit])
	s.Timeline.Level(record.QueueBinding, &q.depths[inBinding])
	// This is not Driving: the gates of its victims' replacements would keep a stalled preemptor going for ever.
	q.ungate = engine.NewAction(s.Engine, func(h podHandle) {
		if p := s.lookUp(h); p != nil {
			s.Waits.Explain(p.Ref, nil)
			s.enqueue(p)
		}
	})
}

// holdGated keeps a pod out of the queue until its scheduling gates are removed, if they ever are.
func (s *Scheduler) holdGated(p *podState, created engine.Time) {
	s.Waits.WaitOn(p.Ref, record.StageQueue, record.CauseWorkloadPolicy, record.ObstacleGate)
	s.Waits.Explain(p.Ref, message("SchedulingGated"))
	if p.GatedFor >= 0 {
		s.queue.ungate.At(max(s.Engine.Now(), created.Add(p.GatedFor)), s.move(p, notQueued))
	}
}

// sendToBack puts a pod behind the others of its priority, when it is next queued.
func (s *Scheduler) sendToBack(p *podState) {
	s.release(p)
	s.queue.arrivals++
	p.arrival = s.queue.arrivals
}

// priorityKey is least for the highest priority, and fits in 32 bits.
func priorityKey(priority int32) uint64 { return uint64(math.MaxInt32 - int64(priority)) }

func activeKey(priority int32, arrival uint64) pqueue.Key {
	return pqueue.Key{Major: priorityKey(priority), Minor: arrival}
}

// rankKey is least for the least rank.
func (s *Scheduler) rankKey(p *podState) uint64 {
	return uint64(s.queue.ranker.Rank(s.describe(p))) ^ 1<<63
}

// enqueue takes in a new pod.
func (s *Scheduler) enqueue(p *podState) {
	s.joinGroup(p)
	s.Waits.Queue(p.Ref)
	s.sendToBack(p)
	s.activate(p)
}

// activate moves a pod to activeQ.
func (s *Scheduler) activate(p *podState) {
	h := s.move(p, inActiveQ)
	key := activeKey(p.Priority, p.arrival)
	if s.legacy != nil { // it has no priorities, and a pod that comes back goes last
		s.sendToBack(p)
		key = pqueue.Key{Minor: p.arrival}
	}
	if s.queue.ranker != nil {
		key.Major = s.rankKey(p)
	}
	s.queue.activeQ.Push(key, h)
	s.wakeLoop()
}

// requeue gives a pod that did not fit another try, after what is left of its backoff.
func (s *Scheduler) requeue(p *podState) {
	s.release(p)
	end := s.backoffEnd(p.failedAt, p.failures)
	if end <= s.Engine.Now() {
		s.activate(p)
		return
	}
	key := backoffKey(end, p.Priority, p.arrival)
	if s.queue.ranker != nil {
		key = rankedBackoffKey(end, s.rankKey(p), p.arrival)
	}
	s.queue.backoffQ.Push(key, s.move(p, inBackoff))
	s.wakeLoop()
}

// backoffEnd returns when a pod may be tried again.
func (s *Scheduler) backoffEnd(failedAt engine.Time, failures int) engine.Time {
	return endOfBackoff(failedAt, s.backoff.After(failures))
}

// The real queue works in whole seconds, and lets a pod go in the second after the one in which its delay ends.
func endOfBackoff(failedAt engine.Time, delay time.Duration) engine.Time {
	return failedAt.Add(delay).Truncate(time.Second).Add(time.Second)
}

// backoffKey orders by the second in which backoff ends, and then as activeQ does.
// Its 128 bits hold 34 of seconds, 32 of priority and 62 of arrival.
func backoffKey(end engine.Time, priority int32, arrival uint64) pqueue.Key {
	return pqueue.Key{
		Major: wholeSeconds(end)<<backoffSecondShift | priorityKey(priority)>>2,
		Minor: priorityKey(priority)<<62 | arrival,
	}
}

// rankedBackoffKey has 64 bits of rank, which leaves 30 of arrival. Those wrap after a billion
// arrivals, and can then swap only pods of one rank whose backoff ends in the same second.
func rankedBackoffKey(end engine.Time, rank, arrival uint64) pqueue.Key {
	return pqueue.Key{
		Major: wholeSeconds(end)<<backoffSecondShift | rank>>(64-backoffSecondShift),
		Minor: rank<<backoffSecondShift | arrival&(1<<backoffSecondShift-1),
	}
}

const backoffSecondShift = 30

func wholeSeconds(t engine.Time) uint64 { return uint64(t / engine.Time(time.Second)) }
