package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

func TestSWFKeepsWhoAskedAndForHowLong(t *testing.T) {
	const log = "1 0 -1 60 1 -1 -1 -1 90 -1 1 12 3 -1 0 -1 -1 -1\n2 0 -1 60 1 -1 -1 -1 -1 -1 1 -1 4 -1 -1 -1 -1 -1\n"
	for _, tc := range []struct {
		columns scenario.TraceColumns
		want    string
	}{
		{scenario.TraceColumns{}, `"0" 1m30s "" 0s [user group]`},
		{scenario.TraceColumns{Queue: new("User")}, `"12" 1m30s "" 0s [group queue]`},
		{scenario.TraceColumns{Queue: new("group"), Estimate: new("")}, `"3" 0s "4" 0s [requested_time user queue]`},
	} {
		list, err := with(ReadSWF, scenario.Trace{Columns: &tc.columns})(file(log, false))
		if err != nil {
			t.Fatal(err)
		}
		a, b := list.Pods[0], list.Pods[1]
		if got := fmt.Sprintf("%q %v %q %v %v", a.Queue, a.Estimate, b.Queue, b.Estimate, list.Unused); got != tc.want {
			t.Errorf("got %s, want %s", got, tc.want)
		}
	}
}

func TestATableWithNoHeader(t *testing.T) {
	read := with(ReadCSV, scenario.Trace{
		Header: []string{"job", "", "tasks", "plan cpu", "share", "team", "limit", "took"},
		Columns: &scenario.TraceColumns{
			Name: "job", Pods: "tasks", CPU: "plan_cpu", Memory: "share", Queue: new("team"), Estimate: new("limit"), Duration: "took",
		},
		Units: &scenario.TraceUnits{CPU: "percent", Memory: "Gi", Duration: "m"},
		Scale: &scenario.TraceScale{Memory: 512, Duration: 0.1},
	})
	const rows = "a,x,3,650,0.125,red,90,600\nb,,1,50,1e-3,,,01:00:00\n"
	for _, text := range []string{
		rows,
		"\ufeff\n" + strings.NewReplacer(",", ";", ".", ",").Replace(rows),
		strings.ReplaceAll(rows, "\n", ",,\r\n"),
		"Job,,Tasks,Plan CPU,Share,Team,Limit,Took\n" + rows,
	} {
		wantPods(t, read, text,
			source.Pod{Name: "a", Gang: 3, CPUMilli: 6500, MemoryBytes: 64 << 30, Queue: "red", Estimate: 5400 * s, Duration: 3600 * s},
			source.Pod{Name: "b", Gang: 1, CPUMilli: 500, MemoryBytes: 549755814, Duration: 360 * s})
	}
	for text, want := range map[string]string{
		"\na,3,650":                  "f:2: the row has 3 cells, but header names 8",
		rows + "c,x,0,1,1,red,90,60": "f:3: tasks: 0 is out of range",
		"c,x,1,1,1000,red,90,60":     "f:1: share: 1000, once it is scaled, is out of range",
	} {
		if _, err := read(file(text, false)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := with(ReadCSV, scenario.Trace{})(file(rows, false)); err == nil || !strings.Contains(err.Error(), "header = [") {
		t.Errorf("got %v", err)
	}
}

func TestEveryColumnOfNumbersTakesAScale(t *testing.T) {
	read := with(ReadCSV, scenario.Trace{
		Columns: &scenario.TraceColumns{Pods: "n", Estimate: new("limit")},
		Scale:   &scenario.TraceScale{Time: 1e-7, Duration: 2, Estimate: 3, CPU: 0.5, Memory: 4, GPU: 0.25, Disk: 5, Pods: 0.1, Priority: -1},
	})
	const header = "submitted_s,finished_s,limit,cpu_milli,memory_bytes,gpu_milli,disk_bytes,n,priority\n"
	wantPods(t, read, header+"50000000000,50100000000,7,300,1Gi,2000,1Gi,4,2", source.Pod{
		Name: "t-0", Arrival: 5000 * s, Duration: 20 * s, Estimate: 21 * s, CPUMilli: 150, MemoryBytes: 4 << 30, GPUMilli: 500,
		DiskBytes: 5 << 30, Gang: 1, Traits: source.Traits{Priority: -2},
	})
	if _, err := read(file(header+"2024-03-01,,7,1,0,0,0,1,0", false)); err == nil || !strings.Contains(err.Error(), "cannot be scaled") {
		t.Errorf("got %v", err)
	}
}

func TestAPriorityColumnCanBeTurnedOff(t *testing.T) {
	const text = "cpu_milli,memory_bytes,priority\n1,0,4294901757"
	if _, err := unmapped(file(text, false)); err == nil || !strings.Contains(err.Error(), `set columns.priority = ""`) {
		t.Errorf("got %v", err)
	}
	wantPods(t, mapped(scenario.TraceColumns{NoPriority: true}, scenario.TraceUnits{}), text, source.Pod{Name: "t-0", CPUMilli: 1, Duration: forEver})
}

func TestAMappedListOfNodes(t *testing.T) {
	list, err := with(ReadNodes, scenario.Trace{
		Header:      []string{"type", "cores", "ram", "cards"},
		NodeColumns: &scenario.TraceNodeColumns{CPU: "cores", Memory: "ram", GPU: "cards", Model: "type"},
		NodeUnits:   &scenario.TraceNodeUnits{Memory: "Gi"},
		NodeScale:   &scenario.TraceNodeScale{CPU: 96},
	})(file("T4,0.5,512,2\n,1,1 Ti,", false))
	want := []source.Node{
		{Name: "t-0", CPUMilli: 48000, MemoryBytes: 512 << 30, Pods: podsPerNode, GPUs: 2, GPUModel: "T4"},
		{Name: "t-1", CPUMilli: 96000, MemoryBytes: 1 << 40, Pods: podsPerNode},
	}
	if diff := cmp.Diff(want, list.Nodes); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestSplittingKeepsARowsGPUs(t *testing.T) {
	spec := scenario.Trace{GPUsPerPod: 8, Columns: &scenario.TraceColumns{GPU: "gpus", Pods: "n"}}
	const text = "gpus,n,cpu_milli,memory_bytes\n0.5,1,9,0\n8,2,9,0\n128,1,32,16Gi\n12,3,9,0\n20,1,0,0\n"
	list, err := with(ReadCSV, spec)(file(text, false))
	if err != nil || list.SplitByGPUs("f", 8) != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range list.Pods {
		got = append(got, fmt.Sprint(p.Gang, p.GPUMilli, p.CPUMilli, p.MemoryBytes>>30))
	}
	if diff := cmp.Diff([]string{"1 500 9 0", "2 8000 9 0", "16 8000 2 1", "6 6000 5 0", "4 5000 0 0"}, got); diff != "" {
		t.Error(diff)
	}
	wantWarnings(t, list, "f:5: 12 GPUs are no multiple of gpus_per_pod, so they become 2 pods of 6 (2 such rows)")
	spec.GPUsPerPod = 0
	if _, err := with(ReadCSV, spec)(file(text, false)); err == nil || !strings.Contains(err.Error(), "set gpus_per_pod") {
		t.Errorf("got %v", err)
	}
}

func TestAGapInATableOfGPUsAloneGetsAWarning(t *testing.T) {
	read := mapped(scenario.TraceColumns{GPU: "gpus"}, scenario.TraceUnits{})
	for text, want := range map[string]bool{"gpus\n4\nNaN": true, "gpus\n4\n0": false, "gpus,cpu_milli\nNaN,1": false} {
		list, err := read(file(text, false))
		if err != nil || strings.Contains(fmt.Sprint(list.Warnings), "asks for nothing at all") != want {
			t.Errorf("%q gives %v, with warnings %q", text, err, list.Warnings)
		}
	}
}
