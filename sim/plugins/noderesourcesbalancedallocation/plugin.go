// Package noderesourcesbalancedallocation prefers the node whose balance of CPU
// and memory, or of the resources in its arguments, the pod improves most.
//
// Follows pkg/scheduler/framework/plugins/noderesources/balanced_allocation.go, v1.37.
package noderesourcesbalancedallocation

import (
	"fmt"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/allocation"
)

// Name is the plugin's name.
const Name = "NodeResourcesBalancedAllocation"

type scorer struct{ view *cluster.View }

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	var args struct {
		Resources []allocation.Spec `key:"resources"`
	}
	if err := env.Decode(&args); err != nil {
		return plugins.Plugin{}, err
	}
	for i, spec := range args.Resources {
		if spec.Weight > 1 {
			return plugins.Plugin{}, env.Args.Errorf(fmt.Sprintf("resources.%d.weight", i),
				"must be 1, since this plugin weighs all resources alike")
		}
		if slices.ContainsFunc(args.Resources[:i], func(s allocation.Spec) bool { return s.Name == spec.Name }) {
			return plugins.Plugin{}, env.Args.Errorf(fmt.Sprintf("resources.%d.name", i), "%q is listed twice", spec.Name)
		}
	}
	if resources := allocation.Resolve(env, "resources", args.Resources); !allocation.IsDefault(resources) {
		return plugins.Plugin{Scorer: &listed{view: env.View, resources: resources}}, nil
	}
	return plugins.Plugin{Scorer: scorer{env.View}}, nil
}

func (scorer) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	if pod.Requests[cluster.CPU] == 0 && pod.Requests[cluster.Memory] == 0 {
		return plugins.Nothing
	}
	return plugins.OneNode
}

func (s scorer) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	if s.ScoreInputs(pod) == plugins.Nothing {
		return
	}
	cells := s.view.Cells()
	moreCPU, moreMemory := pod.Requests[cluster.CPU], pod.Requests[cluster.Memory]
	scores = scores[:len(nodes)] // spares the loop its bounds checks
	for i, node := range nodes {
		has := cells.Of(node)
		cpu, memory := has[cluster.CPU], has[cluster.Memory]
		if cpu.Allocatable == 0 || memory.Allocatable == 0 { // one resource is always in balance
			scores[i] = change(plugins.MaxScore, plugins.MaxScore)
			continue
		}
		without := evennessOfTwo(share(cpu), share(memory))
		cpu.Requested += moreCPU
		memory.Requested += moreMemory
		scores[i] = change(evennessOfTwo(share(cpu), share(memory)), without)
	}
}

// change scores what a pod does to the evenness of a node. It is 75 if the pod leaves the balance as it was.
func change(with, without int64) int64 {
	const half = plugins.MaxScore / 2
	return half + (half+with-without)/2
}

// evennessOfTwo is 100 for equal shares, and 50 at worst. It uses floats
// because kube-scheduler does, and their rounding decides the last point.
func evennessOfTwo(a, b float64) int64 { return int64((1 - math.Abs(a-b)/2) * plugins.MaxScore) }

func share(c cluster.Cell) float64 {
	return float64(min(c.Requested, c.Allocatable)) / float64(c.Allocatable)
}
