package gpupolicy

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/fragment"
	"github.com/ksim/ksim/sim/plugins"
)

// gradientDescent is fragmentation gradient descent: it prefers the node whose fragmentation would grow least.
type gradientDescent struct {
	view    *cluster.View
	typical fragment.Typical
	// present holds each node's fragmentation, or NaN after a change. Every class of pod asks for it.
	present []float64
	// devices is a buffer for what a node would have left.
	devices []int16
}

func newGradientDescent(env plugins.Env) (plugins.Plugin, error) {
	g := &gradientDescent{
		view:    env.View,
		typical: fragment.NewTypical(env.Shapes()),
		present: slices.Repeat([]float64{math.NaN()}, len(env.View.Nodes())),
	}
	if !slices.ContainsFunc(g.typical, func(shape plugins.Shape) bool { return shape.GPU.Count > 0 }) {
		env.Args.Warnf("", "no typical pod of the scenario's workloads and traces asks for a GPU, "+
			"so fgd can hardly tell the nodes apart")
	}
	return plugins.Plugin{Scorer: g, Tracker: g}, nil
}

func (g *gradientDescent) Track(_ *plugins.Pod, node cluster.NodeID, _ int) {
	g.present[node] = math.NaN()
}

func (*gradientDescent) ScoreInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (g *gradientDescent) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	for i, node := range nodes {
		scores[i], _ = g.best(pod, node)
	}
}

func (g *gradientDescent) PickDevice(pod *plugins.Pod, node cluster.NodeID) int {
	_, device := g.best(pod, node)
	return device
}

// best returns a node's score and, for a pod that shares, the first device that earns it.
func (g *gradientDescent) best(pod *plugins.Pod, id cluster.NodeID) (score int64, device int) {
	node := fragment.NodeOf(g.view, id)
	request := pod.GPURequest()
	if math.IsNaN(g.present[id]) {
		g.present[id] = g.typical.Unusable(node)
	}
	scoreOn := func(devices cluster.Devices) int64 {
		g.devices = append(g.devices[:0], node.Devices...)
		for ; devices != 0; devices &= devices - 1 {
			g.devices[bits.TrailingZeros64(uint64(devices))] -= int16(request.Milli)
		}
		cpuLeft := node.CPUMilli - pod.Requests[cluster.CPU]
		after := g.typical.Unusable(fragment.Node{CPUMilli: cpuLeft, Devices: g.devices, Model: node.Model})
		return int64(plugins.MaxScore / (1 + math.Exp((after-g.present[id])/cluster.WholeGPU)))
	}
	if !request.Shares() {
		devices, _ := g.view.PickGPUs(id, request)
		return scoreOn(devices), 0
	}
	score = -1
	for i, free := range node.Devices {
		// Devices with the same amount free are alike.
		if int(free) >= request.Milli && slices.Index(node.Devices, free) == i {
			if s := scoreOn(1 << i); s > score {
				score, device = s, i
			}
		}
	}
	return score, device
}
