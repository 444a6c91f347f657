package quota

import "slices"

// Charge adds to what a queue uses.
func (n *Node) Charge(usage Usage) {
	for _, amount := range usage {
		n.change(amount.Cell, amount.Value)
	}
}

// Refund undoes Charge.
func (n *Node) Refund(usage Usage) {
	for _, amount := range usage {
		n.change(amount.Cell, -amount.Value)
	}
}

// change passes on to each parent only the use above what its child keeps.
func (n *Node) change(cell Cell, by int64) {
	for ; n != nil && by != 0; n = n.Parent {
		a := &n.accounts[cell]
		before := max(0, a.used-a.kept)
		a.used += by
		by = max(0, a.used-a.kept) - before
	}
}

func (a *account) unusedKept() int64 { return max(0, a.kept-a.used) }

// Available returns how much more a queue could take now.
func (n *Node) Available(cell Cell) int64 { return max(0, n.available(cell)) }

// available is negative where an import has admitted more than there is.
func (n *Node) available(cell Cell) int64 {
	a := &n.accounts[cell]
	if n.Parent == nil {
		return a.quota - a.used
	}
	return min(a.unusedKept()+n.Parent.available(cell), a.ceiling-a.used)
}

// Potential returns how much a node could take if nothing in its tree were in use.
func (n *Node) Potential(cell Cell) int64 {
	a := &n.accounts[cell]
	if n.Parent == nil {
		return a.quota
	}
	return min(a.kept+n.Parent.Potential(cell), a.ceiling)
}

// Quota returns a queue's nominal quota, or for a cohort all that is pooled in it.
func (n *Node) Quota(cell Cell) int64 { return n.accounts[cell].quota }

// Unused returns Quota less what is in use. It is negative while the node borrows.
func (n *Node) Unused(cell Cell) int64 { return n.accounts[cell].quota - n.accounts[cell].used }

// BelowLimit returns how much more a node may take before it reaches its borrowing limit.
func (n *Node) BelowLimit(cell Cell) int64 { return n.accounts[cell].ceiling - n.accounts[cell].used }

// Fits reports whether all of a usage is available.
func (n *Node) Fits(usage Usage) bool {
	return !slices.ContainsFunc(usage, func(a Amount) bool { return a.Value > n.Available(a.Cell) })
}

// Covers reports whether the node's unused quota would do for a usage, with no borrowing.
func (n *Node) Covers(usage Usage) bool {
	return !slices.ContainsFunc(usage, func(a Amount) bool { return a.Value > n.Unused(a.Cell) })
}

// Borrows reports whether the node uses more than its quota of any of the cells.
func (n *Node) Borrows(cells []Cell) bool {
	return slices.ContainsFunc(cells, func(cell Cell) bool { return n.Unused(cell) < 0 })
}

// ChargedToParent returns the part of a usage that the node's kept quota would not take.
func (n *Node) ChargedToParent(usage Usage) Usage {
	rest := slices.Clone(usage)
	for i, amount := range rest {
		rest[i].Value = max(0, amount.Value-n.accounts[amount.Cell].unusedKept())
	}
	return rest
}

// Level returns how far a queue must reach for an amount: the height of the lowest node whose unused quota covers it,
// or else that of the root. isBelowRoot is set if a node other than the root covers it.
func (n *Node) Level(amount Amount) (level int, isBelowRoot bool) {
	for ; n.Parent != nil; n = n.Parent {
		if amount.Value <= n.Unused(amount.Cell) {
			return n.height, true
		}
		amount.Value -= n.accounts[amount.Cell].unusedKept()
	}
	return n.height, false
}

// Holds reports whether a node is this one, or lies below it.
func (n *Node) Holds(other *Node) bool {
	for other != nil && other != n {
		other = other.Parent
	}
	return other == n
}

// Branch returns the highest node above or at n that does not hold another queue of its tree.
func (n *Node) Branch(other *Node) *Node {
	for !n.Parent.Holds(other) {
		n = n.Parent
	}
	return n
}
