package decide

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

const (
	nodeAffinity = "NodeAffinity"
	// otherNodes is the reason on every node that a pod does not name.
	otherNodes = "node(s) didn't satisfy plugin(s) [" + nodeAffinity + "]"
)

// names serves the pods that may only go to nodes that they name. The real scheduler looks at no others.
type names struct {
	honoured bool                      // the profile has NodeAffinity
	ids      map[string]cluster.NodeID // nil until the first use
	nodes    []cluster.NodeID          // a buffer
}

// namedNodes returns, until its next call, the nodes that a pod is held to and that are present.
// That is so for a DaemonSet's pod, and if each term of a required node affinity names a node.
func (d *Decider) namedNodes(pod *plugins.Pod) (nodes []cluster.NodeID, narrowed bool) {
	n := &d.names
	n.nodes = n.nodes[:0]
	add := func(node cluster.NodeID) {
		if d.position[node] >= 0 && !slices.Contains(n.nodes, node) {
			n.nodes = append(n.nodes, node)
		}
	}
	if pod.Only != nil {
		add(*pod.Only)
		return n.nodes, true
	}
	a := pod.Spec.Affinity
	if a == nil || !n.honoured || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil, false
	}
	terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	for _, term := range terms {
		i := slices.IndexFunc(term.MatchFields, func(r corev1.NodeSelectorRequirement) bool {
			return r.Key == metav1.ObjectNameField && r.Operator == corev1.NodeSelectorOpIn
		})
		if i < 0 {
			return nil, false
		}
		for _, name := range term.MatchFields[i].Values {
			if node, known := d.nodeNamed(name); known {
				add(node)
			}
		}
	}
	return n.nodes, len(terms) > 0
}

func (d *Decider) nodeNamed(name string) (cluster.NodeID, bool) {
	if d.names.ids == nil {
		d.names.ids = map[string]cluster.NodeID{}
		for i, node := range d.view.Nodes() {
			d.names.ids[node.Name] = cluster.NodeID(i)
		}
	}
	node, known := d.names.ids[name]
	return node, known
}

// decideAmong is Decide for a pod that names its nodes. With just one, it needs no memo.
func (d *Decider) decideAmong(pod *plugins.Pod, named []cluster.NodeID) Decision {
	d.start = (d.start + len(named)) % max(1, len(d.order))
	decision := Decision{Node: cluster.NoNode, Diagnosis: d.diagnoseAmong(pod, named), Examined: len(named)}
	switch {
	case decision.Diagnosis != nil:
	case len(named) == 1:
		decision.Node = named[0]
	default:
		d.spans = d.spans[:0]
		for _, node := range named {
			position := int(d.position[node])
			d.spans = append(d.spans, span{position / blockSize, 1 << (position % blockSize)})
		}
		m := d.memoFor(pod)
		d.keepFeasible(pod, m, d.spans)
		decision.Node = d.pick(pod, m, len(d.gather(d.spans).nodes))
	}
	return decision
}

// diagnoseAmong says why a pod fits none of the nodes that it names, or returns nil.
func (d *Decider) diagnoseAmong(pod *plugins.Pod, named []cluster.NodeID) *Diagnosis {
	var counted tally
	for _, node := range named {
		r := d.judgeOne(pod, node)
		if r == accepted {
			return nil
		}
		counted.add(r, 1)
	}
	g := &Diagnosis{Cause: record.CauseConstraints, Wakes: plugins.NodeJoined, nodes: len(d.order), filters: d.filters, counts: make([]int32, len(d.diagnosis.counts))}
	for _, t := range counted {
		g.add(t)
	}
	if others := len(d.order) - len(named); others > 0 {
		g.refusal = fmt.Sprint(others, " ", otherNodes)
	}
	return g
}
