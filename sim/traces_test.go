package sim_test

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	diff "github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

const dlrmHeader = "instance_sn,app_name,cpu_request,gpu_request,rdma_request,memory_request,disk_request,max_instance_per_node,creation_time,deletion_time\n"

// traceOf returns the line of a scenario that replays some rows.
func traceOf(t *testing.T, format, rows string) string {
	path := filepath.Join(t.TempDir(), "trace")
	if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("traces.t = { format = %q, pods = %q }\n", format, path)
}

// starts lists the pods by name, each with the minute in which it began to run.
func starts(o *simtest.Outcome) string {
	var list []string
	for _, p := range o.Pods {
		minute := "never"
		if p.Running >= 0 {
			minute = fmt.Sprint(int(p.Running.Seconds() / 60))
		}
		list = append(list, p.Name+":"+minute)
	}
	slices.Sort(list)
	return strings.Join(list, " ")
}

const oneNode = "nodes.n = { count = 1, cpu = 4, memory = '64Gi' }\n"

func TestAnAppsLimitBindsAllItsPodsOnTheNode(t *testing.T) {
	// d has no limit of its own, but would break a's. Once a has gone, d and e make three with b.
	// Then f's own limit of 3 keeps it out. c is of another app.
	trace := traceOf(t, "dlrm", dlrmHeader+
		"a,x,0,0,0,1,0,2,0,600\nb,x,0,0,0,1,0,-1,10,\nc,y,0,0,0,1,0,1,20,\nd,x,0,0,0,1,0,-1,30,\ne,x,0,0,0,1,0,-1,40,\nf,x,0,0,0,1,0,3,900,\n")
	for _, model := range []string{"v1.37", "v1.1"} {
		got := starts(simtest.Run(t, trace+oneNode, "scheduler.model="+model))
		if want := "a:0 b:0 c:0 d:10 e:10 f:never"; model == "v1.37" && got != want || strings.Count(got, ":0") != 3 || !strings.HasSuffix(got, "f:never") {
			t.Errorf("%s: got %s, want %s", model, got, want)
		}
	}
}

func TestDisksAndRDMACountWhereNodesHaveThem(t *testing.T) {
	trace := traceOf(t, "dlrm", dlrmHeader+"a,x,1,0,60,1,70,-1,0,300\nb,x,1,0,10,1,40,-1,10,20\nc,x,1,0,50,1,0,-1,20,30\n")
	const disks, class, rdma = "nodes.n.disks.ssd=100Gi", "storage_classes.local={ reclaim = \"Delete\" }", "nodes.n.resources.rdma=100"
	for _, tc := range []struct {
		sets           []string
		starts, warned string
		volumes        int
	}{
		{nil, "a:0 b:0 c:0", "disk RDMA", 0},
		{[]string{disks, class}, "a:0 b:5 c:0", "RDMA", 2},
		{[]string{rdma}, "a:0 b:0 c:5", "disk", 0},
	} {
		o := simtest.Run(t, trace+oneNode, tc.sets...)
		var warned []string
		for _, warning := range o.InputWarnings {
			_, rest, _ := strings.Cut(warning, "its requests for ")
			what, _, _ := strings.Cut(rest, " ")
			warned = append(warned, what)
		}
		if starts(o) != tc.starts || strings.Join(warned, " ") != tc.warned || len(o.Volumes) != tc.volumes {
			t.Errorf("%v: got %s, %d volumes and %q", tc.sets, starts(o), len(o.Volumes), o.InputWarnings)
		}
	}
	for set, want := range map[string]string{
		"storage_classes.other={ reclaim = \"Retain\" }": "is required where there are several",
		"traces.t.storage_class=locla":                   `did you mean "local"`,
	} {
		if _, err := sim.Validate(simtest.Load(t, trace+oneNode, disks, class, set)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", set, err, want)
		}
	}
}

func TestAnSWFJobStartsWholeOrNotAtAll(t *testing.T) {
	job := func(number, submit, run, processors int) string {
		return fmt.Sprintln(number, submit, -1, run, processors, strings.Repeat(" -1", 13))
	}
	// Two of the four CPUs are free for job 2 from the start, but it needs three. The rows are out of order.
	trace := traceOf(t, "swf", job(2, 10, 60, 3)+job(1, 0, 300, 2)+job(3, 900, 60, 5)+job(4, 0, -1, 1)+job(5, 9000, 1, 1)+"bad\n")
	o := simtest.Run(t, trace+oneNode, "until=1h", "traces.t.skip_bad_rows=true")
	const want = "job-1-0:0 job-1-1:0 job-2-0:5 job-2-1:5 job-2-2:5 job-3-0:never job-3-1:never job-3-2:never job-3-3:never job-3-4:never"
	if got := starts(o); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if want := (record.TraceRows{Trace: "t", Read: 6, Used: 3, Late: 1, LeftOut: 1, Skipped: 1, Pods: 10}); o.Traces[0] != want {
		t.Errorf("got %+v, want %+v", o.Traces[0], want)
	}
}

// With fixed latencies, a replay must repeat each placement, even of pods that arrive together.
func TestARunsPodsReplay(t *testing.T) {
	const fixedTies = "scheduler.ties=fixed"
	const cluster = `
until = "10m"
nodes.n = { count = 3, cpu = 4, memory = "16Gi", gpus = 2 }
` + simtest.Instant
	first := simtest.Run(t, `
workloads.gpu = { count = 12, cpu = 1, gpu = { dist = "choice", values = [0.3, 2] }, duration = { dist = "choice", values = ["61s", "7m", "1h"] } }
workloads.bare = { count = 5, namespace = "other", priority = -7 }
workloads.big = { count = 20, cpu = "1500m", memory = "3Gi", duration = "95.5s", arrival = { process = "constant", rate = 0.1 } }
`+cluster, fixedTies)
	var table bytes.Buffer
	pods := tables.NewPods(tables.Dest{To: &table, Format: tables.CSV})
	for i := range first.Pods {
		if first.Pods[i].Workload = "t"; i%5 == 0 {
			first.Pods[i].Name = `=SUM("a,b")` + first.Pods[i].Name
		}
		_ = pods.Write(&first.Pods[i]) // Finish returns any error.
	}
	if err := pods.Finish(); err != nil {
		t.Fatal(err)
	}
	second := simtest.Run(t, traceOf(t, "csv", table.String())+cluster, fixedTies)
	for _, o := range []*simtest.Outcome{first, second} {
		slices.SortFunc(o.Pods, func(a, b record.Pod) int { return cmp.Compare(a.UID, b.UID) })
	}
	if !slices.ContainsFunc(first.Pods, func(p record.Pod) bool { return p.Duration == time.Hour && p.Phase == record.PhaseRunning }) || first.Number("pods_pending") == 0 {
		t.Error("the run must leave pods running and pending")
	}
	if d := diff.Diff(first.Pods, second.Pods); d != "" {
		t.Error(d)
	}
}
