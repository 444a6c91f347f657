//go:build shared

package sim_test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

func publishedTrace(name string) string {
	return filepath.Join(os.Getenv("KSIM_SHARED"), "data", "traces", name)
}

// The totals in these tests were added up separately, in Python.
func TestTheNASALogReplays(t *testing.T) {
	o := simtest.Run(t, fmt.Sprintf(`
nodes.ipsc = { count = 128, cpu = 1, memory = "8Mi" }
traces.nasa = { format = "swf", pods = %q }`, publishedTrace("NASA-iPSC-1993-3.1-cln.swf.gz")))
	if want := (record.TraceRows{Trace: "nasa", Read: 18239, Used: 18239, Pods: 309953}); o.Traces[0] != want || o.Number("pods_succeeded") != 309953 {
		t.Errorf("got %+v, and %v pods succeeded", o.Traces[0], o.Number("pods_succeeded"))
	}
	var work time.Duration
	lastPlaced, firstBound := map[string]record.Time{}, map[string]record.Time{}
	for _, p := range o.Pods {
		work += p.Duration
		job, placed := p.Name[:strings.LastIndex(p.Name, "-")], p.Submitted+record.Time(p.Waits[record.StageUnschedulable])
		lastPlaced[job], firstBound[job] = max(lastPlaced[job], placed), min(cmp.Or(firstBound[job], p.Bound), p.Bound)
	}
	if work != 474238015*time.Second || len(firstBound) != 18239 {
		t.Errorf("got %.0f processor-seconds in %d jobs", work.Seconds(), len(firstBound))
	}
	for job, bound := range firstBound {
		if bound < lastPlaced[job] {
			t.Fatalf("%s had a pod bound while another still lacked a node", job)
		}
	}
}

func TestTheDLRMTraceReplaysWithinItsLimits(t *testing.T) {
	path := publishedTrace("alibaba2025_disaggregated_DLRM_trace.csv")
	o := simtest.Run(t, fmt.Sprintf(`
nodes.worker = { count = 1200, cpu = 512, memory = "4Ti", gpus = 8, disks = { nvme = "8Ti" } }
storage_classes.local = {}
storage = { reserve = true, workers = 100 }
scheduler.strategy = "binpack"
traces.dlrm = { format = "dlrm", pods = %q }`, path))
	if want := (record.TraceRows{Trace: "dlrm", Read: 23871, Used: 23871, Pods: 23871}); o.Traces[0] != want {
		t.Errorf("got %+v", o.Traces[0])
	}
	var disk int64
	for _, v := range o.Volumes {
		disk += v.SizeBytes
	}
	if started, ended := o.Number("pods_started"), o.Number("pods_succeeded"); started != 23871 || ended != 14993 || len(o.Volumes) != 23871 || disk != 7901860430086144 {
		t.Errorf("%v started and %v ended, with %d volumes of %d bytes", started, ended, len(o.Volumes), disk)
	}

	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	apps, limits := map[string]string{}, map[string]int{}
	for _, row := range rows[1:] {
		apps[row[0]] = row[slices.Index(rows[0], "app_name")]
		limits[row[0]], _ = strconv.Atoi(row[slices.Index(rows[0], "max_instance_per_node")])
	}
	slices.SortFunc(o.Pods, func(a, b record.Pod) int { return cmp.Compare(a.Bound, b.Bound) })
	together, reached := map[[2]string][]record.Pod{}, 0
	for _, pod := range o.Pods {
		key := [2]string{pod.Node, apps[pod.Name]}
		together[key] = append(slices.DeleteFunc(together[key], func(p record.Pod) bool { return p.Finished >= 0 && p.Finished <= pod.Bound }), pod)
		for _, p := range together[key] {
			if n, limit := len(together[key]), limits[p.Name]; n == limit {
				reached++
			} else if limit > 0 && n > limit {
				t.Fatalf("%s allows %d, but %v are %d", p.Name, limit, key, n)
			}
		}
	}
	if reached == 0 {
		t.Error("no node reached a limit")
	}
}

func TestTheRealTraceRunsInBothModes(t *testing.T) {
	path := simtest.SharedFile(t, "cases/openb-replay.toml")
	if o := simtest.RunInput(t, simtest.LoadFile(t, path)); o.Text("startup_bottleneck") != "none" {
		t.Errorf("replayed, the cluster is almost empty, but the bottleneck is %s", o.Text("startup_bottleneck"))
	}
	// No binding can beat the bucket: (8152 - 100) / 50 = 161.04 s.
	o := simtest.RunInput(t, simtest.LoadFile(t, path, "traces.alibaba.mode=burst", `expect=["pods_succeeded == 8152", "last_bind_s > 161"]`))
	t.Logf("as a burst: the last binding at %v s, limited by %s", o.Number("last_bind_s"), o.Text("startup_bottleneck"))
}

// heldFor adds up the seconds of the pods that succeeded, each times some request of its own.
func heldFor(o *simtest.Outcome, request func(record.Pod) int64) (total int64) {
	for _, p := range o.Pods {
		if p.Phase == record.PhaseSucceeded {
			total += request(p) * int64(p.Duration/time.Second)
		}
	}
	return total
}

func TestPhillyReplaysAsJobs(t *testing.T) {
	o := simtest.Run(t, fmt.Sprintf(`
nodes.gpu = { count = 120, cpu = 24, memory = "512Gi", gpus = 8 }
[traces.philly]
format = "csv"
pods = %q
as_jobs = true
gpus_per_pod = 8
columns = { name = "job_id", queue = "user", gpu = "num_gpu", submitted = "submit_time", duration = "duration" }`,
		publishedTrace("philly-chronus.csv")))
	// 107 jobs become two pods, and 14 become four.
	if want := (record.TraceRows{Trace: "philly", Read: 30940, Used: 30940, Pods: 30940 + 107 + 14*3}); o.Traces[0] != want {
		t.Errorf("got %+v", o.Traces[0])
	}
	gpuSeconds := heldFor(o, func(p record.Pod) int64 { return p.GPUMilli / 1000 })
	if o.Number("jobs_completed") != 30940 || gpuSeconds != 22110655 {
		t.Errorf("%v Jobs completed, in %d GPU-seconds", o.Number("jobs_completed"), gpuSeconds)
	}
}

func TestSlurmsAccountsReplay(t *testing.T) {
	o := simtest.Run(t, fmt.Sprintf(`
nodes.cloud = { count = 20, cpu = 2, memory = "8Gi" }
traces.slurm = { format = "sacct", pods = %q, as_jobs = true }`, publishedTrace("sacct-hpc-cost-simulator.txt")))
	// Of the 483 jobs, 60 were given no node, and 36 more were cancelled with no time on theirs. 395 rows are steps.
	if want := (record.TraceRows{Trace: "slurm", Read: 878, Used: 387, LeftOut: 395 + 60 + 36, Pods: 387}); o.Traces[0] != want {
		t.Errorf("got %+v", o.Traces[0])
	}
	mibSeconds := heldFor(o, func(p record.Pod) int64 { return p.MemoryBytes >> 20 })
	if o.Number("jobs_completed") != 387 || mibSeconds != 90920348 {
		t.Errorf("%v Jobs completed, in %d MiB-seconds", o.Number("jobs_completed"), mibSeconds)
	}
}
