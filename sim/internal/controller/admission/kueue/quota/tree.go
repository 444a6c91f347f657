// Package quota is Kueue's arithmetic: what the queues and cohorts of a tree have, use, lend and may borrow.
//
// Follows resource_node.go and fair_sharing.go in pkg/cache/scheduler of Kueue, v0.19.2.
package quota

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
)

// Unbounded is where amounts are capped, so that a few of them can be added without overflow.
const Unbounded = 1 << 60

// Cell numbers a pair of a flavor and a resource. All sums are for one Cell.
type Cell int

// Amount is some of one Cell.
type Amount struct {
	Cell  Cell
	Value int64
}

// Usage is what a Workload takes. It names a Cell at most once.
type Usage []Amount

// Forest is all of a run's queues and cohorts.
type Forest struct {
	// Queues is in the order of workload.Admission.Queues.
	Queues []*Node
	nodes  []*Node
	cells  map[pair]Cell
	pairs  []pair // by Cell
}

type pair struct {
	flavor   *workload.Flavor
	resource cluster.Resource
}

// Node is a queue or a cohort.
type Node struct {
	Name            string
	Parent, Root    *Node
	Cohorts, Queues []*Node
	// Index is a queue's place in Forest.Queues.
	Index int
	spec  *workload.Holder
	// height is the distance to the furthest leaf below.
	height   int
	accounts []account // by Cell
	lent     []lentResource
}

// account is a node's figures for one Cell.
type account struct {
	// quota is the node's own, and what its children pool in it.
	quota int64
	// kept is the part of quota that it does not pool in its parent.
	kept int64
	// ceiling is quota plus the borrowing limit.
	ceiling int64
	// used is, for a cohort, what its children use beyond what they keep.
	used int64
}

// NewForest returns the queues and cohorts, with nothing in use. The cohorts must form no cycle.
func NewForest(a *workload.Admission) *Forest {
	f := &Forest{cells: map[pair]Cell{}}
	cohorts := map[*workload.Cohort]*Node{}
	for _, cohort := range a.Cohorts {
		cohorts[cohort] = f.add(&cohort.Holder)
	}
	for _, cohort := range a.Cohorts {
		if parent := cohorts[cohort.Parent]; parent != nil {
			cohorts[cohort].Parent = parent
			parent.Cohorts = append(parent.Cohorts, cohorts[cohort])
		}
	}
	for i, queue := range a.Queues {
		n := f.add(&queue.Holder)
		n.Index = i
		n.Parent = cohorts[queue.Parent]
		if n.Parent != nil {
			n.Parent.Queues = append(n.Parent.Queues, n)
		}
		f.Queues = append(f.Queues, n)
	}
	for _, n := range f.nodes {
		if n.Parent == nil {
			f.sumUp(n, n)
		}
	}
	for _, n := range f.nodes {
		n.lent = f.lentTo(n)
	}
	return f
}

func (f *Forest) add(spec *workload.Holder) *Node {
	for key := range quotasOf(spec) {
		if _, known := f.cells[key]; !known {
			f.cells[key] = Cell(len(f.pairs))
			f.pairs = append(f.pairs, key)
		}
	}
	n := &Node{Name: spec.Name, spec: spec}
	f.nodes = append(f.nodes, n)
	return n
}

func quotasOf(spec *workload.Holder) iter.Seq2[pair, workload.Quota] {
	return func(yield func(pair, workload.Quota) bool) {
		for _, group := range spec.Groups {
			for _, flavor := range group.Flavors {
				for i, resource := range group.Resources {
					if !yield(pair{flavor.Flavor, resource}, flavor.Quotas[i]) {
						return
					}
				}
			}
		}
	}
}

// sumUp fills in the quotas of a subtree.
func (f *Forest) sumUp(n, root *Node) {
	n.Root = root
	n.accounts = slices.Repeat([]account{{ceiling: Unbounded}}, len(f.pairs))
	for _, child := range slices.Concat(n.Cohorts, n.Queues) {
		f.sumUp(child, root)
		n.height = max(n.height, child.height+1)
		for cell, pooled := range child.accounts {
			n.accounts[cell].quota = sum(n.accounts[cell].quota, pooled.quota-pooled.kept)
		}
	}
	for key, own := range quotasOf(n.spec) {
		a := &n.accounts[f.cells[key]]
		a.quota = sum(a.quota, own.Nominal)
		a.kept = max(0, a.quota-own.LendingLimit)
		a.ceiling = sum(a.quota, own.BorrowingLimit)
	}
}

func sum(a, b int64) int64 { return min(Unbounded, min(a, Unbounded)+min(b, Unbounded)) }

// Cell returns the number of a pair that some queue or cohort has quota of.
func (f *Forest) Cell(flavor *workload.Flavor, resource cluster.Resource) Cell {
	return f.cells[pair{flavor, resource}]
}

// Flavor returns a cell's flavor.
func (f *Forest) Flavor(cell Cell) *workload.Flavor { return f.pairs[cell].flavor }

// Resource returns a cell's resource.
func (f *Forest) Resource(cell Cell) cluster.Resource { return f.pairs[cell].resource }

// Check compares what each node has in use with a recount. usage yields what the Workloads of each queue take.
func (f *Forest) Check(usage iter.Seq2[*Node, Usage]) error {
	used := map[*Node][]int64{}
	for _, n := range f.nodes {
		used[n] = make([]int64, len(f.pairs))
	}
	for queue, amounts := range usage {
		for _, amount := range amounts {
			used[queue][amount.Cell] += amount.Value
		}
	}
	lowestFirst := slices.SortedStableFunc(slices.Values(f.nodes), func(a, b *Node) int { return a.height - b.height })
	for _, n := range lowestFirst {
		for cell, a := range n.accounts {
			if a.used != used[n][cell] {
				return fmt.Errorf("%s has %d of resource %d in the flavor %s in use, but its Jobs add up to %d",
					n.Name, a.used, f.pairs[cell].resource, f.pairs[cell].flavor.Name, used[n][cell])
			}
			if n.Parent != nil {
				used[n.Parent][cell] += max(0, a.used-a.kept)
			}
		}
	}
	return nil
}
