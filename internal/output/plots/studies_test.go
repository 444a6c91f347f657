package plots

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/internal/study/sweep"
	"github.com/ksim/ksim/sim/record"
)

func TestADifferenceIsRelativeToTheBaseline(t *testing.T) {
	for _, tc := range []struct {
		baseline, variant float64
		want              string
	}{
		{2, 4, "+100% 2 s → 4 s"},
		{4, 2, "−50% 4 s → 2 s"},
		{2, 600, "×300 2 s → 10 min"},
		{0, 2, "from 0 0 s → 2 s"},
		{2, math.NaN(), "null 2 s → null"},
	} {
		difference := tc.variant - tc.baseline
		in := interval(compare.Row{
			Metric: "startup_p99_s", BaselineMean: tc.baseline, VariantMean: tc.variant,
			Difference: difference, Low: difference - 1, High: difference + 1,
		})
		if got := in.Text + " " + in.Detail; got != tc.want {
			t.Errorf("got %q, want %q", got, tc.want)
		}
		if tc.variant == 4 && (in.Low != 0.5 || in.Value != 1 || in.High != 1.5) {
			t.Errorf("a doubling is drawn as %+v", in)
		}
	}
}

func TestTheBillIsPlottedAheadOfLargerDifferences(t *testing.T) {
	worse := func(metric string, to float64) compare.Row {
		return compare.Row{
			Metric: metric, BaselineMean: 100, VariantMean: to, Verdict: compare.Worse,
			Difference: to - 100, Low: to - 101, High: to - 99,
		}
	}
	var rows []compare.Row
	for i := range 30 {
		rows = append(rows, worse(fmt.Sprintf("workloads.w%d.startup_p99_s", i), 200))
	}
	rows = append(rows, worse("billed_cost", 103))
	page := differences(&compare.Result{Seeds: 2, Contrasts: []compare.Contrast{{Rows: rows}}})
	if drawn := fmt.Sprintf("%+v", page.Rows); !strings.Contains(drawn, "100 → 103") {
		t.Errorf("the bill is not among %s", drawn)
	}
}

func TestAPoolWeighsEachPodAlike(t *testing.T) {
	run := func(step time.Duration, starts []float64, pods int, seconds ...float64) []record.Result {
		l := record.Latency{Pods: pods, Unstarted: pods - len(seconds)}
		for i, s := range seconds {
			l.Curve = append(l.Curve, record.LatencyPoint{Seconds: s, Share: float64(i+1) / float64(pods)})
		}
		timeline := record.Timeline{Step: step, Series: []record.Series{{Name: record.StartRate, Values: starts}}}
		return []record.Result{{Startup: []record.Latency{l}, Timeline: timeline}}
	}
	var pool Pool
	pool.Add(run(2*time.Second, []float64{2, 4, 6, 8}, 2, 1, 9))
	pool.Add(run(3*time.Second, []float64{10, 20}, 6, 0, 1, 1, 5))

	got := pool.variants[0].pods.waits("", chart.Stroke{})
	want := waits{count: 8, unstarted: 2, curve: []record.LatencyPoint{
		{Seconds: 0, Share: 1.0 / 8}, {Seconds: 1, Share: 4.0 / 8}, {Seconds: 5, Share: 5.0 / 8}, {Seconds: 9, Share: 6.0 / 8},
	}}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(waits{})); diff != "" {
		t.Error(diff)
	}
	// In steps of 2 s, the second run is 10, 15 and 20, and then it is over.
	if diff := cmp.Diff([]float64{6, 9.5, 13}, pool.variants[0].timeline().Values(record.StartRate)); diff != "" {
		t.Error(diff)
	}
}

func TestOverlaysShowBothSidesAtASecondKey(t *testing.T) {
	r := &compare.Result{Compared: make([]string, 2), Values: make([]string, 2*7)}
	if diff := cmp.Diff([]int{0, 7, 1, 8, 2, 9}, shown(r)); diff != "" {
		t.Error(diff)
	}
}

func gridOf(varies ...string) grid {
	var keys []experiment.Vary
	for _, text := range varies {
		key, values, _ := strings.Cut(text, "=")
		keys = append(keys, experiment.Vary{Key: key, Values: strings.Split(values, ",")})
	}
	return newGrid(keys)
}

// ownNumber gives each point its number as its mean.
func ownNumber(point int) sweep.Estimate {
	return sweep.Estimate{Mean: float64(point), Low: float64(point) - 1, High: float64(point) + 2}
}

func TestASweepHasALineForEachValue(t *testing.T) {
	page := gridOf("policy=a,b", "fixed=1", "wait=2m,30s", "zone=x,y").page(3, "cost", ownNumber)
	var got []string
	for _, row := range page.Rows {
		for _, mark := range row.Panels[0].Marks {
			if line, ok := mark.(chart.Dots); ok {
				got = append(got, fmt.Sprint(row.Panels[0].Title, ", ", line.Label, line.Dots))
			}
		}
	}
	want := []string{
		"zone = x, a[{30 2 1 4} {120 0 -1 2}]", "zone = x, b[{30 6 5 8} {120 4 3 6}]",
		"zone = y, a[{30 3 2 5} {120 1 0 3}]", "zone = y, b[{30 7 6 9} {120 5 4 7}]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTooManyLinesBecomeAHeatMap(t *testing.T) {
	for series, want := range map[string]bool{"b=1,2,3,4,5,6": false, "b=1,2,3,4,5,6,7": true} {
		page := gridOf("a=1,2,3,4,5,6,7", series).page(3, "cost", ownNumber)
		if isMap := page.Rows[0].Panels[0].ColorKey != nil; isMap != want {
			t.Errorf("%s is a map: %t", series, isMap)
		}
		if words := texts(t, Figure{page: page}); want && !slices.Contains(words, "48") {
			t.Errorf("the last cell is not among %q", words)
		}
	}
}

func TestValuesWithUnitsArePutToScale(t *testing.T) {
	for values, want := range map[string][]float64{
		"1,2.5,1e3": {1, 2.5, 1000}, "30s,5m,1h": {30, 300, 3600}, "500m,2": {0.5, 2}, "512Mi,1Gi": {1 << 29, 1 << 30},
		"0,90s": {0, 90}, "1,many": nil, "30s,2": nil, "1,1.0": nil, "1,inf": nil, "1,nan": nil,
	} {
		if diff := cmp.Diff(want, numbersOf(strings.Split(values, ",")), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Error(values, diff)
		}
	}
}

func TestAMetricGetsTheScaleAndTheUnitThatSuitIt(t *testing.T) {
	for _, tc := range []struct {
		metric string
		values []float64
		want   []string
	}{
		{"startup_p99_s", []float64{2, 20}, []string{"p99 start-up time (s)", "20"}},
		{"startup_p99_s", []float64{2, 2000}, []string{"p99 start-up time (log scale)", "10 min"}},
		{"pods_unstarted", []float64{0, 3, 5000, math.NaN()}, []string{"Pods that never started (log scale)", "0", "1,000"}},
		{"cpu_utilization", []float64{0.2, 0.8}, []string{"CPU requested (%)", "80"}},
		{"disk_stranded_bytes", []float64{1 << 30, 6 << 30}, []string{"Disk stranded at the end (GiB)", "6"}},
		{"plugins.p.drift_s", []float64{-4, 400, math.NaN()}, []string{"p: Drift (s)", "400"}},
		{"cost", []float64{1, math.MaxFloat64}, []string{"Cost of the nodes in use (log scale)"}},
		{"cost", []float64{math.NaN()}, []string{"Cost of the nodes in use"}},
	} {
		panel := chart.Panel{X: chart.Names("", nil), Y: metricAxis(tc.metric, tc.values, nil)}
		words := texts(t, Figure{page: chart.Page{Rows: []chart.Row{panelRow(200, panel)}}})
		for _, want := range tc.want {
			if !slices.Contains(words, want) {
				t.Errorf("%s at %v lacks %q in %q", tc.metric, tc.values, want, words)
			}
		}
	}
}
