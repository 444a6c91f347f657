package quota

import "cmp"

// lentResource is one resource in all its flavors, with the most of it that a node's parent could lend.
type lentResource struct {
	cells []Cell
	most  int64
}

func (f *Forest) lentTo(n *Node) []lentResource {
	if n.Parent == nil {
		return nil
	}
	var lent []lentResource
	for cell, key := range f.pairs {
		for int(key.resource) >= len(lent) {
			lent = append(lent, lentResource{})
		}
		l := &lent[key.resource]
		l.cells = append(l.cells, Cell(cell))
		l.most = sum(l.most, n.Parent.Potential(Cell(cell)))
	}
	return lent
}

// Share is a node's dominant resource share: how much it borrows of what it could, for its weight.
type Share struct {
	IsBorrowing   bool
	ratio, weight float64
}

// Share returns the node's present share.
func (n *Node) Share() Share {
	share := Share{weight: n.spec.Weight}
	for _, lent := range n.lent {
		var borrowed int64
		for _, cell := range lent.cells {
			borrowed += max(0, -n.Unused(cell))
		}
		share.IsBorrowing = share.IsBorrowing || borrowed > 0
		if lent.most > 0 {
			// Kueue counts in thousandths, and ties depend on how that rounds.
			share.ratio = max(share.ratio, float64(borrowed)*1000/float64(lent.most))
		}
	}
	return share
}

// Compare orders shares from the lowest. Borrowers of weight 0 rank above all others.
func (s Share) Compare(other Share) int {
	if s.isInfinite() && other.isInfinite() {
		return cmp.Compare(s.ratio, other.ratio)
	}
	return cmp.Compare(s.weighted(), other.weighted())
}

func (s Share) isInfinite() bool { return s.weight == 0 && s.ratio > 0 }

func (s Share) weighted() float64 {
	if s.ratio == 0 {
		return 0
	}
	return s.ratio / s.weight
}
