package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

func rendered(t testing.TB, render func() ([]byte, error)) []byte {
	t.Helper()
	out, err := render()
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// texts returns the words of a figure.
func texts(t *testing.T, f Figure) []string {
	t.Helper()
	return svgTexts(t, rendered(t, f.SVG))
}

// svgTexts returns the words of an SVG, having checked that it is sound, and holds nothing but shapes and text.
func svgTexts(t *testing.T, svg []byte) []string {
	t.Helper()
	var found []string
	decoder := xml.NewDecoder(bytes.NewReader(svg))
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return found
		}
		if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "path", "text"}, token.Name.Local) {
				t.Errorf("unexpected element %s", token.Name.Local)
			}
			for _, a := range token.Attr {
				if strings.Contains(a.Value, "NaN") || strings.Contains(a.Value, "Inf") {
					t.Errorf("%s=%q is not finite", a.Name.Local, a.Value)
				}
			}
		case xml.CharData:
			if s := strings.TrimSpace(string(token)); s != "" {
				found = append(found, s)
			}
		}
	}
}

// All formats come from the same drawing calls, and an SVG costs a small part of what a PNG does.
// png_property_test.go renders the PNG of every shape.
func TestEveryShapeRendersTheSameSVGTwice(t *testing.T) {
	for shape, r := range shapes() {
		again := ForRun(r)
		for i, f := range ForRun(r) {
			t.Run(shape+"/"+f.Name, func(t *testing.T) {
				svg := rendered(t, f.SVG)
				if !bytes.Equal(svg, rendered(t, again[i].SVG)) {
					t.Error("two renderings differ")
				}
				rendered(t, f.PDF)
				words := strings.Join(svgTexts(t, svg), "\n")
				if strings.Contains(words, "NaN") || strings.Contains(words, "Inf") {
					t.Errorf("a number is not finite in:\n%s", words)
				}
			})
		}
	}
}

func TestAPNGIsTheSameTwice(t *testing.T) {
	checkPNG(t, ForRun(burstRun())[1], ForRun(burstRun())[1])
}

// checkPNG wants two copies of a figure to give one image of the usual width, which it returns.
func checkPNG(t *testing.T, f, again Figure) []byte {
	t.Helper()
	image := rendered(t, f.PNG)
	if !bytes.Equal(image, rendered(t, again.PNG)) {
		t.Error("two renderings differ")
	}
	if config, err := png.DecodeConfig(bytes.NewReader(image)); err != nil || config.Width != 1400 {
		t.Errorf("PNG is %d wide (%v), want 1400", config.Width, err)
	}
	return image
}

func TestWhatFiguresSay(t *testing.T) {
	runs := shapes()
	for _, tc := range []struct {
		run, figure string
		has, lacks  []string
	}{
		// 2,000 pods in the first half second, and 100 + 25 binds.
		{"burst", "throughput", []string{
			"Means over steps of 500 ms. Triangles mark peaks that run off the scale.", "Pods submitted: peak of 4,000/s",
			"Pods bound: peak of 250/s", "Scheduler's limit, 50 calls/s", "Simulated time (s)", "50",
		}, []string{"Scheduler's API calls", "Not measured", "Warm-up, not measured", "100"}},
		{"busy", "throughput", []string{
			"Means over steps of 30 min.", "Scheduler's limit, 50 calls/s (far above this scale)", "Scheduler's API calls",
			"Warm-up and end, not measured",
		}, nil},
		{"burst", "bottleneck", []string{"scheduler_qps", "92%", "kubelet", "8%"}, []string{"constraints", "ttl_controller"}},
		{"burst", "latency", []string{
			"2,000 pods measured; 0 never started.", "p50 = 19.5 s", "p99 = 39.1 s", "17.1 s", "5 ms", "Time from submission to running (s)",
		}, []string{"only"}},
		{"busy", "latency", []string{
			"36,000 pods measured; 1,200 never started. The 6 largest of 8 workloads are shown.",
			"team-8 (1,200 never started)", "team-3", "p99 not reached", "Time from submission to running (log scale)",
		}, []string{"team-2"}},
		{"names", "latency", []string{`</text><script>&"`, `tab\there\u202e\ufffe (10 never started)`, `\U0001f680 $x^2$ %d (20 never started)`}, nil},
		{"busy", "tail", []string{"Pods that took longer (log scale)", "0.01%", "team-8 (1,200 never started)"}, nil},
		{"jobs", "job_waits", []string{
			"500 Jobs measured; 20 never started.", "p99 not reached", "a (20 never started)", "2 min", "Mean Job wait (s)",
		}, []string{"p90 not reached", "idle"}},
		{"burst", "utilization", []string{"CPU", "Memory", "Nodes in use"}, []string{"GPU"}},
		{"busy", "utilization", []string{"GPU", "Simulated time (h)"}, nil},
		{"long-tail", "throughput", []string{"Pods submitted: peak of 200/s", "50"}, nil},
		{"long-tail", "utilization", []string{"1%"}, []string{"100%"}},
		{"jobs", "cleanup", []string{"Finished Jobs", "Finished pods", "ttl_controller", "98%", "garbage_collector", "api_errors"}, []string{"kubelet"}},
		{"jobs", "api", []string{"ttl: limit 20/s, burst 30", "gc: limit 5,000/s (far above), burst 5,000", "No calls", "api_errors, cordon <b>"}, nil},
		{"jobs", "utilization", []string{"Pods running", "api_errors", "cordon <b>"}, nil},
		{"jobs", "throughput", []string{"api_errors"}, nil},
		{"jobs", "bottleneck", []string{"23 events", "3 events", "cordon <b>"}, nil},
		{"empty", "bottleneck", []string{"No pod waited"}, []string{"Not measured"}},
	} {
		t.Run(tc.run+"/"+tc.figure, func(t *testing.T) {
			figures := ForRun(runs[tc.run])
			got := texts(t, figures[slices.IndexFunc(figures, func(f Figure) bool { return f.Name == tc.figure })])
			for _, s := range slices.Concat(tc.has, tc.lacks) {
				if want := slices.Contains(tc.has, s); slices.Contains(got, s) != want {
					t.Errorf("want %q present: %t, in %q", s, want, got)
				}
			}
		})
	}
}

func TestTheMeasuredIntervalSetsTheScale(t *testing.T) {
	rush := func(t float64) float64 { return during(0, 40, 996)(t) + 4 }
	r := madeUp("", time.Second, 100,
		column{record.Waiting(record.CauseKubelet), rush}, column{record.PodsRunning, rush}, column{record.BindRate, rush},
		column{record.Calls(record.SchedulerLimit), rush}, column{record.NodesInUse, rush},
	)
	for _, warmUp := range []time.Duration{0, 50 * time.Second} {
		r.From = record.Time(warmUp)
		for _, f := range ForRun(r) {
			if f.Name == "latency" || f.Name == "tail" {
				continue
			}
			words := texts(t, f)
			if slices.Contains(words, "1,000") == (warmUp > 0) || slices.Contains(words, "Warm-up, not measured") != (warmUp > 0) {
				t.Errorf("with a warm-up of %v, %s says %q", warmUp, f.Name, words)
			}
		}
	}
}

func TestTheTailIsWhatHasNotStarted(t *testing.T) {
	curve := []record.LatencyPoint{{Seconds: 1, Share: 0.5}, {Seconds: 2, Share: 0.75}}
	got := tailPanel(podWait, []waits{{count: 4, unstarted: 1, curve: curve}}).Marks
	want := []chart.Mark{chart.Steps{Label: " (1 never started)", Edges: []float64{0, 1, 2, math.Inf(1)}, Values: []float64{1, 0.5, 0.25}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyRunsWithJobsShowCleanup(t *testing.T) {
	for shape, r := range shapes() {
		if got := slices.ContainsFunc(ForRun(r), func(f Figure) bool { return f.Name == "cleanup" }); got != (shape == "jobs") {
			t.Errorf("%s has a cleanup figure: %t", shape, got)
		}
	}
}

func TestCausesAreStacked(t *testing.T) {
	r := madeUp("", time.Second, 3,
		column{record.Waiting(record.CauseKubelet), during(1, 3, 2)},
		column{record.Waiting(record.CauseSchedulerQPS), func(t float64) float64 { return []float64{5, 4, math.NaN()}[int(t)] }},
	)
	edges := []float64{0, 1, 2, 3}
	want := []chart.Mark{
		chart.Area{Label: "scheduler_qps", Fill: chart.Fill{Color: chart.Vermilion}, Edges: edges, Low: []float64{0, 0, 0}, High: []float64{5, 4, 0}},
		chart.Area{Label: "kubelet", Fill: chart.Fill{Color: chart.Green}, Edges: edges, Low: []float64{5, 4, 0}, High: []float64{5, 6, 2}},
	}
	if diff := cmp.Diff(want, waitingPanel(r, newBins(&r.Timeline, levelBins)).Marks); diff != "" {
		t.Error(diff)
	}
}

func TestEveryCauseHasItsOwnFill(t *testing.T) {
	if len(causeFills) < int(record.NumCauses) {
		t.Errorf("there are %d fills for %d causes", len(causeFills), record.NumCauses)
	}
	for i, fill := range causeFills {
		if fill.Color == nil || slices.Index(causeFills, fill) != i {
			t.Errorf("fill %d has no colour, or repeats another", i)
		}
	}
}

func TestBinsKeepTheTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Float64Range(0, 1e4), 1, 300).Draw(t, "values")
		step := time.Duration(rapid.IntRange(1, 5000).Draw(t, "ms")) * time.Millisecond
		timeline := record.Timeline{Step: step, Series: []record.Series{{Name: record.BindRate, Values: values}}}
		b := newBins(&timeline, rapid.IntRange(1, 100).Draw(t, "most"))
		var want, got float64
		for _, v := range values {
			want += v * step.Seconds()
		}
		for i, v := range b.mean(record.BindRate) {
			got += v * (b.edges[i+1] - b.edges[i])
		}
		if !cmp.Equal(want, got, cmpopts.EquateApprox(1e-9, 1e-9)) {
			t.Errorf("the bins hold %v binds, want %v", got, want)
		}
	})
}

func BenchmarkAllFigures(b *testing.B) {
	for _, r := range []*record.Result{burstRun(), busyRun()} {
		b.Run(r.Scenario, func(b *testing.B) {
			for b.Loop() {
				for _, f := range ForRun(r) {
					rendered(b, f.PNG)
					rendered(b, f.SVG)
				}
			}
		})
	}
}
