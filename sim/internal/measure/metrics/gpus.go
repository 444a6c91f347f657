package metrics

import (
	"cmp"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/fragment"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// gpuPacking is how well the GPUs were packed.
type gpuPacking struct {
	fills       []fillPod
	unusableGPU float64
}

// fillPod is a pod of a packing experiment that has had its attempt.
type fillPod struct {
	uid    cluster.UID
	milli  int64
	placed bool
}

func (r *Recorder) noteFill(ref state.PodRef, pod *state.Pod) {
	if r.ledger.Account(ref).Attempts > 0 {
		r.fills = append(
			r.fills,
			fillPod{pod.UID, pod.Class.Requests[cluster.GPU], pod.Node != cluster.NoNode && pod.Phase != record.PhaseFailed},
		)
	}
}

// finishGPUs measures the final fragmentation, and returns the course of a packing experiment.
func (r *Recorder) finishGPUs() []record.FillPoint {
	capacity := r.usage.allocatable[cluster.GPU].always.Level()
	if capacity == 0 {
		return nil
	}
	typical := fragment.NewTypical(r.Shapes())
	if len(typical) == 0 {
		r.unusableGPU = math.NaN()
	}
	for node := range cluster.NodeID(len(r.cluster.Nodes())) {
		if r.usage.nodes[node].works {
			r.unusableGPU += typical.Unusable(fragment.NodeOf(r.cluster.View, node))
		}
	}
	if len(r.fills) == 0 {
		return nil
	}
	slices.SortFunc(r.fills, func(a, b fillPod) int { return cmp.Compare(a.uid, b.uid) })
	curve := []record.FillPoint{{UnallocatedPct: 100}}
	var asked, allocated float64
	for _, pod := range r.fills {
		asked += float64(pod.milli)
		if pod.placed {
			allocated += float64(pod.milli)
		}
		for pct := float64(len(curve)); 100*asked >= pct*capacity; pct++ {
			curve = append(curve, record.FillPoint{DemandPct: pct, UnallocatedPct: 100 * (capacity - allocated) / capacity})
		}
	}
	return curve
}
