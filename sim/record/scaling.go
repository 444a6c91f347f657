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
	ByHPA               Scaler = "hpa"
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
