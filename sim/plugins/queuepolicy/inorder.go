package queuepolicy

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// inOrder admits the Job whose turn it is, until that one does not fit the cluster. Nothing passes it then.
// A Job that is over its queue's quota holds up only that queue.
type inOrder struct {
	order func(a, b *plugins.Job) int
	// share, if set, gives the turn to the queue for which it is least.
	share   func(*plugins.Queue, cluster.Amounts) float64
	byQueue map[*plugins.Queue]*line
	// busy holds the lines that have a Job.
	busy []*line
}

func newInOrder(order func(a, b *plugins.Job) int, share func(*plugins.Queue, cluster.Amounts) float64) *inOrder {
	return &inOrder{order: order, share: share, byQueue: map[*plugins.Queue]*line{}}
}

func (p *inOrder) Admit(round plugins.Round) {
	for _, job := range round.Arrived() {
		p.add(job)
	}
	for {
		job := p.next(round.Capacity())
		if job == nil || !fits(job.Size, round.Free()) {
			return
		}
		round.Admit(job)
	}
}

func (p *inOrder) add(job *plugins.Job) {
	l := p.byQueue[job.Queue]
	if l == nil {
		l = &line{order: p.order}
		p.byQueue[job.Queue] = l
	}
	if l.Len() == 0 {
		p.busy = append(p.busy, l)
	}
	heap.Push(l, job)
}

// next returns the Job whose turn it is, or nil.
func (p *inOrder) next(capacity cluster.Amounts) (best *plugins.Job) {
	p.busy = slices.DeleteFunc(p.busy, func(l *line) bool { return l.head() == nil })
	var bestShare float64
	for _, l := range p.busy {
		job := l.head()
		if !withinQuota(job.Size, job.Queue) {
			continue
		}
		var share float64
		if p.share != nil {
			share = p.share(job.Queue, capacity)
		}
		if best == nil || cmp.Or(cmp.Compare(share, bestShare), p.order(job, best)) < 0 {
			best = job
			bestShare = share
		}
	}
	return best
}

// line is a heap of one queue's Jobs. Those that have stopped waiting are dropped as they come to the front.
type line struct {
	jobs  []*plugins.Job
	order func(a, b *plugins.Job) int
}

func (l *line) head() *plugins.Job {
	for l.Len() > 0 {
		if l.jobs[0].IsWaiting {
			return l.jobs[0]
		}
		heap.Pop(l)
	}
	return nil
}

func (l *line) Len() int           { return len(l.jobs) }
func (l *line) Less(i, j int) bool { return l.order(l.jobs[i], l.jobs[j]) < 0 }
func (l *line) Swap(i, j int)      { l.jobs[i], l.jobs[j] = l.jobs[j], l.jobs[i] }
func (l *line) Push(job any)       { l.jobs = append(l.jobs, job.(*plugins.Job)) }

func (l *line) Pop() any {
	last := l.jobs[len(l.jobs)-1]
	l.jobs = l.jobs[:len(l.jobs)-1]
	return last
}
