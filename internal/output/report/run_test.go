package report

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

func TestSlowestAgreesWithSortingEveryPod(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var slowest Slowest
		var row record.Pod // reused, as a run does
		var want []*record.Pod
		for i := range rapid.IntRange(0, 4*mostSlowPods).Draw(t, "pods") {
			row = record.Pod{UID: uint64(i), Measured: i%7 > 0, Running: record.Time(rapid.IntRange(-1, 30).Draw(t, "running"))}
			slowest.Add(&row)
			if kept := row; row.Measured && row.Running != record.Never {
				want = append(want, &kept)
			}
		}
		slices.SortStableFunc(want, func(a, b *record.Pod) int { return int(b.Running - a.Running) })
		if diff := cmp.Diff(want[:min(len(want), mostSlowPods)], slowest.pods); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestPendingAddsUpWorkloadsThatShareAReason(t *testing.T) {
	got := pending([]record.PodGroup{
		{Workload: "a", Reason: "cpu", Pods: 5}, {Workload: "b", Reason: "disk", Pods: 4}, {Workload: "c", Reason: "disk", Pods: 3}, {Workload: "a", Pods: 1},
	})
	want := [][]string{{"7", "disk", "b, c"}, {"5", "cpu", "a"}, {"1", "Still on the way at the end", "a"}}
	if diff := cmp.Diff(want, got.Rows); diff != "" {
		t.Error(diff)
	}
}

func TestALongTableSaysWhatItLeavesOut(t *testing.T) {
	var groups []record.PodGroup
	for i := range mostRows + 3 {
		groups = append(groups, record.PodGroup{Reason: fmt.Sprint(i), Pods: 1})
	}
	got := pending(groups)
	if want := []Fact{{"Not shown", "3 more; see the pods table in the result folder"}}; len(got.Rows) != mostRows || !slices.Equal(got.Remarks, want) {
		t.Errorf("got %d rows, and %v", len(got.Rows), got.Remarks)
	}
}

// mapOf runs one pod, which holds 3 of a node's 4 CPUs and 2 of its 8 GiB from 0 s to 40.5 s.
func mapOf(t *testing.T, sink record.Sink, nodes int) *Map {
	t.Helper()
	in := simtest.Load(t, `until = "99.5s"
		nodes.n = { count = 1, cpu = 4, memory = "8Gi" }
		workloads.w = { count = 1, cpu = 3, memory = "2Gi", duration = "40.5s" }
	`+simtest.Instant, fmt.Sprint("nodes.n.count=", nodes))
	r, err := sim.Run(t.Context(), in, sink)
	if err != nil {
		t.Fatal(err)
	}
	return nodeMap(&r.Result)
}

func TestMapGivesEachStepsMean(t *testing.T) {
	m := mapOf(t, record.Sink{NodeMap: true}, 1)
	if len(m.Layers) != 2 {
		t.Fatalf("got %d layers, want only CPU and memory", len(m.Layers))
	}
	var got [][3]string
	for _, step := range []int{m.Start, 40, 41, m.Last()} {
		got = append(got, [3]string{m.Times[step], m.Layers[0].Cells[0].Percent(step), m.Layers[1].Cells[0].Percent(step)})
	}
	want := [][3]string{{"0s to 1s", "75", "25"}, {"40s to 41s", "38", "13"}, {"41s to 42s", "0", "0"}, {"1m39s to the end", "0", "0"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMapOfALargeClusterHasBands(t *testing.T) {
	m := mapOf(t, record.Sink{NodeMap: true}, 5000)
	cells, sum := m.Layers[0].Cells, 0.0
	for _, cell := range cells {
		sum += cell.Shares[1]
	}
	// A band's 50 nodes have 200 CPUs.
	if len(cells) != 100 || cells[0].Name != "n-0 to n-49" || sum != 3.0/200 {
		t.Errorf("got %d cells from %q on, whose shares add up to %v", len(cells), cells[0].Name, sum)
	}
}

func TestNoMapIsKeptUnlessAskedFor(t *testing.T) {
	if m := mapOf(t, record.Sink{}, 1); m != nil {
		t.Errorf("got %d layers", len(m.Layers))
	}
}
