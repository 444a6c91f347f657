package waits

import (
	"time"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// Stall follows workers that stand in the API server's queue. More of them would not help the pods that wait for
// them, so the share of the workers that stand there is the share of those waits that is charged to api_capacity.
type Stall struct {
	ledger *Ledger
	cause  record.Cause
	// open counts the workers' calls that have no answer yet, and queued those of them in the server's queue.
	workers, open, queued int
	share                 timeline.Gauge
	// pods counts those that wait for the workers.
	pods float64
}

// stalls exists only in a run whose server has a capacity.
type stalls struct {
	byCause [record.NumCauses]*Stall
	// loop is that of the scheduler's loop, which waits for some calls.
	loop *Stall
	// entry holds what a stall's clock read when a pod began to wait for it.
	entry map[*Account]stallEntry
}

type stallEntry struct {
	stall   *Stall
	reading time.Duration
}

func (l *Ledger) startStalls() {
	if l.stalls == nil {
		l.stalls = &stalls{loop: &Stall{ledger: l, cause: record.CauseAPILatency}, entry: map[*Account]stallEntry{}}
	}
}

// StallOf returns the stall of the workers behind a cause, and adds to their number.
func (l *Ledger) StallOf(cause record.Cause, workers int) *Stall {
	l.startStalls()
	if l.stalls.byCause[cause] == nil {
		l.stalls.byCause[cause] = &Stall{ledger: l, cause: cause}
	}
	l.stalls.byCause[cause].workers += workers
	return l.stalls.byCause[cause]
}

// Stalled reads a clock that runs as far as the workers behind a cause stand in the server's queue.
func (l *Ledger) Stalled(cause record.Cause) time.Duration {
	if l.stalls == nil || l.stalls.byCause[cause] == nil {
		return 0
	}
	return l.stalls.byCause[cause].read()
}

// AwaitServer notes that the call which a pod has just begun is in the server's queue, until resume is called.
func (l *Ledger) AwaitServer(pod state.PodRef) (resume func()) {
	a := l.accounts.Get(pod)
	if a == nil || a.state != waiting || a.grace != allGrace { // It waits for something else by now.
		return func() {}
	}
	cause := a.cause
	l.Wait(pod, a.stage, record.CauseAPICapacity)
	return func() {
		if a := l.accounts.Get(pod); a != nil && a.given == record.CauseAPICapacity {
			l.Work(pod, a.stage, cause)
		}
	}
}

// LoopAwaitsServer is AwaitServer for the call that the scheduler's loop waits for.
func (l *Ledger) LoopAwaitsServer() (resume func()) {
	l.startStalls()
	l.stalls.loop.Add(1, 1)
	return func() { l.stalls.loop.Add(-1, -1) }
}

// Add changes the number of open calls, and of those that are queued. A nil Stall ignores it.
func (s *Stall) Add(open, queued int) {
	if s == nil {
		return
	}
	s.open += open
	s.queued += queued
	change := float64(s.queued)/float64(max(1, s.open, s.workers)) - s.share.Level()
	s.share.Add(s.ledger.engine.Now(), change)
	s.shift(float64(change * s.pods))
}

func (s *Stall) read() time.Duration { return time.Duration(s.share.Area(s.ledger.engine.Now())) }

// shift moves waiting pods to api_capacity in the timeline.
func (s *Stall) shift(pods float64) {
	now := s.ledger.engine.Now()
	s.ledger.waiting[s.cause].Add(now, -pods)
	s.ledger.waiting[record.CauseAPICapacity].Add(now, pods)
}

// enter follows the beginning of a wait.
func (s *stalls) enter(a *Account) {
	stall := s.byCause[a.cause]
	if a.state == queued {
		stall = s.loop
	}
	if stall == nil || a.grace > 0 {
		return
	}
	s.entry[a] = stallEntry{stall, stall.read()}
	stall.pods++
	stall.shift(stall.share.Level())
}

// settle follows the charge for a wait, and moves a part of that to api_capacity.
func (s *stalls) settle(a *Account, now engine.Time) {
	entry, found := s.entry[a]
	if !found {
		return
	}
	delete(s.entry, a)
	stall := entry.stall
	stall.pods--
	stall.shift(-stall.share.Level())
	// The clock is rounded, and must not take more than was charged.
	a.recharge(stall.cause, record.CauseAPICapacity, min(stall.read()-entry.reading, now.Sub(a.since)))
}

// recharge moves some excess from one cause to another.
func (a *Account) recharge(from, to record.Cause, d time.Duration) {
	d = max(0, min(d, a.Causes[causes.Fold(from)]))
	a.Causes[causes.Fold(from)] -= d
	a.Causes[causes.Fold(to)] += d
	if a.totals != nil {
		a.totals.Charge(from, -d, -d)
		a.totals.Charge(to, d, d)
	}
}
