package cycle

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/quota"
)

// inOrder yields a cycle's heads. Under fair sharing each choice depends on what was charged for the heads before it.
func (s *Scheduler) inOrder(heads []*Attempt) iter.Seq[*Attempt] {
	if s.strategies == nil || len(heads) == 1 {
		return slices.Values(slices.SortedFunc(slices.Values(heads), func(a, b *Attempt) int {
			return cmp.Or(cmp.Compare(a.assignment.level, b.assignment.level), byPriorityThenAge(a.Workload, b.Workload))
		}))
	}
	return func(yield func(*Attempt) bool) {
		left := map[*quota.Node]*Attempt{}
		for _, head := range heads {
			left[head.Queue.Quota] = head
		}
		for _, head := range heads {
			for left[head.Queue.Quota] != nil {
				winner := tournament(head.Queue.Quota.Root, left)
				delete(left, winner.Queue.Quota)
				if !yield(winner) {
					return
				}
			}
		}
	}
}

// contender is a head, and how the branch that it stands for would do once it was admitted.
type contender struct {
	*Attempt
	borrowsForIt bool
	share        quota.Share
}

// tournament returns the head that goes next in a subtree, or nil. It follows pkg/scheduler/fair_sharing_iterator.go.
func tournament(n *quota.Node, left map[*quota.Node]*Attempt) *Attempt {
	best := contender{Attempt: left[n]}
	for _, children := range [][]*quota.Node{n.Cohorts, n.Queues} {
		for _, child := range children {
			head := tournament(child, left)
			if head == nil {
				continue
			}
			if c := contend(head, child); best.Attempt == nil || c.beats(best) {
				best = c
			}
		}
	}
	return best.Attempt
}

func contend(head *Attempt, branch *quota.Node) contender {
	usage := head.assignment.usage
	head.Queue.Quota.Charge(usage)
	defer head.Queue.Quota.Refund(usage)
	borrows := slices.ContainsFunc(usage, func(a quota.Amount) bool { return branch.Unused(a.Cell) < 0 })
	return contender{head, borrows, branch.Share()}
}

func (c contender) beats(other contender) bool {
	return cmp.Or(
		trueFirst(other.borrowsForIt, c.borrowsForIt), c.share.Compare(other.share), byPriorityThenAge(c.Workload, other.Workload),
	) < 0
}
