package trace

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// unknown is what a field holds where the log does not say.
const unknown = -1

var swfFields = []string{
	"job_number", "submit_time", "wait_time", "run_time", "allocated_processors", "average_cpu_time", "used_memory",
	"requested_processors", "requested_time", "requested_memory", "status", "user", "group", "executable", "queue",
	"partition", "preceding_job", "think_time",
}

// swfReader is a log and its fields.
type swfReader struct {
	*builder
	number, submit, run, status                       sheet.Column
	allocated, requested, usedMemory, requestedMemory sheet.Column
	queue, estimate                                   sheet.Column
}

// ReadSWF reads a log in the Standard Workload Format. A job is a gang of pods of one CPU.
func ReadSWF(f sheet.File, spec *scenario.Trace) (List, error) {
	m := cmp.Or(spec.Columns, &scenario.TraceColumns{})
	s, err := sheet.NewWordReader(f, ";", swfFields)
	if err != nil {
		return List{}, err
	}
	r := swfReader{
		builder:         newBuilder(s),
		number:          s.Column("job_number"),
		submit:          s.Column("submit_time"),
		run:             s.Column("run_time"),
		status:          s.Column("status"),
		allocated:       s.Column("allocated_processors"),
		requested:       s.Column("requested_processors"),
		usedMemory:      s.Column("used_memory"),
		requestedMemory: s.Column("requested_memory"),
		queue:           s.Column(chosen(m.Queue, "queue")),
		estimate:        s.Column(chosen(m.Estimate, "requested_time")),
	}
	for _, c := range []sheet.Column{r.queue, r.estimate} {
		if !c.Exists() && c.Name() != "" {
			return List{}, input.Errorf("swf has no field %q%s", c.Name(), input.Choices(c.Name(), swfFields)).In(f.Name)
		}
	}
	s.Column("wait_time") // A run works out its own waits, so this field needs no warning that it is unused.
	// Every log has all the fields, so only those that it fills are worth a warning.
	var others []sheet.Column
	for _, name := range s.Unused() {
		others = append(others, s.Column(name))
	}
	filled := make([]bool, len(others))
	for s.Next() {
		for _, c := range others {
			s.Text(c) // A mistake in any field must show before the job is taken.
		}
		r.readJob()
		for i, c := range others {
			filled[i] = filled[i] || s.Good() && !r.isUnknown(c)
		}
	}
	for i, c := range others {
		if filled[i] {
			r.List.Unused = append(r.List.Unused, c.Name())
		}
	}
	list, err := r.finish(f)
	if err == nil && len(list.Pods) == 0 {
		const problem = "none of its %d rows is a job with a submit time, a run time and processors"
		err = input.Errorf(problem, list.Rows.Read).In(f.Name)
	}
	return list, err
}

func (r *swfReader) readJob() {
	// A job that ran in parts has a row for each, with one of these statuses, and also a row for the whole.
	const firstPart, lastPart = 2, 4
	pod := source.Pod{
		Name:     fmt.Sprint("job-", r.Whole(r.number, 0, math.MaxInt64)),
		Arrival:  time.Duration(r.known(r.submit, second, int64(MaxTime))),
		Duration: time.Duration(r.known(r.run, second, int64(MaxTime))),
		CPUMilli: core,
		Gang:     int(r.known(r.allocated, 1, maxGang)),
	}
	r.packed.see(r.Reader, r.submit)
	if pod.Gang <= 0 {
		pod.Gang = int(r.known(r.requested, 1, maxGang))
	}
	memory := r.requestedMemory
	if r.isUnknown(memory) {
		memory = r.usedMemory
	}
	pod.MemoryBytes = max(0, r.known(memory, 1<<10, maxMemoryBytes))
	status := r.Whole(r.status, unknown, math.MaxInt32)
	if !r.isUnknown(r.queue) {
		pod.Queue = r.label(r.queue)
	}
	if r.estimate.Exists() {
		pod.Estimate = time.Duration(max(0, r.known(r.estimate, second, int64(MaxTime))))
	}
	switch {
	case !r.Good():
	case status >= firstPart && status <= lastPart:
		r.leaveOut(r.status, "it is only a part of a job")
	case pod.Arrival == unknown:
		r.leaveOut(r.submit, "the job's submit time is unknown")
	case pod.Duration == unknown:
		r.leaveOut(r.run, "the job's run time is unknown")
	case pod.Gang <= 0:
		r.leaveOut(r.allocated, "the job has no processors")
	default:
		r.reserveName(r.number, pod.Name)
		if r.Good() {
			r.add(pod, sizes{memory: memory, pods: r.allocated})
		}
	}
}

// isUnknown also takes the -1.00 of logs that give a field decimals.
func (r *swfReader) isUnknown(c sheet.Column) bool {
	rest, ok := strings.CutPrefix(r.Text(c), "-1")
	return ok && (rest == "" || strings.ContainsAny(rest[:1], ".,") && strings.Trim(rest[1:], "0") == "")
}

// known returns a field's amount, or unknown.
func (r *swfReader) known(c sheet.Column, unit, limit int64) int64 {
	if r.isUnknown(c) {
		return unknown
	}
	return r.Amount(c, unit, limit)
}
