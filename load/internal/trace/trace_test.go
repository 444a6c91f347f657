package trace

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

const (
	s           = time.Second
	openbHeader = "name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,creation_time,deletion_time,scheduled_time\n"
	nodeHeader  = "sn,cpu_milli,memory_mib,gpu,model\n"
	dlrmHeader  = "instance_sn,app_name,cpu_request,gpu_request,rdma_request,memory_request,disk_request,max_instance_per_node,creation_time,scheduled_time,deletion_time\n"
	ownHeader   = "name,cpu_milli,memory_bytes,submitted_s,duration_s\n"
	runHeader   = "uid,name,job,phase,reason,cpu_milli,memory_bytes,duration_s,submitted_s,running_s,finished_s,deleted_s,wait_queue_s\n"
)

type reader = func(sheet.File) (List, error)

func with(read func(sheet.File, *scenario.Trace) (List, error), spec scenario.Trace) reader {
	spec.Name = "t"
	return func(f sheet.File) (List, error) {
		f.Header, f.HeaderKey = spec.Header, "header"
		return read(f, &spec)
	}
}

var (
	readDLRM  = with(ReadDLRM, scenario.Trace{})
	readSWF   = with(ReadSWF, scenario.Trace{})
	readOpenB = with(ReadOpenB, scenario.Trace{})
	readNodes = with(ReadNodes, scenario.Trace{})
	readSacct = with(ReadSacct, scenario.Trace{})
)

func file(text string, skip bool) sheet.File {
	return sheet.File{Reader: strings.NewReader(text), Name: "f", SkipBadRows: skip}
}

func mapped(columns scenario.TraceColumns, units scenario.TraceUnits) reader {
	return func(f sheet.File) (List, error) {
		return ReadCSV(f, &scenario.Trace{Name: "t", Columns: &columns, Units: &units})
	}
}

func unmapped(f sheet.File) (List, error) { return ReadCSV(f, &scenario.Trace{Name: "t"}) }

func timed(unit string) reader {
	return mapped(scenario.TraceColumns{Submitted: "at", Started: "from", Finished: "to"}, scenario.TraceUnits{Time: unit})
}

// job is a row of an SWF log.
func job(number, submit, run, allocated, requested, memory, status any) string {
	return fmt.Sprintln(number, submit, 7, run, allocated, "-1.00", -1, requested, -1, memory, status, -1, -1, -1, -1, -1, -1, -1)
}

func wantPods(t *testing.T, read reader, text string, want ...source.Pod) List {
	t.Helper()
	list, err := read(file(text, false))
	if diff := cmp.Diff(want, list.Pods, cmpopts.IgnoreFields(source.Pod{}, "Line")); err != nil || diff != "" {
		t.Errorf("%q: %v\n%s", text, err, diff)
	}
	return list
}

func wantWarnings(t *testing.T, list List, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, list.Warnings, cmp.Comparer(func(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) })); diff != "" {
		t.Error(diff)
	}
}

func TestDLRM(t *testing.T) {
	wantPods(t, readDLRM, dlrmHeader+
		"late,a,12,1,25,937.5,0.5,8,474.99999999999994,480.00000000000006,500.0\n"+
		"always,a,0.5,0,0,1,0,-1,,,\n"+
		"from-before,b,1,0,1,1,1,-1.0,NaN,NaN,30\n",
		source.Pod{
			Name: "late", Arrival: 475 * s, Duration: 20 * s, CPUMilli: 12000, GPUMilli: 1000, MemoryBytes: 1875 << 29, DiskBytes: 1 << 29,
			Traits: source.Traits{App: "a", MaxPerNode: 8, RDMA: 25},
		},
		source.Pod{Name: "always", Duration: forEver, CPUMilli: 500, MemoryBytes: 1 << 30, Traits: source.Traits{App: "a"}},
		source.Pod{Name: "from-before", Duration: 30 * s, CPUMilli: 1000, MemoryBytes: 1 << 30, DiskBytes: 1 << 30, Traits: source.Traits{App: "b", RDMA: 1}},
	)
}

func TestSWF(t *testing.T) {
	list := wantPods(t, readSWF, "; MaxJobs: 99\n\n"+
		job(1, 10, 60, 4, 8, 2048, 1)+
		job(2, 5, 0, -1, 2, -1, 0)+
		job(2, 5, 9, 2, 2, -1, 2)+
		job(3, 6, -1, -1, 2, -1, 5)+
		job(4, 6, "-1.0", 1, 1, -1, 5)+
		job(5, -1, 1, 1, 1, -1, 1)+
		job(6, 1, 1, 0, -1, -1, 1)+
		"\t7 1.500 -1 2 1 -1 4096 -1 -1 -1 -1 31 -1 -1 -1 -1 6 -1 ; used memory",
		source.Pod{Name: "job-1", Arrival: 10 * s, Duration: 60 * s, CPUMilli: 1000, MemoryBytes: 2 << 20, Gang: 4},
		source.Pod{Name: "job-2", Arrival: 5 * s, CPUMilli: 1000, Gang: 2},
		source.Pod{Name: "job-7", Arrival: 3 * s / 2, Duration: 2 * s, CPUMilli: 1000, MemoryBytes: 4 << 20, Gang: 1},
	)
	if list.Rows != (source.Rows{Read: 8, LeftOut: 5}) || strings.Join(list.Unused, " ") != "user preceding_job" {
		t.Errorf("got %+v, and unused %q", list.Rows, list.Unused)
	}
	wantWarnings(t, list, "f:5: status: left out", "f:6: run_time: left out, as the job's run time is unknown (2 such rows)", "f:8: submit_time: left out", "f:9: allocated_processors: left out")
}

func TestAMappingGivesColumnsAndUnits(t *testing.T) {
	read := mapped(
		scenario.TraceColumns{Submitted: "Queued At", Duration: "took", CPU: "Cores", Memory: "RAM (GB)", GPU: "gpu%", Disk: "scratch"},
		scenario.TraceUnits{Time: "ms", Duration: "h", Memory: "GB", GPU: "percent", Disk: "Mi"})
	list := wantPods(t, read, "queued_at;Took;CORES;RAM (GB);gpu%;scratch;priority;owner\n1500;0,5;2;1,5;25;10;-3;x\n2 min;1-02:00:30;250m;512Mi;200;;;y\n0;;0;0;;1 Gi;;z",
		source.Pod{Name: "t-0", Arrival: 3 * s / 2, Duration: 1800 * s, CPUMilli: 2000, MemoryBytes: 1.5e9, GPUMilli: 250, DiskBytes: 10 << 20, Traits: source.Traits{Priority: -3}},
		source.Pod{Name: "t-1", Arrival: 120 * s, Duration: 93630 * s, CPUMilli: 250, MemoryBytes: 512 << 20, GPUMilli: 2000},
		source.Pod{Name: "t-2", Duration: forEver, DiskBytes: 1 << 30},
	)
	wantWarnings(t, list, "f:4: took: the cell is empty, so the pod runs for ever")
	if strings.Join(list.Unused, " ") != "owner" {
		t.Errorf("unused: %q", list.Unused)
	}
}

func TestDatesAndUnixTimesCountFromTheFirstPod(t *testing.T) {
	for text, unit := range map[string]string{
		"2024-03-01 00:00:30,2024/03/01 00:01,2024-03-01T01:01:10+01:00\n2024-02-29T23:59:59.5Z,,2024-03-01": "",
		"1700000030500,1700000060000,1700000070000\n1700000000000,,1700000000500":                            "unix_ms",
		"30.5,60,70\n0,,0.5": "s",
	} {
		list := wantPods(t, timed(unit), "at,from,to\n"+text,
			source.Pod{Name: "t-0", Arrival: 61 * s / 2, Duration: 10 * s}, source.Pod{Name: "t-1", Duration: s / 2})
		wantWarnings(t, list, "f:1: cpu_milli: there is no such column", "f:1: memory_bytes: there is no such column")
	}
}

func TestAUnitSettlesWhatMayBeDayNumbers(t *testing.T) {
	wantPods(t, timed("s"), "at,from,to\n45733,,45734", source.Pod{Name: "t-0", Arrival: 45733 * s, Duration: s})
}

func TestARunsOwnTable(t *testing.T) {
	list := wantPods(t, unmapped, runHeader+
		"2,'=1+1,,Succeeded,,0,0,10,0,2,12,12,0\n"+
		"3,web-0,,Running,Evicted,0,0,,0,2,,32,0\n"+
		"4,victim,,Failed,Preempted,0,0,50,0,2,9,9,0\n"+
		"5,j-0,j,Failed,Error,0,0,5,0,2,7,,0\n"+
		"7,unwanted,,Pending,,0,0,,1,,,4,0\n"+
		"6,web-0,,Running,,0,0,,32,34,,,0\n"+
		"1,'tis,,Pending,,0,0,99,0,,,,0\n",
		source.Pod{Name: "'tis", Duration: 99 * s},
		source.Pod{Name: "=1+1", Duration: 10 * s},
		source.Pod{Name: "web-0", Duration: 30 * s},
		source.Pod{Name: "victim", Duration: 50 * s},
		source.Pod{Name: "j-0", Duration: 5 * s},
		source.Pod{Name: "web-0", Arrival: 32 * s, Duration: forEver},
		source.Pod{Name: "unwanted", Arrival: s, Duration: 3 * s},
	)
	wantWarnings(t, list, "f: a run's pods.csv does not record", "f:3: deleted_s: was ended early", "f:4: reason: was preempted", "f:5: job: is replayed as a plain pod", "f:5: phase: failed")
}

func TestABadRowIsAnErrorOrIsSkipped(t *testing.T) {
	for _, format := range []struct {
		read reader
		good string // two lines
		bad  map[string]string
	}{
		{readOpenB, openbHeader + "a,1,1,0,0,,0,,\n", map[string]string{"b,x,1,0,0,,0,,": "cpu_milli: ", "a,1,1,0,0,,0,,": `name: "a" is also on line 2`}},
		{readNodes, nodeHeader + "a,1000,1024,0,\n", map[string]string{"b,1000,1024,65,": "gpu: 65 is out of range"}},
		{readDLRM, dlrmHeader + "a,x,1,0,0,1,1,-1,,,\n", map[string]string{
			"b,,1,0,0,1,1,-1,,,":            "app_name: the cell is empty",
			"b,x,1,1.5,0,1,1,-1,,,":         "gpu_request: 1.5 is neither",
			"b,x,1,0,101,1,1,-1,,,":         "rdma_request: 101 is out of range",
			"b,x,1,0,0,17179869184,1,-1,,,": "memory_request: 17179869184 is out of range; it must be from 0 to 65536",
			"b,x,1,0,0,1,-1,-1,,,":          "disk_request: -1 is out of range",
			"b,x,1,0,0,1,1,0,,,":            "max_instance_per_node: no node may hold",
			"b,x,1,0,0,1,1,-2,,,":           "max_instance_per_node: -2 is out of range",
			"b,x,1,0,0,1,1,-1,5,6,4":        "deletion_time: 4 is before",
		}},
		{readSWF, ";\n" + job(1, 0, 1, 1, 1, -1, 1), map[string]string{
			"2 0 1":                            "the row has 3 fields; it needs 18",
			job(1, 0, 1, 1, 1, -1, 1):          `job_number: "job-1" is also on line 2`,
			job(2, -2, 1, 1, 1, -1, 1):         "submit_time: -2 is out of range",
			job(2, 0, "1e10", 1, 1, -1, 1):     "run_time: 1e10 is out of range",
			job(2, 0, 1, maxGang+1, 1, -1, 1):  "allocated_processors: 200001 is out of range",
			job(2, 0, 1, -1, maxGang+1, -1, 1): "requested_processors: 200001 is out of range",
			job(2, 0, 1, 1, 1, 1<<54, 1):       "requested_memory: 18014398509481984 is out of range",
		}},
		{unmapped, ownHeader + "a,1,0,0,1\n", map[string]string{
			"b,0.5,0,0,1":                `cpu_milli: "0.5" is not a whole number`,
			"b,1,128m,0,1":               `memory_bytes: "128m" has no known unit`,
			"b,1,,0,1":                   "memory_bytes: the cell is empty",
			"b,1,0,01/02/2024,1":         `submitted_s: "01/02/2024" may have its day or its month first`,
			"b,1,0,2024-01-02,1":         `submitted_s: "2024-01-02" is not like the times before it`,
			"b,1,0,2024-02-30,1":         `submitted_s: "2024-02-30" is not a date`,
			"b,1,0,0001-01-01,1":         `submitted_s: "0001-01-01" is not a date`,
			"b,1,0,0,10:30":              `duration_s: "10:30" is not a time`,
			"b,1,0,0,99999-999999:00:00": `duration_s: "99999-999999:00:00" is not a time`,
			"b,1,0,0,106752d":            "duration_s: 106752 is out of range",
		}},
	} {
		for row, want := range format.bad {
			_, err := format.read(file(format.good+row, false))
			if _, ok := errors.AsType[*input.Error](err); !ok || !strings.HasPrefix(err.Error(), "f:3: "+want) {
				t.Errorf("%q gives %v, want %s", row, err, want)
			}
			list, err := format.read(file(format.good+row, true))
			if err != nil || len(list.Pods)+len(list.Nodes) != 1 || list.Rows != (source.Rows{Read: 2, Skipped: 1}) {
				t.Errorf("skipping %q gives %+v, %v", row, list, err)
			}
			wantWarnings(t, list, "f: skipped 1 of its 2 rows", "skipped f:3: "+want)
		}
	}
}

func TestASkippedRowLeavesItsNameFree(t *testing.T) {
	list, err := readOpenB(file(openbHeader+"a,x,1,0,0,,0,,\na,5,1,0,0,,0,,", true))
	if err != nil || len(list.Pods) != 1 || list.Pods[0].CPUMilli != 5 {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestQuantitiesInTheWrongUnitGetAWarning(t *testing.T) {
	list, _ := unmapped(file("cpu_milli,memory_bytes,disk_bytes,duration_s\n16000000,512,20,1700000000\n1,64,0,1\n", false))
	wantWarnings(t, list, "f:2: cpu_milli: asks for 16000 cores", "f:2: memory_bytes: asks for only 512 bytes of memory; check the column's unit (2 such rows)",
		"f:2: disk_bytes: asks for only 20 bytes", "f:2: runs for 54 years")
	list, _ = readNodes(file(nodeHeader+"n,32,128,0,", false))
	wantWarnings(t, list, "f:2: cpu_milli: the node has only 32", "f:2: memory_mib: the node has only 128 MiB")
}

func TestWholeListsThatAreRefused(t *testing.T) {
	rows := func(n int, row func(int) string) string {
		var text strings.Builder
		for i := range n {
			text.WriteString(row(i))
		}
		return text.String()
	}
	for _, tc := range []struct {
		read       reader
		text, want string
	}{
		{readSWF, "; only a comment\n", "f: the file has no rows"},
		{readSWF, job(1, 0, -1, 1, 1, -1, 5), "f: none of its 1 rows is a job"},
		{readSWF, rows(501, func(i int) string { return job(i, 0, 1, maxGang, 1, -1, 1) }), "f:501: allocated_processors: the jobs so far have more than 100000000"},
		{readNodes, nodeHeader + rows(maxNodes+1, func(i int) string { return fmt.Sprint(i, ",1000,1024,0,\n") }), "f: the list has more than 100000 nodes"},
		{unmapped, "priority,cpu_milli,memory_bytes\n" + rows(maxTraits+1, func(i int) string { return fmt.Sprint(i, ",0,0\n") }), "f: the pods have more than 100000 combinations"},
		{timed(""), "at;from;too\n", `f:1: the header lacks to; it needs at, from, to, separated by commas, semicolons or tabs; did you mean "too"?`},
		{timed(""), "at,from,to\n45733.33,,\n45790,,", "f: at: the times may be seconds, or a spreadsheet's numbers of days"},
		{timed(""), "at,from,to\n17 Mar 2025 08:03,,", `f:2: at: "17 Mar 2025 08:03" names its month`},
		{unmapped, "cpu_milli,memory_bytes,finished_s\n1,0,5", "f:1: finished_s: an end needs a start"},
	} {
		if _, err := tc.read(file(tc.text, true)); err == nil || !strings.HasPrefix(err.Error(), tc.want) {
			t.Errorf("got %v, want %s", err, tc.want)
		}
	}
}
