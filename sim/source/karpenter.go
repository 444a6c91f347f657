package source

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// NodePool is one of Karpenter's NodePools, with its defaults.
type NodePool struct {
	Name   string
	Weight int
	// Requirements may also have the operators Gte and Lte. Those that compare have one value, a whole number.
	Requirements []corev1.NodeSelectorRequirement
	// Labels, Annotations and Taints are those of the nodes that it launches.
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
	Limits              corev1.ResourceList
	// IsStatic marks one that has a number of replicas, and so does not follow the pods.
	IsStatic bool

	ConsolidationPolicy string
	// Each of these is nil for never.
	ConsolidateAfter, ExpireAfter, TerminationGracePeriod *time.Duration
	Budgets                                               []NodeBudget
}

// NodeBudget limits how many of a NodePool's nodes may be disrupted at once.
type NodeBudget struct {
	// Nodes is a number or a percentage.
	Nodes intstr.IntOrString
	// Reasons is nil if it holds for all.
	Reasons []string
	// Schedule is empty if it is always active. Otherwise it is so for Duration from each time that is due.
	Schedule string
	Duration time.Duration
}

// NodeClaim is Karpenter's record of a machine that it has launched.
type NodeClaim struct {
	Name   string
	Labels map[string]string
	// NodeName and ProviderID name its node. They are empty until it has one.
	NodeName, ProviderID string
	// Created and LastPodEvent are zero if the dump does not say.
	Created, LastPodEvent time.Time
}
