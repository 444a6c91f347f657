package record

// KarpenterDecision is one pass of Karpenter that launches or removes nodes, or that finds no place for a pod.
type KarpenterDecision struct {
	At     Time
	Method KarpenterMethod
	// Removed names the nodes that it disrupts.
	Removed []string
	Claims  []NodeClaim
	// A launch counts the pods that it expects on each node that exists, and those for which it finds no place.
	OnNodes  map[string]int
	Unplaced int
}

// KarpenterMethod says how Karpenter came to a decision.
type KarpenterMethod string

// The methods.
const (
	MethodLaunch     KarpenterMethod = "launch"
	MethodEmptiness  KarpenterMethod = "emptiness"
	MethodMultiNode  KarpenterMethod = "multi-node"
	MethodSingleNode KarpenterMethod = "single-node"
)

// NodeClaim is Karpenter's request for one node, from which the cloud chooses a machine.
type NodeClaim struct {
	Pool string
	// Pods counts those that it is meant for, by workload. An imported controller has a name of its own here.
	Pods map[string]int
	// Types lists the instance types that would do, the cheapest first, and Price is that one's for an hour.
	Types []string
	Price float64
	// Zones and CapacityTypes list what the claim allows, in the order of their names.
	Zones, CapacityTypes []string
}
