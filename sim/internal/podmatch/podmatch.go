// Package podmatch says how pods stand to each other: which ones a selector picks, and whose host ports conflict.
package podmatch

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/ksim/ksim/sim/cluster"
)

// Selector compiles a pod's selector, narrowed to the pods that share, or do not
// share, its own values of some labels. One that is absent or invalid matches nothing.
func Selector(spec *metav1.LabelSelector, own map[string]string, same, different []string) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil || spec == nil {
		return labels.Nothing()
	}
	narrow := func(keys []string, op selection.Operator) {
		for _, key := range keys {
			if value, has := own[key]; has {
				if r, err := labels.NewRequirement(key, op, []string{value}); err == nil {
					selector = selector.Add(*r)
				}
			}
		}
	}
	narrow(same, selection.In)
	narrow(different, selection.NotIn)
	return selector
}

// Describe spells a selector, so that equal ones can share their counts.
func Describe(selector labels.Selector) string {
	if _, selectable := selector.Requirements(); !selectable {
		return "nothing at all"
	}
	return selector.String()
}

// Term is a pod affinity term, as one template means it.
type Term struct {
	TopologyKey                 string
	Selector, namespaceSelector labels.Selector
	namespaces                  []string
}

// NewTerm compiles one of a template's terms.
func NewTerm(t *cluster.Template, spec *corev1.PodAffinityTerm) Term {
	compiled := Term{
		TopologyKey:       spec.TopologyKey,
		Selector:          Selector(spec.LabelSelector, t.Labels, spec.MatchLabelKeys, spec.MismatchLabelKeys),
		namespaceSelector: Selector(spec.NamespaceSelector, nil, nil, nil),
		namespaces:        spec.Namespaces,
	}
	if len(spec.Namespaces) == 0 && spec.NamespaceSelector == nil {
		compiled.namespaces = []string{t.Namespace}
	}
	return compiled
}

// Matches reports whether the term picks a template's pods.
func (m Term) Matches(t *cluster.Template) bool {
	inNamespace := slices.Contains(m.namespaces, t.Namespace) || m.namespaceSelector.Matches(labels.Set(t.NamespaceLabels))
	return inNamespace && m.Selector.Matches(labels.Set(t.Labels))
}

func (m Term) String() string {
	return fmt.Sprintf("%q", []string{
		m.TopologyKey, Describe(m.Selector), Describe(m.namespaceSelector), fmt.Sprint(m.namespaces),
	})
}
