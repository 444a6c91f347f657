package scenario

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
)

var autoscalerRules = []schema.Rule{schema.Decoder(decodeExpanders)}

// Autoscaler is what adds and removes nodes. Its keys are Cluster Autoscaler's flags, with their defaults, and then
// Karpenter's settings.
type Autoscaler struct {
	Kind AutoscalerKind `key:"kind" enum:"none,cluster-autoscaler,karpenter" doc:"What adds and removes nodes. Default: none."`

	ScanInterval                 time.Duration  `key:"scan_interval" default:"10s" above:"0" doc:"The time between two loops."`
	Expander                     Expanders      `key:"expander" default:"least-waste" doc:"How it chooses among pools: least-waste, most-pods, least-nodes, priority, price or random. Several, with commas, narrow the choice in turn."`
	Priorities                   map[string]int `key:"priorities" doc:"For the expander priority: a number for each pool, by its name. The highest wins."`
	BalanceSimilarNodeGroups     bool           `key:"balance_similar_node_groups" default:"false" doc:"Share an order among similar groups, such as a pool's zones."`
	NewPodScaleUpDelay           time.Duration  `key:"new_pod_scale_up_delay" default:"0s" doc:"Pods that are younger cause no order."`
	ExpendablePodsPriorityCutoff int32          `key:"expendable_pods_priority_cutoff" default:"-10" doc:"Pods of a lower priority cause no order, and keep no node."`
	MaxNodesTotal                int            `key:"max_nodes_total" default:"0" min:"0" doc:"The most nodes in the whole cluster. 0 is no limit, but Karpenter then has room for about 5,000 of its own."`
	MaxNodesPerScaleUp           int            `key:"max_nodes_per_scaleup" default:"1000" min:"1" doc:"The most nodes in one order."`
	StorageCapacityTracking      bool           `key:"storage_capacity_tracking" default:"true" doc:"Whether it sees the room on local disks as CSIStorageCapacity, of which a new node has none. If not, it takes every disk to be empty."`

	MaxNodeProvisionTime      time.Duration `key:"max_node_provision_time" default:"15m" above:"0" doc:"When it gives up on an order."`
	InitialBackoff            time.Duration `key:"initial_node_group_backoff_duration" default:"5m" above:"0" doc:"How long it avoids a group after an order fails."`
	MaxBackoff                time.Duration `key:"max_node_group_backoff_duration" default:"30m" above:"0" doc:"That doubles with each failure, up to this."`
	BackoffReset              time.Duration `key:"node_group_backoff_reset_timeout" default:"3h" doc:"It starts over this long after the last failure."`
	OKTotalUnreadyCount       int           `key:"ok_total_unready_count" default:"3" min:"0" doc:"It does nothing while more nodes than this are unready, and more than the next key's share."`
	MaxTotalUnreadyPercentage float64       `key:"max_total_unready_percentage" default:"45" min:"0" max:"100" doc:"That share."`

	ScaleDownEnabled            bool          `key:"scale_down_enabled" default:"true" doc:"Whether it removes nodes."`
	UtilizationThreshold        float64       `key:"scale_down_utilization_threshold" default:"0.5" min:"0" max:"1" doc:"A node with more of its CPU or memory requested stays."`
	GPUUtilizationThreshold     float64       `key:"scale_down_gpu_utilization_threshold" default:"0.5" min:"0" max:"1" doc:"The same for a node with GPUs, which is judged by those alone."`
	IgnoreDaemonSetsUtilization bool          `key:"ignore_daemonsets_utilization" default:"false" doc:"Leave the pods of DaemonSets out of that."`
	UnneededTime                time.Duration `key:"scale_down_unneeded_time" default:"10m" doc:"How long a node must be unneeded before it goes."`
	UnreadyTime                 time.Duration `key:"scale_down_unready_time" default:"20m" doc:"The same for one that has failed."`
	DelayAfterAdd               time.Duration `key:"scale_down_delay_after_add" default:"10m" doc:"No node goes for this long after any order."`
	DelayAfterDelete            time.Duration `key:"scale_down_delay_after_delete" default:"0s" doc:"Nor after a removal begins."`
	DelayAfterFailure           time.Duration `key:"scale_down_delay_after_failure" default:"3m" doc:"Nor after one fails."`
	RecheckTimeout              time.Duration `key:"unremovable_node_recheck_timeout" default:"5m" doc:"How long it leaves a node alone whose pods could not be moved."`
	SkipNodesWithSystemPods     bool          `key:"skip_nodes_with_system_pods" default:"true" doc:"A pod of kube-system with no budget keeps its node, in its first hour."`
	SkipNodesWithLocalStorage   bool          `key:"skip_nodes_with_local_storage" default:"true" doc:"A pod with a hostPath, or an emptyDir on disk, keeps its node."`
	MaxBulkSoftTaintCount       int           `key:"max_bulk_soft_taint_count" default:"10" min:"0" doc:"The nodes that get or lose the PreferNoSchedule taint in one loop."`
	MaxScaleDownParallelism     int           `key:"max_scale_down_parallelism" default:"10" min:"1" max:"1000000" doc:"The nodes that may go at once."`
	MaxDrainParallelism         int           `key:"max_drain_parallelism" default:"1" min:"1" doc:"Those of them that may need a drain."`
	DeleteDelayAfterTaint       time.Duration `key:"node_delete_delay_after_taint" default:"5s" doc:"From tainting a node until it is checked again, and drained."`
	MaxPodEvictionTime          time.Duration `key:"max_pod_eviction_time" default:"2m" doc:"How long it retries an eviction that is refused."`
	MaxGracefulTerminationSec   int           `key:"max_graceful_termination_sec" default:"600" min:"0" max:"1000000000" doc:"The seconds that it gives an evicted pod to stop."`

	Catalogue               Path            `key:"catalogue" doc:"karpenter: a CSV file of instance types. Absent: the pools that have a max are the types."`
	SkipBadRows             bool            `key:"skip_bad_rows" default:"false" doc:"karpenter: report the rows of the catalogue that have a mistake, and go on without them."`
	DiskGroup               string          `key:"disk_group" default:"nvme" doc:"karpenter: the disk group that a type's local NVMe becomes."`
	BatchIdleDuration       time.Duration   `key:"batch_idle_duration" default:"1s" above:"0" doc:"karpenter: a batch of waiting pods closes after this long with no new one."`
	BatchMaxDuration        time.Duration   `key:"batch_max_duration" default:"10s" above:"0" doc:"karpenter: or after this long in all."`
	SpotToSpotConsolidation bool            `key:"spot_to_spot_consolidation" default:"false" doc:"karpenter: whether a spot node may be replaced by a cheaper spot node."`
	NodePools               []KarpenterPool `key:"node_pools"`
}

// AutoscalerKind names an autoscaler of nodes.
type AutoscalerKind string

// The autoscalers.
const (
	NoAutoscaler      AutoscalerKind = "none"
	ClusterAutoscaler AutoscalerKind = "cluster-autoscaler"
	Karpenter         AutoscalerKind = "karpenter"
)

// AutoscalerKind returns the kind of the scenario's autoscaler, which may be NoAutoscaler.
func (s *Scenario) AutoscalerKind() AutoscalerKind {
	if s.Autoscaler == nil {
		return NoAutoscaler
	}
	return cmp.Or(s.Autoscaler.Kind, NoAutoscaler)
}

// Expander is a way to choose among the groups of nodes that could help.
type Expander string

// The expanders.
const (
	LeastWaste Expander = "least-waste"
	MostPods   Expander = "most-pods"
	LeastNodes Expander = "least-nodes"
	ByPriority Expander = "priority"
	ByPrice    Expander = "price"
	AtRandom   Expander = "random"
)

// Expanders is spelled with commas, as in "priority,least-waste".
type Expanders []Expander

func decodeExpanders(at schema.Cursor) (all Expanders) {
	text, ok := at.Text(`one or more expanders, such as "priority,least-waste"`)
	if !ok {
		return nil
	}
	for name := range strings.SplitSeq(text, ",") {
		name = strings.TrimSpace(name)
		at.OneOf(name, []string{"least-waste", "most-pods", "least-nodes", "priority", "price", "random"})
		all = append(all, Expander(name))
	}
	return all
}

// checkAutoscaler checks the autoscaler against the pools, workloads and events.
func checkAutoscaler(s *Scenario, at schema.Cursor) {
	checkAnnotations(s, at)
	if s.AutoscalerKind() == NoAutoscaler {
		warnOfNoAutoscaler(s, at)
		return
	}
	here := at.At("autoscaler")
	if s.Scheduler.Model == ModelLegacy {
		here.At("kind").Errorf("needs pods that are marked unschedulable, which the %s scheduler does not do", ModelLegacy)
	}
	warnOfOtherAutoscaler(s.AutoscalerKind(), here)
	if s.AutoscalerKind() == Karpenter {
		checkKarpenter(s, at)
	} else {
		checkClusterAutoscaler(s, at)
	}
	warnOfZonesThatStillDeliver(s, at.At("events"))
}

func (s *Scenario) poolsWithMax() []NodePool {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(p NodePool) bool { return p.Max == nil })
}

// warnOfOtherAutoscaler names the keys that this kind does not read. They are no error, so that one file can run
// under both kinds.
func warnOfOtherAutoscaler(kind AutoscalerKind, at schema.Cursor) {
	for _, key := range at.Node.Keys() {
		reader := ClusterAutoscaler
		if slices.Contains(karpenterKeys, key) {
			reader = Karpenter
		}
		if reader != kind && key != "kind" && key != "max_nodes_total" && isChanged(at, key) {
			at.At(key).Warnf("has no effect unless kind = %q", reader)
		}
	}
}

// isChanged reports whether a key of [autoscaler] has another value than its default.
// That it is there says nothing, since the scenario.toml of a result spells out every default.
func isChanged(at schema.Cursor, key string) bool {
	fields := schema.Fields(reflect.TypeFor[Autoscaler]())
	field := fields[slices.IndexFunc(fields, func(f schema.Field) bool { return f.Key == key })]
	return at.Has(key) && (!field.Has("default") || !at.Is(key, field.Tag.Get("default")))
}

func checkClusterAutoscaler(s *Scenario, at schema.Cursor) {
	here := at.At("autoscaler")
	pools := s.poolsWithMax()
	if len(pools) == 0 {
		here.At("kind").Errorf("has no pool to grow; give a [nodes.NAME] table a max")
	}
	a := s.Autoscaler
	for _, p := range pools {
		pool := at.At("nodes", p.Name)
		if p.BootTime >= a.MaxNodeProvisionTime {
			pool.At("boot_time").Warnf("is not below autoscaler.max_node_provision_time (%v), so no order is ever filled",
				a.MaxNodeProvisionTime)
		}
		if p.Price == 0 && slices.Contains(a.Expander, ByPrice) {
			pool.At("price").Errorf("must be above 0 for the expander price")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.Priorities)) {
		findNamed(here.At("priorities", name), "pool with a max named", name, pools, func(p *NodePool) string { return p.Name })
	}
	switch isUsed := slices.Contains(a.Expander, ByPriority); {
	case isUsed && len(a.Priorities) == 0:
		here.At("priorities").Errorf("is required by the expander priority, as in { spot = 20, regular = 10 }")
	case !isUsed && len(a.Priorities) > 0:
		here.At("priorities").Warnf("has no effect unless expander has priority")
	}
}

func warnOfNoAutoscaler(s *Scenario, at schema.Cursor) {
	const why = `has no effect without an autoscaler; set autoscaler.kind = "cluster-autoscaler"`
	if s.Autoscaler != nil && s.Autoscaler.Kind == "" {
		at.At("autoscaler").Warnf(`has no kind, and so no effect; set kind = "cluster-autoscaler" or "karpenter"`)
	}
	for _, p := range s.Nodes {
		if p.Max != nil {
			at.At("nodes", p.Name, "max").Warnf(why)
		}
	}
	for i := range s.Events {
		if s.Events[i].Do == Stockout {
			at.At("events").Item(i).Warnf(why)
		}
	}
}

func warnOfZonesThatStillDeliver(s *Scenario, events schema.Cursor) {
	for i := range s.Events {
		failure := &s.Events[i]
		coversIt := func(e Event) bool { return e.Do == Stockout && e.Zone == failure.Zone }
		if failure.Do == FailNode && failure.Zone != "" && !slices.ContainsFunc(s.Events, coversIt) {
			events.Item(i).Warnf("fails only the nodes that exist, so the autoscaler can still get new ones in zone %s; "+
				"add a stockout of that zone to prevent it", failure.Zone)
		}
	}
}
