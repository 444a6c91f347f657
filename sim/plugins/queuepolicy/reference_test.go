package queuepolicy_test

import (
	"cmp"
	"math"
	"slices"
)

// rigidJob is a job of the reference, with its times in seconds.
type rigidJob struct {
	submitted, duration, estimate, start float64
	processors, tenant                   int
}

// reference is a batch system as a textbook has it: one pool of processors, and lists that it walks from the top.
type reference struct {
	now              float64
	free             int
	waiting, running []*rigidJob
}

// referenceStarts sets the start of each job. The jobs are in the order of their submission.
func referenceStarts(policy string, processors int, jobs []*rigidJob) {
	r := &reference{free: processors}
	for len(jobs)+len(r.waiting) > 0 {
		r.now = math.Inf(1)
		if len(jobs) > 0 {
			r.now = jobs[0].submitted
		}
		for _, job := range r.running {
			r.now = min(r.now, job.start+job.duration)
		}
		for len(jobs) > 0 && jobs[0].submitted == r.now {
			r.waiting = append(r.waiting, jobs[0])
			jobs = jobs[1:]
		}
		r.running = slices.DeleteFunc(r.running, func(job *rigidJob) bool {
			hasEnded := job.start+job.duration <= r.now
			if hasEnded {
				r.free += job.processors
			}
			return hasEnded
		})
		for len(r.waiting) > 0 && r.next(policy).processors <= r.free {
			r.start(r.next(policy))
		}
		if policy == "easy" && len(r.waiting) > 0 {
			r.backfill()
		}
	}
}

func (r *reference) next(policy string) *rigidJob {
	switch policy {
	case "sjf":
		return slices.MinFunc(r.waiting, func(a, b *rigidJob) int { return cmp.Compare(a.estimate, b.estimate) })
	case "drf":
		held := map[int]int{}
		for _, job := range r.running {
			held[job.tenant] += job.processors
		}
		return slices.MinFunc(r.waiting, func(a, b *rigidJob) int { return held[a.tenant] - held[b.tenant] })
	}
	return r.waiting[0]
}

func (r *reference) start(job *rigidJob) {
	job.start = r.now
	r.free -= job.processors
	r.running = append(r.running, job)
	r.waiting = slices.DeleteFunc(r.waiting, func(other *rigidJob) bool { return other == job })
}

func (r *reference) backfill() {
	freeAt := func(at float64) int {
		free := r.free
		for _, job := range r.running {
			if job.start+job.estimate <= at {
				free += job.processors
			}
		}
		return free
	}
	first := r.waiting[0]
	shadow := math.Inf(1)
	for _, job := range r.running {
		if end := max(r.now, job.start+job.estimate); freeAt(end) >= first.processors {
			shadow = min(shadow, end)
		}
	}
	for _, job := range slices.Clone(r.waiting[1:]) {
		isHarmless := r.now+job.estimate <= shadow || job.processors <= freeAt(shadow)-first.processors
		if job.processors <= r.free && isHarmless {
			r.start(job)
		}
	}
}
