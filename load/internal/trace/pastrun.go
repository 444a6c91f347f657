package trace

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/source"
)

// pastRun is what a table has beyond its pods' requests and times when it is a run's pods.csv.
type pastRun struct {
	uid, job, phase, reason, deleted sheet.Column
	uids                             []int64 // of each pod so far
}

// findPastRun returns nil for any other table.
func findPastRun(s *sheet.Reader) *pastRun {
	for _, name := range []string{"uid", "job", "phase", "reason", "deleted_s", "wait_queue_s"} {
		if !slices.Contains(s.Unused(), name) {
			return nil
		}
	}
	return &pastRun{
		uid:     s.Column("uid"),
		job:     s.Column("job"),
		phase:   s.Column("phase"),
		reason:  s.Column("reason"),
		deleted: s.Column("deleted_s"),
	}
}

// read notes the pod's UID, which gives the order of submission. It also shortens a pod that was ended
// early by something that a replay lacks, such as a drain. Otherwise the pod would run beside its replacement.
func (p *pastRun) read(r *csvReader, pod *source.Pod) {
	uid := r.Whole(p.uid, 0, math.MaxInt64)
	times := r.times
	if r.Empty(times.ended) {
		times.ended = p.deleted
	}
	lived := r.duration(times, pod.Arrival, r.clock.instant)
	if !r.Good() {
		return
	}
	p.uids = append(p.uids, uid)
	if !r.Empty(p.job) {
		r.remark(p.job, "is replayed as a plain pod, with no Job to wait for or to retry it")
	}
	switch phase := r.Text(p.phase); {
	case r.Text(p.reason) == record.ReasonPreempted:
		r.remark(p.reason, "was preempted; it is replayed in full, and so is any pod that replaced it")
	case phase == record.PhaseSucceeded.String() || lived == forEver:
	case pod.Duration == forEver || lived < pod.Duration:
		pod.Duration = lived
		r.remark(times.ended, "was ended early; it is replayed for as long as it ran, or if it never ran, as it waited")
	case phase == record.PhaseFailed.String():
		r.remark(p.phase, "failed, but succeeds in the replay")
	}
}

// finish puts the pods in the order in which they were wanted. The table has them as they ended.
func (p *pastRun) finish(b *builder, f sheet.File) {
	order := make([]int, len(b.Pods))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(p.uids[i], p.uids[j]) })
	pods := make([]source.Pod, len(order))
	for i, row := range order {
		pods[i] = b.Pods[row]
	}
	b.Pods = pods
	b.Warnings = append(b.Warnings, f.Name+": a run's pods.csv does not record labels, constraints, volumes, gangs, "+
		"GPU models or other resources, so the pods have none")
}
