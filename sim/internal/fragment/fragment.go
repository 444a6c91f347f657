// Package fragment measures GPU fragmentation as Weng et al. define it in "Beware of
// Fragmentation" (USENIX ATC 2023): the free GPU of a node that a typical pod could not use.
package fragment

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// coverage is the share of all pods that the typical ones stand for.
const coverage = 0.95

// Typical is the most frequent shapes of pod. Their Pods are shares, and add up to 1.
type Typical []plugins.Shape

// NewTypical takes shapes, which come most frequent first, until they cover enough of the pods.
func NewTypical(shapes []plugins.Shape) Typical {
	var total, covered float64
	for _, shape := range shapes {
		total += shape.Pods
	}
	var typical Typical
	for _, shape := range shapes {
		if covered >= coverage*total {
			break
		}
		typical = append(typical, shape)
		covered += shape.Pods
	}
	for i := range typical {
		typical[i].Pods /= covered
	}
	return typical
}

// Node is what a node has left.
type Node struct {
	CPUMilli int64
	// Devices holds the free thousandths of each GPU.
	Devices []int16
	Model   string
}

// NodeOf returns what a node has left. Its Devices are the view's own.
func NodeOf(view *cluster.View, node cluster.NodeID) Node {
	return Node{view.Use(node, cluster.CPU).Free(), view.FreeGPUs(node), view.Nodes()[node].GPUModel}
}

// Unusable returns the thousandths of a GPU that a typical pod is expected to have no use for.
// That is all that is free if the pod cannot run on the node, and else the slivers below its share.
func (t Typical) Unusable(node Node) float64 {
	free := 0
	for _, milli := range node.Devices {
		free += int(milli)
	}
	if free == 0 {
		return 0
	}
	var expected float64
	for i := range t {
		pod := &t[i]
		unusable := free
		if pod.GPU.Count > 0 && pod.CPUMilli <= node.CPUMilli &&
			(len(pod.GPUModels) == 0 || slices.Contains(pod.GPUModels, node.Model)) {
			fitting, slivers := 0, 0
			for _, milli := range node.Devices {
				if int(milli) >= pod.GPU.Milli {
					fitting++
				} else {
					slivers += int(milli)
				}
			}
			if fitting >= pod.GPU.Count {
				unusable = slivers
			}
		}
		// The conversion forbids a fused multiply-add, which some processors would round differently.
		expected += float64(pod.Pods * float64(unusable))
	}
	return expected
}
