package kueue

import (
	"time"

	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/cycle"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// Kueue can evict and admit the same Jobs for ever. A run with no until stops that by the rule of package progress,
// but cannot ask the engine whether it is driven: the pods of Jobs that take turns always have an end pending.

const (
	// mostPreemptions and mostTimeouts are the evictions of one Job, with no progress between, that show a loop.
	mostPreemptions, mostTimeouts = 10, 3
	// nearLimit is the highest requeue_limit that a run waits for.
	nearLimit = 1000
)

type stalls struct {
	// epoch rises with all that could end a loop.
	epoch int
	// halted has the roots of the trees that are left out of the cycles, and setAside the Jobs that stay out of their queues.
	halted   map[*quota.Node]bool
	setAside []*job
	// looping has the queues whose Jobs have been seen in a loop of preemptions.
	looping map[*cycle.Queue]bool
	// restless has those whose head's status Kueue would have patched in every cycle.
	restless map[*cycle.Queue]bool
}

// tries counts one Job's evictions in an epoch.
type tries struct {
	epoch, evictions int
	isLooping        bool
	isSetAside       bool
	// saved is the work that its checkpoints had kept at the last.
	saved time.Duration
}

func (k *kueue) startStalls() {
	k.stalls = stalls{halted: map[*quota.Node]bool{}, looping: map[*cycle.Queue]bool{}, restless: map[*cycle.Queue]bool{}}
	k.API.FollowPods(func(_ state.PodRef, pod *state.Pod, change apiserver.PodChange) {
		if change == apiserver.PodFinished && pod.Phase == record.PhaseSucceeded {
			k.noteProgress()
		}
	})
}

// noteProgress ends every count, and lets what was stopped go on.
func (k *kueue) noteProgress() {
	s := &k.stalls
	s.epoch++
	if len(s.halted) > 0 {
		clear(s.halted)
		k.poke()
	}
	for _, j := range s.setAside {
		j.isSetAside = false
		k.offer(j)
	}
	s.setAside = nil
}

// countEviction stops a Job that has lost its quota again, if that can only repeat.
func (k *kueue) countEviction(j *job) {
	if k.isGettingOn(j) {
		k.noteProgress()
	}
	if j.epoch != k.stalls.epoch {
		j.epoch, j.evictions = k.stalls.epoch, 0
	}
	j.evictions++
	hasTimedOut := j.isBackingOff
	j.isLooping = j.evictions >= mostPreemptions || hasTimedOut && j.evictions >= mostTimeouts
	if !j.isLooping {
		return
	}
	if !hasTimedOut {
		k.stalls.looping[j.Queue] = true
	}
	switch {
	case k.CutOff || k.isProgressDue():
	case hasTimedOut:
		j.isBackingOff = false
		j.isSetAside = true
		k.stalls.setAside = append(k.stalls.setAside, j)
	default: // Letting either side win would give a result that Kueue never reaches.
		k.stalls.halted[j.Queue.Quota.Root] = true
	}
}

// isGettingOn reports whether an eviction leaves a Job with more work saved, a longer backoff, or fewer tries.
func (k *kueue) isGettingOn(j *job) bool {
	if stored := k.truth.Jobs.Get(j.Job); stored != nil && stored.Saved() != j.saved {
		j.saved = stored.Saved()
		return true
	}
	config := &k.config.PodsReady
	waitsLonger := config.Backoff.After(j.timeouts+1) > config.Backoff.After(max(1, j.timeouts))
	return j.isBackingOff && (waitsLonger || config.BackoffLimit != nil && *config.BackoffLimit <= nearLimit)
}

// isProgressDue reports whether the scenario has more to come, or a pod outside the loops will end by itself.
func (k *kueue) isProgressDue() bool {
	if k.actors.HasMoreDue() {
		return true
	}
	for _, pod := range k.truth.Pods.All() {
		if pod.Phase != record.PhaseRunning || pod.Duration == state.RunsForever || pod.Deleting || pod.Halted {
			continue
		}
		if j := k.jobs[pod.Job]; j == nil || !j.isLooping || j.epoch != k.stalls.epoch {
			return true
		}
	}
	return false
}
