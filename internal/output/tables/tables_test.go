package tables

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ksim/ksim/sim/record"
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func samplePod() *record.Pod {
	return &record.Pod{
		UID: 123456, Namespace: "default", Name: "web-123456", Workload: "web", Measured: true,
		Node: "worker-1234", Phase: record.PhaseSucceeded, Attempts: 2, Priority: -5,
		CPUMilli: 250, MemoryBytes: 1 << 30, GPUMilli: 500, Duration: 30_123_456_789,
		Submitted: 1000_000_001_400, Created: 1000_005_001_400, Bound: 1002_010_235_600,
		Running: 1003_244_802_600, Finished: 1033_368_259_389, Deleted: 1033_373_259_389,
		Waits: [record.NumStages]time.Duration{
			record.StageCreate: 5e6, record.StageDecide: 234_200, record.StageThrottle: 2e9,
			record.StageBind: 5e6, record.StageKubelet: 1_234_567_000,
		},
		Causes: [record.NumStartupCauses]time.Duration{
			record.CauseSchedulerQPS: 2e9, record.CauseSchedulerCPU: 234_200,
			record.CauseAPILatency: 10e6, record.CauseKubelet: 1_234_567_000,
		},
	}
}

func podCSV(t rapid.TB, pods ...*record.Pod) string {
	var out strings.Builder
	w := NewPods(Dest{To: &out})
	for _, pod := range pods {
		must(t, w.Write(pod))
	}
	must(t, w.Finish())
	return out.String()
}

// podCells reads a pod's row back with the standard library's parser.
func podCells(t rapid.TB, pod *record.Pod) map[string]string {
	rows, err := csv.NewReader(strings.NewReader(podCSV(t, pod))).ReadAll()
	must(t, err)
	cells := map[string]string{}
	for i, name := range rows[0] {
		cells[name] = rows[1][i]
	}
	return cells
}

func TestPodRows(t *testing.T) {
	pending := &record.Pod{
		Name: "p", Phase: record.PhasePending, Reason: "1 a, 2 b", Duration: -1, Created: record.Never,
		Bound: record.Never, Running: record.Never, Ready: record.Never, Finished: record.Never, Deleted: record.Never,
	}
	// The decision of 234.2 µs runs from 5001.4 to 5235.6, and so prints as 235.
	want := podCSV(t) +
		"123456,default,web-123456,web,,true,worker-1234,Succeeded,,2,-5,250,1073741824,500,30.123457," +
		"1000.000001,1000.005001,1002.010236,1003.244803,1033.368259,1033.373259," +
		"0.005,0,0,0.000235,0,2,0.005,1.234567,scheduler_qps,2,0,0.000235,0.01,0,0,0,0,1.234567,0,0,0,0\n" +
		`0,,p,,,false,,Pending,"1 a, 2 b",0,0,0,0,0,,0,,,,,,0,0,0,0,0,0,0,0,,0,0,0,0,0,0,0,0,0,0,0,0,` + "\n"
	if diff := cmp.Diff(want, podCSV(t, samplePod(), pending)); diff != "" {
		t.Error(diff)
	}
}

func TestPrintedWaitsAddUpExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pod := &record.Pod{Submitted: record.Time(rapid.Int64Range(0, 1e16).Draw(t, "submitted"))}
		pod.Running = pod.Submitted
		for stage := range pod.Waits {
			wait := time.Duration(rapid.Int64Range(0, 1e12).Draw(t, "wait"))
			pod.Waits[stage] = wait
			pod.Causes[rapid.IntRange(0, len(pod.Causes)-1).Draw(t, "cause")] += wait
			pod.Running += record.Time(wait)
		}
		sums := map[string]time.Duration{}
		for name, cell := range podCells(t, pod) {
			if strings.HasSuffix(name, "_s") {
				d, err := time.ParseDuration(cell + "s")
				must(t, err)
				prefix, _, _ := strings.Cut(name, "_")
				sums[prefix] += d
			}
		}
		if want := sums["running"] - sums["submitted"]; sums["wait"] != want || sums["cause"] != want {
			t.Fatalf("sums are %v, want %v", sums, want)
		}
	})
}

func TestTextStaysText(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@A1": "'@A1", "\t=1": "'\t=1",
		`=F("a","b")`: `'=F("a","b")`, "a=b": "a=b", "two\nlines": "two\nlines", `"`: `"`,
	} {
		if got := podCells(t, &record.Pod{Name: name})["name"]; got != want {
			t.Errorf("%q reads back as %q, want %q", name, got, want)
		}
	}
}

func TestResultTables(t *testing.T) {
	result := &record.Result{
		Scenario: "x", Seed: 7,
		Metrics: record.Metrics{{Name: "b", Value: record.Number(1.5)}, {Name: "a"}},
		Causes: []record.CauseWait{
			{Flow: record.FlowStartup, Cause: record.CauseKubelet, WaitSeconds: 1.23456789, ExcessSeconds: -1e-12, Share: 1},
		},
		NodeResources: []record.NodeResource{{Name: "cpu", Unit: "milli"}, {Name: "=x"}},
		Nodes: []record.Node{
			{Name: "n", Pool: "p", Hours: 0.5, Use: []record.Use{{Capacity: 8, Peak: 4, Mean: 2.5}, {Capacity: 1}}},
		},
		Timeline: record.Timeline{Step: 20 * time.Millisecond, Series: []record.Series{
			{Name: record.BindRate, Values: []float64{50, math.NaN()}},
		}},
	}
	for _, tc := range []struct {
		write func(Dest, *record.Result) error
		want  string
	}{
		{WriteCauses, "flow,cause,wait_s,share,excess_s\nstartup,kubelet,1.234568,1,0\n"},
		{WriteTimeline, "time_s,bind_per_s\n0,50\n0.02,\n"},
		{WriteNodes, "name,pool,zone,in_use_hours,cpu_capacity_milli,cpu_peak_milli,cpu_mean_milli," +
			"'=x_capacity,'=x_peak,'=x_mean,instance_type,price,ordered_s,ready_s,removed_s,kept_by\nn,p,,0.5,8,4,2.5,1,0,0,,0,0,0,0,\n"},
		{func(d Dest, r *record.Result) error { return WriteSummary(d.To, r) }, `{
  "format": 1,
  "scenario": "x",
  "seed": 7,
  "metrics": {
    "b": 1.5,
    "a": null
  },
  "warnings": []
}
`},
	} {
		var out strings.Builder
		must(t, tc.write(Dest{To: &out}, result))
		if diff := cmp.Diff(tc.want, out.String()); diff != "" {
			t.Error(diff)
		}
		if err := tc.write(Dest{To: fullDisk{}}, result); !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("a full disk gave %v", err)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestPodsAllocateNothing(t *testing.T) {
	w, pod := NewPods(Dest{To: io.Discard}), samplePod()
	allocs := testing.AllocsPerRun(5, func() {
		for range 1000 {
			must(t, w.Write(pod))
		}
	})
	if allocs != 0 {
		t.Errorf("1,000 rows made %v allocations", allocs)
	}
}

func BenchmarkPodRow(b *testing.B) {
	w, pod := NewPods(Dest{To: io.Discard}), samplePod()
	b.ReportAllocs()
	for b.Loop() {
		if err := w.Write(pod); err != nil {
			b.Fatal(err)
		}
	}
}
