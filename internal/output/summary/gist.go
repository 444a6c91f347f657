package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/study/compare"
)

// deciding lists what a choice usually turns on. Of each group, the first metric with a verdict speaks for the rest.
var deciding = [][]string{
	{"pods_unstarted"}, {"startup_p99_s", "startup_p90_s", "startup_p50_s", "startup_mean_s"},
	{"job_time_max_s", "job_time_p50_s"}, {"gpu_allocated_pct"}, {"topology_downtime_s"}, {"cost", "node_hours"},
}

// gist stands beside the count of verdicts, which is no score: many metrics tell of the same thing.
// It takes rows that are sorted as Differing sorts them, and adds the largest gain or loss if none of the deciding is one.
func gist(rows []compare.Row, isFill bool) string {
	rows = slices.DeleteFunc(slices.Clone(rows), func(r compare.Row) bool {
		// A packing experiment submits more pods than can fit, and is judged by GPU alone.
		return r.Verdict != compare.Better && r.Verdict != compare.Worse || r.Size() < slight || isFill && !strings.HasPrefix(r.Metric, "gpu_")
	})
	var parts []string
	told := map[compare.Verdict]bool{}
	tell := func(wanted func(compare.Row) bool) bool {
		i := slices.IndexFunc(rows, wanted)
		if i >= 0 {
			r := rows[i]
			told[r.Verdict] = true
			parts = append(parts, fmt.Sprintf("%s goes from %s to %s (%s)", r.Metric, Amount(r.Metric, r.BaselineMean), Amount(r.Metric, r.VariantMean), r.Verdict))
		}
		return i >= 0
	}
	for _, group := range deciding {
		for _, metric := range group {
			if tell(func(r compare.Row) bool { return r.Metric == metric }) {
				break
			}
		}
	}
	for _, verdict := range []compare.Verdict{compare.Better, compare.Worse} {
		tell(func(r compare.Row) bool { return r.Verdict == verdict && !told[verdict] })
	}
	if len(parts) == 0 {
		return ""
	}
	return "In brief, " + strings.Join(parts, "; ") + "."
}
