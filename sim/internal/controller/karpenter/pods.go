package karpenter

import (
	"slices"
	"time"

	"github.com/ksim/ksim/internal/input/annotation"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/scenario"
)

// Follows pkg/utils/pod/scheduling.go and pkg/utils/pdb.

// isReschedulable picks the pods that would need a place elsewhere. A StatefulSet makes a new one only once the old has gone.
func (k *karpenter) isReschedulable(p *fleet.Pod) bool {
	if p.StaysWithNode() {
		return false
	}
	return !p.Terminating || k.SetOf(p) != nil && k.SetOf(p).Kind == scenario.KindStatefulSet
}

// appendMovable lists the pods of a node that Karpenter makes room for. It makes none for those that it can never evict.
func (k *karpenter) appendMovable(pods []*fleet.Pod, n *node) []*fleet.Pod {
	for _, p := range n.Pods {
		if !k.isReschedulable(p) || n.hasGuards && (k.isProtected(p) || isHeldBy(p, allowsNoneEver)) {
			continue
		}
		if len(p.Claims) > 0 {
			k.Resolve(p)
		}
		pods = append(pods, p)
	}
	return pods
}

// protectedUntil returns when a pod's do-not-disrupt runs out. It is 0 if the pod has none.
func protectedUntil(p *fleet.Pod) engine.Time {
	value, has := p.Annotations[annotation.DoNotDisrupt]
	if !has || p.Terminating {
		return 0
	}
	if value == "true" {
		return engine.Forever
	}
	if d, err := time.ParseDuration(value); err == nil && d > p.Origin.Age {
		return p.Started.Add(d - p.Origin.Age)
	}
	return 0
}

func (k *karpenter) isProtected(p *fleet.Pod) bool { return k.Engine.Now() < protectedUntil(p) }

// isDrained picks the pods that a drain takes. One that tolerates the taint would only come back.
func isDrained(p *fleet.Pod) bool {
	return !p.Origin.Static && nodematch.BarredStatuses(p.Spec)&cluster.Disrupted != 0
}

// isHeldBy reports whether a pod has two budgets, or one that is strict in the given way.
func isHeldBy(p *fleet.Pod, isStrict func(*cluster.Budget) bool) bool {
	if len(p.Budgets) == 0 || p.Terminating || !isDrained(p) {
		return false
	}
	if len(p.Budgets) > 1 {
		return true
	}
	return isStrict(p.Budgets[0]) && (p.IsReady || !p.Budgets[0].AlwaysEvictsUnready)
}

func allowsNoneNow(b *cluster.Budget) bool { return b.Allowed() <= 0 }

// allowsNoneEver is true of a maxUnavailable of 0 and a minAvailable of 100%.
func allowsNoneEver(b *cluster.Budget) bool {
	const many = 1 << 20
	return b.ByScale && b.MustStay(many) == many
}

func isCritical(p *fleet.Pod) bool {
	return slices.Contains([]string{"system-cluster-critical", "system-node-critical"}, p.Spec.PriorityClassName)
}
