package defragmenter_test

import (
	"fmt"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

const on = `scheduler.plugins=["Defragmenter"]`

// Spreading puts two replicas on each node. Half of the CPU is then free, but no node has 4.
const fragmented = `
nodes.n = { count = 4, cpu = 4, memory = "16Gi" }
[workloads]
web = { kind = "deployment", count = 8, cpu = 1, stop_time = "20s" }
large = { cpu = 4, start = "30s" }
`

func TestALargePodStartsThatWouldStarve(t *testing.T) {
	simtest.Run(t, fragmented, simtest.Expecting("pods_unstarted == 1"))
	// A replacement is made while its victim stops, and spreading would send it back to the node that is being cleared.
	for _, sets := range [][]string{nil, {"until=240h"}, {"workloads.web.kind=statefulset"}, {"workloads.web.stop_time=0s"}} {
		o := simtest.Run(t, fragmented, append(sets, on, simtest.Expecting(
			"pods_unstarted == 0", "pods_evicted == 2", "plugins.Defragmenter.evictions == 2", "replicas_missing == 0"))...)
		// It has waited a minute by the pass at 120s.
		if at := o.Pod("large-0").Bound.Seconds(); at < 120 || at > 145 || len(o.Warnings) > 0 {
			t.Errorf("%v: it was bound at %vs, with the warnings %q", sets, at, o.Warnings)
		}
	}
}

func TestItEvictsNothingInVain(t *testing.T) {
	for name, sets := range map[string][]string{
		"no pod waits":                 {"workloads.large.cpu=2"},
		"no node is large enough":      {"workloads.large.cpu=5"},
		"the cluster is full":          {"workloads.web.count=13"},
		"the victims fit nowhere else": {"workloads.web.count=4", "workloads.web.cpu=2500m"},
		"they would not come back":     {"workloads.web.kind=pod"},
		"they are a Job's":             {`workloads.web={ kind = "job", count = 8, cpu = 1, duration = "1h" }`},
		"they matter more":             {"workloads.web.priority=1"},
		"the budget spares only one":   {"workloads.web.disruption_budget.max_unavailable=1"},
		"it takes too many":            {"plugins.Defragmenter.max_evictions=1"},
		"a filter rules the pod out":   {`workloads.large.spec.nodeSelector={ a = "b" }`},
	} {
		t.Run(name, func(t *testing.T) {
			simtest.Run(t, fragmented, append(sets, on, simtest.Expecting("plugins.Defragmenter.evictions == 0"))...)
		})
	}
}

func TestItMovesJobsWhenAsked(t *testing.T) {
	simtest.Run(t, fragmented, on, `workloads.web={ kind = "job", count = 8, cpu = 1, duration = "1h" }`,
		"plugins.Defragmenter.move_jobs=true",
		simtest.Expecting("pods_evicted == 2", "jobs_completed == 8", "workloads.large.startup_mean_s < 120"))
}

// With pods of many sizes that never end, it must come to rest, and leave no more waiting than there would have been.
func TestItDoesNotChurn(t *testing.T) {
	const toml = `
nodes.n = { count = 12, cpu = 8, memory = "32Gi" }
[workloads]
small = { kind = "deployment", count = 20, cpu = 1, memory = "6Gi" }
medium = { kind = "deployment", count = 8, cpu = 3, memory = "2Gi", stop_time = "30s" }
large = { kind = "deployment", count = 12, cpu = 7, memory = "8Gi", start = "1m" }
`
	for seed := range 10 {
		seed := fmt.Sprint("seed=", seed)
		without := simtest.Run(t, toml, seed, "until=1h")
		hour := simtest.Run(t, toml, seed, on, "until=1h")
		month := simtest.Run(t, toml, seed, on, "until=720h",
			simtest.Expecting("workloads.small.replicas_missing == 0", "workloads.medium.replicas_missing == 0"))
		if a, b := hour.Number("pods_evicted"), month.Number("pods_evicted"); a != b || a > 28 {
			t.Errorf("%s: it evicted %v pods in an hour and %v in a month", seed, a, b)
		}
		if a, b := without.Number("replicas_missing"), month.Number("replicas_missing"); b >= a {
			t.Errorf("%s: %v replicas are missing with it, and %v without", seed, b, a)
		}
	}
}
