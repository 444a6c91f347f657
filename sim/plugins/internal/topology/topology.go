// Package topology numbers the domains of node labels, and finds the templates
// that a selector matches, so that plugins can count pods by domain as they come and go.
package topology

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/ksim/ksim/sim/cluster"
)

// Domains numbers the values that nodes have for one label.
type Domains struct {
	// Of gives each node's domain. Nodes without the label share the last, which is Missing.
	Of      []int32
	Missing int32
	// Complete is set if no node lacks the label.
	Complete bool
}

// Index answers questions about a run's nodes and templates, and remembers the answers.
type Index struct {
	nodes     []cluster.Node
	templates []*cluster.Template
	domains   map[string]*Domains
	byLabel   map[label][]*cluster.Template
}

type label struct{ key, value string }

// NewIndex returns an index.
func NewIndex(nodes []cluster.Node, templates []*cluster.Template) *Index {
	x := &Index{
		nodes:     nodes,
		templates: templates,
		domains:   map[string]*Domains{},
		byLabel:   map[label][]*cluster.Template{},
	}
	for _, t := range templates {
		for key, value := range t.Labels {
			x.byLabel[label{key, value}] = append(x.byLabel[label{key, value}], t)
		}
	}
	return x
}

// Domains returns the domains of a label.
func (x *Index) Domains(key string) *Domains {
	if d := x.domains[key]; d != nil {
		return d
	}
	d := &Domains{Of: make([]int32, len(x.nodes))}
	ids := map[string]int32{}
	const unlabelled = -1
	for i := range x.nodes {
		d.Of[i] = unlabelled
		if value, has := x.nodes[i].Labels[key]; has {
			id, seen := ids[value]
			if !seen {
				id = int32(len(ids))
				ids[value] = id
			}
			d.Of[i] = id
		}
	}
	d.Missing = int32(len(ids))
	for i, id := range d.Of {
		if id == unlabelled {
			d.Of[i] = d.Missing
		}
	}
	d.Complete = !slices.Contains(d.Of, d.Missing)
	x.domains[key] = d
	return d
}

// Matching lists the templates, of any namespace, whose labels a selector matches.
// It looks only among those with the rarest label that the selector demands.
func (x *Index) Matching(selector labels.Selector) []*cluster.Template {
	candidates := x.templates
	requirements, selectable := selector.Requirements()
	if !selectable {
		return nil
	}
	for _, r := range requirements {
		op, values := r.Operator(), r.ValuesUnsorted()
		exact := op == selection.Equals || op == selection.DoubleEquals || op == selection.In
		if exact && len(values) == 1 {
			if holders := x.byLabel[label{r.Key(), values[0]}]; len(holders) < len(candidates) {
				candidates = holders
			}
		}
	}
	var matching []*cluster.Template
	for _, t := range candidates {
		if selector.Matches(labels.Set(t.Labels)) {
			matching = append(matching, t)
		}
	}
	return matching
}
