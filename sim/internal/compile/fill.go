package compile

import (
	"cmp"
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

// drawFills draws, for each trace in fill mode, the pods that it submits.
func (c *compiler) drawFills() error {
	var capacity float64
	for i := range c.Nodes {
		capacity += float64(c.Nodes[i].Allocatable[cluster.GPU])
	}
	c.fills = make([][]source.Pod, len(c.traces))
	for i, spec := range c.Scenario.Traces {
		if spec.Mode != scenario.Fill {
			continue
		}
		if c.Scenario.AutoscalerKind() != scenario.NoAutoscaler {
			c.warn([]string{"traces", spec.Name, "mode"}, "fill tries each pod once, so none goes to a node that the autoscaler orders for it")
		}
		list, listed, pods := c.traces[i].Pods, 0.0, 0
		for j := range list {
			listed += gpusOf(&list[j])
			pods += cmp.Or(list[j].Gang, 1)
		}
		demand := spec.Demand * capacity
		switch {
		case capacity == 0:
			return c.Scenario.Errorf([]string{"traces", spec.Name, "mode"},
				"fill measures demand against the cluster's GPUs, and no node has one; add nodes with gpus")
		case listed == 0:
			return c.Scenario.Errorf([]string{"traces", spec.Name, "mode"},
				`fill adds pods until they ask for enough GPU, and none in this list asks for any; use "burst"`)
		case demand/listed*float64(pods) > maxFillPods:
			return c.Scenario.Errorf([]string{"traces", spec.Name, "demand"},
				"takes more than %d pods to reach; use a lower demand, or fewer GPUs", maxFillPods)
		}
		c.fills[i] = drawFill(list, demand, c.draws.Name("fill").Name(spec.Name))
	}
	return nil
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
		pod.Arrival = 0
		pod.Duration = state.RunsForever
		pods = append(pods, pod)
		asked += gpusOf(&pod)
	}
	return pods
}

// gpusOf returns the thousandths of a GPU that all the pods of a row ask for.
func gpusOf(row *source.Pod) float64 { return float64(row.GPUMilli) * float64(cmp.Or(row.Gang, 1)) }
