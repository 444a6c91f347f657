package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// setback is why a pod lost the node that it had been given.
type setback string

func (s setback) String() string { return string(s) }

const callFailed setback = "an API call failed"

// strikeLimit is how often a pod may lose its node, while nothing else in the
// cluster gets anywhere, before it is taken to be hopeless.
const strikeLimit = 3

// setbacks retries such pods. They could go round for ever, so once nothing is due
// that could help, the hopeless are shelved, which lets the run end.
type setbacks struct {
	retry *engine.Action[ticket]
	// asidePatch is a status patch that nothing waits for.
	asidePatch *apiserver.Call[struct{}]
	// progress counts the changes to the cluster, and openings those that preemption cannot bring about again and again.
	progress, openings int
	shelved            []shelved
}

type shelved struct {
	ticket
	due engine.Time
}

func (s *Scheduler) startSetbacks() {
	s.retry = engine.NewAction(s.Engine, func(t ticket) {
		if e := s.redeem(t); e != nil {
			s.activate(e)
		}
	})
	s.asidePatch = apiserver.NewCall(s.API, apiserver.Route[struct{}]{Name: "scheduler error patch"})
}

// progressed notes a lasting change to the cluster.
func (s *Scheduler) progressed() {
	s.progress++
	for _, pod := range s.shelved {
		s.retry.At(max(pod.due, s.Engine.Now()), pod.ticket)
	}
	s.shelved = s.shelved[:0]
}

// opened notes progress that could make room for good.
func (s *Scheduler) opened() {
	s.openings++
	s.progressed()
}

// retryAfterError undoes a binding. Its pod backs off in full, even if the loop is idle.
func (s *Scheduler) retryAfterError(e *entry, why setback) {
	t := s.move(e, backingOff)
	s.forget(e)
	s.queue.takeTurn(e)
	e.errors++
	e.patched = nil
	s.asidePatch.Send(s.client, struct{}{})

	cause := record.CauseAPILatency
	switch why {
	case preemptedWhileWaiting:
		cause = record.CauseNodeCapacity
	case volumeRefused:
		cause = record.CauseDiskCapacity
	case volumesTimedOut:
		cause = s.Waits.Account(e.Ref).LastCause()
	}
	s.Waits.Explain(e.Ref, why)
	s.Waits.Wait(e.Ref, record.StageUnschedulable, cause)
	s.retryAt(s.backoffEnd(s.Engine.Now(), e.errors), t, why != callFailed && s.isHopeless(&e.strikes, strikeLimit))
}

func (s *Scheduler) retryAt(due engine.Time, t ticket, hopeless bool) {
	if hopeless {
		s.shelved = append(s.shelved, shelved{t, due})
	} else {
		s.retry.At(due, t)
	}
}

// strikes counts the setbacks since setbacks.progress, or setbacks.openings, was at a value.
type strikes struct{ count, progress int }

func (k *strikes) add(progress int) {
	if k.progress != progress {
		*k = strikes{progress: progress}
	}
	k.count++
}

// isHopeless counts one more strike.
func (s *Scheduler) isHopeless(against *strikes, limit int) bool {
	against.add(s.progress)
	return against.count >= limit && !s.Engine.Driven()
}

// evicting notes that a pod takes victims, perhaps after it has lost the room that earlier ones left:
// by a setback of its own, or to a victim that its nomination did not keep out.
func (s *Scheduler) evicting(e *entry) {
	overtaken := e.evictedAt > 0 && slices.ContainsFunc(s.victims, func(ref state.PodRef) bool {
		victim := s.pods.Get(ref)
		return victim != nil && victim.Started > e.evictedAt
	})
	if overtaken || e.strikes.count > 0 || e.group != nil && e.group.timeouts > 0 {
		e.evictions.add(s.openings)
	}
	e.evictedAt = s.Engine.Now()
}

// evictsInVain stops such a pod. Its victims' replacements would look like progress, and the run would never end.
func (s *Scheduler) evictsInVain(e *entry) bool {
	return e.evictions.count >= strikeLimit && e.evictions.progress == s.openings && !s.Engine.Driven()
}
