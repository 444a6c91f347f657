// Package nodelabel names the labels that Karpenter gives to its nodes, beside those of Kubernetes.
package nodelabel

// The labels.
const (
	NodePool     = "karpenter.sh/nodepool"
	CapacityType = "karpenter.sh/capacity-type"
)

// spotLabels holds the labels by which Karpenter and clouds mark a spot machine.
var spotLabels = map[string]string{
	CapacityType:                            "spot",
	"eks.amazonaws.com/capacityType":        "SPOT",
	"cloud.google.com/gke-spot":             "true",
	"kubernetes.azure.com/scalesetpriority": "spot",
}

// IsSpot reports whether a node's labels say that it is a spot machine.
func IsSpot(labels map[string]string) bool {
	for key, value := range spotLabels {
		if labels[key] == value {
			return true
		}
	}
	return false
}

// CapacityTypeOf returns a machine's value of the label CapacityType.
func CapacityTypeOf(isSpot bool) string {
	if isSpot {
		return "spot"
	}
	return "on-demand"
}
