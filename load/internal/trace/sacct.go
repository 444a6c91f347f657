package trace

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// This follows what Slurm's src/sacct/print.c prints, both before and since 21.08, which changed ReqMem.

const sacctAdvice = "export the jobs with sacct --parsable2 " +
	"--format=JobID,User,Account,Partition,Submit,Start,Elapsed,Timelimit,State,AllocTRES"

var (
	sacctReport = &sheet.Report{
		FreeText: []string{
			"jobname", "constraints", "comment", "admincomment", "systemcomment", "extra", "submitline", "workdir",
		},
		Advice: sacctAdvice,
	}
	// sacctID matches a job, a task of an array, the pending tasks of one, or a part of a heterogeneous job.
	sacctID = regexp.MustCompile(`^\d{1,20}(_\d{1,10}|_\[.*|\+\d{1,10})?$`)
)

// sacctReader is Slurm's accounts and their columns.
type sacctReader struct {
	*builder
	id, state, nodeList sheet.Column
	queue, priority     sheet.Column
	times               life
	elapsed, limit      measured
	resources           sacctResources
	clock               clock
	// runs holds the index in Pods of each run of a job.
	runs map[sacctRun]int
	// counts holds the number of runs of each job.
	counts map[string]int
}

// sacctRun tells the runs of a requeued job apart. Slurm gives each a new submit time.
type sacctRun struct {
	id        string
	submitted time.Duration
}

// ReadSacct reads what Slurm's sacct prints. A job is a gang with a pod for each of its nodes.
func ReadSacct(f sheet.File, spec *scenario.Trace) (List, error) {
	m := cmp.Or(spec.Columns, &scenario.TraceColumns{})
	s, err := sheet.NewReportReader(f, sacctReport, cmp.Or(m.Submitted, "submit"))
	if err != nil {
		return List{}, err
	}
	r := sacctReader{builder: newBuilder(s), runs: map[sacctRun]int{}, counts: map[string]int{}}
	r.findColumns(m)
	for s.Next() {
		r.readRow()
	}
	r.clock.rebase(r.Pods)
	list, err := r.finish(f)
	if err == nil && len(list.Pods) == 0 {
		err = input.Errorf("none of its %d rows is a job that started", list.Rows.Read).In(f.Name)
	}
	return list, err
}

// firstOf looks up columns that say the same, and returns the first that the table has, or else the first.
func firstOf(s *sheet.Reader, names ...string) sheet.Column {
	columns := make([]sheet.Column, len(names))
	for i, name := range names {
		columns[i] = s.Column(name)
	}
	return columns[max(0, slices.IndexFunc(columns, sheet.Column.Exists))]
}

func (r *sacctReader) findColumns(m *scenario.TraceColumns) {
	header := r.Reader.Unused()
	r.id = firstOf(r.Reader, "JobID", "JobIDRaw")
	r.state = r.Column("State")
	r.nodeList = r.Column("NodeList")
	r.queue = r.Column(chosen(m.Queue, "Partition"))
	r.priority = r.Column(m.Priority) // Slurm's own Priority only orders its queue, and changes while a job waits.
	r.times = life{r.Column(cmp.Or(m.Submitted, "Submit")), r.Column("Start"), r.Column("End")}
	r.clock = newClock(r.Reader, &r.packed, "unix_s")
	r.elapsed = measured{firstOf(r.Reader, "Elapsed", "ElapsedRaw"), second}
	r.limit = measured{firstOf(r.Reader, "Timelimit", "TimelimitRaw"), timeUnits["m"]}
	if m.Estimate != nil {
		r.limit.Column = r.Column(*m.Estimate)
	}
	if r.limit.Name() != "timelimitraw" {
		r.limit.unit = second
	}
	r.resources = findSacctResources(r.builder)
	r.List.Unused = r.Reader.Unused()

	for _, name := range named(m.Priority, chosen(m.Queue, ""), chosen(m.Estimate, "")) {
		if c := r.Column(name); !c.Exists() {
			r.Failf(c, "the header lacks this column%s", input.Choices(c.Name(), header))
		}
	}
	if !r.id.Exists() {
		r.Failf(r.id, "the header lacks this column; %s", sacctAdvice)
	}
	if !r.elapsed.Exists() && (!r.times.started.Exists() || !r.times.ended.Exists()) {
		r.Failf(r.elapsed.Column, "the header needs this column, or both start and end; %s", sacctAdvice)
	}
}

func (r *sacctReader) readRow() {
	id := r.Text(r.id)
	job, step, isStep := strings.Cut(id, ".")
	// A spreadsheet makes 1.23E+07 of a long ID.
	if r.Good() && isStep && sacctID.MatchString(job) && !strings.Contains(step, "E+") {
		r.Rows.LeftOut++ // Every export without --allocations has steps, so they are worth no warning.
		return
	}
	if !strings.Contains(id, "_[") && !sacctID.MatchString(wholeCell(r.Reader, r.id)) {
		r.Failf(r.id, "%.60q is not a job's ID, such as 1234, 1234_5 or 1234+0", id)
	}
	duration, started := r.runTime()
	if !started {
		if r.Good() {
			r.leaveOut(r.id, "the job never started")
		}
		return
	}
	pod := source.Pod{
		Name:     "job-" + id,
		Arrival:  r.instant(r.times.submitted),
		Duration: duration,
		Traits:   source.Traits{Priority: r.builder.priority(r.priority)},
	}
	wholeCell(r.Reader, r.queue)
	pod.Queue = r.label(r.queue)
	if !r.lacks(r.limit.Column) {
		pod.Estimate = r.span(r.limit)
	}
	r.resources.read(&pod)
	if r.Good() {
		r.addRun(pod)
	}
}

// runTime returns how long a job ran, or false if it never started.
func (r *sacctReader) runTime() (time.Duration, bool) {
	neverStarted := r.stateIs("PENDING") ||
		r.times.started.Exists() && r.lacks(r.times.started) ||
		strings.HasPrefix(r.Text(r.nodeList), "None assi") ||
		r.resources.wereNeverAllocated()
	if neverStarted {
		return 0, false
	}
	var ran time.Duration
	switch {
	case r.elapsed.Exists():
		ran = r.span(r.elapsed)
	case r.lacks(r.times.ended):
		r.Failf(r.times.ended, "the job has not ended, so its run time is unknown; export Elapsed too")
	default:
		ran = r.instant(r.times.ended) - r.instant(r.times.started)
		if ran < 0 {
			r.Failf(r.times.ended, "%s is before the job's start; export Elapsed too", r.Text(r.times.ended))
		}
	}
	// In older versions, a job that was cancelled while it waited has the time of that as both its start and its end.
	return ran, ran > 0 || !r.stateIs("CANCELLED", "DEADLINE", "REVOKED", "BOOT_FAIL")
}

// instant reads a date, or the seconds since 1970 that SLURM_TIME_FORMAT=%s gives.
func (r *sacctReader) instant(c sheet.Column) time.Duration {
	t := r.clock.instant(c)
	if mayBeDayNumber(t) {
		r.Failf(c, "%.60q seems to be a spreadsheet's number of days; "+
			"save the column as dates, as in 2024-03-01 14:30:00", r.Text(c))
	}
	return t
}

// span reads a length of time. Only sacct's raw columns hold plain numbers. In others, they may be a spreadsheet's days.
func (r *sacctReader) span(c measured) time.Duration {
	if cell := r.Text(c.Column); !strings.HasSuffix(c.Name(), "raw") && !isSpelled(cell) {
		r.Failf(c.Column, "%.60q is not a time as sacct prints it, such as 01:30:00 or 2-01:30:00", cell)
	}
	return span(r.Reader, c)
}

// addRun adds a run of a job, unless an earlier row has it.
func (r *sacctReader) addRun(pod source.Pod) {
	run := sacctRun{pod.Name, pod.Arrival}
	if i, isRepeat := r.runs[run]; isRepeat {
		// Exports of periods that overlap both list the job, and the earlier may have it still running.
		r.Pods[i].Duration = max(r.Pods[i].Duration, pod.Duration)
		r.leaveOut(r.id, "an earlier row has the same job and submit time")
		return
	}
	r.runs[run] = len(r.Pods)
	r.counts[run.id]++
	if n := r.counts[run.id]; n > 1 {
		pod.Name += "-run" + strconv.Itoa(n)
		r.remark(r.id, "an earlier row has this ID, as when a job is requeued; each run is replayed as a job of its own")
	}
	if strings.Contains(run.id, "+") {
		r.remark(r.id, "is a part of a heterogeneous job; each part is replayed as a job of its own")
	}
	if r.stateIs("RUNNING", "SUSPENDED") || r.times.ended.Exists() && r.lacks(r.times.ended) {
		r.remark(r.elapsed.Column, "the job had not ended; it is replayed for as long as it had run")
	}
	r.resources.remarkOnRow()
	r.add(pod, sizes{pods: r.id})
}

// stateIs matches by the start of the cell, which may go on as in "CANCELLED by 1001" or "CANCELLED+".
func (r *sacctReader) stateIs(states ...string) bool {
	state := strings.ToUpper(r.Text(r.state))
	return slices.ContainsFunc(states, func(s string) bool { return strings.HasPrefix(state, s) })
}

// lacks reports whether a cell holds one of Slurm's words for no time. A column of fixed width may cut them short.
func (r *sacctReader) lacks(c sheet.Column) bool {
	cell := strings.ToLower(r.Text(c))
	return r.Empty(c) || cell == "unknown" || cell == "unlimited" || cell == "invalid" || strings.HasPrefix(cell, "partition")
}

// wholeCell returns a cell, and fails if sacct has cut it to the width of its column.
func wholeCell(s *sheet.Reader, c sheet.Column) string {
	cell := s.Text(c)
	if strings.HasSuffix(cell, "+") {
		s.Failf(c, "%.60q was cut to the width of its column; export the jobs with sacct --parsable2", cell)
	}
	return cell
}
