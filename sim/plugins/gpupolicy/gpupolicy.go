// Package gpupolicy has the six scores that Weng et al. compare in "Beware of
// Fragmentation" (USENIX ATC 2023). Each is meant to rank the nodes alone.
package gpupolicy

import (
	"math/bits"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// The policies scale by the largest node of the paper's cluster. A larger node may
// score outside 0 to 100, and still ranks as the formula says.
const (
	largestCPU = 128_000
	largestGPU = 8 * cluster.WholeGPU
)

// Registry returns the policies, under the names that scheduler.strategy takes.
func Registry() plugins.Registry {
	byFormula := func(score formula) plugins.Factory {
		return func(env plugins.Env) (plugins.Plugin, error) {
			return plugins.Plugin{Scorer: &nodeByNode{env.View, score}}, nil
		}
	}
	return plugins.Registry{
		"random":         newRandom,
		"dotprod":        byFormula(dotProduct),
		"gpu-clustering": newClustering,
		"gpu-packing":    byFormula(packing),
		"bestfit":        byFormula(bestFit),
		"fgd":            newGradientDescent,
	}
}

type formula func(view *cluster.View, pod *plugins.Pod, node cluster.NodeID) int64

// nodeByNode is a score that needs only the pod and one node.
type nodeByNode struct {
	view  *cluster.View
	score formula
}

func (*nodeByNode) ScoreInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (s *nodeByNode) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for i, node := range nodes {
		scores[i] = s.score(s.view, pod, node)
	}
}

// dotProduct prefers the node whose free resources are least like the pod's requests.
func dotProduct(view *cluster.View, pod *plugins.Pod, node cluster.NodeID) int64 {
	term := func(r cluster.Resource, largest float64) float64 {
		return float64(view.Use(node, r).Free()) * float64(pod.Requests[r]) / (largest * largest)
	}
	return int64(plugins.MaxScore * (1 - (term(cluster.CPU, largestCPU)+term(cluster.GPU, largestGPU))/2))
}

// bestFit prefers the node that the pod would leave with least.
func bestFit(view *cluster.View, pod *plugins.Pod, node cluster.NodeID) int64 {
	left := func(r cluster.Resource, largest float64) float64 {
		return float64(view.Use(node, r).Free()-pod.Requests[r]) / (2 * largest)
	}
	return int64(plugins.MaxScore * (1 - left(cluster.CPU, largestCPU) - left(cluster.GPU, largestGPU)))
}

// packing prefers a device that is already shared, then a node that is already used, and an idle node last.
func packing(view *cluster.View, pod *plugins.Pod, node cluster.NodeID) int64 {
	request := pod.GPURequest()
	free := view.FreeGPUs(node)
	if request.Count == 0 {
		return 0
	}
	if view.Use(node, cluster.GPU).Requested == 0 {
		return int64(max(33-len(free), len(free)))
	}
	devices, _ := view.PickGPUs(node, request)
	untouched, percentFree := 0, 0
	for ; devices != 0; devices &= devices - 1 {
		milli := int(free[bits.TrailingZeros64(uint64(devices))])
		percentFree += milli / 10
		if milli == cluster.WholeGPU {
			untouched++
		}
	}
	if untouched > 0 {
		return int64(max(50-untouched, 33))
	}
	return int64(max(100-percentFree/10, 50))
}
