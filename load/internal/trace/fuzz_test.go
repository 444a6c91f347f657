package trace

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/scenario"
)

// fuzz checks that any bytes give an input error, or a list that keeps source's promises and accounts for every row.
func fuzz(f *testing.F, read reader, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, false)
		f.Add(seed+"\n\"x\"y\n"+seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, skip bool) {
		list, err := read(file(text, skip))
		if err != nil {
			if _, ok := errors.AsType[*input.Error](err); !ok {
				t.Errorf("not an input error: %v", err)
			}
			return
		}
		if kept := len(list.Pods) + len(list.Nodes); kept == 0 || kept+list.Rows.LeftOut+list.Rows.Skipped != list.Rows.Read || !skip && list.Rows.Skipped > 0 {
			t.Errorf("kept %d of %+v", kept, list.Rows)
		}
		for _, n := range list.Nodes {
			if n.Name == "" || min(n.CPUMilli, n.MemoryBytes, int64(n.GPUs)) < 0 || n.GPUs > maxGPUs || n.MemoryBytes > maxMemoryBytes {
				t.Errorf("bad node %+v", n)
			}
		}
		for _, p := range list.Pods {
			badSize := min(p.CPUMilli, p.MemoryBytes, p.GPUMilli, p.DiskBytes, int64(p.Gang), int64(p.MaxPerNode)) < 0 || p.MemoryBytes > maxMemoryBytes || p.Gang > maxGang
			badTime := p.Arrival < 0 || p.Duration < forEver || max(p.Arrival, p.Duration) > MaxTime
			if p.Name == "" || badSize || badTime || p.GPUMilli > deviceGPU && p.GPUMilli%deviceGPU != 0 {
				t.Errorf("bad pod %+v", p)
			}
		}
	})
}

func FuzzNodes(f *testing.F) {
	fuzz(f, readNodes, nodeHeader+"n,32000,1024,8,T4", "Title\rsn;cpu_milli;memory_mib;gpu\rn;1e3;2,0;0")
}

func FuzzOpenB(f *testing.F) {
	fuzz(f, readOpenB, openbHeader+`a,1e3,2.0,1,1,"x|y","0,5",9.25,NA`, "name,cpu_milli,memory_mib,num_gpu,gpu_milli\np,1,1,2,1000")
}

func FuzzDLRM(f *testing.F) {
	fuzz(f, readDLRM, dlrmHeader+"a,x,12,1,25,937.5,0.5,8,474.99999999999994,480,500.0\nb,x,1,0,0,1,1,-1,,,")
}

func FuzzSWF(f *testing.F) {
	fuzz(f, readSWF, "; Note\n"+job(1, 10, 60.5, 4, 8, 2048, 1)+job(2, 5, -1, -1, 2, -1, 5))
}

func FuzzMappedCSV(f *testing.F) {
	read := mapped(scenario.TraceColumns{Submitted: "a", CPU: "c", Memory: "m"}, scenario.TraceUnits{Time: "unix_ms", Memory: "Ti"})
	fuzz(f, read, "a,c,m,finished_s\n2024-03-01T01:01:10+01:00,250m,1.5,2024/03/02", "a;c;m;duration_s;gpu_milli;name\n1700000000000;0,5;4 Gi;1-02:00:30.5;2000;'=x")
}

func FuzzOwnCSV(f *testing.F) {
	fuzz(f, unmapped, runHeader+"3,w,j,Running,Evicted,0,0,,0,2,,32,0\n1,v,,Failed,Preempted,1,1,50,0,2,9,9,0", ownHeader+"a,1,0,0.000001,90s")
}

func FuzzSacct(f *testing.F) {
	fuzz(f, readSacct, sacctJobs, sacctColumns, "JobID|Submit|Start|End|NCPUS|NNodes|ReqMem|\n1_2|1700000000|1700000001|1700000009|3|1K|1.5Gc|")
}

func FuzzLoad(f *testing.F) {
	f.Add("t,v\n2024/3/1 9:05,1.5\n2024-03-01T10:00:00Z,0", false)
	f.Add("t;v\n0 days 00:01:00;0,5\n20250317;1e3\nx;1", true)
	spec := &scenario.CPULoad{Time: "t", Value: "v", CPUPerUnit: resource.MustParse("100m")}
	f.Fuzz(func(t *testing.T, text string, skip bool) {
		load, err := ReadLoad(file(text, skip), spec)
		if _, isInput := errors.AsType[*input.Error](err); err != nil && !isInput || err == nil && len(load.Steps) == 0 {
			t.Errorf("got %+v and %v", load, err)
		}
		for i, step := range load.Steps {
			if step.At < 0 || step.At > MaxTime || step.CPUMilli < 0 || i > 0 && step.At <= load.Steps[i-1].At {
				t.Errorf("bad step %d of %v", i, load.Steps)
			}
		}
	})
}
