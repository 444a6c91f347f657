package imported

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/sim/cluster"
)

// selectors holds the objects that pick pods by their labels, by namespace.
type selectors struct {
	namespaces map[string]map[string]string
	services   map[string][]labels.Set
	budgets    map[string][]budget
}

type budget struct {
	*cluster.Budget
	selector labels.Selector
}

func (im *Import) indexSelectors() {
	im.selectors = selectors{map[string]map[string]string{}, map[string][]labels.Set{}, map[string][]budget{}}
	for _, ns := range im.Namespaces {
		im.namespaces[ns.Name] = ns.Labels
	}
	for _, s := range im.Services {
		if s.Spec.Selector != nil {
			im.services[s.Namespace] = append(im.services[s.Namespace], s.Spec.Selector)
		}
	}
	for _, b := range im.Budgets {
		policy := b.Spec.UnhealthyPodEvictionPolicy
		counted := &cluster.Budget{
			MustStay:            mustStay(b.Spec),
			ByScale:             b.Spec.MinAvailable == nil || b.Spec.MinAvailable.Type == intstr.String,
			AlwaysEvictsUnready: policy != nil && *policy == policyv1.AlwaysAllow,
		}
		im.budgets[b.Namespace] = append(im.budgets[b.Namespace], budget{counted, parse(b.Spec.Selector)})
	}
}

// parse needs no error, since the reader has refused bad selectors.
func parse(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return parsed
}

func mustStay(spec policyv1.PodDisruptionBudgetSpec) func(int) int {
	return func(expected int) int {
		if spec.MaxUnavailable != nil {
			spare, _ := intstr.GetScaledValueFromIntOrPercent(spec.MaxUnavailable, expected, true)
			return expected - spare
		}
		stay, _ := intstr.GetScaledValueFromIntOrPercent(spec.MinAvailable, expected, true) // 0 if it is absent too
		return stay
	}
}

// Select gives a template, imported or the scenario's own, what the imported
// namespaces, Services and disruption budgets say of its pods.
func (im *Import) Select(t *cluster.Template) {
	own := labels.Set(t.Labels)
	if known := im.namespaces[t.Namespace]; known != nil {
		t.NamespaceLabels = known
	}
	for _, b := range im.budgets[t.Namespace] {
		if b.selector.Matches(own) {
			t.Budgets = append(t.Budgets, b.Budget)
		}
	}
	for _, service := range im.services[t.Namespace] {
		if selector := labels.SelectorFromValidatedSet(service); selector.Matches(own) {
			requirements, _ := selector.Requirements()
			t.Peers = cmp.Or(t.Peers, labels.NewSelector()).Add(requirements...)
		}
	}
}
