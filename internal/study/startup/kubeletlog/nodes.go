package kubeletlog

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/ksim/ksim/internal/study/startup"
)

// nodes hands each mark to the tracker of its node and test.
type nodes struct {
	Options
	tests map[string][]*window
	hosts map[string]*host
	// latest holds the host that each process id was last seen on.
	latest map[int32]*host
	// outside counts the marks that are in no test.
	outside int
}

// window is a test on one node.
type window struct {
	test string
	end  startup.Time
	// pods is nil until the test has begun.
	pods *tracker
}

func newNodes(options Options) *nodes {
	return &nodes{Options: options, tests: map[string][]*window{}, hosts: map[string]*host{}, latest: map[int32]*host{}}
}

func (n *nodes) add(m *mark) {
	node := cmp.Or(n.Node, n.hostOf(m).node)
	windows, known := n.tests[node]
	if !known {
		windows = n.windows(node, m.at)
		n.tests[node] = windows
	}
	i, _ := slices.BinarySearchFunc(windows, m.at, func(w *window, at startup.Time) int {
		return cmp.Compare(w.end, at)
	})
	// A test begins with the first pod that is added for it.
	isForTest := m.kind == added && !m.static && !isCadvisor(m.namespace, m.name)
	if i < len(windows) && windows[i].pods == nil && isForTest {
		windows[i].pods = newTracker()
	}
	if i < len(windows) && windows[i].pods != nil {
		windows[i].pods.add(m)
	} else if m.kind != removed {
		n.outside++
	}
}

// windows lists a node's tests by their ends. An end with no year takes the one nearest to now.
func (n *nodes) windows(node string, now startup.Time) []*window {
	if len(n.Tests) == 0 {
		return []*window{{test: startup.WholeLog, end: math.MaxInt64, pods: newTracker()}}
	}
	var windows []*window
	for _, t := range n.Tests {
		if t.Node == "" || t.Node == node {
			windows = append(windows, &window{test: t.Name, end: t.endNear(now)})
		}
	}
	slices.SortStableFunc(windows, byEnd)
	return windows
}

func byEnd(a, b *window) int { return cmp.Compare(a.end, b.end) }

func (n *nodes) names() []string { return slices.Sorted(maps.Keys(n.tests)) }

func (n *nodes) set() startup.Set {
	var set startup.Set
	for _, node := range n.names() {
		for _, w := range n.tests[node] {
			if w.pods == nil {
				continue
			}
			if pods := w.pods.finish(); len(pods) > 0 {
				set = append(set, startup.Group{Node: node, Test: w.test, Pods: pods})
			}
		}
	}
	set.Sort()
	return set
}
