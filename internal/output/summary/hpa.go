package summary

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

// LoadsByExcess lists the sets that have a load, with those that were longest short of CPU first.
func LoadsByExcess(r *record.Result) []record.Load {
	loads := slices.Clone(r.Loads)
	slices.SortStableFunc(loads, func(a, b record.Load) int { return cmp.Compare(b.ExcessSeconds, a.ExcessSeconds) })
	return loads
}

// LoadName is SetName for a set's load.
func LoadName(l record.Load) string {
	return SetName(record.Availability{Name: l.Name, Workload: l.Workload})
}

func (r *run) describeHPAs() {
	var counts []int
	targets := map[string]bool{}
	for _, row := range r.Scaling {
		if row.Actor == record.ByHPA {
			counts = append(counts, row.Count)
			targets[row.Target] = true
		}
	}
	if len(counts) > 0 {
		to := format.Plural(slices.Max(counts), "replica")
		if fewest := slices.Min(counts); fewest < slices.Max(counts) {
			to = "between " + format.Count(float64(fewest)) + " and " + to
		}
		r.line("HPA", fmt.Sprintf("scaled %s %s, to %s",
			format.Plural(len(targets), "workload"), format.Plural(len(counts), "time"), to))
	}
	r.line("Load", r.loadText())
}

func (r *run) loadText() string {
	if len(r.Loads) == 0 {
		return ""
	}
	loads := LoadsByExcess(r.Result)
	text := "never above what the serving replicas request"
	if worst := loads[0]; worst.ExcessSeconds > 0 {
		text = "above what the serving replicas request for " + format.Seconds(worst.ExcessSeconds)
		if len(loads) > 1 {
			text += " at worst, in " + LoadName(worst)
		}
	}
	if i := slices.IndexFunc(loads, func(l record.Load) bool { return l.EndsInExcess }); i >= 0 {
		text += "; " + LoadName(loads[i]) + " is short of CPU at the end"
	}
	return text
}
