package kubeletlog

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/study/startup"
)

// host is a name that lines give their machine. One machine has several if it is renamed while its kubelet runs.
type host struct {
	// node is the machine's first name.
	node        string
	first, last startup.Time
	// before is the host that last had the same process id when this one began, while that may be the same machine.
	before *host
}

// hostOf returns the host of a mark. A process id alone does not show that a host was renamed,
// since machines that boot from one image often give their kubelets the same.
func (n *nodes) hostOf(m *mark) *host {
	h, known := n.hosts[m.node]
	if !known {
		h = &host{node: m.node, first: m.at, before: n.latest[m.process]}
		n.hosts[m.node] = h
	}
	switch before := h.before; {
	case before == nil || n.Node != "":
	case before.last > h.first: // Both were logging at once.
		h.before = nil
	case differByDomain(h.node, before.node) || m.kind != added && n.knows(before.node, m) && !n.knows(h.node, m):
		n.merge(h.node, before.node)
		h.node = before.node
		h.before = nil
	}
	h.last = m.at
	n.latest[m.process] = h
	return h
}

func (n *nodes) knows(node string, m *mark) bool {
	return slices.ContainsFunc(n.tests[node], func(w *window) bool { return w.pods != nil && w.pods.knows(m) })
}

// merge moves the pods that a machine has had under its new name to its old one.
func (n *nodes) merge(from, to string) {
	for _, w := range n.tests[from] {
		i := slices.IndexFunc(n.tests[to], func(old *window) bool { return old.test == w.test })
		switch {
		case w.pods == nil:
		case i < 0:
			n.tests[to] = append(n.tests[to], w)
		case n.tests[to][i].pods == nil:
			n.tests[to][i].pods = w.pods
		default:
			n.tests[to][i].pods.takeOver(w.pods)
		}
	}
	delete(n.tests, from)
	slices.SortStableFunc(n.tests[to], byEnd)
}

func differByDomain(a, b string) bool {
	return strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+".")
}
