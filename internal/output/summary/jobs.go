package summary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

// isRunOfJobs reports whether most of the measured pods are those of workloads that make Jobs.
func (r *run) isRunOfJobs() bool {
	pods := 0
	for _, workload := range r.Startup[1:] {
		if r.number("workloads."+workload.Workload+".jobs_created") > 0 {
			pods += workload.Pods
		}
	}
	return 2*pods > r.Startup[0].Pods
}

func (r *run) describeJobs() {
	if r.number("jobs_created") > 0 {
		jobs := r.counts("jobs_", "created", "completed", "failed", "evicted", "deleted")
		if makespan, isKnown := r.Metrics.Get("makespan_s").Number(); isKnown {
			jobs += "; makespan " + format.Seconds(makespan)
		}
		r.line("Jobs", jobs)
		r.line("Job wait", r.times("job_wait_", "mean", "p50", "p99"))
		times := r.times("job_time_", "mean", "p50", "p99", "max")
		if slowdown, isKnown := r.Metrics.Get("job_slowdown_mean").Number(); isKnown {
			times += "; slowdown " + format.Number(slowdown)
		}
		r.line("Job time", times)
		r.describeQueues()
		if !r.onlyTracesHaveJobs() {
			r.line("TTL lag", r.times("ttl_lag_", "p50", "max"))
		}
	}
	if lost := r.number("work_lost_s"); lost > 0 {
		r.line("Work lost", format.Seconds(lost)+", summed over pods")
	}
}

func (r *run) describeQueues() {
	started := slices.DeleteFunc(slices.Clone(r.Queues), func(q record.Queue) bool { return q.Started == 0 })
	fairness, isKnown := r.Metrics.Get("queue_fairness").Number()
	if len(started) < 2 || !isKnown {
		return
	}
	slices.SortStableFunc(started, func(a, b record.Queue) int { return cmp.Compare(a.WaitMean, b.WaitMean) })
	best, worst := started[0], started[len(started)-1]
	r.line("Queues", fmt.Sprintf("mean wait from %s in %s to %s in %s; fairness %s",
		format.Seconds(best.WaitMean), best.Name, format.Seconds(worst.WaitMean), worst.Name, format.Number(fairness)))
}

// unplacedAnswer tells of quota that was granted but fitted on no node, if that is a good part of the waiting.
func (r *run) unplacedAnswer() string {
	const notable = 0.05
	var unplaced, all float64
	for _, queue := range r.Queues {
		unplaced += queue.Unplaced
	}
	for _, wait := range r.Causes {
		if wait.Flow == record.FlowStartup {
			all += wait.WaitSeconds
		}
	}
	if unplaced == 0 || unplaced < notable*all {
		return ""
	}
	worst := slices.MaxFunc(r.Queues, func(a, b record.Queue) int { return cmp.Compare(a.Unplaced, b.Unplaced) })
	return fmt.Sprintf("Jobs were admitted whose pods then fitted on no node. That is %s of all waiting, most of it in the queue %s. "+
		"Admission counts totals, so it sees neither room that is split over nodes, nor quota beyond what the nodes have.",
		format.Percent(unplaced/all), worst.Name)
}
