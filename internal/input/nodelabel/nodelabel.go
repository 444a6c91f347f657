// Package nodelabel names the labels that Karpenter gives to its nodes, beside those of Kubernetes.
package nodelabel

// The labels.
const (
	NodePool     = "karpenter.sh/nodepool"
	CapacityType = "karpenter.sh/capacity-type"
)
