package cohort

import "time"

func (m *Member[P]) len() int {
	if m == nil {
		return 0
	}
	return m.size
}

func (m *Member[P]) allKinds() Kinds {
	if m == nil {
		return 0
	}
	return m.kinds
}

func (m *Member[P]) sumUp() {
	size, kinds, first := 1, m.Kind, m.Serial
	if left := m.left; left != nil {
		size += left.size
		kinds |= left.kinds
		first = left.firstSerial
		if first+uint64(left.size) != m.Serial {
			first = 0
		}
	}
	if right := m.right; right != nil {
		size += right.size
		kinds |= right.kinds
		if right.firstSerial != m.Serial+1 {
			first = 0
		}
	}
	m.size = size
	m.leftSize = m.left.len()
	m.kinds = kinds
	m.firstSerial = first
}

// index counts the members before this one in its list.
func (m *Member[P]) index() int {
	before := m.leftSize
	for ; m.parent != nil; m = m.parent {
		if m.parent.right == m {
			before += m.parent.size - m.size
		}
	}
	return before
}

// countFrom counts the first members of a tree whose serials rise by one from the given one.
func (m *Member[P]) countFrom(serial uint64) (n int) {
	for m != nil {
		switch next := serial + uint64(n); {
		case m.firstSerial == next:
			return n + m.size
		case m.left != nil && m.left.firstSerial != next:
			m = m.left
		case m.Serial != next+uint64(m.leftSize):
			return n + m.leftSize
		default:
			n += m.leftSize + 1
			m = m.right
		}
	}
	return n
}

func (m *Member[P]) setChildren(left, right *Member[P]) {
	m.left = left
	m.right = right
	if left != nil {
		left.parent = m
	}
	if right != nil {
		right.parent = m
	}
	m.sumUp()
}

// fail notes some attempts on each member of a subtree, given the last failure of its root.
func (m *Member[P]) fail(last Failure, step time.Duration, retries Retries) {
	m.Last = last
	m.step = step
	m.isOwing = true
	m.Retries.add(retries)
	m.owed.add(retries)
}

func (r *Retries) add(more Retries) {
	r.Count += more.Count
	r.Time += more.Time
}

// handDown brings a member's children up to date. It must come before they are read or moved.
func (m *Member[P]) handDown() {
	if m.isOwing {
		m.payOwed()
	}
}

func (m *Member[P]) payOwed() {
	if left := m.left; left != nil {
		left.fail(m.Last.later(left.leftSize-m.leftSize, m.step), m.step, m.owed)
	}
	if right := m.right; right != nil {
		right.fail(m.Last.later(1+right.leftSize, m.step), m.step, m.owed)
	}
	m.isOwing = false
	m.owed = Retries{}
}

func (m *Member[P]) handDownFromRoot() {
	if m.parent != nil {
		m.parent.handDownFromRoot()
	}
	m.handDown()
}

// join returns a tree with the members of front, and then those of back.
func join[P any](front, back *Member[P]) *Member[P] {
	switch {
	case front == nil:
		return back
	case back == nil:
		return front
	case front.weight > back.weight:
		front.handDown()
		front.setChildren(front.left, join(front.right, back))
		return front
	}
	back.handDown()
	back.setChildren(join(front, back.left), back.right)
	return back
}

// split divides a tree after its first n members.
func split[P any](m *Member[P], n int) (front, back *Member[P]) {
	switch n {
	case 0:
		return nil, m
	case m.size:
		return m, nil
	}
	m.handDown()
	if n <= m.leftSize {
		front, back = split(m.left, n)
		m.setChildren(back, m.right)
		return front, m
	}
	front, back = split(m.right, n-m.leftSize-1)
	m.setChildren(m.left, front)
	return m, back
}
