package noderesourcesfit

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/allocation"
)

// weighted scores any resources, by any of the three types.
type weighted struct {
	*plugin
	resources []allocation.Resource
	// shape is the score by percentage used, for RequestedToCapacityRatio alone.
	shape []int64
}

func (w weighted) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for i, node := range nodes {
		scores[i] = w.mean(pod, node)
	}
}

func (w weighted) mean(pod *plugins.Pod, node cluster.NodeID) int64 {
	var sum, weights int64
	for _, r := range w.resources {
		cell := w.view.Use(node, r.ID)
		if !r.Counts(pod, cell) {
			continue
		}
		requested := cell.Requested + pod.Requests[r.ID]
		switch r.ID {
		case cluster.CPU:
			requested = w.view.Scored(node).CPU + pod.Arriving().CPU
		case cluster.Memory:
			requested = w.view.Scored(node).Memory + pod.Arriving().Memory
		}
		score := percent(requested, cell.Allocatable, w.pack)
		if w.shape != nil {
			score = w.shape[score]
			if score == 0 { // kube-scheduler leaves it out of the mean
				continue
			}
		}
		sum += score * r.Weight
		weights += r.Weight
	}
	switch {
	case weights == 0:
		return 0
	case w.shape != nil: // only this type rounds to the nearest
		return (2*sum + weights) / (2 * weights)
	}
	return sum / weights
}
