package sim_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

const jobsHeader = "name,submitted_s,duration_s,cpu_milli,memory_bytes,priority,n,team\n"

func podNames(o *simtest.Outcome) []string {
	var names []string
	for _, pod := range o.Pods {
		names = append(names, pod.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func hasWarning(warnings []string, part string) bool {
	return slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, part) })
}

func TestFromAndToKeepAPeriodThatStartsTheRun(t *testing.T) {
	trace := traceOf(t, "csv", jobsHeader+"d,1800,1,1,0,0,1,\na,599,1,1,0,0,1,\nb,600,1,1,0,0,1,\nc,1320,1,1,0,0,1,\n")
	o := simtest.Run(t, trace+oneNode, "traces.t.from=10m", "traces.t.to=30m", "traces.t.speedup=2")
	if want := (record.TraceRows{Trace: "t", Read: 4, Used: 2, Outside: 2, Pods: 2}); starts(o) != "b:0 c:6" || o.Traces[0] != want {
		t.Errorf("got %s and %+v", starts(o), o.Traces[0])
	}
}

func TestTheSeedDrawsASample(t *testing.T) {
	rows := jobsHeader
	for i := range 1000 {
		rows += fmt.Sprintf("p%03d,%d,1,1,0,0,1,\n", i, i)
	}
	in := traceOf(t, "csv", rows) + oneNode
	sample := func(sets ...string) []string {
		o := simtest.Run(t, in, append([]string{"traces.t.sample=0.3"}, sets...)...)
		if rows := o.Traces[0]; rows.Used != len(o.Pods) || rows.Used+rows.Unsampled+rows.Outside != 1000 {
			t.Errorf("%v: got %+v", sets, rows)
		}
		return podNames(o)
	}
	first := sample()
	if n := len(first); n < 242 || n > 358 { // That is four standard deviations.
		t.Errorf("kept %d of 1,000", n)
	}
	if slices.Equal(first, sample("seed=2")) {
		t.Error("another seed keeps the same rows")
	}
	if !slices.Equal(first, sample("scheduler.strategy=binpack", "traces.t.speedup=3")) {
		t.Error("the same seed keeps other rows")
	}
	larger := sample("traces.t.sample=0.6")
	if slices.ContainsFunc(first, func(name string) bool { return !slices.Contains(larger, name) }) {
		t.Error("a larger sample drops a row")
	}
	half, _ := slices.BinarySearch(first, "p500")
	if !slices.Equal(first[half:], sample("traces.t.from=500s")) {
		t.Error("a shorter period keeps other rows")
	}
}

func TestAPreemptedRowComesBackOnlyAsAJob(t *testing.T) {
	// The gang fills the node for 30 minutes. After 11 of them, an urgent pod takes the place of one of its two, for 4.
	in := traceOf(t, "csv", jobsHeader+"gang,0,1800,2000,0,0,2,\nurgent,660,240,2000,0,9,1,\n") + oneNode
	for _, tc := range []struct {
		sets                    []string
		pods, succeeded, minute int
	}{
		{[]string{"traces.t.as_jobs=false"}, 3, 2, 30},
		{nil, 5, 3, 45},
		{[]string{"traces.t.checkpoint_every=5m"}, 5, 3, 35},
		{[]string{"traces.t.on_member_loss=replace"}, 4, 3, 45},
	} {
		o := simtest.Run(t, in, append([]string{"traces.t.columns.pods=n", "admission.policy=none"}, tc.sets...)...)
		var last record.Time
		for _, pod := range o.Pods {
			last = max(last, pod.Finished)
		}
		if int(o.Number("pods_succeeded")) != tc.succeeded || int(last.Seconds()/60) != tc.minute || len(o.Pods) != tc.pods {
			t.Errorf("%v: %v succeeded by %v, of %s", tc.sets, o.Number("pods_succeeded"), last, starts(o))
		}
	}
}

func TestARowThatIsPreemptedOftenStillCompletes(t *testing.T) {
	rows := jobsHeader + "long,0,1800,4000,0,0,1,\n"
	for i := range 12 {
		rows += fmt.Sprintf("urgent%d,%d,60,4000,0,9,1,\n", i, 1200*(i+1))
	}
	o := simtest.Run(t, traceOf(t, "csv", rows)+oneNode, "traces.t.as_jobs=true")
	if o.Number("pods_preempted") != 12 || o.Number("jobs_completed") != 13 {
		t.Errorf("%v pods were preempted, and %v Jobs completed", o.Number("pods_preempted"), o.Number("jobs_completed"))
	}
}

func TestAnUnmappedPriorityThatPreemptsGetsAWarning(t *testing.T) {
	in := traceOf(t, "csv", jobsHeader+"a,0,600,4000,0,1,1,\nb,60,60,4000,0,2,1,\n") + oneNode
	for set, want := range map[string]struct {
		preempted float64
		isWarned  bool
	}{
		"seed=1":                             {1, true},
		"nodes.n.count=2":                    {0, false},
		"traces.t.columns.priority=priority": {1, false},
		`traces.t.columns.priority=""`:       {0, false},
	} {
		o := simtest.Run(t, in, set)
		if o.Number("pods_preempted") != want.preempted || hasWarning(o.Warnings, `columns.priority = ""`) != want.isWarned {
			t.Errorf("%s: %v were preempted, with %q", set, o.Number("pods_preempted"), o.Warnings)
		}
	}
}

func TestAJobsClaimsGoWhenItEnds(t *testing.T) {
	trace := traceOf(t, "dlrm", dlrmHeader+"a,x,1,0,0,1,70,-1,0,300\nb,x,1,0,0,1,40,-1,10,20\n")
	o := simtest.Run(t, trace+oneNode, "nodes.n.disks.ssd=100Gi", `storage_classes.local={ reclaim = "Delete" }`, "traces.t.as_jobs=true")
	if got := starts(o); got != "a-0:0 b-0:5" {
		t.Errorf("got %s", got)
	}
}

func TestARowsQueueMustBeDeclaredWhereAnyIs(t *testing.T) {
	const queues = oneNode + "queues = { red = { quota = { cpu = 4 } }, 1 = { quota = { cpu = 4 } } }\n"
	table := traceOf(t, "csv", jobsHeader+"a,9,1,1,0,0,1,red\nb,5,1,1,0,0,1,blue\nc,0,1,1,0,0,1,green\n")
	log := func(queues ...int) string {
		var rows string
		for i, queue := range queues {
			rows += fmt.Sprintln(i, "0 -1 1 1", strings.Repeat(" -1", 9), queue, "-1 -1 -1")
		}
		return traceOf(t, "swf", rows)
	}
	for _, tc := range []struct {
		trace, set, want string
	}{
		{table, "traces.t.columns.queue=team", `trace:3: traces.t.columns.queue: there is no queue "blue"; the queues are 1, red`},
		{table, "traces.t.queue=rde", `there is no queue "rde"; did you mean "red"`},
		{table, "seed=1", "3 of its 3 rows name none of the queues"},
		{log(7, 8), "seed=1", "2 of its 2 rows name none of the queues"},
		{log(1, 8), "seed=1", `trace:2: traces.t.columns.queue: there is no queue "8"`},
		{log(1, 8), "traces.t.as_jobs=false", "its rows are plain pods, so these have no effect: queues"},
		{log(1, 8), "traces.t.queue=red", ""},
		{log(1, 1), "seed=1", ""},
	} {
		warnings, err := sim.Validate(simtest.Load(t, tc.trace+queues, tc.set))
		if err != nil {
			warnings = []string{err.Error()}
		}
		if tc.want == "" && len(warnings) > 0 || tc.want != "" && !hasWarning(warnings, tc.want) {
			t.Errorf("%s: got %q, want %s", tc.set, warnings, tc.want)
		}
	}
}

func TestAPolicyIsToldARowsEstimate(t *testing.T) {
	// Each job needs the whole node. While 1 runs, 2 and 3 arrive: 2 is the shorter, but asks for longer.
	job := func(number, run, requested, user int) string {
		return fmt.Sprintln(number, 10*number, -1, run, 4, "-1 -1 -1", requested, "-1 1", user, "-1 -1 -1 -1 -1 -1")
	}
	in := traceOf(t, "swf", job(1, 300, -1, 7)+job(2, 60, 900, 7)+job(3, 120, -1, 8)) + oneNode
	for set, want := range map[string]string{
		"seed=1":                       "job-1:7 job-3:8 job-2:7",
		`traces.t.columns.estimate=""`: "job-1:7 job-2:7 job-3:8",
		"traces.t.estimate=3":          "job-1:7 job-2:7 job-3:8",
	} {
		o := simtest.Run(t, in, "admission.policy=sjf", "traces.t.columns.queue=user", set)
		slices.SortFunc(o.Jobs, func(a, b record.Job) int { return cmp.Compare(a.Finished, b.Finished) })
		var order []string
		for _, j := range o.Jobs {
			order = append(order, j.Name+":"+j.Queue)
		}
		if got := strings.Join(order, " "); got != want {
			t.Errorf("%s: got %s, want %s", set, got, want)
		}
	}
}
