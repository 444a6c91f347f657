package sim

import (
	"math/rand/v2"
	"strconv"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// maxFillPods bounds a packing experiment, all of whose pods are alive at once.
const maxFillPods = 2_000_000

// drawFills returns, for each trace in fill mode, the pods that it submits.
func (w *world) drawFills(nodes []cluster.Node) ([][]source.Pod, error) {
	var capacity float64
	for i := range nodes {
		capacity += float64(nodes[i].Allocatable[cluster.GPU])
	}
	fills := make([][]source.Pod, len(w.Traces))
	for i, spec := range w.Scenario.Traces {
		if spec.Mode != scenario.Fill {
			continue
		}
		list, listed := w.Traces[i].Pods, 0.0
		for j := range list {
			listed += float64(list[j].GPUMilli)
		}
		switch demand, mode := spec.Demand*capacity, []string{"traces", spec.Name, "mode"}; {
		case capacity == 0:
			return nil, w.Scenario.Errorf(mode, "fill measures demand against the cluster's GPUs, and no node has one; add nodes with gpus")
		case listed == 0:
			return nil, w.Scenario.Errorf(mode, `fill adds pods until they ask for enough GPU, and none in this list asks for any; use "burst"`)
		case demand/listed*float64(len(list)) > maxFillPods:
			return nil, w.Scenario.Errorf([]string{"traces", spec.Name, "demand"}, "takes more than %d pods to reach; use a lower demand, or fewer GPUs", maxFillPods)
		default:
			fills[i] = drawFill(list, demand, w.Draws.Name("fill").Name(spec.Name))
		}
	}
	return fills, nil
}

// drawFill takes the list in a random order, and then random copies, until the pods ask for demand.
func drawFill(list []source.Pod, demand float64, key engine.Key) []source.Pod {
	draws := key.Stream()
	order := rand.New(&draws).Perm(len(list))
	var pods []source.Pod
	for asked := 0.0; asked < demand; {
		var pod source.Pod
		if n := len(pods); n < len(list) {
			pod = list[order[n]]
		} else {
			pod = list[draws.IntN(len(list))]
			pod.Name += "-copy-" + strconv.Itoa(n-len(list))
		}
		pod.Arrival, pod.Duration = 0, state.RunsForever
		pods, asked = append(pods, pod), asked+float64(pod.GPUMilli)
	}
	return pods
}
