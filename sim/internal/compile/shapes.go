package compile

import (
	"cmp"
	"iter"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// shapeSamples is how many pods stand for a workload whose sizes are drawn, or which has no count.
const shapeSamples = 1000

func expectedOfTrace(pods []source.Pod) iter.Seq[plugins.Shape] {
	return func(yield func(plugins.Shape) bool) {
		for i := range pods {
			if pod := &pods[i]; !yield(
				plugins.Shape{
					CPUMilli:  pod.CPUMilli,
					GPU:       cluster.SplitGPU(pod.GPUMilli),
					GPUModels: pod.GPUModels,
					Pods:      float64(cmp.Or(pod.Gang, 1)),
				},
			) {
				return
			}
		}
	}
}

// expectedOfWorkload draws the same sample whatever the seed, so that runs are judged against the same pods.
func expectedOfWorkload(w *scenario.Workload, pods *blueprint.Blueprint) iter.Seq[plugins.Shape] {
	return func(yield func(plugins.Shape) bool) {
		total := float64(ptr.Deref(w.Count, shapeSamples)) * float64(w.Copies)
		if jobs := pods.JobTemplate(); jobs != nil {
			total *= float64(jobs.Completions)
		}
		for i := 0; i < shapeSamples && total > 0; i++ {
			class := pods.Pod(state.Name{}, engine.Key(0).Index(i)).Class
			if !yield(
				plugins.Shape{
					CPUMilli:  class.Requests[cluster.CPU],
					GPU:       class.GPURequest(),
					GPUModels: class.GPUModels,
					Pods:      total / shapeSamples,
				},
			) {
				return
			}
		}
	}
}

// shapes groups the expected pods by size. Equally frequent groups go from the largest size down.
func (c *compiler) shapes() []plugins.Shape {
	bySize := func(a, b plugins.Shape) int {
		return cmp.Or(
			cmp.Compare(b.CPUMilli, a.CPUMilli),
			b.GPU.Milli-a.GPU.Milli,
			b.GPU.Count-a.GPU.Count,
			slices.Compare(b.GPUModels, a.GPUModels),
		)
	}
	var all, groups []plugins.Shape
	for _, expected := range c.expected {
		all = slices.AppendSeq(all, expected)
	}
	slices.SortStableFunc(all, bySize)
	for _, shape := range all {
		if last := len(groups) - 1; last >= 0 && bySize(groups[last], shape) == 0 {
			groups[last].Pods += shape.Pods
		} else {
			groups = append(groups, shape)
		}
	}
	slices.SortStableFunc(groups, func(a, b plugins.Shape) int { return cmp.Compare(b.Pods, a.Pods) })
	return groups
}
