package fit

import (
	"cmp"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

const (
	// usualSlots is the default of runtime_slots.
	usualSlots = 4
	// A pod that enters the runtime within handover of another pod's leaving it seems to have waited for the slot.
	handover = startup.Time(time.Millisecond)
	// leastHandovers is how many such pods it takes to rule out chance.
	leastHandovers = 5
)

// earliestExit returns when a pod's first container started. Until then the pod was surely in the runtime.
func earliestExit(p *startup.Pod) startup.Time {
	return cmp.Or(p.At[record.ProbeRunning], containerSeen(p))
}

// latestExit returns when a pod was reported as running. Until then it may still have been in the runtime.
func latestExit(p *startup.Pod) startup.Time {
	return max(earliestExit(p), p.At[record.ProbeStatusRunning])
}

// runtimeSlots also returns the most pods that were in one node's runtime at once. Times that were measured
// with so many pods at work hold their slowing of each other, so a run must not queue them behind fewer slots too.
func runtimeSlots(set startup.Set) (slots Figure, peak int) {
	entered := 0
	handovers := map[int]int{} // by the number of pods in the runtime
	eachEntry(set, earliestExit, func(e entry) {
		peak = max(peak, e.others+1)
		entered++
		if e.justLeft {
			handovers[e.others+1]++
		}
	})
	slots = Figure{Key: "runtime_slots", Pods: entered, Count: peak}
	switch {
	case handovers[peak] >= leastHandovers:
		slots.Note = "with this many starting on a node, the next waited"
	case peak > usualSlots:
		slots.Note = "the most seen starting at once on a node, whose slowing of each other is in the times above"
	default:
		slots = Figure{Key: slots.Key, Note: "the log shows no limit to the pods that start at once"}
	}
	return slots, peak
}

// setupTime leaves out the pods that may have waited for a runtime slot, as the simulation queues them itself.
func setupTime(set startup.Set, peak int) Figure {
	var setups []time.Duration
	eachEntry(set, latestExit, func(e entry) {
		took, known := e.pod.Between(record.ProbeConfigChange, record.ProbeRuntimeManager)
		mayHaveQueued := e.others >= peak || e.others == peak-1 && e.justLeft
		if known && took >= 0 && !mayHaveQueued {
			setups = append(setups, took)
		}
	})
	return measured("setup_time", setups, "pod_config_change to runtime_manager, of pods that found a free slot",
		"no pod has both pod_config_change and runtime_manager")
}

// pullTime leaves out the pulls that may have queued, as the simulation queues them itself.
func pullTime(set startup.Set) Figure {
	var took []time.Duration
	for _, g := range set {
		var pulls []startup.Pull
		for _, p := range g.Pods {
			if p.Pull.Took() > 0 {
				pulls = append(pulls, p.Pull)
			}
		}
		slices.SortFunc(pulls, func(a, b startup.Pull) int {
			return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To))
		})
		var busyUntil startup.Time
		for _, pull := range pulls {
			if pull.From >= busyUntil {
				took = append(took, pull.Took())
			}
			busyUntil = max(busyUntil, pull.To)
		}
	}
	return measured("image_pull_time", took, "pulls that began with no other under way on their node",
		"the log times no pull")
}

// entry is a pod passing runtime_manager.
type entry struct {
	pod *startup.Pod
	// others counts the pods that were in the node's runtime, and justLeft is set if one more had been until then.
	others   int
	justLeft bool
}

// eachEntry visits the pods as they enter the runtime. A pod that is never seen to leave is not counted among the others.
func eachEntry(set startup.Set, leaves func(*startup.Pod) startup.Time, visit func(entry)) {
	enters := func(p *startup.Pod) startup.Time { return p.At[record.ProbeRuntimeManager] }
	for _, g := range set {
		pods := slices.DeleteFunc(slices.Clone(g.Pods), func(p *startup.Pod) bool { return enters(p) == 0 })
		slices.SortStableFunc(pods, func(a, b *startup.Pod) int { return cmp.Compare(enters(a), enters(b)) })
		var ends []startup.Time
		for _, p := range pods {
			if leaves(p) > enters(p) {
				ends = append(ends, leaves(p))
			}
		}
		slices.Sort(ends)
		in, left := 0, 0
		for _, p := range pods {
			for left < len(ends) && ends[left] <= enters(p) {
				left++
			}
			visit(entry{pod: p, others: in - left, justLeft: left > 0 && enters(p)-ends[left-1] <= handover})
			if leaves(p) > enters(p) {
				in++
			}
		}
	}
}
