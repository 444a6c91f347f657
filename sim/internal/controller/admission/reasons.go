package admission

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// refusal says why a Job can never be admitted, whatever the cluster has, or is empty.
func (g *gate) refusal(j *job) string {
	if j.queue == nil {
		return fmt.Sprintf("its Job names the queue %s, which does not exist", j.Queue)
	}
	if j.queue.Inactive != "" {
		return fmt.Sprintf("the queue %s admits nothing: %s", j.queue.Name, j.queue.Inactive)
	}
	if r := lacking(j.shown.Size, j.shown.Queue.Quota); r != noResource {
		return fmt.Sprintf("its Job asks for more %s than the whole quota of the queue %s", g.resources[r], j.queue.Name)
	}
	return ""
}

// neverAdmitted says why a Job is out of the policy's sight, or is empty.
func (g *gate) neverAdmitted(j *job) string {
	if g.oversized[j] {
		if r := lacking(j.shown.Size, g.capacity); r != noResource {
			return fmt.Sprintf("its Job asks for more %s than all the working nodes have", g.resources[r])
		}
	}
	return g.refusal(j)
}

func (g *gate) whyHeld(ref state.JobRef) string {
	j := g.jobs[ref]
	if j == nil || j.isRunning {
		return ""
	}
	if never := g.neverAdmitted(j); never != "" {
		return never
	}
	waits := "its Job waits in the queue " + j.shown.Queue.Name
	if j.reason != "" {
		return waits + ": " + j.reason
	}
	if r := overQuota(j.shown); r != noResource {
		return waits + " for quota of " + g.resources[r]
	}
	if r := lacking(j.shown.Size, g.free); r != noResource {
		return waits + " for free " + g.resources[r]
	}
	return waits + " for its turn under " + string(g.config.Policy)
}

func overQuota(job *plugins.Job) cluster.Resource {
	for r, quota := range job.Queue.Quota {
		if job.Size[r] > 0 && job.Size[r] > quota-job.Queue.Used[r] {
			return cluster.Resource(r)
		}
	}
	return noResource
}

// noteShortages tells the ledger what each queue lacks. A Job that would fit waits for the room that an older one lacks, if one does.
func (g *gate) noteShortages() {
	ofOlder := noResource
	for _, queue := range g.config.Queues {
		if first := g.byQueue[queue.Index].first(); first != nil && overQuota(first) == noResource {
			ofOlder = max(ofOlder, lacking(first.Size, g.free))
		}
	}
	for _, queue := range g.config.Queues {
		first := g.byQueue[queue.Index].first()
		if first == nil {
			continue
		}
		ofQuota, ofRoom := overQuota(first), lacking(first.Size, g.free)
		switch {
		case ofQuota != noResource:
			g.ledger.ShortOf(queue, ofQuota)
		case ofRoom != noResource:
			g.ledger.ShortOfRoom(queue, ofRoom)
		case ofOlder != noResource:
			g.ledger.ShortOfRoom(queue, ofOlder)
		default:
			g.ledger.HeldByPolicy(queue)
		}
	}
}

func (g *gate) warnings(*record.Result) (warnings []string) {
	jobs := map[string]int{}
	for _, j := range g.jobs {
		if never := g.neverAdmitted(j); never != "" && !j.isRunning {
			jobs[never]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(jobs)) {
		warnings = append(warnings, fmt.Sprintf("%d of the Jobs could not be admitted, and held up no other: %s", jobs[reason], reason))
	}
	if g.idleCalls >= mostIdleCalls && !g.CutOff {
		warnings = append(warnings, fmt.Sprintf("the run ended with Jobs waiting, after %s had asked to be called %d times "+
			"and changed nothing; set until to go on", g.config.Policy, mostIdleCalls))
	}
	return warnings
}

// check recounts what is free, and who waits.
func (g *gate) check() error {
	free := slices.Clone(g.capacity)
	running, waiting := 0, 0
	for _, j := range g.jobs {
		if j.shown.IsWaiting {
			waiting++
		}
		if j.isRunning {
			running++
			for r, amount := range j.shown.Size {
				free[r] -= amount
			}
		}
	}
	if running != len(g.running) || waiting != g.waiting.waiting || !slices.Equal(free, g.free) {
		return fmt.Errorf("admission counts %d running Jobs, %d waiting and %v free, but there are %d, %d and %v",
			len(g.running), g.waiting.waiting, g.free, running, waiting, free)
	}
	return nil
}
