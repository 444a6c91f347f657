package waits

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// An attempt that fails as the last one did changes no cause. It only moves its time from one stage to another.
// So the scheduler may tell of a pod's attempts later, all at once, as long as it does so before the account is next used.

// Retrier is the scheduler, which owes some accounts their attempts.
type Retrier interface {
	// ReportRetries must call Retried for a pod.
	ReportRetries(state.PodRef)
	// BlameChanged tells that the next failure of a pod may be charged to another cause than its last.
	BlameChanged()
}

// Standing is what an unschedulable pod is charged to, and all else of its account that bears on its next attempt.
type Standing struct {
	cause, given            record.Cause
	obstacle, givenObstacle record.Obstacle
	awaitsNode, inGang      bool
}

// SetRetrier must come before DeferRetries.
func (l *Ledger) SetRetrier(r Retrier) { l.retrier = r }

// StandingOf returns a pod's Standing, unless each of its attempts must be told of as it happens.
func (l *Ledger) StandingOf(pod state.PodRef) (standing Standing, mayDefer bool) {
	a := l.accounts.Get(pod)
	if a == nil || a.state != waiting || l.stalls != nil && l.stalls.byCause[a.cause] != nil {
		return Standing{}, false
	}
	return Standing{a.cause, a.given, a.obstacle, a.givenObstacle, a.awaitsNode, a.inGang}, true
}

// DeferRetries notes that a pod's attempts go untold until Retried.
func (l *Ledger) DeferRetries(pod state.PodRef) { l.accounts.Get(pod).isOwedRetries = true }

// Retried tells of the attempts since DeferRetries, which took so long in all.
func (l *Ledger) Retried(pod state.PodRef, attempts int, deciding time.Duration) {
	a := l.accounts.Get(pod)
	a.isOwedRetries = false
	a.Attempts += attempts
	a.Stages[record.StageUnschedulable] -= deciding
	a.Stages[record.StageDecide] += deciding
}

// RetryingSince follows Retried for a pod that is in the midst of one more such attempt.
func (l *Ledger) RetryingSince(pod state.PodRef, began engine.Time) {
	a := l.accounts.Get(pod)
	a.Attempts++
	a.charge(a.cause, began.Sub(a.since))
	a.since = began
	a.stage = record.StageDecide
}

// collectRetries comes before any other change to an account.
func (l *Ledger) collectRetries(pod state.PodRef, a *Account) {
	if a.isOwedRetries {
		l.retrier.ReportRetries(pod)
	}
}
