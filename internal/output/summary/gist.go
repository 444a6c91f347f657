package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/compare"
)

// deciding lists what a choice usually turns on. Of each group, the first metric with a verdict speaks for the rest.
var deciding = [][]string{
	{"outage_s", "replicas_missing", "unavailable_replica_s"},
	{"billed_cost", "billed_node_hours"},
	{"upgrade_s"},
	{"pods_unstarted"},
	{"job_wait_mean_s", "job_wait_p50_s"},
	{"job_time_p99_s", "job_time_max_s", "job_time_p50_s"},
	{"work_lost_s"},
	{"startup_p99_s", "startup_p90_s", "startup_p50_s", "startup_mean_s"},
	{"gpu_allocated_pct"},
	{"topology_downtime_s"},
	{"pods_evicted"},
}

// gist tells how the deciding metrics moved. A count of verdicts cannot, since many metrics
// measure the same thing. The rows must be sorted as Differing sorts them.
func gist(rows []compare.Row, isFill bool) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r compare.Row) bool {
		// A packing experiment submits more pods than can fit, and is judged by GPU alone.
		irrelevant := isFill && !strings.HasPrefix(r.Metric, "gpu_")
		return irrelevant || isLowerBound(r.Metric) || !isBetterOrWorse(r) || r.Size() < slight
	})
	var told []compare.Row
	for _, group := range deciding {
		for _, metric := range group {
			if i := slices.IndexFunc(rows, func(r compare.Row) bool { return r.Metric == metric }); i >= 0 {
				told = append(told, rows[i])
				break
			}
		}
	}
	// A trade-off must show both of its sides, so add the largest gain or loss if there is none yet.
	for _, verdict := range []compare.Verdict{compare.Better, compare.Worse} {
		hasVerdict := func(r compare.Row) bool { return r.Verdict == verdict }
		if i := slices.IndexFunc(rows, hasVerdict); i >= 0 && !slices.ContainsFunc(told, hasVerdict) {
			told = append(told, rows[i])
		}
	}
	if len(told) == 0 {
		return ""
	}
	var parts []string
	for _, r := range told {
		parts = append(parts, fmt.Sprintf("%s goes from %s to %s (%s)",
			r.Metric, format.Amount(r.Metric, r.BaselineMean), format.Amount(r.Metric, r.VariantMean), r.Verdict))
	}
	return "In brief, " + strings.Join(parts, "; ") + "."
}
