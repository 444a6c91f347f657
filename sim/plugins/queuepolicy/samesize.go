package queuepolicy

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// sameSize holds Jobs of one size and quota, and finds the oldest that is short enough without walking past the rest.
type sameSize struct {
	quota *plugins.Queue
	size  cluster.Amounts
	// jobs has the oldest first. Those that have stopped waiting stay until a search meets them.
	jobs []*plugins.Job
	// shortest is a binary tree: node i has the children 2i and 2i+1, and the least estimate of the
	// two. Its second half are the leaves, one for each of jobs.
	shortest []uint64
}

// empty is a leaf with no Job. It is above every estimate.
const empty = math.MaxUint64

func (s *sameSize) add(job *plugins.Job) {
	at, _ := slices.BinarySearchFunc(s.jobs, job, older)
	s.jobs = slices.Insert(s.jobs, at, job)
	if at == len(s.jobs)-1 && at < len(s.shortest)/2 {
		s.setLeaf(at, uint64(job.Estimate))
	} else {
		s.shortest = nil // The next search builds it again, once for any number of such Jobs.
	}
}

// rebuild leaves as many leaves again for later Jobs, so that it is seldom needed.
func (s *sameSize) rebuild() {
	leaves := 2 << bits.Len(uint(len(s.jobs)))
	s.shortest = slices.Repeat([]uint64{empty}, 2*leaves)
	for i, job := range s.jobs {
		if job.IsWaiting {
			s.setLeaf(i, uint64(job.Estimate))
		}
	}
}

func (s *sameSize) setLeaf(i int, estimate uint64) {
	node := len(s.shortest)/2 + i
	s.shortest[node] = estimate
	for node /= 2; node > 0; node /= 2 {
		s.shortest[node] = min(s.shortest[2*node], s.shortest[2*node+1])
	}
}

// oldestWithin returns the oldest waiting Job whose estimate is at most limit, or nil.
func (s *sameSize) oldestWithin(limit time.Duration) *plugins.Job {
	if limit < 0 {
		return nil
	}
	if s.shortest == nil {
		s.rebuild()
	}
	leaves := len(s.shortest) / 2
	for s.shortest[1] <= uint64(limit) {
		node := 1
		for node < leaves {
			node *= 2
			if s.shortest[node] > uint64(limit) {
				node++
			}
		}
		if job := s.jobs[node-leaves]; job.IsWaiting {
			return job
		}
		s.setLeaf(node-leaves, empty)
	}
	return nil
}

func (s *sameSize) clear() {
	s.jobs = nil
	s.shortest = nil
}
