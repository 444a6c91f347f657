package workload

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/requirement"
)

// Karpenter is what Karpenter may launch, what it has launched already, and its settings.
type Karpenter struct {
	Types []*InstanceType
	Pools []*NodePool
	// Owned lists the nodes that are its own although it does not launch them during the run.
	Owned []OwnedNode
	// Slots lists those that launches fill. They are absent, and have no shape until then.
	Slots []cluster.NodeID
	// ZoneLabels lists the other labels by which imported volumes and classes name a zone, as CSI drivers have them.
	// A launched node that is in a zone has each of them.
	ZoneLabels []string

	// A batch of pods closes after BatchIdle with no new one, or after BatchMax in all.
	BatchIdle, BatchMax time.Duration
	// SpotToSpot is the feature gate SpotToSpotConsolidation.
	SpotToSpot bool
}

// InstanceType is a kind of machine: a row of the catalogue, or else a pool that has a max.
type InstanceType struct {
	Name string
	// Node is what each machine is like, but for its name, zone, capacity type and what its NodePool adds.
	// Its Pool is empty for a row of the catalogue, whose machines are in the pool that is named after their NodePool.
	// Its Price is that on demand.
	Node cluster.Node
	// Capacity includes what the system reserves. A NodePool's limits count it.
	Capacity cluster.Amounts
	// Zones lists where it is offered. It has one empty name if the machines are in no zone.
	Zones []string
	// Own is nil for a row of the catalogue.
	Own *OwnTerms
}

// OwnTerms is what a pool that serves as a type decides for itself, whatever the NodePool says.
// Its machines are spot, and are priced, just as its InstanceType.Node says.
type OwnTerms struct {
	// Max is the most machines that the cloud has of it.
	Max      int
	BootTime time.Duration
}

// NodePool is one of Karpenter's NodePools.
type NodePool struct {
	Name   string
	Weight int
	// Requirements limits the labels of its nodes, and so their types, zones and capacity types.
	// Beside Kubernetes' operators there are Gte and Lte.
	Requirements []corev1.NodeSelectorRequirement
	Labels       map[string]string
	Annotations  map[string]string
	Taints       []corev1.Taint
	// Limits has an entry for each resource that has one. MaxNodes is nil if there is no such limit.
	Limits   map[cluster.Resource]int64
	MaxNodes *int

	BootTime time.Duration
	// SpotDiscount is the share of the price that a spot machine saves, and InterruptionRate is for an hour.
	SpotDiscount, InterruptionRate float64

	Policy ConsolidationPolicy
	// Each of these is nil for never.
	ConsolidateAfter, ExpireAfter, TerminationGracePeriod *time.Duration
	Budgets                                               []NodeBudget
}

// Wanted counts the NodePool's labels among its requirements, as Karpenter does.
func (p *NodePool) Wanted() requirement.Set {
	return requirement.New(p.Requirements...).And(requirement.OfLabels(p.Labels)...)
}

// ConsolidationPolicy says which of a NodePool's nodes may be consolidated.
type ConsolidationPolicy string

// The policies.
const (
	WhenEmpty                ConsolidationPolicy = "WhenEmpty"
	WhenEmptyOrUnderutilized ConsolidationPolicy = "WhenEmptyOrUnderutilized"
	Balanced                 ConsolidationPolicy = "Balanced"
)

// NodeBudget limits how many of a NodePool's nodes may be disrupted at once.
type NodeBudget struct {
	// Of returns that number, for a pool with so many initialised nodes.
	Of func(nodes int) int
	// The budget holds for the reasons Empty and Underutilized as these say.
	ForEmpty, ForUnderutilized bool
	// Schedule is nil if it is always active. Otherwise it is so for Duration from each time that is due.
	Schedule *cron.Schedule
	Duration time.Duration
}

// OwnedNode is a node with a NodeClaim, from the scenario or its import.
type OwnedNode struct {
	Node cluster.NodeID
	Pool *NodePool
	// Type is nil if it is not known, and then the node is never consolidated unless it is empty.
	Type *InstanceType
	// Age is that of its NodeClaim at time 0.
	Age time.Duration
	// Quiet is how long before time 0 a pod last came to it or left it. It is nil if no NodeClaim says so.
	Quiet *time.Duration
}
