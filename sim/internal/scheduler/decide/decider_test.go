package decide_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/plugins"
)

func TestTheFastDeciderMatchesTheNaiveOne(t *testing.T) {
	// Sampling begins at 100 nodes, and a block holds 64.
	sizes := rapid.OneOf(rapid.IntRange(0, 12), rapid.IntRange(60, 150), rapid.IntRange(150, 450))
	rapid.Check(t, func(t *rapid.T) {
		w := newPair(t, sizes.Draw(t, "nodes"), rapid.IntRange(1, 12).Draw(t, "classes"))
		w.fast.KeepMemos(rapid.SampledFrom([]int{1, 3, 100, 100}).Draw(t, "memos"))
		var running []placement
		for range 300 {
			switch roll := w.random.IntN(100); {
			case roll < 20 && len(running) > 0:
				i := w.random.IntN(len(running))
				w.remove(running[i])
				running = slices.Delete(running, i, i+1)
			case roll < 27 && len(w.nodes) > 0:
				w.toggleCordon(oneOf(w.random, w.nodes...))
			case roll < 35 && len(w.nodes) > 0:
				w.joinOrLeave()
			case roll < 40:
				w.probe(t, oneOf(w.random, w.classes...))
			default:
				if p, ok := w.schedule(t, oneOf(w.random, w.classes...)); ok {
					running = append(running, p)
				}
			}
		}
	})
}

type placement struct {
	node    *node
	naive   *placed
	class   *cluster.Class
	devices cluster.Devices
}

func failure(diagnosis *decide.Diagnosis, examined int) outcome {
	return outcome{Node: -1, Examined: examined, Message: diagnosis.String(), Cause: diagnosis.Cause}
}

func (w *pair) schedule(t *rapid.T, class *cluster.Class) (placement, bool) {
	p, decision := w.podOf[class], w.fast.Decide(&plugins.Pod{Class: class})
	got := outcome{Node: int(decision.Node), Examined: decision.Examined}
	if decision.Node == cluster.NoNode {
		got = failure(decision.Diagnosis, decision.Examined)
	}
	if want := w.decide(p); got != want {
		t.Fatalf("for %+v:\n fast: %+v\nnaive: %+v", *p, got, want)
	}
	if decision.Node == cluster.NoNode {
		return placement{}, false
	}
	n := w.nodes[decision.Node]
	devices, _ := w.state.PickGPUs(decision.Node, class.GPURequest())
	at := placement{n, &placed{p, n.devicesFor(p)}, class, devices}
	n.pods = append(n.pods, at.naive)
	w.state.Add(decision.Node, class, devices)
	w.fast.NodeChanged(decision.Node)
	return at, true
}

func (w *pair) probe(t *rapid.T, class *cluster.Class) {
	p, diagnosis := w.podOf[class], w.fast.Probe(&plugins.Pod{Class: class})
	fits := slices.ContainsFunc(w.order(), func(n *node) bool { return w.fits(p, n) })
	if fits != (diagnosis == nil) || !fits && failure(diagnosis, len(w.order())) != w.explain(p) {
		t.Fatalf("for %+v, Probe says %v, but fits is %v", *p, diagnosis, fits)
	}
}

func (w *pair) remove(p placement) {
	p.node.pods = slices.DeleteFunc(p.node.pods, func(other *placed) bool { return other == p.naive })
	w.state.Remove(cluster.NodeID(p.node.id), p.class, p.devices)
	w.fast.NodeChanged(cluster.NodeID(p.node.id))
}

func (w *pair) toggleCordon(n *node) {
	n.cordoned = !n.cordoned
	w.toggleStatus(n, cluster.Cordoned)
}

// joinOrLeave has a few nodes leave, with whatever pods they hold, or come back.
func (w *pair) joinOrLeave() {
	var nodes []cluster.NodeID
	for range oneOf(w.random, 1, 1, 2, 70) {
		n := oneOf(w.random, w.nodes...)
		nodes = append(nodes, cluster.NodeID(n.id))
		n.absent = !n.absent
		w.toggleStatus(n, cluster.Absent)
	}
	w.fast.NodeSetChanged(nodes...)
	w.start %= max(1, len(w.order()))
}

func (w *pair) toggleStatus(n *node, status cluster.NodeStatus) {
	id := cluster.NodeID(n.id)
	w.state.SetStatus(id, w.state.Status(id)^status)
	w.fast.NodeChanged(id)
}
