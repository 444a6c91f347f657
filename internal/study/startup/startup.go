// Package startup holds the times at which pods passed each step of their start-up on a node,
// whether a kubelet's log or a run gave them.
//
// A step is called a probe, as in Kubernetes' node-perf-dash. It has nothing to do with
// a container's liveness, readiness or startup probe.
package startup

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/record"
)

// WholeLog names the one test of a log or a run that was not cut into tests.
const WholeLog = "all"

// Time is an instant in Unix nanoseconds. Zero is one that is missing.
type Time int64

// Pod is the start-up of one pod.
type Pod struct {
	// Any of these is empty if the log never gives it.
	Namespace, Name, UID string
	// At holds when the pod first passed each probe.
	At [record.NumProbes]Time
	// SandboxReady and Pull are not probes, but they tell the parts of a start-up
	// apart. Only some logs have them.
	SandboxReady Time
	Pull         Pull
}

// Pull is the fetching of an image, with any wait behind other pods' pulls.
type Pull struct{ From, To Time }

// Took returns zero for a pull that never ended, or never began.
func (p Pull) Took() time.Duration { return max(0, time.Duration(p.To-p.From)) }

// Between returns the time from one probe to another, if the pod passed both.
func (p *Pod) Between(from, to record.Probe) (time.Duration, bool) {
	return time.Duration(p.At[to] - p.At[from]), p.At[from] != 0 && p.At[to] != 0
}

// First returns the time of the earliest probe.
func (p *Pod) First() Time {
	var first Time
	for _, at := range p.At {
		if at != 0 && (first == 0 || at < first) {
			first = at
		}
	}
	return first
}

// Group holds the pods of one test on one node.
type Group struct {
	Node, Test string
	Pods       []*Pod
}

// Set is the start-ups of all the pods of a run, or of some logs.
type Set []Group

// Sort orders the nodes by name and the pods by time. A node's tests keep their order.
func (s Set) Sort() {
	slices.SortStableFunc(s, func(a, b Group) int { return cmp.Compare(a.Node, b.Node) })
	for _, g := range s {
		slices.SortStableFunc(g.Pods, func(a, b *Pod) int {
			if order := cmp.Compare(a.First(), b.First()); order != 0 {
				return order
			}
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID))
		})
	}
}

// Pods yields the pods of every group.
func (s Set) Pods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, g := range s {
			for _, p := range g.Pods {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Times returns when pods passed a probe, in ascending order.
func (s Set) Times(probe record.Probe) []Time {
	var times []Time
	for p := range s.Pods() {
		if p.At[probe] != 0 {
			times = append(times, p.At[probe])
		}
	}
	slices.Sort(times)
	return times
}
