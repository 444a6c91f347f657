package trace

import (
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

const sacctJobs = `JobID|JobName|User|Partition|Priority|Submit|Start|Elapsed|Timelimit|State|AllocTRES
7|say "a|b"|ann|gpu|4294901757|2024-03-01T10:00:00|2024-03-01T11:00:00|1-02:00:30|2-00:00:00|COMPLETED|billing=9,cpu=16,gres/gpu:a100=8,gres/gpu=8,mem=62.50G,node=2
7.batch|batch||||2024-03-01T11:00:00|2024-03-01T11:00:00|1-02:00:30||COMPLETED|cpu=8,mem=31.25G,node=1
7.0|python||||2024-03-01T11:00:01|2024-03-01T11:00:01|1-02:00:29||COMPLETED|cpu=16,mem=62.50G,node=2
8|"x|bob|cpu|1|2024-03-01T09:00:00|None|00:00:00|01:00:00|CANCELLED by 1001|
9_[2-9%2]|x|bob|cpu|1|2024-03-01T10:01:00|Unknown|00:00:00|01:00:00|PENDING|
9_1|x|bob|cpu|1|2024-03-01T10:01:00|2024-03-01T10:01:00|00:00:00|Partition_Limit|FAILED|cpu=1,gres/gpu:t4=1,gres/gpu:v100=2,gres/gpumem=16G,mem=100M,node=1
`

const sacctColumns = `JobID           Submit              Elapsed   Partition      State      NCPUS   NNodes     ReqMem 
------------ ------------------- ---------- ---------- ---------- ---------- -------- ---------- 
1            2024-03-01T10:00:00   00:01:00      short  COMPLETED          8        2      100Mc 
1.extern     2024-03-01T10:00:00   00:01:00             COMPLETED          8        2      100Mc 
12345678.ba+ 2024-03-01T10:00:00   00:01:00             COMPLETED          8        2      100Mc 
2            2024-03-01T10:00:10   00:00:00      short CANCELLED+          8        2       16Gn 
3            2024-03-01T10:00:20   00:00:05            CANCELLED+          3        2       16Gn
4            2024-03-01T10:00:30   00:00:05       long    TIMEOUT       2048       1K         1T 
`

func TestSacctAsItIsPrintedForPrograms(t *testing.T) {
	want := []source.Pod{
		{Name: "job-7", Duration: 93630 * s, Gang: 2, CPUMilli: 8000, MemoryBytes: 125 << 28, GPUMilli: 4000, Queue: "gpu", Estimate: 2 * day},
		{Name: "job-9_1", Arrival: 60 * s, CPUMilli: 1000, MemoryBytes: 100 << 20, GPUMilli: 3000, Queue: "cpu"},
	}
	for _, text := range []string{sacctJobs, strings.ReplaceAll(sacctJobs, "\n", "|\r\n"), "$ sacct -P\n" + sacctJobs} {
		list := wantPods(t, readSacct, text, want...)
		if list.Rows != (source.Rows{Read: 6, LeftOut: 4}) || !slices.Equal(list.Unused, []string{"jobname", "user", "priority"}) {
			t.Errorf("got %+v, and unused %q", list.Rows, list.Unused)
		}
		if len(list.Warnings) != 1 || !strings.HasSuffix(list.Warnings[0], "the job never started (2 such rows)") {
			t.Errorf("got %q", list.Warnings)
		}
	}
	header, rows, _ := strings.Cut(strings.Replace(sacctJobs, "a|b", "a", 1), "\n")
	wantPods(t, with(ReadSacct, scenario.Trace{Header: strings.Split(header, "|")}), rows, want...)

	want[0].Queue, want[1].Queue, want[0].Estimate = "ann", "bob", 0
	wantPods(t, with(ReadSacct, scenario.Trace{Columns: &scenario.TraceColumns{Queue: new("user"), Estimate: new("")}}), sacctJobs, want...)
}

func TestSacctInColumnsOfFixedWidth(t *testing.T) {
	list := wantPods(t, readSacct, sacctColumns,
		source.Pod{Name: "job-1", Duration: 60 * s, Gang: 2, CPUMilli: 4000, MemoryBytes: 400 << 20, Queue: "short"},
		source.Pod{Name: "job-3", Arrival: 20 * s, Duration: 5 * s, Gang: 2, CPUMilli: 1500, MemoryBytes: 16 << 30},
		source.Pod{Name: "job-4", Arrival: 30 * s, Duration: 5 * s, Gang: 1024, CPUMilli: 2000, MemoryBytes: 1 << 30, Queue: "long"},
	)
	wantWarnings(t, list, "f:1: alloctres: there is no such column, so no job asks for a GPU", "f:6: jobid: left out")
}

func TestSacctAsASpreadsheetSavesIt(t *testing.T) {
	wantPods(t, readSacct, "JobIDRaw,Submit,Start,End,TimelimitRaw,ReqTRES\n"+
		`5,2024-03-01 10:00,2024-03-01 10:05,2024-03-01 10:07,90,"cpu=2,mem=1G,node=1,gres/gpu=1"`,
		source.Pod{Name: "job-5", Duration: 120 * s, CPUMilli: 2000, MemoryBytes: 1 << 30, GPUMilli: 1000, Estimate: 5400 * s})
}

func TestSacctJobsThatComeMoreThanOnce(t *testing.T) {
	const header = "JobID|Submit|ElapsedRaw|State|AllocTRES\n"
	list := wantPods(t, readSacct, header+
		"1|1700000000|10|REQUEUED|cpu=1\n"+
		"1|1700000015|20|RUNNING|cpu=1\n"+
		header+
		"1|1700000015|50|COMPLETED|cpu=1\n"+
		"2+0|1700000020|5|COMPLETED|cpu=2,node=2,gres/gpu=3,license/matlab=1\n",
		source.Pod{Name: "job-1", Duration: 10 * s, CPUMilli: 1000},
		source.Pod{Name: "job-1-run2", Arrival: 15 * s, Duration: 50 * s, CPUMilli: 1000},
		source.Pod{Name: "job-2+0", Arrival: 20 * s, Duration: 5 * s, Gang: 2, CPUMilli: 1000, GPUMilli: 2000},
	)
	wantWarnings(t, list, "f:3: jobid: an earlier row has this ID", "f:3: elapsedraw: the job had not ended", "f:5: jobid: left out",
		"f:6: jobid: is a part of a heterogeneous job", "f:6: the job's 3 GPUs do not divide", `f:6: the job has a resource that is not modelled, "license/matlab"`)
}

func TestSacctOutputThatIsRefused(t *testing.T) {
	const header = "JobID|Submit|Elapsed|AllocTRES\n"
	for text, want := range map[string]string{
		"JobID|JobName|State\n1|a|FAILED":                    "f:1: the header lacks submit; export the jobs with sacct --parsable2",
		"JobID|Submit|Start|NCPUS\n1|0|0|1":                  "f:1: elapsed: the header needs this column, or both start and end",
		"JobID|Submit|Elapsed\n1|0|0":                        "f:1: alloctres: the header needs this column, or else ncpus",
		header + "1|45355.33|00:00:01|cpu=1":                 `f:2: submit: "45355.33" seems to be a spreadsheet's number of days`,
		header + "1|0|0.0625|cpu=1":                          `f:2: elapsed: "0.0625" is not a time as sacct prints it`,
		"NCPUS|Submit|Elapsed\n1|0|0":                        "f:1: jobid: the header lacks this column",
		header + "1|0|00:00:01|billing=1+":                   `f:2: alloctres: "billing=1+" was cut to the width of its column`,
		header + "12345678_10+|0|00:00:01|cpu=1":             `f:2: jobid: "12345678_10+" was cut`,
		header + "1.23E+07|0|00:00:01|cpu=1":                 `f:2: jobid: "1.23E+07" is not a job's ID`,
		header + "1|0|00:00:01|cpu":                          `f:2: alloctres: "cpu" is not a resource and its amount`,
		header + "1|0|00:00:01|mem=4X":                       `f:2: alloctres: "4X" has no known unit`,
		header + "1|0|00:00:01|gres/gpu=65":                  "f:2: the job is too large",
		header + "1|0|00:00:01|cpu=1|x":                      "f:2: the row has 5 cells, but the header has 4; export",
		header + "1|0|00:00:00|\n1.0|0|00:00:00|":            "f: none of its 2 rows is a job that started",
		strings.Replace(sacctColumns, " short", "short+", 1): `f:3: partition: "short+" was cut`,
		strings.Replace(sacctColumns, "1      ", "1   ", 1):  "f:3: the row has 1 cells",
	} {
		if _, err := readSacct(file(text, false)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
