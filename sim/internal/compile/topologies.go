package compile

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

func (c *compiler) topology(w *workload.Workload, in instance) *workload.Topology {
	t := &workload.Topology{
		ID:            in.id,
		Workload:      w,
		Namespace:     in.Namespace,
		Name:          in.name,
		Rollback:      in.Rollback,
		RollbackAfter: in.RollbackAfter,
		MakePod:       c.topologyPods(w, in),
	}
	if len(w.Sets) > 1 { // Packing is slow, so copies share the first one's.
		previous := c.Work.Topologies[len(c.Work.Topologies)-1]
		t.Packer = previous.Packer
		t.First = previous.First
	} else {
		t.Packer = in.Topology()
		t.First, _ = t.Packer.Pack() // The scenario has been validated.
	}
	c.Work.Topologies = append(c.Work.Topologies, t)
	return t
}

// topologyPods returns the maker of a topology's pods, which are bare: they belong to no set.
func (c *compiler) topologyPods(w *workload.Workload, in instance) func(int, int, packing.Resources) state.PodSpec {
	labelled := *in.Workload
	labelled.Labels = labels.Merge(labels.Set{"topology": in.name}, in.Labels)
	pods := c.templates.ForWorkload(w.ID, &labelled)
	gang := newGang(in.Workload)
	return func(index, attempt int, size packing.Resources) state.PodSpec {
		sized := pods.Sized(scenario.MilliCPU(size.CPU), scenario.Bytes(size.Memory))
		pod := sized.Pod(state.Name{Base: in.name, Index: index}, in.draws.Index(index).Index(attempt))
		pod.Gang = gang
		return pod
	}
}
