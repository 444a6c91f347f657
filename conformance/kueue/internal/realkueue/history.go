package realkueue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	toolscache "k8s.io/client-go/tools/cache"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// A Job that one other Job preempts loopPreemptions times within loopWindow is taken to be in a loop.
const (
	loopPreemptions = 3
	loopWindow      = 10 * time.Second
)

// history watches the Workloads.
type history struct {
	loop  *loop
	start time.Time
	// workloads and changes are by Job.
	workloads map[string]*kueue.Workload
	changes   map[string][]Change
	// preempted has the preemptions since the last outcome.
	preempted []Preemption
	// recent has the times of each preemption within loopWindow.
	recent  map[Preemption][]time.Time
	looping bool
}

func newHistory(k *cluster) *history {
	h := &history{
		loop:      k.loop,
		workloads: map[string]*kueue.Workload{},
		changes:   map[string][]Change{},
		recent:    map[Preemption][]time.Time{},
	}
	k.store.watch(&kueue.Workload{}, toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(w any) { h.note(&kueue.Workload{}, w.(*kueue.Workload)) },
		UpdateFunc: func(old, w any) { h.note(old.(*kueue.Workload), w.(*kueue.Workload)) },
	})
	return h
}

func (h *history) note(old, w *kueue.Workload) {
	job := w.OwnerReferences[0].Name
	h.workloads[job] = w
	became := func(condition string) bool { return has(w, condition) && !has(old, condition) }
	change := Change{At: float64(time.Since(h.start).Milliseconds()) / 1000}
	switch {
	case became(kueue.WorkloadAdmitted):
		change.What, change.Admission = Admitted, new(admissionOf(w))
	case became(kueue.WorkloadEvicted):
		change.What = What(meta.FindStatusCondition(w.Status.Conditions, kueue.WorkloadEvicted).Reason)
	case became(kueue.WorkloadFinished):
		change.What = Finished
	case old.UID == "", became(kueue.WorkloadRequeued):
		h.loop.changed()
		return
	default:
		return
	}
	h.loop.changed()
	h.changes[job] = append(h.changes[job], change)
	if change.What == Preempted {
		h.notePreemption(job, w)
	}
}

func (h *history) notePreemption(job string, w *kueue.Workload) {
	condition := meta.FindStatusCondition(w.Status.Conditions, kueue.WorkloadPreempted)
	p := Preemption{Job: job, Reason: condition.Reason}
	for other, by := range h.workloads {
		if strings.Contains(condition.Message, "(UID: "+string(by.UID)) {
			p.By = other
		}
	}
	h.preempted = append(h.preempted, p)
	h.recent[p] = slices.DeleteFunc(append(h.recent[p], time.Now()), func(at time.Time) bool {
		return time.Since(at) > loopWindow
	})
	h.looping = h.looping || len(h.recent[p]) >= loopPreemptions
}

func (h *history) outcome() *Outcome {
	o := &Outcome{Admitted: map[string]Admission{}, Pending: []string{}, Preempted: append([]Preemption{}, h.preempted...)}
	h.preempted = nil
	for job, w := range h.workloads {
		switch {
		case has(w, kueue.WorkloadFinished):
		case has(w, kueue.WorkloadAdmitted):
			o.Admitted[job] = admissionOf(w)
		default:
			o.Pending = append(o.Pending, job)
		}
	}
	slices.Sort(o.Pending)
	slices.SortFunc(o.Preempted, func(a, b Preemption) int {
		return cmp.Or(cmp.Compare(a.Job, b.Job), cmp.Compare(a.By, b.By), cmp.Compare(a.Reason, b.Reason))
	})
	return o
}

func admissionOf(w *kueue.Workload) Admission {
	assigned := w.Status.Admission.PodSetAssignments[0]
	return Admission{Pods: *assigned.Count, Flavors: assigned.Flavors}
}

func has(w *kueue.Workload, condition string) bool {
	return meta.IsStatusConditionTrue(w.Status.Conditions, condition)
}
