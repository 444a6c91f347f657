package realkueue

import (
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
)

// longestPause is the time between cycles that admit nothing.
const longestPause = 10 * time.Millisecond

// loop paces Kueue's scheduler. It is the scheduler's log, since that is the only code of ours that each cycle calls.
//
// A cycle starts only when all earlier writes have been heard of. Left to itself the scheduler races with them.
type loop struct {
	cluster *cluster
	// proceed is received from by a scheduler that waits.
	proceed chan struct{}
	// held keeps the scheduler from starting a cycle.
	held bool
	// idleCycles is how many cycles may follow one another with nothing changed. A blocked StrictFIFO queue
	// otherwise costs a hundred cycles for each second.
	idleCycles int
	// draw gives that number anew after each rest.
	draw func() int
	// isResting is set after those. The real loop would be amid a pause when something changes, until resumesAt.
	isResting bool
	resumesAt time.Time

	mu sync.Mutex
	// idle counts the cycles since something last changed.
	idle int
	// midCycle says that the scheduler waits with its heads in hand.
	midCycle bool
	// said has the messages that were logged.
	said map[string]bool
}

func newLoop(k *cluster, draw func() int) *loop {
	return &loop{cluster: k, proceed: make(chan struct{}), idleCycles: draw(), draw: draw, said: map[string]bool{}}
}

// release lets the scheduler go on if it is waiting and has work, and reports whether anything came of that.
func (l *loop) release() bool {
	hasHeads := len(l.cluster.queues.Dump()) > 0
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.held, !l.midCycle && !hasHeads, time.Now().Before(l.resumesAt):
		return false
	case !l.midCycle && l.idle >= l.idleCycles:
		l.isResting = true
		return false
	case l.isResting:
		l.isResting = false
		l.resumesAt = time.Now().Add(time.Duration((l.idleCycles+1)%3) * longestPause / 2)
		l.idleCycles = l.draw()
		l.cluster.jobs.at(l.resumesAt, func() {})
		return true
	}
	select {
	case l.proceed <- struct{}{}:
		l.idle++
		l.midCycle = false
		return true
	default:
		return false
	}
}

// changed says that the next cycle may decide otherwise than the last.
func (l *loop) changed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.idle = 0
}

func (l *loop) Info(_ int, message string, _ ...any) {
	starts := message == "Scheduling cycle starts"
	resumes := strings.HasPrefix(message, "Finished waiting for all admitted workloads")
	l.mu.Lock()
	l.said[message] = true
	l.midCycle = l.midCycle || resumes
	l.mu.Unlock()

	switch {
	case starts || resumes:
		l.cluster.signal()
		select {
		case <-l.proceed:
		case <-l.cluster.ctx.Done():
		}
	case strings.HasPrefix(message, "Moved "), strings.HasPrefix(message, "Workload couldn't be admitted"):
		// Parking and waking write nothing, and yet give a queue another head.
		l.changed()
		l.cluster.signal()
	}
}

func (l *loop) Error(err error, message string, _ ...any) {
	if l.cluster.ctx.Err() == nil {
		l.cluster.t.Errorf("%s: %v", message, err)
	}
}

func (*loop) Init(logr.RuntimeInfo)            {}
func (*loop) Enabled(level int) bool           { return level == 2 || level == 5 }
func (l *loop) WithValues(...any) logr.LogSink { return l }
func (l *loop) WithName(string) logr.LogSink   { return l }
