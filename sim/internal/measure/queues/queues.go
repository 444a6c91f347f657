// Package queues measures how much of what each queue asks for it gets, and what it lacks meanwhile.
package queues

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// Ledger is where admission notes what its queues are short of. It writes there, and never reads.
type Ledger struct {
	env       apiserver.Env
	config    *workload.Admission
	resources cluster.Resources
	jobs      *state.Column[state.Job, note]
	// tenants is by the name that the rows carry, and shortages by the index of the queue that counts them.
	tenants   map[string]*tenant
	shortages []shortages
}

// tenant follows the Jobs of one name. A Job's size is its largest share of any resource of the cluster.
type tenant struct {
	queue                    *workload.Queue
	held, heldSize, admitted timeline.Gauge
}

type note struct {
	size               float64
	isHeld, isAdmitted bool
}

type shortage struct {
	limit    record.QueueLimit
	resource string
}

// shortages splits the waiting of a queue's Jobs by what was lacking.
type shortages struct {
	held    timeline.Gauge
	present shortage
	// counted is the area of held when the present shortage began.
	counted float64
	past    map[shortage]float64
}

// New returns a ledger that follows the Jobs.
func New(env apiserver.Env, c *state.Cluster, config *workload.Admission) *Ledger {
	l := &Ledger{
		env:       env,
		config:    config,
		resources: c.Resources(),
		jobs:      state.NewColumn[note](env.Columns.Jobs),
		tenants:   map[string]*tenant{},
		shortages: make([]shortages, len(config.Queues)),
	}
	for name, queue := range config.ByName {
		l.tenants[name] = &tenant{queue: queue}
	}
	for i := range l.shortages {
		l.shortages[i].past = map[shortage]float64{}
	}
	env.API.FollowJobs(l.jobChanged)
	return l
}

// Hooks returns the ledger's part of the results.
func (l *Ledger) Hooks() actor.Hooks {
	return actor.Hooks{Tables: l.fillRows, Metrics: map[string]actor.Formula{"queue_fairness": l.fairness}}
}

// ShortOf notes that a queue's Jobs wait for quota of a resource, from now until something else is noted.
func (l *Ledger) ShortOf(queue *workload.Queue, r cluster.Resource) {
	if l.config.ByName == nil { // The one queue's quota is the cluster.
		l.ShortOfRoom(queue, r)
		return
	}
	l.note(queue, shortage{record.LimitedByQuota, l.resources[r]})
}

// ShortOfRoom notes that they wait for a resource of which the cluster has too little free.
func (l *Ledger) ShortOfRoom(queue *workload.Queue, r cluster.Resource) {
	l.note(queue, shortage{record.LimitedByCluster, l.resources[r]})
}

// HeldByPolicy notes that they wait though the first would fit.
func (l *Ledger) HeldByPolicy(queue *workload.Queue) {
	l.note(queue, shortage{limit: record.LimitedByPolicy})
}

func (l *Ledger) note(queue *workload.Queue, next shortage) {
	if s := &l.shortages[queue.Index]; s.present != next {
		s.settle(l.now())
		s.present = next
	}
}

func (l *Ledger) now() engine.Time { return l.env.Measured.Clip(l.env.Engine.Now()) }

func (s *shortages) settle(now engine.Time) {
	area := s.held.Area(now)
	if area > s.counted && s.present.limit != "" {
		s.past[s.present] += area - s.counted
	}
	s.counted = area
}

// longest returns the shortage that was there for most of the waiting, or else the present one.
func (s *shortages) longest() shortage {
	if len(s.past) == 0 {
		return s.present
	}
	return slices.MaxFunc(slices.Collect(maps.Keys(s.past)), func(a, b shortage) int {
		return cmp.Or(cmp.Compare(s.past[a], s.past[b]), cmp.Compare(a.limit, b.limit), cmp.Compare(a.resource, b.resource))
	})
}

func (l *Ledger) jobChanged(ref state.JobRef, job *state.Job, change apiserver.JobChange) {
	if !job.NeedsAdmission {
		return
	}
	if change == apiserver.JobCreated {
		l.jobs.Reset(ref).size = l.sizeOf(job)
	}
	n := l.jobs.Get(ref)
	if n == nil { // It had finished before the run.
		return
	}
	name := workload.QueueName(job.JobTemplate)
	if l.tenants[name] == nil {
		l.tenants[name] = &tenant{queue: l.config.QueueOf(job.Queue)}
	}
	l.count(l.tenants[name], n, -1)
	isLive := job.Status.Outcome == record.Unfinished && change != apiserver.JobDeleted && !job.Status.Suspended
	n.isAdmitted = isLive && job.Status.Grant != nil
	n.isHeld = isLive && job.Status.Grant == nil
	l.count(l.tenants[name], n, 1)
}

func (l *Ledger) sizeOf(job *state.Job) (share float64) {
	for r, request := range l.config.Charge(job.Class()) {
		if total := l.config.WholeCluster[r]; total > 0 {
			share = max(share, float64(request)*float64(job.PodsAtOnce(0))/float64(total))
		}
	}
	return share
}

func (l *Ledger) count(t *tenant, n *note, sign float64) {
	now := l.now()
	if n.isAdmitted {
		t.admitted.Add(now, sign*n.size)
	}
	if n.isHeld {
		t.held.Add(now, sign)
		t.heldSize.Add(now, sign*n.size)
		if t.queue != nil {
			l.shortages[t.queue.Index].held.Add(now, sign)
		}
	}
}

func (t *tenant) served(to engine.Time) float64 {
	admitted := max(0, t.admitted.Area(to))
	return admitted / (admitted + max(0, t.heldSize.Area(to)))
}

// fairness is Jain's index of how well the queues were served.
func (l *Ledger) fairness(_ func(*workload.Workload) bool, to engine.Time) float64 {
	var n, sum, squares float64
	for _, name := range slices.Sorted(maps.Keys(l.tenants)) {
		if served := l.tenants[name].served(to); !math.IsNaN(served) {
			n++
			sum += served
			squares += float64(served * served)
		}
	}
	if n < 2 {
		return math.NaN()
	}
	return sum * sum / (n * squares)
}

// fillRows completes the rows that the recorder has begun.
func (l *Ledger) fillRows(result *record.Result) {
	to := engine.Time(result.To)
	for i := range result.Queues {
		row := &result.Queues[i]
		row.Served = math.NaN()
		t := l.tenants[row.Name]
		if t == nil {
			continue
		}
		row.Held = t.held.Area(to) / 1e9
		row.Served = t.served(to)
		if t.queue != nil && (row.Held > 0 || t.held.Level() > 0) {
			s := &l.shortages[t.queue.Index]
			s.settle(to)
			longest := s.longest()
			row.Limit = longest.limit
			row.ShortOf = longest.resource
		}
	}
}
