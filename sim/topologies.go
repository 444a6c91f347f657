package sim

import (
	"maps"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/controller/heron"
	"github.com/ksim/ksim/sim/internal/controller/replica"
	"github.com/ksim/ksim/sim/internal/driver/submit"
	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// topologyStream compiles one copy of a topology, and returns the stream that submits it.
func (work *work) topologyStream(shop *blueprint.Shop, id cluster.WorkloadID, set replica.Set) submit.Stream {
	spec := heron.Spec{Workload: set.Workload, Name: set.Name, MakePod: topologyPods(shop, id, set)}
	if first, compiled := work.topologies[work.sets[id][0]]; compiled { // copies share their first plan
		spec.Packer, spec.First = first.Packer, first.First
	} else {
		spec.Packer = set.Topology()
		spec.First, _ = spec.Packer.Pack() // the scenario has been validated
	}
	work.topologies[set.ID] = spec
	stream := submit.Set(set.ID, set.Workload)
	stream.Submit = func(*apiserver.Store, int, engine.Time) error {
		work.topologyClient.Submit(set.ID)
		return nil
	}
	return stream
}

// startTopologies gives each topology its log, and adds their client to the run if there are any.
func (w *world) startTopologies(work *work) *heron.Client {
	for id, sets := range work.sets {
		for _, set := range sets {
			if spec, isTopology := work.topologies[set]; isTopology {
				spec.Log = w.recorder.NewTopology(cluster.WorkloadID(id), spec.Namespace, spec.Name)
				work.topologies[set] = spec
			}
		}
	}
	if len(work.topologies) > 0 {
		work.topologyClient = heron.Start(w.Env, work.topologies)
	}
	return work.topologyClient
}

// topologyPods returns the maker of a topology's pods, which are bare: they belong to no set.
func topologyPods(shop *blueprint.Shop, id cluster.WorkloadID, set replica.Set) func(int, int, packing.Resources) state.PodSpec {
	labelled := *set.Workload
	labelled.Labels = map[string]string{"topology": set.Name}
	maps.Copy(labelled.Labels, set.Labels)
	pods, gang := shop.ForWorkload(id, &labelled), newGang(set.Workload)
	return func(index, attempt int, size packing.Resources) state.PodSpec {
		sized := pods.Sized(scenario.MilliCPU(size.CPU), scenario.Bytes(size.Memory))
		pod := sized.Pod(state.Name{Base: set.Name, Index: index}, set.Draws.Index(index).Index(attempt))
		pod.Gang = gang
		return pod
	}
}
