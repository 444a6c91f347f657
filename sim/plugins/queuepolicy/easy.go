package queuepolicy

import (
	"fmt"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// easy is first come, first served, but a later Job may start if by the estimates it does not delay the first.
// Each queue with a quota has a first Job of its own. All other queues have one between them.
//
// Follows Lifka, "The ANL/IBM SP scheduling system", JSSPP 1995.
type easy struct {
	// A long queue has few sizes, so a round looks at each size and not at each Job.
	bySize  map[sizeKey]*sameSize
	byQuota map[*plugins.Queue]*sameQuota
	// busy holds those that have a Job.
	busy         []*sameQuota
	reservations []reservation
	// blocked holds the first Jobs whose reservations have not been needed yet. Each takes a walk through the running Jobs.
	blocked []*plugins.Job
	left    cluster.Amounts // a buffer
}

type sizeKey struct {
	quota *plugins.Queue
	size  string
}

// reservation is the time at which a first Job can start, and the room that it leaves then.
type reservation struct {
	quota             *plugins.Queue
	at                time.Duration
	spare, spareQuota cluster.Amounts
}

func newEasy() *easy {
	return &easy{bySize: map[sizeKey]*sameSize{}, byQuota: map[*plugins.Queue]*sameQuota{}}
}

// quotaOf returns a Job's queue, or nil if that has no quota.
func quotaOf(job *plugins.Job) *plugins.Queue {
	if job.Queue.Quota == nil {
		return nil
	}
	return job.Queue
}

func (p *easy) Admit(round plugins.Round) {
	for _, job := range round.Arrived() {
		p.add(job)
	}
	p.reservations = p.reservations[:0]
	p.blocked = p.blocked[:0]
	p.admitFirstJobs(round)
	for job := p.oldestThatMayPass(round); job != nil; job = p.oldestThatMayPass(round) {
		p.admit(round, job)
	}
}

func (p *easy) add(job *plugins.Job) {
	key := sizeKey{quotaOf(job), fmt.Sprint(job.Size)}
	if p.bySize[key] == nil {
		p.bySize[key] = &sameSize{quota: key.quota, size: slices.Clone(job.Size)}
	}
	if p.byQuota[key.quota] == nil {
		p.byQuota[key.quota] = &sameQuota{}
	}
	q, jobs := p.byQuota[key.quota], p.bySize[key]
	if len(q.sizes) == 0 {
		p.busy = append(p.busy, q)
	}
	if len(jobs.jobs) == 0 {
		q.sizes = append(q.sizes, jobs)
	}
	jobs.add(job)
}

// admitFirstJobs starts Jobs in the order of their age, until each quota has one that must wait.
func (p *easy) admitFirstJobs(round plugins.Round) {
	p.busy = slices.DeleteFunc(p.busy, func(q *sameQuota) bool { return !q.findFirst() })
	slices.SortFunc(p.busy, byFirstJob)
	for turn := 0; turn < len(p.busy); {
		q := p.busy[turn]
		first := q.first
		if first.Estimate > p.longestAllowed(round, first.Size, quotaOf(first)) {
			p.blocked = append(p.blocked, first)
			turn++
			continue
		}
		p.admit(round, first)
		p.busy = slices.Delete(p.busy, turn, turn+1)
		if q.findFirst() {
			at, _ := slices.BinarySearchFunc(p.busy[turn:], q, byFirstJob)
			p.busy = slices.Insert(p.busy, turn+at, q)
		}
	}
}

// oldestThatMayPass returns the oldest Job that may start now, or nil.
func (p *easy) oldestThatMayPass(round plugins.Round) (oldest *plugins.Job) {
	for _, q := range p.busy {
		for _, jobs := range q.sizes {
			oldest = olderOf(oldest, jobs.oldestWithin(p.longestAllowed(round, jobs.size, jobs.quota)))
		}
	}
	return oldest
}

// noJob is an estimate that no Job is within.
const noJob time.Duration = -1

// longestAllowed returns the longest estimate with which a Job of some size may start now.
func (p *easy) longestAllowed(round plugins.Round, size cluster.Amounts, quota *plugins.Queue) time.Duration {
	if !fits(size, round.Free()) || quota != nil && !withinQuota(size, quota) {
		return noJob
	}
	p.reserveAgainst(round, size, quota)
	longest := plugins.Forever
	for _, r := range p.reservations {
		if r.at != plugins.Forever && !r.hasRoomFor(size, quota) {
			longest = min(longest, r.at-round.Now())
		}
	}
	return longest
}

// reserveAgainst works out the reservations that a Job of some size could upset. It cannot upset that of another
// quota's first Job if there is room for both right now, and that reservation then comes out the same later.
func (p *easy) reserveAgainst(round plugins.Round, size cluster.Amounts, quota *plugins.Queue) {
	if len(p.blocked) == 0 {
		return
	}
	p.left = append(p.left[:0], round.Free()...)
	for resource, amount := range size {
		p.left[resource] -= amount
	}
	p.blocked = slices.DeleteFunc(p.blocked, func(first *plugins.Job) bool {
		matters := quotaOf(first) == quota || !fits(first.Size, p.left)
		if matters {
			p.reserve(round, first)
		}
		return matters
	})
}

func (p *easy) admit(round plugins.Round, job *plugins.Job) {
	round.Admit(job)
	for _, r := range p.reservations {
		if job.ExpectedEnd() > r.at {
			r.add(job, -1)
		}
	}
}

// reserve finds when enough running Jobs will have ended. One that is overdue is taken to end now.
func (p *easy) reserve(round plugins.Round, first *plugins.Job) {
	r := reservation{quota: quotaOf(first), at: round.Now(), spare: slices.Clone(round.Free())}
	for resource, quota := range first.Queue.Quota {
		r.spareQuota = append(r.spareQuota, quota-first.Queue.Used[resource])
	}
	for _, job := range round.Running() {
		if job.ExpectedEnd() > r.at && r.hasRoomFor(first.Size, r.quota) {
			break
		}
		r.at = max(r.at, job.ExpectedEnd())
		r.add(job, 1)
	}
	r.add(first, -1)
	p.reservations = append(p.reservations, r)
}

func (r reservation) hasRoomFor(size cluster.Amounts, quota *plugins.Queue) bool {
	return fits(size, r.spare) && (quota == nil || quota != r.quota || fits(size, r.spareQuota))
}

// add adds a Job's size to what is spare, or with a sign of -1 takes it off.
func (r reservation) add(job *plugins.Job, sign int64) {
	for resource, amount := range job.Size {
		r.spare[resource] += sign * amount
		if job.Queue == r.quota {
			r.spareQuota[resource] += sign * amount
		}
	}
}
