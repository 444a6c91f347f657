package load

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

const (
	nodeHeader  = "sn,cpu_milli,memory_mib,gpu,model\n"
	podHeader   = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,creation_time,deletion_time,scheduled_time\n"
	someNodes   = nodeHeader + "n0,32000,1024,0,\nn1,64000,2048,8,T4\n"
	untimedPods = "name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1,1,0,0\n"
	somePods    = podHeader +
		"late,1000,1,1,460,T4|A10|T4,LS,30,100,40\n" +
		"never-scheduled,2000,2,4,1000,,BE,10,25,\n" +
		"endless,0,0,0,0,,BE,10,,12\n"
)

func loadFrom(files fs.FS, nodes, pods scenario.Path, mode scenario.TraceMode, speedup float64) (source.Trace, error) {
	sc := &scenario.Scenario{Traces: []scenario.Trace{
		{Name: "t", Format: scenario.FormatOpenB, Nodes: nodes, Pods: pods, Mode: mode, Speedup: speedup},
	}}
	traces, err := readTraces(sc, func(p scenario.Path) (fs.File, error) { return files.Open(string(p)) })
	if err != nil {
		return source.Trace{}, err
	}
	return traces[0], nil
}

func loadText(nodes, pods string, mode scenario.TraceMode, speedup float64) (source.Trace, error) {
	return loadFrom(fstest.MapFS{"n": {Data: []byte(nodes)}, "p": {Data: []byte(pods)}}, "n", "p", mode, speedup)
}

func wantInputError(t *testing.T, err error, prefix string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.HasPrefix(err.Error(), prefix) {
		t.Errorf("got %v, want an input error that begins %q", err, prefix)
	}
}

func TestModesChangeOnlyArrivals(t *testing.T) {
	const s = time.Second
	for _, tc := range []struct {
		mode        scenario.TraceMode
		speedup     float64
		first, last time.Duration
	}{
		{scenario.Replay, 1, 10 * s, 30 * s},
		{scenario.Replay, 4, 10 * s / 4, 30 * s / 4},
		{scenario.Burst, 1, 0, 0},
	} {
		want := source.Trace{
			Name: "t",
			Nodes: []source.Node{
				{Name: "n0", CPUMilli: 32000, MemoryBytes: 1 << 30, Pods: 1001},
				{Name: "n1", CPUMilli: 64000, MemoryBytes: 2 << 30, Pods: 1001, GPUs: 8, GPUModel: "T4"},
			},
			Pods: []source.Pod{
				{Name: "never-scheduled", Line: 3, Arrival: tc.first, Duration: 15 * s, CPUMilli: 2000, MemoryBytes: 2 << 20, GPUMilli: 4000},
				{Name: "endless", Line: 4, Arrival: tc.first, Duration: -1},
				{Name: "late", Line: 2, Arrival: tc.last, Duration: 60 * s, CPUMilli: 1000, MemoryBytes: 1 << 20, GPUMilli: 460, GPUModels: []string{"A10", "T4"}},
			},
			Warnings: []string{`traces.t: these columns of its pods are not modelled, and have no effect: "qos"`},
			Rows:     source.Rows{Read: 3},
		}
		got, err := loadText(someNodes, somePods, tc.mode, tc.speedup)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s at %g: %v\n%s", tc.mode, tc.speedup, err, diff)
		}
	}
}

func TestAListWithNoTimesOnlyBursts(t *testing.T) {
	_, err := loadText(someNodes, untimedPods, scenario.Replay, 1)
	wantInputError(t, err, `p: traces.t.mode: the list has no creation_time column, so it cannot be replayed; set mode = "burst"`)

	got, err := loadText(someNodes, untimedPods, scenario.Burst, 2)
	if err != nil {
		t.Fatal(err)
	}
	warnings := strings.Join(got.Warnings, "\n")
	if got.Pods[0].Duration >= 0 || !strings.Contains(warnings, "run for ever") {
		t.Errorf("got %+v", got)
	}
}

func TestUnixTimesGetAWarning(t *testing.T) {
	got, err := loadText(someNodes, podHeader+"a,1,1,0,0,,,1700000000,,", scenario.Replay, 1)
	if err != nil || !strings.Contains(got.Warnings[1], "after 19676 days") {
		t.Errorf("got %q, %v", got.Warnings, err)
	}
}

func TestBadRowsNameTheirLineAndColumn(t *testing.T) {
	for row, want := range map[string]string{
		"n0,1,1,0,":              `sn: "n0" is also on line 2`,
		",1,1,0,":                "sn: the cell is empty",
		"n2,-1,1,0,":             "cpu_milli: -1 is out of range",
		"n2,1,17592186044416,0,": "memory_mib: 17592186044416 is out of range",
		"n2,1,1,65,T4":           "gpu: 65 is out of range",
	} {
		_, err := loadText(someNodes+row, somePods, scenario.Replay, 1)
		wantInputError(t, err, "n:4: "+want)
	}
	for row, want := range map[string]string{
		"late,1,1,0,0,,,0,,":  `name: "late" is also on line 2`,
		"a,1,1,2,500,,,0,,":   "gpu_milli: 500 is a share of one device",
		"a,1,1,0,500,,,0,,":   "gpu_milli: 500 does not go with num_gpu 0",
		"a,1,1,1,0,,,0,,":     "gpu_milli: 0 does not go with num_gpu 1",
		"a,1,1,1,2000,,,0,,":  "gpu_milli: 2000 is out of range",
		"a,1,1,65,1000,,,0,,": "num_gpu: 65 is out of range",
		"a,1,1,0,0,,,,9,":     "creation_time: the cell is empty",
		"a,1,1,0,0,,,1e10,,":  "creation_time: 1e10 is out of range",
		"a,1,1,0,0,,,5,9,4":   "scheduled_time: 4 is before",
		"a,1,1,0,0,,,5,6,7":   "deletion_time: 6 is before the pod's start at 7",
		"a,1,1,0,0,,,5,4,":    "deletion_time: 4 is before the pod's start at 5",
	} {
		_, err := loadText(someNodes, somePods+row, scenario.Replay, 1)
		wantInputError(t, err, "p:5: "+want)
	}
}

func TestBadFiles(t *testing.T) {
	_, err := loadText(someNodes, podHeader, scenario.Replay, 1)
	wantInputError(t, err, "p: the list has a header but no rows")
	_, err = loadText(somePods, someNodes, scenario.Replay, 1)
	wantInputError(t, err, "n:1: the header lacks sn, gpu")
	_, err = loadText(someNodes, strings.Replace(somePods, "creation_time", "created", 1), scenario.Burst, 1)
	wantInputError(t, err, "p:1: creation_time: the header has other times")
	_, err = loadText(someNodes, somePods, scenario.Replay, 1e-12)
	wantInputError(t, err, "p: traces.t.speedup: ")
	_, err = loadFrom(fstest.MapFS{}, "gone", "", scenario.Replay, 1)
	wantInputError(t, err, "gone: traces.t.nodes: cannot open")
	_, err = loadFrom(fstest.MapFS{}, "", "sample:openb-pod.csv", scenario.Replay, 1)
	wantInputError(t, err, `traces.t.pods: there is no sample "openb-pod.csv"; did you mean "openb-pods.csv"?`)
	_, err = loadFrom(fstest.MapFS{}, "", ".", scenario.Replay, 1)
	wantInputError(t, err, ".: traces.t.pods: this is a folder")
}

func TestGangsMayNotAllArriveAtOnce(t *testing.T) {
	var log strings.Builder
	for i := range 101 {
		fmt.Fprintln(&log, i, i, "-1 1 200000", strings.Repeat("-1 ", 13))
	}
	files := fstest.MapFS{"p": {Data: []byte(log.String())}}
	load := func(mode scenario.TraceMode) error {
		sc := &scenario.Scenario{Traces: []scenario.Trace{{Name: "t", Format: scenario.FormatSWF, Pods: "p", Mode: mode, Speedup: 1}}}
		_, err := readTraces(sc, func(p scenario.Path) (fs.File, error) { return files.Open(string(p)) })
		return err
	}
	wantInputError(t, load(scenario.Burst), "p: traces.t.mode: more than 20000000 pods arrive at once")
	if err := load(scenario.Replay); err != nil {
		t.Error(err)
	}
}

func TestTheSampleLoadsWithoutWarnings(t *testing.T) {
	got, err := loadFrom(fstest.MapFS{}, "sample:openb-nodes.csv", "sample:openb-pods.csv", scenario.Replay, 1)
	if err != nil || len(got.Nodes) != 12 || len(got.Pods) != 200 || len(got.Warnings) != 0 {
		t.Errorf("got %d nodes, %d pods, %q, %v", len(got.Nodes), len(got.Pods), got.Warnings, err)
	}
}

func TestAPeriodNeedsTimesAndRows(t *testing.T) {
	for pods, want := range map[string]string{
		somePods:    "p: traces.t.from: no row is submitted in that period; the rows go from 10s to 30s",
		untimedPods: "p: traces.t.from: the list has no creation_time column",
	} {
		sc := &scenario.Scenario{Traces: []scenario.Trace{
			{Name: "t", Format: scenario.FormatOpenB, Pods: "p", Mode: scenario.Burst, From: time.Minute},
		}}
		files := fstest.MapFS{"p": {Data: []byte(pods)}}
		_, err := readTraces(sc, func(p scenario.Path) (fs.File, error) { return files.Open(string(p)) })
		wantInputError(t, err, want)
	}
}
