// Package cohort keeps pods in the order of their last failure, and fails any number of them again in one step.
//
// A List is a treap: a binary tree in the order of the pods, which random weights keep shallow. What happens to a
// whole subtree is noted at its root, and handed down only when somebody goes there. So each operation takes a
// time that grows with the logarithm of the length.
package cohort

import (
	"sort"
	"time"

	"github.com/ksim/ksim/sim/engine"
)

// Kinds is a set of up to 64 kinds of pod, a bit each.
type Kinds uint64

// Failure is a pod's last one.
type Failure struct {
	At engine.Time
	// Arrival is the turn in the queue that it gave the pod, and Version that of the cache which the pod was tried on.
	Arrival uint64
	Version int
}

// later returns the failure that comes so many attempts after f.
func (f Failure) later(attempts int, step time.Duration) Failure {
	return Failure{f.At + engine.Time(attempts)*engine.Time(step), f.Arrival + uint64(attempts), f.Version}
}

// Retries sums up the attempts on a pod since it joined.
type Retries struct {
	Count int
	Time  time.Duration
}

// Member is a pod in a List. Its Last and Retries are true only when a List has just returned it.
type Member[P any] struct {
	Pod  P
	Kind Kinds
	// Serial rises by one from each pod of a gang to the next. It is 0 for other pods.
	Serial  uint64
	Last    Failure
	Retries Retries

	left, right, parent *Member[P]
	weight              uint64
	// These cover the subtree. firstSerial is 0 unless its members' serials rise by one.
	size        int
	leftSize    int // It spares a look at the left child, which would miss the processor's cache.
	kinds       Kinds
	firstSerial uint64
	// If isOwing is set, the members below have yet to hear that they failed step apart with this one, and of owed.
	isOwing bool
	owed    Retries
	step    time.Duration
}

// List is a sequence of members. The zero List is empty.
type List[P any] struct{ root *Member[P] }

// Len returns the number of members.
func (l *List[P]) Len() int { return l.root.len() }

// Kinds returns the kinds of the members.
func (l *List[P]) Kinds() Kinds { return l.root.allKinds() }

// Push adds a new member at the back. Only its Pod, Kind, Serial and Last count.
func (l *List[P]) Push(m *Member[P]) {
	weight := uint64(engine.Key(0).Index(int(m.Last.Arrival)))
	*m = Member[P]{Pod: m.Pod, Kind: m.Kind, Serial: m.Serial, Last: m.Last, weight: weight}
	m.sumUp()
	l.setRoot(join(l.root, m))
}

// Append moves all the members of another list to the back.
func (l *List[P]) Append(other *List[P]) {
	l.setRoot(join(l.root, other.root))
	other.root = nil
}

// Merge moves in all the members of another list. Both must be in the order of their arrivals, which it keeps.
func (l *List[P]) Merge(other *List[P]) {
	var merged List[P]
	for l.root != nil && other.root != nil {
		next := other.First().Last.Arrival
		front := l.Cut(l.CountWhile(func(f Failure) bool { return f.Arrival < next }))
		merged.Append(&front)
		*l, *other = *other, *l
	}
	merged.Append(l)
	merged.Append(other)
	*l = merged
}

// First returns the member at the front, or nil.
func (l *List[P]) First() *Member[P] {
	m := l.root
	for m != nil && m.left != nil {
		m.handDown()
		m = m.left
	}
	return m
}

// Cut takes the first n members out, as a list of their own.
func (l *List[P]) Cut(n int) (front List[P]) {
	left, right := split(l.root, n)
	front.setRoot(left)
	l.setRoot(right)
	return front
}

// CutStretch takes out a member that has a Serial, with those behind it whose serials follow on.
func (l *List[P]) CutStretch(from *Member[P]) List[P] {
	front := l.Cut(from.index())
	stretch := l.Cut(l.root.countFrom(from.Serial))
	front.Append(l)
	*l = front
	return stretch
}

// Root returns the member by which its list can be told from others, until that next changes.
func (m *Member[P]) Root() *Member[P] {
	for m.parent != nil {
		m = m.parent
	}
	return m
}

// HasRoot reports whether this is the list that Member.Root stands for.
func (l *List[P]) HasRoot(root *Member[P]) bool { return l.root == root }

// Remove takes out a member that the list holds.
func (l *List[P]) Remove(m *Member[P]) {
	m.handDownFromRoot()
	rest := join(m.left, m.right)
	switch above := m.parent; {
	case above == nil:
		l.setRoot(rest)
	case above.left == m:
		above.setChildren(rest, above.right)
	default:
		above.setChildren(above.left, rest)
	}
	for above := m.parent; above != nil; above = above.parent {
		above.sumUp()
	}
}

// CountWhile counts the members whose last failure meets a condition. All of those must come before the others.
func (l *List[P]) CountWhile(holds func(Failure) bool) (n int) {
	for m := l.root; m != nil; {
		switch {
		case m.isOwing: // All below it failed in step, so their failures follow from its own.
			return n + sort.Search(m.size, func(i int) bool { return !holds(m.Last.later(i-m.leftSize, m.step)) })
		case holds(m.Last):
			n += m.leftSize + 1
			m = m.right
		default:
			m = m.left
		}
	}
	return n
}

// CountWhileOf counts the members before the first that is of none of the given kinds.
func (l *List[P]) CountWhileOf(kinds Kinds) (n int) {
	m := l.root
	for m.allKinds()&^kinds != 0 {
		switch {
		case m.left.allKinds()&^kinds != 0:
			m = m.left
		case m.Kind&kinds == 0:
			return n + m.leftSize
		default:
			n += m.leftSize + 1
			m = m.right
		}
	}
	return n + m.len()
}

// FailAll gives each member one more attempt, of the length of step. They fail one after another, from first on.
func (l *List[P]) FailAll(first Failure, step time.Duration) {
	if m := l.root; m != nil {
		m.fail(first.later(m.leftSize, step), step, Retries{1, step})
	}
}

// Renumber gives the members new arrivals, from first on. It forgets when they failed.
func (l *List[P]) Renumber(first uint64) {
	if m := l.root; m != nil {
		m.fail(Failure{Arrival: first}.later(m.leftSize, 0), 0, Retries{})
	}
}

func (l *List[P]) setRoot(m *Member[P]) {
	l.root = m
	if m != nil {
		m.parent = nil
	}
}
