package cycle

import (
	"container/heap"
	"encoding/binary"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
	"github.com/ksim/ksim/sim/internal/workload"
)

// Queue is a ClusterQueue, with its Workloads. It follows pkg/cache/queue/cluster_queue.go.
type Queue struct {
	*workload.Queue
	Quota *quota.Node
	// cells is indexed as the quotas are: by group, flavor and resource.
	cells [][][]quota.Cell

	// Waiting Workloads are kept by shape, so that parking and waking cost the same however many there are.
	shapes map[shapeKey]*shape
	// active has the shapes that are not parked, and have a Workload.
	active ranking[*shape]
	parked []*shape
	// waiting counts the Workloads of all shapes.
	waiting int
	// preemptor, if set, has evicted others, and goes first in a BestEffortFIFO queue.
	preemptor *Workload

	// admitted is kept in the order of eviction, so that a search for victims reads only as far as it takes them.
	admitted []*Workload
	// generation rises with each change to an admitted Workload.
	generation int
	status     queueStatus
}

// shapeKey is equal for Workloads that would fail alike.
type shapeKey struct {
	placement     *Placement
	requests      string
	pods, minPods int
	priority      int32
}

type shape struct {
	key      shapeKey
	waiting  ranking[*Workload]
	isParked bool
	place    int
	// why is the last failure of one of its Workloads.
	why Reason
}

func keyOf(w *Workload) shapeKey {
	var requests []byte
	for _, amount := range w.Requests {
		requests = binary.AppendVarint(requests, amount)
	}
	return shapeKey{w.Placement, string(requests), w.Pods, w.MinPods, w.Priority}
}

func (q *Queue) push(w *Workload) {
	key := keyOf(w)
	s := q.shapes[key]
	if s == nil {
		s = &shape{key: key}
		q.shapes[key] = s
	}
	q.waiting++
	w.shape = s
	w.scan = scan{}
	heap.Push(&s.waiting, w)
	switch {
	case s.isParked:
	case len(s.waiting) == 1:
		heap.Push(&q.active, s)
	default:
		heap.Fix(&q.active, s.place)
	}
}

func (q *Queue) pull(w *Workload) {
	s := w.shape
	w.shape = nil
	q.waiting--
	if q.preemptor == w {
		q.preemptor = nil
	}
	if !s.isParked && len(s.waiting) == 1 {
		heap.Remove(&q.active, s.place)
		delete(q.shapes, s.key)
	}
	heap.Remove(&s.waiting, w.place)
	if !s.isParked && len(s.waiting) > 0 {
		heap.Fix(&q.active, s.place)
	}
}

// Head returns the Workload that the next cycle will try, or nil.
func (q *Queue) Head() *Workload {
	switch {
	case len(q.active) == 0 || q.Inactive != "":
		return nil
	case q.preemptor != nil && !q.preemptor.shape.isParked:
		return q.preemptor
	}
	return q.active[0].waiting[0]
}

// park sets a shape aside until the next wake, and with it those of that shape that arrive later.
func (q *Queue) park(s *shape) {
	heap.Remove(&q.active, s.place)
	s.isParked = true
	q.parked = append(q.parked, s)
}

func (q *Queue) wake() {
	for _, s := range q.parked {
		s.isParked = false
		if len(s.waiting) == 0 {
			delete(q.shapes, s.key)
		} else {
			heap.Push(&q.active, s)
		}
	}
	q.parked = nil
}

func (q *Queue) hold(w *Workload, usage quota.Usage, pods int) {
	w.Usage = usage
	w.GrantedPods = pods
	w.isAdmitted = true
	q.list(w)
	q.Quota.Charge(usage)
	q.generation++
}

func (q *Queue) release(w *Workload) {
	q.unlist(w)
	q.Quota.Refund(w.Usage)
	q.generation++
	w.Usage = nil
	w.isAdmitted = false
	w.IsEvicted = false
}

func (q *Queue) list(w *Workload) {
	at, _ := slices.BinarySearchFunc(q.admitted, w, evictionOrderInQueue)
	q.admitted = slices.Insert(q.admitted, at, w)
}

func (q *Queue) unlist(w *Workload) {
	at, _ := slices.BinarySearchFunc(q.admitted, w, evictionOrderInQueue)
	q.admitted = slices.Delete(q.admitted, at, at+1)
}

// covers reports whether one of the queue's groups has a resource.
func (q *Queue) covers(resource cluster.Resource) bool {
	return slices.ContainsFunc(q.Groups, func(g workload.ResourceGroup) bool { return slices.Contains(g.Resources, resource) })
}
