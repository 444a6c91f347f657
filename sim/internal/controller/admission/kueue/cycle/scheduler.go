// Package cycle is Kueue's scheduler without its clock and its calls: the queues, and what one cycle makes of their heads.
//
// Follows pkg/scheduler of Kueue, v0.19.2, with the default feature gates.
package cycle

import (
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/workload"
)

// Scheduler holds every queue.
type Scheduler struct {
	*quota.Forest
	// Queues is in the order of workload.Admission.Queues.
	Queues []*Queue
	trees  map[*quota.Node][]*Queue // by their root
	// strategies is nil without fair sharing.
	strategies []workload.FairStrategy
	cycles     int

	placementBySpec map[*corev1.PodSpec]*Placement
	placementByText map[string]*Placement
}

// New returns a scheduler whose queues are empty.
func New(a *workload.Admission) *Scheduler {
	s := &Scheduler{
		Forest:          quota.NewForest(a),
		trees:           map[*quota.Node][]*Queue{},
		strategies:      a.FairSharing,
		placementBySpec: map[*corev1.PodSpec]*Placement{},
		placementByText: map[string]*Placement{},
	}
	for i, spec := range a.Queues {
		q := &Queue{Queue: spec, Quota: s.Forest.Queues[i], shapes: map[shapeKey]*shape{}}
		for _, group := range spec.Groups {
			cells := make([][]quota.Cell, len(group.Flavors))
			for f, flavor := range group.Flavors {
				for _, resource := range group.Resources {
					cells[f] = append(cells[f], s.Cell(flavor.Flavor, resource))
				}
			}
			q.cells = append(q.cells, cells)
		}
		s.Queues = append(s.Queues, q)
		s.trees[q.Quota.Root] = append(s.trees[q.Quota.Root], q)
	}
	return s
}

// Enqueue makes a Workload wait in its queue.
func (s *Scheduler) Enqueue(w *Workload) { w.Queue.push(w) }

// Remove takes a Workload out of its queue, or gives its quota back. It wakes nobody.
func (s *Scheduler) Remove(w *Workload) {
	switch {
	case w.IsWaiting():
		w.Queue.pull(w)
	case w.isAdmitted:
		w.Queue.release(w)
	}
}

// Adopt charges a Workload that was admitted before the run, whether or not it fits.
// A resource whose flavor is not named, or not in the queue, takes the first that suits the pods.
func (s *Scheduler) Adopt(w *Workload, pods int, flavors map[cluster.Resource]string) {
	var usage quota.Usage
	for g, group := range w.Queue.Groups {
		for r, resource := range group.Resources {
			f := slices.IndexFunc(group.Flavors, func(f workload.FlavorQuotas) bool { return f.Flavor.Name == flavors[resource] })
			if f < 0 {
				f = slices.IndexFunc(group.Flavors, func(f workload.FlavorQuotas) bool { return w.Placement.accepts(f.Flavor) })
			}
			if amount := w.request(resource, pods); amount > 0 && len(group.Flavors) > 0 {
				usage = append(usage, quota.Amount{Cell: w.Queue.cells[g][max(0, f)][r], Value: amount})
			}
		}
	}
	w.Queue.hold(w, usage, pods)
}

// Resize changes how many of a Workload's pods need quota. One that is admitted never gains any.
func (s *Scheduler) Resize(w *Workload, pods int) {
	q := w.Queue
	w.Pods = pods
	switch {
	case w.IsWaiting():
		q.pull(w)
		q.push(w)
	case w.isAdmitted && pods < w.GrantedPods:
		q.Quota.Refund(w.Usage)
		for i, amount := range w.Usage {
			w.Usage[i].Value = w.request(s.Resource(amount.Cell), pods)
		}
		w.GrantedPods = pods
		q.Quota.Charge(w.Usage)
		q.generation++
	}
}

// Tree returns the queues that share quota with one, itself included.
func (s *Scheduler) Tree(q *Queue) []*Queue { return s.trees[q.Quota.Root] }

// Wake gives the parked Workloads of a tree another try, and reports whether there were any.
func (s *Scheduler) Wake(root *quota.Node) (hadParked bool) {
	for _, q := range s.trees[root] {
		hadParked = hadParked || len(q.parked) > 0
		q.wake()
	}
	return hadParked
}

// HasParked reports whether a wake could change anything.
func (s *Scheduler) HasParked() bool {
	return slices.ContainsFunc(s.Queues, func(q *Queue) bool { return len(q.parked) > 0 })
}

// Check compares the usage of every queue and cohort with what the given Workloads request.
func (s *Scheduler) Check(admitted iter.Seq[*Workload]) error {
	for _, q := range s.Queues {
		if !slices.IsSortedFunc(q.admitted, evictionOrderInQueue) {
			return fmt.Errorf("the admitted Workloads of the queue %s are out of order", q.Name)
		}
	}
	return s.Forest.Check(func(yield func(*quota.Node, quota.Usage) bool) {
		for w := range admitted {
			usage := slices.Clone(w.Usage)
			for i, amount := range usage {
				usage[i].Value = w.request(s.Resource(amount.Cell), w.GrantedPods)
			}
			if !yield(w.Queue.Quota, usage) {
				return
			}
		}
	})
}
