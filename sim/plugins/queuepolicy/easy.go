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
	bySize map[sizeKey]*sameSize
	// busy holds those that have a Job.
	busy         []*sameSize
	reservations []reservation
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

func newEasy() *easy { return &easy{bySize: map[sizeKey]*sameSize{}} }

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
	for first := p.oldest(p.anyUnreserved); first != nil; first = p.oldest(p.anyUnreserved) {
		if first.Estimate <= p.longestAllowed(round, first.Size, quotaOf(first)) {
			p.admit(round, first)
		} else {
			p.reserve(round, first)
		}
	}
	mayPass := func(jobs *sameSize) time.Duration { return p.longestAllowed(round, jobs.size, jobs.quota) }
	for job := p.oldest(mayPass); job != nil; job = p.oldest(mayPass) {
		p.admit(round, job)
	}
	p.busy = slices.DeleteFunc(p.busy, (*sameSize).clearIfDone)
}

func (p *easy) add(job *plugins.Job) {
	key := sizeKey{quotaOf(job), fmt.Sprint(job.Size)}
	jobs := p.bySize[key]
	if jobs == nil {
		jobs = &sameSize{quota: key.quota, size: slices.Clone(job.Size)}
		p.bySize[key] = jobs
	}
	if len(jobs.jobs) == 0 {
		p.busy = append(p.busy, jobs)
	}
	jobs.add(job)
}

// noJob is an estimate that no Job is within.
const noJob time.Duration = -1

// oldest returns the oldest Job whose estimate is within the limit for its size, or nil.
func (p *easy) oldest(limit func(*sameSize) time.Duration) (oldest *plugins.Job) {
	for _, jobs := range p.busy {
		job := jobs.oldestWithin(limit(jobs))
		if job != nil && (oldest == nil || older(job, oldest) < 0) {
			oldest = job
		}
	}
	return oldest
}

func (p *easy) anyUnreserved(jobs *sameSize) time.Duration {
	if slices.ContainsFunc(p.reservations, func(r reservation) bool { return r.quota == jobs.quota }) {
		return noJob
	}
	return plugins.Forever
}

// longestAllowed returns the longest estimate with which a Job of some size may start now.
func (p *easy) longestAllowed(round plugins.Round, size cluster.Amounts, quota *plugins.Queue) time.Duration {
	if !fits(size, round.Free()) || quota != nil && !withinQuota(size, quota) {
		return noJob
	}
	longest := plugins.Forever
	for _, r := range p.reservations {
		if r.at != plugins.Forever && !r.hasRoomFor(size, quota) {
			longest = min(longest, r.at-round.Now())
		}
	}
	return longest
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
