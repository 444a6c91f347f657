package sim_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func TestFillSubmitsTheListAndThenCopiesUntilTheDemandIsReached(t *testing.T) {
	fill := func(demand string) *simtest.Outcome {
		in, err := simtest.LoadFiles(fstest.MapFS{
			"fill.toml": {Data: []byte(`traces.t = { format = "openb", nodes = "nodes.csv", pods = "pods.csv", mode = "fill", demand = ` + demand + ` }`)},
			"nodes.csv": {Data: []byte("sn,cpu_milli,memory_mib,gpu\nn,8000,8192,4\n")},
			"pods.csv":  {Data: []byte("name,cpu_milli,memory_mib,num_gpu,gpu_milli\na,1,1,1,1000\nb,1,1,1,1000\nc,1,1,1,1000\n")},
		}, "fill.toml")
		if err != nil {
			t.Fatal(err)
		}
		return simtest.RunInput(t, in)
	}
	o := fill("1.5")
	var copies, attempts int
	for _, pod := range o.Pods {
		if attempts += pod.Attempts; strings.Contains(pod.Name, "-copy-") {
			copies++
		}
	}
	if len(o.Pods) != 6 || copies != 3 || attempts != 6 || o.Number("pods_pending") != 2 || o.Number("pods_succeeded") != 0 {
		t.Errorf("got %d pods with %d copies and %d attempts, and these metrics: %v", len(o.Pods), copies, attempts, o.Metrics)
	}
	got := []record.FillPoint{o.Fill[0], o.Fill[50], o.Fill[100], o.Fill[len(o.Fill)-1]}
	if diff := cmp.Diff([]record.FillPoint{{DemandPct: 0, UnallocatedPct: 100}, {DemandPct: 50, UnallocatedPct: 50}, {DemandPct: 100}, {DemandPct: 150}}, got); diff != "" {
		t.Error(diff)
	}
	if o := fill("0.5"); len(o.Pods) != 2 || o.Number("gpu_allocated_pct") != 50 {
		t.Errorf("at half the capacity: got %d pods, and %v%% allocated", len(o.Pods), o.Number("gpu_allocated_pct"))
	}
}
