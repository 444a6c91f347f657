package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// autoscaledPools lists the pools that an autoscaler may grow.
func (r Run) autoscaledPools() (pools []scenario.NodePool) {
	for _, pool := range r.Scenario.Nodes {
		if r.isAutoscaled(&pool) {
			pools = append(pools, pool)
		}
	}
	return pools
}

func (r Run) isAutoscaled(pool *scenario.NodePool) bool {
	return pool.Max != nil && r.Scenario.AutoscalerKind() != scenario.NoAutoscaler && !r.Scenario.HasCatalogue()
}

// poolThatRanDry returns the first pool with an order that failed. Karpenter falls back within seconds
// where it can, so its failures count only if they outnumber its launches.
func (r Run) poolThatRanDry() (pool string) {
	refused, added := 0, 0
	for _, row := range r.Result.Scaling {
		switch row.Action {
		case record.ScalingRefused:
			pool = cmp.Or(pool, row.Target)
			refused++
		case record.ScalingAdd:
			added++
		}
	}
	if r.hasKarpenter() && refused <= added {
		return ""
	}
	return pool
}

func adviseProvisioning(r Run) Advice {
	if pool := r.poolThatRanDry(); pool != "" {
		return remedy("Orders for %s failed, so give the autoscaler another pool to fall back on. "+
			"The scaling table has each order.", pool)
	}
	pools := r.autoscaledPools()
	key := "nodes.NAME.boot_time"
	if len(pools) == 1 {
		key = "nodes." + pools[0].Name + ".boot_time (now " + r.Spelling.Seconds(pools[0].BootTime.Seconds()) + ")"
	}
	switch {
	case r.Scenario.HasCatalogue():
		return adviseLaunches(r.nodePoolBootTime())
	case r.hasKarpenter():
		return adviseLaunches(key)
	}
	return remedy("To change it, lower %s, or keep spare nodes with a higher count and min.", key)
}

// adviseAutoscaledNodes says why the autoscaler did not make the room.
func adviseAutoscaledNodes(r Run) Advice {
	var keys []string
	for _, pool := range r.autoscaledPools() {
		if slices.Contains(r.Result.PoolsAtMax, pool.Name) {
			keys = append(keys, fmt.Sprintf("nodes.%s.max (now %d)", pool.Name, *pool.Max))
		}
	}
	if len(keys) > 0 {
		return remedy("The autoscaler could add no more, so raise %s.", strings.Join(keys, " or "))
	}
	return remedy("No pool that waiting pods could use was at its max, so see the warnings for why the autoscaler " +
		"ordered nothing, or use larger nodes if a pod fits no empty one.")
}

func relaxProvisioning(r Run) []Relaxation {
	var bootTimes []string
	for _, pool := range r.autoscaledPools() {
		bootTimes = append(bootTimes, sooner(tree.JoinPath([]string{"nodes", pool.Name, "boot_time"}), pool.BootTime)...)
	}
	if r.Scenario.AutoscalerKind() == scenario.NoAutoscaler {
		return nil
	}
	if r.Scenario.HasCatalogue() {
		bootTimes = relaxLaunches(r)
	}
	pace := Relaxation{
		Name: "scan interval",
		Real: "cluster-autoscaler --scan-interval",
		Set:  sooner("autoscaler.scan_interval", r.Scenario.Autoscaler.ScanInterval),
	}
	if r.hasKarpenter() {
		pace = relaxBatches(r)
	}
	return []Relaxation{{Name: "boot time", Real: "the machine image and its start-up scripts, or a warm pool", Set: bootTimes}, pace}
}

func relaxMaximums(r Run) Relaxation {
	found := Relaxation{Name: "pool maximum", Real: "the maximum size of each node group"}
	for _, pool := range r.autoscaledPools() {
		found.Set = append(found.Set, fmt.Sprint(tree.JoinPath([]string{"nodes", pool.Name, "max"}), "=", max(1, hardwareFactor**pool.Max)))
	}
	return found
}
