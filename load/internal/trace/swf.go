package trace

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

const (
	// maxGang bounds the pods of one job, and maxGangPods those of a whole log.
	maxGang     = 200_000
	maxGangPods = 100_000_000
	// unknown is what a field holds where the log does not say.
	unknown = -1
)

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
}

// ReadSWF reads a log in the Standard Workload Format. A job is a gang of pods of one CPU.
func ReadSWF(f sheet.File) (List, error) {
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
	}
	s.Column("wait_time") // A run works out its own waits, so this field needs no warning that it is unused.
	// Every log has all the fields, so only those that it fills are worth a warning.
	var others []sheet.Column
	for _, name := range s.Unused() {
		others = append(others, s.Column(name))
	}
	pods := 0
	filled := make([]bool, len(others))
	for s.Next() {
		for _, c := range others {
			s.Text(c) // A mistake in any field must show before the job is taken.
		}
		pods += r.readJob()
		if pods > maxGangPods {
			return List{}, s.Errorf(r.allocated, "the jobs so far have more than %d processors in all, "+
				"which is the most for a trace; keep a shorter period", maxGangPods)
		}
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

// readJob returns the number of pods that the row adds.
func (r *swfReader) readJob() int {
	// A job that ran in parts has a row for each, with one of these statuses, and also a row for the whole.
	const firstPart, lastPart = 2, 4
	pod := source.Pod{
		Name:     fmt.Sprint("job-", r.Whole(r.number, 0, math.MaxInt64)),
		Arrival:  time.Duration(r.known(r.submit, second, int64(MaxTime))),
		Duration: time.Duration(r.known(r.run, second, int64(MaxTime))),
		CPUMilli: core,
		Gang:     int(r.known(r.allocated, 1, maxGang)),
	}
	if pod.Gang <= 0 {
		pod.Gang = int(r.known(r.requested, 1, maxGang))
	}
	memory := r.requestedMemory
	if r.isUnknown(memory) {
		memory = r.usedMemory
	}
	pod.MemoryBytes = max(0, r.known(memory, 1<<10, maxMemoryBytes))
	status := r.Whole(r.status, unknown, math.MaxInt32)
	switch {
	case !r.Good():
		return 0
	case status >= firstPart && status <= lastPart:
		r.remark(r.status, "left out, as it is only a part of a job")
	case pod.Arrival == unknown:
		r.remark(r.submit, "left out, as the job's submit time is unknown")
	case pod.Duration == unknown:
		r.remark(r.run, "left out, as the job's run time is unknown")
	case pod.Gang <= 0:
		r.remark(r.allocated, "left out, as the job has no processors")
	default:
		r.reserveName(r.number, pod.Name)
		if !r.Good() {
			return 0
		}
		r.add(pod, sizes{memory: memory})
		return pod.Gang
	}
	r.Rows.LeftOut++
	return 0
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
