package autoscaler

import (
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/scenario"
)

// Follows pkg/expander.

// expand lets each expander narrow the options, and leaves the rest to chance.
func (a *autoscaler) expand(options []option) option {
	for _, expander := range a.config.Expander {
		least := math.Inf(1)
		var best []option
		for _, o := range options {
			cost := a.costBy(expander, o)
			if cost < least {
				least = cost
				best = nil
			}
			if cost == least {
				best = append(best, o)
			}
		}
		options = best
	}
	return options[a.random.IntN(len(options))]
}

// costBy is least for the option that an expander likes best.
func (a *autoscaler) costBy(expander scenario.Expander, o option) float64 {
	switch expander {
	case scenario.LeastWaste:
		return a.unused(o, cluster.CPU) + a.unused(o, cluster.Memory)
	case scenario.MostPods:
		return -float64(len(o.pods))
	case scenario.LeastNodes:
		return float64(o.nodes)
	case scenario.ByPriority:
		if priority, isListed := a.config.Priorities[o.group.pool.Name]; isListed {
			return -float64(priority)
		}
		return math.MaxFloat64
	case scenario.ByPrice:
		return a.priceScore(o)
	}
	return 0
}

func (a *autoscaler) unused(o option, r cluster.Resource) float64 {
	return 1 - requested(o.pods, r)/max(1, float64(o.nodes)*float64(a.template(o.group).Allocatable[r]))
}

func requested(pods []*fleet.Pod, r cluster.Resource) (total float64) {
	for _, p := range pods {
		total += float64(p.Requests[r])
	}
	return total
}

// podPrice is what the cloud would charge an hour for just these resources. The rates are those of Google's cloud,
// for which the expander was written.
func podPrice(milliCPU, memoryBytes, milliGPU float64) float64 {
	const perCore, perGiB, perGPU = 0.033174, 0.004446, 0.7
	return float64(perCore*milliCPU/1000) + float64(perGiB*memoryBytes/cluster.GiB) + float64(perGPU*milliGPU/1000)
}

// priceScore is the nodes' price over that of their pods. A small order is also held to a size that suits the cluster.
func (a *autoscaler) priceScore(o option) float64 {
	node := a.template(o.group)
	small := podPrice(500, 500<<20, 0) // This keeps very small pods from swinging the ratio.
	pods := podPrice(requested(o.pods, cluster.CPU), requested(o.pods, cluster.Memory), requested(o.pods, cluster.GPU))
	ratio := (float64(node.Price*float64(o.nodes)) + small) / (pods + small)

	if _, hasGPUs := a.gpuResource(node.Allocatable); hasGPUs {
		const shunned = 1000
		return shunned * ratio
	}
	// The preferred size is one core, and doubles as the cluster passes each of these numbers of nodes.
	doublings, _ := slices.BinarySearch([]int{2, 6, 20, 60, 200}, len(a.known))
	size := float64(max(1, node.Allocatable[cluster.CPU])) / float64(int(1000)<<doublings)
	unfitness := max(size, 1/size)
	return ratio * (1 + float64((unfitness-1)*(1-math.Tanh(float64(o.nodes-1)/15))))
}
