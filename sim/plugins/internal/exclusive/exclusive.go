// Package exclusive keeps pods that want the same thing, such as a host port, off the same node.
package exclusive

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
)

type plugin[T any] struct {
	reason    string
	conflicts func(a, b T) bool
	wants     static.PerTemplate[[]T]
	holders   [][]*[]T // by node: what each of its pods holds, if anything
}

// New returns a filter that rejects a node where something that a pod wants conflicts with something held.
func New[T any](
	view *cluster.View, reason string, wants func(*corev1.PodSpec) []T, conflicts func(a, b T) bool,
) plugins.Plugin {
	p := &plugin[T]{reason: reason, conflicts: conflicts, holders: make([][]*[]T, len(view.Nodes()))}
	p.wants.Compile = func(template *cluster.Template) *[]T { return new(wants(template.Spec)) }
	return plugins.Plugin{Filter: p, Tracker: p}
}

func (p *plugin[T]) Reasons() []plugins.Reason {
	return []plugins.Reason{{Text: p.reason, Wakes: plugins.PodRemoved}}
}

func (p *plugin[T]) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if len(*p.wants.For(pod.Template)) == 0 {
		return plugins.Nothing
	}
	return plugins.OneNode
}

func (p *plugin[T]) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	for _, want := range *p.wants.For(pod.Template) {
		clashes := func(held *[]T) bool {
			return slices.ContainsFunc(*held, func(h T) bool { return p.conflicts(want, h) })
		}
		for i, node := range nodes {
			if slices.ContainsFunc(p.holders[node], clashes) {
				verdicts[i] = plugins.Because(0)
			}
		}
	}
}

func (p *plugin[T]) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	switch held := p.wants.For(pod.Template); {
	case len(*held) == 0:
	case delta > 0:
		p.holders[node] = append(p.holders[node], held)
	default:
		i := slices.Index(p.holders[node], held)
		p.holders[node] = slices.Delete(p.holders[node], i, i+1)
	}
}
