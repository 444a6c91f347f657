package legacy

import (
	"math"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

const maxPriority = 10

// resourceScorer scores a node by its CPU and memory as they would be with the pod.
type resourceScorer struct {
	view *cluster.View
	rate func(cpu, memory cluster.Cell) int64
}

func byResources(rate func(cpu, memory cluster.Cell) int64) plugins.Factory {
	return func(env plugins.Env) (plugins.Plugin, error) {
		return plugins.Plugin{Scorer: resourceScorer{env.View, rate}}, nil
	}
}

func (resourceScorer) ScoreInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (s resourceScorer) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for i, node := range nodes {
		cpu, memory := s.view.Use(node, cluster.CPU), s.view.Use(node, cluster.Memory)
		held := s.view.Scored(node)
		cpu.Requested = held.CPU + pod.Scored.CPU
		memory.Requested = held.Memory + pod.Scored.Memory
		scores[i] = s.rate(cpu, memory)
	}
}

// tenths is 0 for a resource that the node lacks, or has too little of.
func tenths(part int64, of cluster.Cell) int64 {
	if of.Allocatable == 0 || of.Free() < 0 {
		return 0
	}
	return part * maxPriority / of.Allocatable
}

func leastRequested(cpu, memory cluster.Cell) int64 {
	return (tenths(cpu.Free(), cpu) + tenths(memory.Free(), memory)) / 2
}

// mostRequested came a year later. It is here so that binpack means something in this model.
func mostRequested(cpu, memory cluster.Cell) int64 {
	return (tenths(cpu.Requested, cpu) + tenths(memory.Requested, memory)) / 2
}

func balanced(cpu, memory cluster.Cell) int64 {
	if cpu.Free() <= 0 || memory.Free() <= 0 {
		return 0
	}
	cpuShare := float64(cpu.Requested) / float64(cpu.Allocatable)
	memoryShare := float64(memory.Requested) / float64(memory.Allocatable)
	gap := math.Abs(cpuShare - memoryShare)
	return int64(maxPriority - float64(gap*maxPriority))
}

// selectorSpread prefers the nodes with fewest pods of the same controller.
type selectorSpread struct {
	counts map[cluster.SetID]map[cluster.NodeID]int64
	byNode []int64 // all zero between calls
}

func newSelectorSpread(env plugins.Env) (plugins.Plugin, error) {
	s := &selectorSpread{
		counts: map[cluster.SetID]map[cluster.NodeID]int64{},
		byNode: make([]int64, len(env.View.Nodes())),
	}
	return plugins.Plugin{Scorer: s, Tracker: s}, nil
}

func (s *selectorSpread) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	if pod.Set == 0 {
		return
	}
	if s.counts[pod.Set] == nil {
		s.counts[pod.Set] = map[cluster.NodeID]int64{}
	}
	s.counts[pod.Set][node] += int64(delta)
	if s.counts[pod.Set][node] == 0 {
		delete(s.counts[pod.Set], node)
	}
}

func (*selectorSpread) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	if pod.Set == 0 {
		return plugins.Nothing
	}
	return plugins.Anything
}

func (s *selectorSpread) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	most := int64(0)
	for node, count := range s.counts[pod.Set] { // the order of the walk changes nothing
		s.byNode[node] = count
		most = max(most, count)
	}
	for i, node := range nodes {
		scores[i] = maxPriority
		if most > 0 {
			scores[i] = maxPriority * (most - s.byNode[node]) / most
		}
	}
	clear(s.byNode)
}
