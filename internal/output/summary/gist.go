package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/compare"
)

// concern is something that a choice turns on. The first of its metrics that has moved speaks for the rest.
type concern struct {
	metrics []string
	// least is the smallest move that is worth a headline while something else has moved.
	least float64
	// ofPods marks what the metrics of Jobs tell better.
	ofPods bool
}

// large is the move that a time needs. Availability, work and the bill matter at any size that is shown.
const large = 0.05

// concerns is in the order of their weight: availability, work done, the bill, and the tail.
var concerns = []concern{
	{metrics: []string{"outage_s", "replicas_missing", "unavailable_replica_s", "available_min_pct", "recovery_max_s"}},
	{metrics: []string{"topology_downtime_s"}},
	{metrics: []string{"load_excess_s"}},
	{metrics: []string{"jobs_failed", "jobs_completed", "pods_unstarted", "pods_succeeded"}},
	{metrics: []string{"work_lost_s", "pods_preempted", "pods_evicted"}, least: large},
	{metrics: []string{"billed_cost", "billed_node_hours"}},
	{metrics: []string{"gpu_allocated_pct"}},
	{metrics: []string{"upgrade_s"}, least: large},
	{metrics: []string{"job_wait_mean_s", "job_wait_p99_s", "job_wait_p50_s"}, least: large},
	{
		metrics: []string{"job_time_p99_s", "job_time_mean_s", "job_slowdown_mean", "job_time_max_s", "job_time_p50_s"},
		least:   large,
	},
	{metrics: []string{"makespan_s"}, least: large},
	{metrics: []string{"startup_p99_s", "startup_p90_s", "startup_p50_s", "startup_mean_s"}, least: large, ofPods: true},
}

// weight orders a table: the metrics of the concerns come first, and those that only bound the bill last.
func weight(metric string) int {
	place := 0
	for _, c := range concerns {
		if i := slices.Index(c.metrics, metric); i >= 0 {
			return place + i
		}
		place += len(c.metrics)
	}
	if isLowerBound(metric) {
		return place + 1
	}
	return place
}

// gist tells how the concerns moved. A count of verdicts cannot, since many metrics
// measure the same thing. The rows must be sorted as Differing sorts them.
func gist(rows []compare.Row, isFill bool) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r compare.Row) bool {
		// A packing experiment submits more pods than can fit, and is judged by GPU alone.
		irrelevant := isFill && !strings.HasPrefix(r.Metric, "gpu_")
		return irrelevant || isLowerBound(r.Metric) || !isBetterOrWorse(r) && r.LessWork == ""
	})
	told := leading(rows)
	// A trade-off must show both of its sides, so add the largest gain or loss if there is none yet.
	for _, isLoss := range []bool{false, true} {
		isOnSide := func(r compare.Row) bool { return (r.Verdict == compare.Worse) == isLoss }
		i := slices.IndexFunc(rows, isOnSide)
		if i >= 0 && !slices.ContainsFunc(told, isOnSide) && (len(told) == 0 || rows[i].Size() >= large) {
			told = append(told, rows[i])
		}
	}
	if len(told) == 0 {
		return ""
	}
	var parts []string
	for _, r := range told {
		verdict := string(r.Verdict)
		if r.LessWork != "" {
			verdict += ", with less work done"
		}
		parts = append(parts, fmt.Sprintf("%s goes from %s to %s (%s)",
			r.Metric, format.Amount(r.Metric, r.BaselineMean), format.Amount(r.Metric, r.VariantMean), verdict))
	}
	return "In brief, " + strings.Join(parts, "; ") + "."
}

// leading picks a row for each of the first few concerns that moved enough.
func leading(rows []compare.Row) (told []compare.Row) {
	const most = 5
	ofJobs := func(r compare.Row) bool { return strings.HasPrefix(r.Metric, "job_") }
	for _, c := range concerns {
		if len(told) == most || c.ofPods && slices.ContainsFunc(told, ofJobs) {
			continue
		}
		for _, metric := range c.metrics {
			if i := slices.IndexFunc(rows, func(r compare.Row) bool { return r.Metric == metric && r.Size() >= c.least }); i >= 0 {
				told = append(told, rows[i])
				break
			}
		}
	}
	return told
}
