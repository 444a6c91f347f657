package compare

import (
	"math"
	"slices"
	"testing"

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
	seeds := len(given[metric][0])
	tally := NewTally(&experiment.Experiment{
		Base: &scenario.Scenario{}, Seeds: seeds, Groups: 1,
		Varies:   []experiment.Vary{{Key: "k", Values: []string{"a", "b"}}},
		Variants: []experiment.Variant{{Values: []string{"a"}}, {Values: []string{"b"}}},
	})
	for seed := range seeds {
		round := make(experiment.Round, 2)
		for v := range round {
			round[v].Startup = []record.Latency{{}, {Workload: "x"}, {Workload: "y"}}
			for name, values := range given {
				if values[v] != nil {
					round[v].Metrics = append(round[v].Metrics, record.Metric{Name: name, Value: record.Number(values[v][seed])})
				}
			}
		}
		tally.Add(round)
	}
	return find(tally.Result().Contrasts[0].Rows, metric)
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
