package tables

import (
	"strings"
	"testing"

	"github.com/ksim/ksim/sim/record"
)

func TestWhatATopologyNeverDidIsEmpty(t *testing.T) {
	var out strings.Builder
	err := WriteTopologies(Dest{To: &out}, &record.Result{Topologies: []record.Topology{{Namespace: "ns", Name: "wc-1", Workload: "wc", Actions: []record.TopologyAction{
		{Action: "submit", Outcome: record.ActionDone, Deployed: 3, ToDeploy: 3, Requested: 1e9, Finished: 2e9, Up: 5e9, Containers: 2, Instances: 7, DiskBytes: 9, WastedCPUMilli: 1000, WastedMemoryBytes: 8},
		{Action: "update", Outcome: record.ActionUnfinished, Reason: "why", Deployed: 1, ToDeploy: 2, Requested: 9e9, Finished: record.Never, Up: record.Never, Downtime: -1, Overfull: 1},
	}}}})
	const want = "ns,wc-1,wc,submit,Done,,3,3,0,0,1,2,4,0,2,7,9,1000,8,0\nns,wc-1,wc,update,Unfinished,why,1,2,0,0,9,,,,0,0,0,0,0,1\n"
	if _, rows, _ := strings.Cut(out.String(), "\n"); err != nil || rows != want {
		t.Errorf("got %q and error %v", rows, err)
	}
}
