package waits

import (
	"slices"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// line is the pods of an ordered set that wait for an earlier one. While that one
// can go nowhere, starting them all at once would not help, so they wait for what it does.
type line struct {
	pods     []state.PodRef
	leader   state.PodRef
	cause    record.Cause
	obstacle record.Obstacle
}

// WaitInOrder notes that a wanted pod waits for an earlier pod of its set.
func (l *Ledger) WaitInOrder(pod state.PodRef) {
	a := l.accounts.Get(pod)
	if a == nil {
		return
	}
	behind := l.lines[a.set]
	if behind == nil {
		behind = &line{cause: record.CauseWorkloadPolicy, obstacle: record.ObstacleOrder}
		l.lines[a.set] = behind
	}
	if len(behind.pods) == cap(behind.pods) {
		l.prune(behind)
	}
	behind.pods = append(behind.pods, pod)
	l.follow(pod, behind)
}

func (l *Ledger) follow(pod state.PodRef, behind *line) {
	l.WaitOn(pod, record.StageCreate, behind.cause, behind.obstacle)
	l.accounts.Get(pod).isInLine = true
}

func (l *Ledger) prune(behind *line) {
	behind.pods = slices.DeleteFunc(behind.pods, func(pod state.PodRef) bool {
		a := l.accounts.Get(pod)
		return a == nil || !a.isInLine || a.state != waiting
	})
}

// lead takes in what a pod that exists now waits for.
func (l *Ledger) lead(pod state.PodRef, a *Account) {
	behind := l.lines[a.set]
	if behind == nil {
		return
	}
	cause, obstacle := record.CauseWorkloadPolicy, record.ObstacleOrder
	switch {
	case a.state == waiting && (causes.Of(a.cause).Unschedulable || a.cause == record.CauseNodeProvisioning):
		behind.leader = pod
		cause, obstacle = a.cause, a.obstacle
	case behind.leader != pod:
		return
	}
	if behind.cause == cause && behind.obstacle == obstacle {
		return
	}
	behind.cause = cause
	behind.obstacle = obstacle
	l.prune(behind)
	for _, follower := range behind.pods {
		l.follow(follower, behind)
	}
}
