package causes

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input/nodepool"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/scenario"
)

func (r Run) hasKarpenter() bool { return r.Scenario.AutoscalerKind() == scenario.Karpenter }

func nodePoolKey(pool string, key ...string) string {
	return tree.JoinPath(append([]string{"autoscaler", "node_pools", pool}, key...))
}

// nodePools lists those that the scenario describes, or the one that it has by default. An import may have others.
func (r Run) nodePools() []scenario.KarpenterPool {
	if pools := r.Scenario.Autoscaler.NodePools; len(pools) > 0 || r.Scenario.Import != nil {
		return pools
	}
	return []scenario.KarpenterPool{{Name: nodepool.DefaultName}}
}

func (r Run) nodePoolBootTime() string {
	if pools := r.nodePools(); len(pools) == 1 {
		return nodePoolKey(pools[0].Name, "boot_time")
	}
	return "autoscaler.node_pools.NAME.boot_time"
}

func adviseLaunches(bootTime string) Advice {
	return remedy("To change it, lower %s, or raise consolidate_after so that nodes with room stay longer.", bootTime)
}

// adviseLimits says why Karpenter did not make the room.
func adviseLimits(r Run) Advice {
	var keys []string
	for _, name := range r.Result.PoolsAtMax {
		if slices.ContainsFunc(r.autoscaledPools(), func(p scenario.NodePool) bool { return p.Name == name }) {
			keys = append(keys, tree.JoinPath([]string{"nodes", name, "max"}))
		} else {
			keys = append(keys, nodePoolKey(name, "limits"))
		}
	}
	if len(keys) > 0 {
		return remedy("Karpenter could launch no more, so raise %s.", strings.Join(keys, " or "))
	}
	return remedy("No limit held Karpenter back, so see the warnings for pods that fit no type. " +
		"If there is none, the scheduler gave the room to other pods than those that Karpenter made it for.")
}

func relaxLaunches(r Run) []string {
	var bootTimes []string
	for _, pool := range r.nodePools() {
		bootTime := nodepool.DefaultBootTime
		if pool.BootTime != nil {
			bootTime = *pool.BootTime
		}
		bootTimes = append(bootTimes, sooner(nodePoolKey(pool.Name, "boot_time"), bootTime)...)
	}
	return bootTimes
}

func relaxBatches(r Run) Relaxation {
	a := r.Scenario.Autoscaler
	return Relaxation{
		Name: "batch window",
		Real: "karpenter --batch-idle-duration and --batch-max-duration",
		Set: slices.Concat(
			sooner("autoscaler.batch_idle_duration", a.BatchIdleDuration),
			sooner("autoscaler.batch_max_duration", a.BatchMaxDuration),
		),
	}
}

func relaxLimits(r Run) Relaxation {
	found := Relaxation{Name: "NodePool limits", Real: "each NodePool's spec.limits"}
	if !r.hasKarpenter() {
		return found
	}
	for _, pool := range r.nodePools() {
		limits := pool.Limits
		if limits == nil {
			continue
		}
		raise := func(key, value string) {
			found.Set = append(found.Set, nodePoolKey(pool.Name, "limits", key)+"="+value)
		}
		if limits.CPU != nil {
			raise("cpu", fmt.Sprintf("%dm", hardwareFactor**limits.CPU))
		}
		if limits.Memory != nil {
			raise("memory", quantity(hardwareFactor**limits.Memory))
		}
		if limits.GPU != nil {
			raise("gpu", fmt.Sprint(hardwareFactor**limits.GPU))
		}
		if limits.Nodes != nil {
			raise("nodes", fmt.Sprint(hardwareFactor**limits.Nodes))
		}
	}
	return found
}
