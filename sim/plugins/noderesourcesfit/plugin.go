// Package noderesourcesfit keeps pods off nodes that lack the room, and scores
// the rest as LeastAllocated under spreadout, or MostAllocated under binpack,
// unless its arguments say otherwise.
//
// Follows fit.go, least_allocated.go, most_allocated.go and requested_to_capacity_ratio.go
// in pkg/scheduler/framework/plugins/noderesources, v1.37.
package noderesourcesfit

import (
	"math"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/allocation"
	"github.com/ksim/ksim/sim/scenario"
)

// Name is the plugin's name.
const Name = "NodeResourcesFit"

type plugin struct {
	view *cluster.View
	// pack is set if scores count what is used, and not what is free.
	pack bool
	// ignored has the reasons of the resources that the filter does not check.
	ignored plugins.Verdict
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	if n := len(env.View.Resources()); n > plugins.MaxReasons {
		return plugins.Plugin{}, input.Errorf("the scenario has %d kinds of resource; the most is %d", n, plugins.MaxReasons)
	}
	var args arguments
	if err := args.read(env); err != nil {
		return plugins.Plugin{}, err
	}
	scoring := args.Scoring
	p := &plugin{view: env.View}
	switch scoring.Type {
	case mostAllocated, byShape:
		p.pack = true
	case "":
		p.pack = env.Strategy == scenario.Binpack
	}
	for r, name := range env.View.Resources() {
		if args.ignores(name) {
			p.ignored |= plugins.Because(r)
		}
	}
	general := weighted{plugin: p, resources: allocation.Resolve(env, "scoringStrategy.resources", scoring.Resources)}
	if scoring.Type == byShape {
		general.shape = tabulate(scoring.Ratio.Shape)
	} else if allocation.IsDefault(general.resources) {
		return plugins.Plugin{Filter: p, Scorer: p}, nil
	}
	return plugins.Plugin{Filter: p, Scorer: general}, nil
}

// Reasons has an entry for each resource, in order.
func (p *plugin) Reasons() []plugins.Reason {
	var reasons []plugins.Reason
	for _, name := range p.view.Resources() {
		reasons = append(reasons, plugins.Reason{
			Text:  "Insufficient " + name,
			Kind:  plugins.NodeCapacity,
			Wakes: plugins.PodRemoved,
		})
	}
	reasons[cluster.Pods].Text = "Too many pods"
	return reasons
}

func (*plugin) FilterInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }
func (*plugin) ScoreInputs(*plugins.Pod) plugins.Inputs  { return plugins.OneNode }

func (p *plugin) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	cells := p.view.Cells()
	verdicts = verdicts[:len(nodes)] // spares the loops their bounds checks
	// Every pod is checked for CPU, memory and a pod slot, so they share one pass over the nodes.
	cpu, memory, slots := p.need(pod, cluster.CPU), p.need(pod, cluster.Memory), p.need(pod, cluster.Pods)
	for i, node := range nodes {
		has := cells.Of(node)[:cluster.GPU]
		if cpu > has[cluster.CPU].Free() || memory > has[cluster.Memory].Free() || slots > has[cluster.Pods].Free() {
			verdicts[i] = lacks(cluster.CPU, cpu, has) |
				lacks(cluster.Memory, memory, has) |
				lacks(cluster.Pods, slots, has)
		}
	}
	for r := cluster.GPU; int(r) < len(pod.Requests); r++ {
		if need := p.need(pod, r); need > 0 {
			for i, node := range nodes {
				verdicts[i] |= lacks(r, need, cells.Of(node))
			}
		}
	}
}

// need is how much must be free. A pod that asks for none fits even where the node is overbooked.
func (p *plugin) need(pod *plugins.Pod, r cluster.Resource) int64 {
	if pod.Requests[r] == 0 || p.ignored&plugins.Because(int(r)) != 0 {
		return math.MinInt64
	}
	return pod.Requests[r]
}

func lacks(r cluster.Resource, need int64, has []cluster.Cell) plugins.Verdict {
	if need > has[r].Free() {
		return plugins.Because(int(r))
	}
	return plugins.Fits
}

func (p *plugin) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	cells := p.view.Cells()
	asked := pod.Arriving()
	pack := p.pack
	scores = scores[:len(nodes)] // spares the loop its bounds checks
	for i, node := range nodes {
		held := p.view.Scored(node)
		has := cells.Of(node)
		cpu, memory := has[cluster.CPU].Allocatable, has[cluster.Memory].Allocatable
		score := percent(held.CPU+asked.CPU, cpu, pack) + percent(held.Memory+asked.Memory, memory, pack)
		if cpu > 0 && memory > 0 { // a resource that the node lacks is left out of the mean
			score >>= 1
		}
		scores[i] = score
	}
}

// percent returns the whole percentage of a resource that is used, or else free.
func percent(requested, allocatable int64, used bool) int64 {
	if allocatable == 0 {
		return 0
	}
	counted := min(requested, allocatable)
	if !used {
		counted = allocatable - counted
	}
	return counted * plugins.MaxScore / allocatable
}
