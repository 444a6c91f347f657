package compare

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

var null = math.NaN()

// series gives a metric's values by seed, in the baseline and in the variant.
type series map[string][2][]float64

func judged(metric string, given series) Row {
	return find(tallied(&scenario.Scenario{}, given).Result().Contrasts[0].Rows, metric)
}

func tallied(base *scenario.Scenario, given series) *Tally {
	seeds := len(given[slices.Min(slices.Collect(maps.Keys(given)))][0])
	tally := NewTally(&experiment.Experiment{
		Base: base, Seeds: seeds, Groups: 1,
		Varies:   []experiment.Vary{{Key: "k", Values: []string{"a", "b"}}},
		Variants: []experiment.Variant{{Values: []string{"a"}}, {Values: []string{"b"}}},
	})
	for seed := range seeds {
		round := make(experiment.Round, 2)
		for v := range round {
			round[v].Startup = []record.Latency{{}, {Workload: "x"}, {Workload: "y"}}
			round[v].PluginMetrics = []record.PluginMetric{{Name: "plugins.P.delay", Better: record.Lower}}
			for name, values := range given {
				if values[v] != nil {
					round[v].Metrics = append(round[v].Metrics, record.Metric{Name: name, Value: record.Number(values[v][seed])})
				}
			}
		}
		tally.Add(round)
	}
	return tally
}

func find(rows []Row, metric string) Row {
	return rows[slices.IndexFunc(rows, func(r Row) bool { return r.Metric == metric })]
}

func TestRowsWorkedByHand(t *testing.T) {
	row := func(a, b, d, margin float64, v Verdict, note string) Row {
		return Row{BaselineMean: a, VariantMean: b, Difference: d, Low: d - margin, High: d + margin, Verdict: v, Note: note}
	}
	// Differences of 4, 5 and 6 deviate by 1, and t is 4.3027 at 2 degrees of freedom: 4.3027/√3 = 2.4841.
	rising := [2][]float64{{10, 20, 30}, {14, 25, 36}}
	stranding := [2][]float64{{0, 1, 1}, {0, 0, 0}}
	for _, c := range []struct {
		name, metric string
		given        series
		want         Row
	}{
		{"lower is better", "cost", series{"cost": rising}, row(20, 25, 5, 2.4841, Worse, "")},
		{"higher is better", "pods_started", series{"pods_started": rising}, row(20, 25, 5, 2.4841, Better, "")},
		{"neither", "last_bind_s", series{"last_bind_s": rising}, row(20, 25, 5, 2.4841, Higher, "")},
		{"neither, falling", "last_bind_s", series{"last_bind_s": {rising[1], rising[0]}}, row(25, 20, -5, 2.4841, Lower, "")},
		{"unclear", "cost", series{"cost": {{5, 5, 5}, {5, 6, 7}}}, row(5, 6, 1, 2.4841, Unclear, "")},
		{"identical", "cost", series{"cost": {{1, 3}, {1, 3}}}, row(2, 2, 0, 0, Unclear, "identical in every seed")},
		{"no variance", "cost", series{"cost": {{0.3, 0.5}, {0.2, 0.4}}},
			row(0.4, 0.3, -0.1, 0, Better, "the same difference in every seed, but fewer than 6 may agree by chance")},
		{"one seed", "cost", series{"cost": {{1}, {3}}}, row(1, 3, 2, null, NoVerdict, "one seed gives no interval")},
		{"always null", "gpu_utilization", series{"gpu_utilization": {{null}, {null}}},
			row(null, null, null, null, NoVerdict, "null in 1 of 1 seeds of a; null in 1 of 1 seeds of b")},
		{"a null seed is not dropped", "startup_p99_s", series{"startup_p99_s": {{9, 9, 9}, {1, null, 1}}, "pods_unstarted": {{0, 0, 0}, {0, 1, 0}}},
			row(9, null, null, null, NoVerdict, "null in 1 of 3 seeds of b, where pods never started")},
		{"a mean of other pods", "workloads.x.startup_mean_s", series{"workloads.x.startup_mean_s": rising, "workloads.x.pods_unstarted": stranding},
			row(20, 25, 5, 2.4841, NoVerdict, "covers only the pods that started, and pods_unstarted differs")},
		{"another workload's pods", "workloads.y.startup_mean_s", series{"workloads.y.startup_mean_s": rising, "workloads.x.pods_unstarted": stranding},
			row(20, 25, 5, 2.4841, Worse, "")},
		{"a missing workload", "workloads.y.pods_started", series{"workloads.y.pods_started": {{1, 1}, nil}},
			row(1, null, null, null, NoVerdict, "b has no such workload")},
	} {
		diff := cmp.Diff(c.want, judged(c.metric, c.given), cmpopts.EquateNaNs(), cmpopts.EquateApprox(0, 1e-4),
			cmpopts.IgnoreFields(Row{}, "Metric", "Identical", "Caution", "SeedsNeeded", "LessWork", "isLopsided"))
		if diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.name, diff)
		}
	}
}

func TestSeedsNeeded(t *testing.T) {
	// A mean of one deviation: (1.960 + 0.842)² + 1.960²/2 = 9.8. A mean of zero: never.
	for want, variant := range map[int][]float64{10: {5, 6, 7}, 0: {4, 5, 6}} {
		if got := judged("cost", series{"cost": {{5, 5, 5}, variant}}).SeedsNeeded; got != want {
			t.Errorf("%v: got %d seeds, want %d", variant, got, want)
		}
	}
}

func TestVerdictsWeighTheWorkDone(t *testing.T) {
	falling := [2][]float64{{14, 25, 36}, {10, 20, 30}}
	rising := [2][]float64{falling[1], falling[0]}
	by := func(from, to float64) [2][]float64 { return [2][]float64{{from, from, from}, {to, to, to}} }
	killed := func(created float64) series {
		return series{"pods_preempted": by(0, 2), "pods_evicted": by(0, 0), "pods_failed": by(0, 0), "pods_created": by(9, created)}
	}
	unfinished := series{"jobs_created": by(9, 9), "jobs_completed": by(9, 8)}
	for _, c := range []struct {
		name, metric string
		values       [2][]float64
		beside       series
		want         Verdict
	}{
		{"the same work", "billed_cost", falling, series{"jobs_failed": by(1, 1)}, Better},
		{"Jobs failed", "billed_cost", falling, series{"jobs_failed": by(0, 1)}, Lower},
		{"in one seed only", "billed_cost", falling, series{"jobs_failed": {{0, 0, 0}, {0, 1, 0}}}, Lower},
		{"on both sides by chance", "billed_cost", falling, series{"jobs_failed": {{1, 0, 0}, {0, 1, 1}}}, Better},
		{"in the baseline", "billed_cost", rising, series{"jobs_failed": by(1, 0)}, Worse},
		{"replicas were down", "upgrade_s", falling, series{"unavailable_replica_s": by(10, 20)}, Lower},
		{"by under 1%", "upgrade_s", falling, series{"unavailable_replica_s": by(1000, 1009)}, Better},
		{"by over 1%", "upgrade_s", falling, series{"unavailable_replica_s": by(1000, 1011)}, Lower},
		{"load went unserved", "billed_cost", falling, series{"load_excess_s": by(0, 20)}, Lower},
		{"plain pods vanished", "startup_p99_s", falling, killed(9), Lower},
		{"in another workload", "workloads.x.startup_p99_s", falling, killed(9), Lower},
		{"killed pods were replaced", "startup_p99_s", falling, killed(11), Better},
		{"replacements are no more work", "pods_started", rising, killed(11), Higher},
		{"one loss traded for another", "outage_s", falling, series{"unavailable_replica_s": by(10, 20)}, Better},
		{"replicas that never came up", "outage_s", falling, series{"replicas_missing": by(0, 1)}, Lower},
		{"neither a time nor a cost", "gpu_allocated_pct", rising, series{"pods_unstarted": by(1, 2)}, Better},
		{"lost progress", "billed_cost", falling, series{"jobs_created": by(9, 9), "jobs_completed": by(8, 8), "work_lost_s": by(0, 9)}, Lower},
		{"that was made up for", "billed_cost", falling, series{"jobs_created": by(9, 9), "jobs_completed": by(9, 9), "work_lost_s": by(0, 9)}, Better},
		{"a plugin's metric", "plugins.P.delay", falling, series{"jobs_failed": by(0, 1)}, Lower},
		{"with the same work", "plugins.P.delay", falling, nil, Better},
		{"Jobs that never ran", "job_wait_mean_s", falling, series{"pods_unstarted": by(0, 1)}, NoVerdict},
		{"Jobs that never finished", "job_time_mean_s", falling, unfinished, NoVerdict},
		{"their slowdown", "job_slowdown_mean", falling, unfinished, NoVerdict},
		{"slower even without them", "job_time_mean_s", rising, unfinished, Worse},
		{"a failure ends a Job early", "makespan_s", falling, series{"jobs_failed": by(0, 1)}, NoVerdict},
		{"in the baseline too", "makespan_s", rising, series{"jobs_failed": by(1, 0)}, NoVerdict},
	} {
		given := series{c.metric: c.values}
		maps.Copy(given, c.beside)
		if got := judged(c.metric, given); got.Verdict != c.want {
			t.Errorf("%s: %s is %q (%s), want %q", c.name, c.metric, got.Verdict, got.Note, c.want)
		}
	}
}

func TestTheEndOfARunExcusesAFewPods(t *testing.T) {
	cutOff := &scenario.Scenario{Until: new(time.Hour)}
	for unstarted, want := range map[float64]Verdict{9: Better, 11: Lower} {
		given := series{
			"billed_cost":    {{9, 9}, {5, 5}},
			"pods_created":   {{1000, 1000}, {1000, 1000}},
			"pods_unstarted": {{0, 0}, {unstarted, unstarted}},
		}
		if got := find(tallied(cutOff, given).Result().Contrasts[0].Rows, "billed_cost").Verdict; got != want {
			t.Errorf("with %v of 1,000 pods yet to start the bill is %q, want %q", unstarted, got, want)
		}
	}
}

func TestAGateSpeaksUpWhenItPassesInDoubt(t *testing.T) {
	for name, given := range map[string]series{
		"more --seeds":     {"billed_cost": {{5, 5, 5}, {5, 6, 17}}},
		"more Jobs failed": {"billed_cost": {{5, 5, 5}, {4, 4, 4}}, "jobs_failed": {{0, 0, 0}, {1, 1, 1}}},
	} {
		gates := tallied(&scenario.Scenario{}, given).Result("billed_cost").Gates
		if len(gates) != 1 || !gates[0].Passed || !strings.Contains(gates[0].Doubt, name) {
			t.Errorf("got %+v, want a pass with a doubt about %q", gates, name)
		}
	}
}
