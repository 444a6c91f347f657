package scenario

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/internal/input/nodepool"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var karpenterRules = []schema.Rule{schema.Decoder(decodeDurationOrNever), schema.Check(checkKarpenterPool)}

// KarpenterPool is one of Karpenter's NodePools. A key that is absent stays nil or empty, since an imported
// NodePool of the same name may give it. The defaults are for what neither gives.
type KarpenterPool struct {
	Name             string            `key:"*"`
	Types            []string          `key:"types" doc:"The instance types that it may launch. A * stands for any text. Default: all."`
	Zones            []string          `key:"zones" doc:"The zones in which it may launch. Default: those of the scenario's nodes, or else a, b and c."`
	CapacityTypes    []CapacityType    `key:"capacity_types" enum:"on-demand,spot" doc:"How it may buy machines. Default: on-demand, or with no catalogue as each pool is."`
	SpotDiscount     *float64          `key:"spot_discount" min:"0" max:"1" doc:"The share of the catalogue's price that a spot machine saves. Default: 0.6, which is assumed."`
	InterruptionRate *float64          `key:"interruption_rate" min:"0" max:"60" doc:"How often the cloud takes back one spot machine, an hour. Default: 0."`
	Weight           *int              `key:"weight" min:"0" max:"100" doc:"The heaviest NodePool that suits a pod is used. Default: 0."`
	Limits           *KarpenterLimits  `key:"limits"`
	Labels           map[string]string `key:"labels" doc:"Labels of each node that it launches."`
	Taints           []Taint           `key:"taints" doc:"Taints of each node that it launches, as key=value:Effect or key:Effect."`
	BootTime         *time.Duration    `key:"boot_time" doc:"From a launch until the node is Ready. Default: 90s. With no catalogue, each pool has its own."`

	Consolidation          string           `key:"consolidation" enum:"WhenEmptyOrUnderutilized,WhenEmpty,Balanced" doc:"Which nodes it removes or replaces to save money. Default: WhenEmptyOrUnderutilized."`
	ConsolidateAfter       *DurationOrNever `key:"consolidate_after" doc:"How long no pod must have come to a node or left it, before that. Default: 0s."`
	Budget                 *Portion         `key:"budget" doc:"The nodes that consolidation may take at once, as a number or a percentage that is rounded up. Default: 10%."`
	ExpireAfter            *DurationOrNever `key:"expire_after" doc:"The age at which a node is drained, whatever the budget. Default: 720h."`
	TerminationGracePeriod *time.Duration   `key:"termination_grace_period" doc:"When a drain stops waiting for protected pods. Absent: never."`
}

// KarpenterLimits bounds the capacity of all the nodes of a NodePool. A nil field is no limit.
type KarpenterLimits struct {
	CPU    *MilliCPU `key:"cpu" doc:"The most cores of all its nodes, with those that the system reserves. Absent: no limit."`
	Memory *Bytes    `key:"memory" doc:"The same for memory."`
	GPU    *int      `key:"gpu" min:"0" max:"1000000000" doc:"The same for GPU devices."`
	Nodes  *int      `key:"nodes" min:"0" max:"1000000" doc:"The most nodes."`
}

// DurationOrNever is a duration, or else Never.
type DurationOrNever time.Duration

// Never is spelled "Never", as in a NodePool.
const Never DurationOrNever = -1

func decodeDurationOrNever(at schema.Cursor) DurationOrNever {
	if at.Node.Kind != tree.String {
		return DurationOrNever(decodeDuration(at))
	}
	if strings.EqualFold(at.Node.Text, "Never") {
		return Never
	}
	d, err := ParseDuration(at.Node.Text)
	if err != nil {
		at.Errorf(`%v; it may also be "Never"`, err)
	}
	return DurationOrNever(d)
}

// karpenterKeys lists the keys of [autoscaler] that only Karpenter reads.
var karpenterKeys = []string{
	"catalogue", "skip_bad_rows", "disk_group", "batch_idle_duration", "batch_max_duration",
	"spot_to_spot_consolidation", "node_pools",
}

// HasCatalogue reports whether Karpenter runs, and takes its types from a file.
func (s *Scenario) HasCatalogue() bool {
	return s.AutoscalerKind() == Karpenter && s.Autoscaler.Catalogue != ""
}

// typePattern matches what the name of a type may hold, and *.
var typePattern = regexp.MustCompile(`^[\w.*-]{1,100}$`)

func checkTypePattern(at schema.Cursor, pattern string) {
	if !typePattern.MatchString(pattern) {
		at.Errorf(`must be the name of one type, in which * stands for any text, as in "m6i.*"; not %q`, pattern)
	}
}

func checkKarpenterPool(p *KarpenterPool, at schema.Cursor) {
	checkLabelList(at, []string{p.Name})
	for i, pattern := range p.Types {
		checkTypePattern(at.At("types").Item(i), pattern)
	}
	for _, key := range []string{"types", "zones", "capacity_types"} {
		if list := at.At(key); at.Has(key) && len(list.Node.Items) == 0 {
			list.Errorf("is empty, so nothing could be launched; list at least one, or leave the key out")
		}
	}
	checkLabelList(at.At("zones"), p.Zones)
	checkLabels(at.At("labels"), p.Labels)
	checkTaints(at.At("taints"), p.Taints)
	instead := map[string]string{
		corev1.LabelInstanceTypeStable: "types",
		corev1.LabelTopologyZone:       "zones",
		nodelabel.CapacityType:         "capacity_types",
	}
	for _, label := range slices.Sorted(maps.Keys(p.Labels)) {
		switch here := at.At("labels", label); {
		case instead[label] != "":
			here.Errorf("is set by Karpenter; to choose its value, use the key %s", instead[label])
		case label == nodelabel.NodePool, label == corev1.LabelHostname:
			here.Errorf("is set by Karpenter; remove it")
		}
	}
	if p.SpotDiscount != nil && *p.SpotDiscount == 1 {
		at.At("spot_discount").Errorf("must be below 1, since Karpenter chooses by price")
	}
	if p.ExpireAfter != nil && *p.ExpireAfter == 0 {
		at.At("expire_after").Errorf(`must be above 0; for nodes that do not expire, write "Never"`)
	}
}

// checkKarpenter checks what needs neither the catalogue nor the import.
func checkKarpenter(s *Scenario, at schema.Cursor) {
	a := s.Autoscaler
	here := at.At("autoscaler")
	checkLabelKey(here.At("disk_group"), a.DiskGroup)
	if a.MaxNodesTotal > maxNodes {
		here.At("max_nodes_total").Errorf("must be at most %d for Karpenter, not %d", maxNodes, a.MaxNodesTotal)
	}
	if a.BatchIdleDuration > a.BatchMaxDuration {
		here.At("batch_idle_duration").Warnf("is above batch_max_duration (%v), so every batch lasts that long",
			a.BatchMaxDuration)
	}
	checkPatternCount(a, here)
	pools := s.poolsWithMax()
	if a.Catalogue != "" {
		for _, p := range pools {
			at.At("nodes", p.Name, "max").Warnf("has no effect, since Karpenter takes its types from autoscaler.catalogue")
		}
		return
	}
	if len(pools) == 0 {
		here.At("kind").Errorf("has no instance types; name a CSV file of them as autoscaler.catalogue, " +
			"or give a [nodes.NAME] table a max")
	}
	for _, p := range pools {
		if p.Min > 0 {
			at.At("nodes", p.Name, "min").Warnf("has no effect, since Karpenter keeps no minimum")
		}
		if p.Price == 0 {
			at.At("nodes", p.Name, "price").Warnf("the pool %q has no price, so Karpenter takes its nodes to be free, "+
				"and never replaces one with a cheaper one; give it the cost of a node for an hour", p.Name)
		}
	}
	warnOfCatalogueKeys(a, here)
}

// checkPatternCount bounds the work of matching each pattern with each type.
func checkPatternCount(a *Autoscaler, at schema.Cursor) {
	const most = 10_000
	count := 0
	for i := range a.NodePools {
		count += len(a.NodePools[i].Types)
	}
	if count > most {
		at.At("node_pools").Errorf(`list %d types in all, and may list at most %d; write a family as "m6i.*"`, count, most)
	}
}

// warnOfCatalogueKeys names the keys that do nothing when pools serve as the types.
func warnOfCatalogueKeys(a *Autoscaler, at schema.Cursor) {
	for _, key := range []string{"disk_group", "skip_bad_rows"} {
		if isChanged(at, key) {
			at.At(key).Warnf("has no effect without autoscaler.catalogue")
		}
	}
	for _, p := range a.NodePools {
		pool := at.At("node_pools", p.Name)
		for _, key := range []string{"spot_discount", "interruption_rate", "boot_time"} {
			if pool.Has(key) {
				pool.At(key).Warnf("has no effect without autoscaler.catalogue; set it in each [nodes.NAME] that has a max")
			}
		}
	}
}

// nodePoolNames lists the NodePools that the scenario itself has, under whichever autoscaler.
func (s *Scenario) nodePoolNames() (names []string) {
	if s.Autoscaler == nil {
		return nil
	}
	for _, p := range s.Autoscaler.NodePools {
		names = append(names, p.Name)
	}
	if names == nil && s.AutoscalerKind() == Karpenter {
		return []string{nodepool.DefaultName}
	}
	return names
}
