package scenario

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/schema"
)

var nodeRules = []schema.Rule{schema.Defaults[NodePool](poolDefaults), schema.Check(checkPool), schema.Decoder(decodeTaint)}

const maxNodes = 1_000_000

// NodePool is a set of equal nodes.
type NodePool struct {
	Name        string               `key:"*"`
	Count       int                  `key:"count" default:"1" min:"0" max:"1000000" doc:"How many nodes. They are named NAME-0, NAME-1 and so on."`
	CPU         MilliCPU             `key:"cpu" above:"0" doc:"Allocatable cores of each node. Required, as is memory, unless the table is named after a node group of the import."`
	Memory      Bytes                `key:"memory" above:"0" doc:"Allocatable memory of each node."`
	Pods        int                  `key:"pods" default:"110" min:"0" max:"1000000000" doc:"The most pods that a node holds."`
	Zones       []string             `key:"zones" doc:"Zones, dealt to the nodes in turn."`
	Labels      map[string]string    `key:"labels" doc:"Labels of each node."`
	Taints      []Taint              `key:"taints" doc:"Taints of each node, as key=value:Effect or key:Effect."`
	Resources   map[string]Amount    `key:"resources" doc:"Other allocatable resources of each node, by name."`
	Disks       map[string]DiskGroup `key:"disks" doc:"Allocatable local space of each node, by disk group. A list of sizes is a group of raw disks."`
	AttachLimit *int                 `key:"attach_limit" min:"0" doc:"The most volumes that each driver can attach to a node. Absent: no limit."`
	GPUs        int                  `key:"gpus" default:"0" min:"0" max:"64" doc:"GPU devices in each node."`
	GPUModel    string               `key:"gpu_model" doc:"The model of those devices."`
	Price       float64              `key:"price" default:"0" min:"0" max:"1e12" doc:"The cost of one node for an hour."`

	Spot             bool    `key:"spot" doc:"Whether the cloud may take its nodes back. Default: true if it has one of the next two keys."`
	SpotDiscount     float64 `key:"spot_discount" min:"0" max:"1" doc:"The share of price that a spot node saves. Default: 0."`
	InterruptionRate float64 `key:"interruption_rate" min:"0" max:"60" doc:"How often the cloud takes back one spot node, an hour. Default: 0."`

	Min         int               `key:"min" default:"0" min:"0" max:"1000000" doc:"The autoscaler removes no node below this many, over all zones."`
	Max         *int              `key:"max" min:"0" max:"1000000" doc:"The most nodes that the autoscaler may have, over all zones. Absent: the pool is fixed."`
	BootTime    time.Duration     `key:"boot_time" default:"90s" doc:"From the autoscaler's order until a node is Ready."`
	Annotations map[string]string `key:"annotations" doc:"Annotations of each node. Only those of autoscalers have an effect."`
}

func poolDefaults(at schema.Cursor) {
	if at.Has("spot_discount") || at.Has("interruption_rate") {
		at.Default("spot", "true")
	}
}

// Taint is spelled "key=value:Effect".
type Taint corev1.Taint

func decodeTaint(at schema.Cursor) Taint {
	const form = `a taint, such as "team=ml:NoSchedule"`
	text, ok := at.Text(form)
	if !ok {
		return Taint{}
	}
	pair, effect, ok := strings.Cut(text, ":")
	if !ok {
		at.Want(form)
		return Taint{}
	}
	key, value, _ := strings.Cut(pair, "=")
	checkLabelKey(at, key)
	checkLabelValue(at, value)
	at.OneOf(effect, []string{"NoSchedule", "PreferNoSchedule", "NoExecute"})
	return Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

// IsImported reports whether the table has no nodes of its own, and instead describes a node group of the import.
func (p *NodePool) IsImported() bool { return p.CPU == 0 && p.Memory == 0 }

func checkBounds(p *NodePool, at schema.Cursor) {
	switch {
	case p.Max == nil && p.Min > 0:
		at.At("min").Errorf("needs a max, without which the pool is not autoscaled")
	case p.Max == nil:
	case p.Min > *p.Max:
		at.At("min").Errorf("must not be above max (%d)", *p.Max)
	case p.IsImported():
	case p.Count > *p.Max:
		at.At("count").Errorf("is %d, and must not be above max (%d)", p.Count, *p.Max)
	case p.Count < p.Min:
		at.At("count").Warnf("is below min (%d), and the autoscaler adds nodes only for pods that need them", p.Min)
	}
}

// checkShape requires a size, unless the import gives the pool its nodes.
func checkShape(s *Scenario, p *NodePool, at schema.Cursor) {
	if s.Import == nil || !p.IsImported() {
		checkName(at, p.Name)
		for _, key := range []string{"cpu", "memory"} {
			if !at.Has(key) {
				at.At(key).Errorf("is required")
			}
		}
		return
	}
	isUsual := p.Count == 1 && p.Pods == 110 && p.GPUs == 0 && p.AttachLimit == nil
	if !isUsual || len(p.Zones)+len(p.Labels)+len(p.Taints)+len(p.Resources)+len(p.Disks)+len(p.Annotations) > 0 {
		at.Errorf("has no cpu and memory, so it stands for a node group of the import, " +
			"and takes only min, max, boot_time, price and the keys of spot; give both to add nodes of your own")
	}
	p.Count = 0
}

func checkPool(p *NodePool, at schema.Cursor) {
	checkBounds(p, at)
	checkLabelList(at.At("zones"), p.Zones)
	checkLabels(at.At("labels"), p.Labels)
	checkResourceNames(at.At("resources"), p.Resources)
	if _, ok := p.Labels[corev1.LabelTopologyZone]; ok && len(p.Zones) > 0 {
		at.At("labels", corev1.LabelTopologyZone).Errorf("is also set by zones; keep one of them")
	}
	checkTaints(at.At("taints"), p.Taints)
	for _, key := range []string{"spot_discount", "interruption_rate"} {
		if !p.Spot && at.Has(key) {
			at.At(key).Warnf("has no effect, since spot is false")
		}
	}
	if p.GPUModel != "" && p.GPUs == 0 {
		at.At("gpu_model").Warnf("the pool has no gpus")
	}
}

func checkTaints(at schema.Cursor, taints []Taint) {
	for i, taint := range taints {
		if slices.ContainsFunc(taints[:i], func(t Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect }) {
			at.Item(i).Errorf("repeats the key and effect of an earlier taint")
		}
	}
}

// checkCluster checks what the pools add up to.
func checkCluster(s *Scenario, at schema.Cursor) {
	for i := range s.Nodes {
		checkShape(s, &s.Nodes[i], at.At("nodes", s.Nodes[i].Name))
	}
	nodes := 0
	totals := map[string]int64{}
	sizes := s.poolSizes()
	for _, p := range s.Nodes {
		pool := at.At("nodes", p.Name)
		nodes += p.Count
		if nodes > maxNodes {
			pool.At("count").Errorf("brings the cluster to %d nodes, and the most is %d", nodes, maxNodes)
			return
		}
		if p.Max != nil && s.AutoscalerKind() == ClusterAutoscaler {
			// Any one zone may get them all, and a run keeps a slot for each.
			nodes += *p.Max * max(1, len(p.Zones))
			if nodes > maxNodes {
				pool.At("max").Errorf("counts once for each zone, which brings the cluster to %d nodes, and the most is %d",
					nodes, maxNodes)
				return
			}
		}
		add := func(at schema.Cursor, resource string, each int64) {
			count := int64(sizes[p.Name])
			if count > 0 && each > (math.MaxInt64-totals[resource])/count {
				at.Errorf("is too large: the sum over all nodes does not fit in 64 bits")
				return
			}
			totals[resource] += each * count
		}
		add(pool.At("cpu"), "cpu", int64(p.CPU))
		add(pool.At("memory"), "memory", int64(p.Memory))
		for _, name := range slices.Sorted(maps.Keys(p.Resources)) {
			add(pool.At("resources", name), name, int64(p.Resources[name]))
		}
	}
	if nodes == 0 {
		checkOtherNodes(s, at)
	}
}

// checkOtherNodes refuses a scenario whose pools have no node, unless an import, an autoscaler or a trace may bring some.
func checkOtherNodes(s *Scenario, at schema.Cursor) {
	if s.Import != nil || s.AutoscalerKind() != NoAutoscaler || slices.ContainsFunc(s.Traces, func(t Trace) bool { return t.Nodes != "" }) {
		return
	}
	switch {
	case len(s.Traces) > 0:
		at.At("traces", s.Traces[0].Name, "nodes").Errorf("is required when no [nodes.NAME] table gives a node")
	case len(s.poolsWithMax()) > 0:
		at.At("nodes", s.Nodes[0].Name, "count").Errorf("leaves the cluster with no nodes; " +
			"for pools to grow, the scenario itself needs an autoscaler.kind, even if --vary then changes it")
	case len(s.Nodes) > 0:
		at.At("nodes", s.Nodes[0].Name, "count").Errorf("leaves the cluster with no nodes")
	default:
		at.At("nodes").Errorf("the scenario has no nodes; add a [nodes.NAME] table or a trace")
	}
}
