package record

// Scaling is one decision of an autoscaler: a row of scaling.csv.
type Scaling struct {
	At     Time
	Actor  Scaler
	Action ScalingAction
	// Target is a pool, or for the HPA a workload.
	Target string
	// Count is a number of nodes, or the new number of replicas.
	Count  int
	Reason string
}

// Scaler names an autoscaler.
type Scaler string

// The autoscalers.
const (
	ByClusterAutoscaler Scaler = "cluster-autoscaler"
	ByKarpenter         Scaler = "karpenter"
	// ByCloud is the cloud, which takes spot machines back.
	ByCloud Scaler = "cloud"
	ByHPA   Scaler = "hpa"
)

// ScalingAction is what an autoscaler did.
type ScalingAction string

// The actions. ScalingRefused is an order for nodes that the cloud did not fill.
const (
	ScalingAdd     ScalingAction = "add"
	ScalingRemove  ScalingAction = "remove"
	ScalingRefused ScalingAction = "refused"
	ScalingScale   ScalingAction = "scale"
)

// KeptBy is why an autoscaler did not remove a node. docs/reference/autoscaling.md describes each.
type KeptBy string

// The reasons.
const (
	KeptBooting           KeptBy = "booting"
	KeptByUtilization     KeptBy = "utilization"
	KeptByMin             KeptBy = "min"
	KeptByDisabling       KeptBy = "scale_down_disabled"
	KeptByBarePod         KeptBy = "bare_pod"
	KeptBySystemPod       KeptBy = "system_pod"
	KeptByAnnotation      KeptBy = "not_safe_to_evict"
	KeptByLocalStorage    KeptBy = "local_storage"
	KeptByBudget          KeptBy = "disruption_budget"
	KeptByLocalVolume     KeptBy = "local_volume"
	KeptByNoRoom          KeptBy = "no_room_elsewhere"
	KeptByUnneededTime    KeptBy = "unneeded_time"
	KeptByDelay           KeptBy = "scale_down_delay"
	KeptByParallelism     KeptBy = "parallelism"
	KeptByUnhealthyStatus KeptBy = "cluster_unhealthy"

	KeptByDoNotDisrupt     KeptBy = "do_not_disrupt"
	KeptByNomination       KeptBy = "nominated"
	KeptByConsolidateAfter KeptBy = "consolidate_after"
	KeptByPolicy           KeptBy = "consolidation_policy"
	KeptByNodeBudget       KeptBy = "node_pool_budget"
	KeptByPrice            KeptBy = "no_cheaper_type"
	KeptBySpot             KeptBy = "spot_to_spot"
	KeptByUnknownType      KeptBy = "unknown_type"
	KeptByValidation       KeptBy = "validation"
	KeptByReplacement      KeptBy = "awaiting_replacement"
	KeptDraining           KeptBy = "draining"
)

// IdleNodes is the node-hours that no pod requested, while the nodes were kept for one reason.
type IdleNodes struct {
	KeptBy KeptBy
	Hours  float64
}
