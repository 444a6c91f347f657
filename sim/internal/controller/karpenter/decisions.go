package karpenter

import (
	"maps"
	"slices"

	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/record"
)

func (k *karpenter) reportLaunch(result *fit.Result, orders []order) {
	decision := &record.KarpenterDecision{
		At:       record.Time(k.Engine.Now()),
		Method:   record.MethodLaunch,
		OnNodes:  map[string]int{},
		Unplaced: len(result.Unplaced),
	}
	for _, placed := range result.OnNodes {
		decision.OnNodes[k.cloud.Name(placed.Node.ID)]++
	}
	for _, o := range orders {
		decision.Claims = append(decision.Claims, k.describeClaim(o))
	}
	k.report(decision)
}

func (k *karpenter) reportCommand(c *command) {
	if k.report == nil {
		return
	}
	decision := &record.KarpenterDecision{At: record.Time(k.Engine.Now()), Method: c.method, Claims: c.claims}
	for _, n := range c.nodes {
		decision.Removed = append(decision.Removed, k.cloud.Name(n.ID))
	}
	slices.Sort(decision.Removed)
	k.report(decision)
}

func (k *karpenter) describeClaim(o order) record.NodeClaim {
	claim := record.NodeClaim{Pool: o.Pool.Name, Pods: map[string]int{}, Price: o.options[0].Price}
	for _, p := range o.Pods {
		claim.Pods[k.workloads[p.Workload].Name]++
	}
	zones, capacityTypes := map[string]bool{}, map[string]bool{}
	for _, option := range o.options {
		claim.Types = append(claim.Types, option.Name)
		for _, offering := range o.Offerings(option.Type) {
			zones[offering.Zone] = true
			capacityTypes[offering.CapacityType()] = true
		}
	}
	claim.Zones = slices.Sorted(maps.Keys(zones))
	claim.CapacityTypes = slices.Sorted(maps.Keys(capacityTypes))
	return claim
}
