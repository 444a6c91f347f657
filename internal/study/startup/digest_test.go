package startup

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/sim/record"
)

func TestProbesArePairedByPod(t *testing.T) {
	// Paired by rank, the slow first pod would vanish: the spans would be 2, 2 and 9 s.
	var c Collector
	for _, hit := range []record.ProbeHit{
		{UID: 1, At: 0}, {UID: 2, At: 1e9}, {UID: 3, At: 2e9}, {UID: 4, At: 2e9},
		{UID: 2, At: 2e9, Probe: record.ProbeRuntimeManager},
		{UID: 3, At: 3e9, Probe: record.ProbeRuntimeManager},
		{UID: 1, At: 11e9, Probe: record.ProbeRuntimeManager},
		{UID: 2, At: 50e9, Probe: record.ProbeRuntimeManager}, // A second pass does not count.
	} {
		if err := c.Add(&hit); err != nil {
			t.Fatal(err)
		}
	}
	got := c.Set().Digest()
	want := Digest{Nodes: 1, Tests: 1, Pods: 4, Passed: [record.NumProbes]int{4, 3}, Spans: []Span{
		{Name: "heard to runtime", To: record.ProbeRuntimeManager, Pods: 3, Unfinished: 1, P50: 1, P90: 9, P99: 10.8},
	}}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Error(diff)
	}
}
