// Follows PreFilter in pkg/scheduler/framework/plugins/nodeaffinity, v1.37.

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
	// notNamedReason is the reason on every node that a pod does not name.
	notNamedReason = "node(s) didn't satisfy plugin(s) [" + nodeAffinity + "]"
)

// preFilter serves the pods that may only go to nodes that they name. The real scheduler looks at no others.
type preFilter struct {
	enabled bool                      // the profile has NodeAffinity
	ids     map[string]cluster.NodeID // nil until the first use
	nodes   []cluster.NodeID          // a buffer
}

// namedNodes returns, until its next call, the nodes that a pod is held to and that are present.
// That is so for a DaemonSet's pod, and if each term of a required node affinity names a node.
func (d *Decider) namedNodes(pod *plugins.Pod) (nodes []cluster.NodeID, narrowed bool) {
	p := &d.preFilter
	p.nodes = p.nodes[:0]
	add := func(node cluster.NodeID) {
		if d.isPresent[node] && !slices.Contains(p.nodes, node) {
			p.nodes = append(p.nodes, node)
		}
	}
	if pod.Only != nil {
		add(*pod.Only)
		return p.nodes, true
	}
	terms := requiredNodeTerms(pod.Spec)
	if len(terms) == 0 || !p.enabled {
		return nil, false
	}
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
	return p.nodes, true
}

func requiredNodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	if required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		return required.NodeSelectorTerms
	}
	return nil
}

func (d *Decider) nodeNamed(name string) (cluster.NodeID, bool) {
	p := &d.preFilter
	if p.ids == nil {
		p.ids = map[string]cluster.NodeID{}
		for i, node := range d.view.Nodes() {
			p.ids[node.Name] = cluster.NodeID(i)
		}
	}
	node, known := p.ids[name]
	return node, known
}

// decideAmong is Decide for a pod that names its nodes. With just one, it needs no memo.
func (d *Decider) decideAmong(pod *plugins.Pod, named []cluster.NodeID) Decision {
	d.start = (d.start + len(named)) % max(1, len(d.order))
	if diagnosis := d.diagnoseAmong(pod, named); diagnosis != nil {
		return Decision{Node: cluster.NoNode, Diagnosis: diagnosis, Examined: len(named)}
	}
	if len(named) == 1 {
		return Decision{Node: named[0], Examined: 1}
	}
	d.spans = d.spans[:0]
	for _, node := range named {
		position := int(d.position[node])
		d.spans = append(d.spans, span{position / blockSize, 1 << (position % blockSize)})
	}
	m := d.memoFor(pod)
	d.keepFeasible(pod, m, d.spans)
	found := len(d.gather(d.spans).nodes)
	return Decision{Node: d.selectHost(pod, m, found), Examined: len(named)}
}

// diagnoseAmong says why a pod fits none of the nodes that it names, or returns nil.
func (d *Decider) diagnoseAmong(pod *plugins.Pod, named []cluster.NodeID) *Diagnosis {
	var counted tally
	for _, node := range named {
		r := d.filterNode(pod, node)
		if r == accepted {
			return nil
		}
		counted.add(r, 1)
	}
	g := &Diagnosis{
		Cause:   record.CauseConstraints,
		Wakes:   plugins.NodeJoined,
		nodes:   len(d.order),
		filters: d.filters,
		counts:  make([]int32, len(d.diagnosis.counts)),
		inReach: make([]int32, len(d.diagnosis.counts)),
	}
	for _, t := range counted {
		g.add(t)
	}
	if others := len(d.order) - len(named); others > 0 {
		g.preFilterMessage = fmt.Sprint(others, " ", notNamedReason)
	}
	return g
}
