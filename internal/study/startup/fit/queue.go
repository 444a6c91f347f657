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
	// A pod that enters the runtime within handover of another's start seems to have
	// waited for it, and leastHandovers of those are no accident.
	handover       = startup.Time(time.Millisecond)
	leastHandovers = 5
)

// queueing keeps waiting from being counted twice. The simulation makes its own queue
// for runtime slots, so setup_time must come from pods that were in none; and times that
// were measured with many pods in the runtime must not be queued behind fewer slots.
func queueing(set startup.Set) (slots, setup Figure) {
	// A pod is surely in the runtime until its first container starts, and perhaps until its status.
	surely := func(p *startup.Pod) startup.Time {
		return cmp.Or(p.At[record.ProbeRunning], containerSeen(p))
	}
	perhaps := func(p *startup.Pod) startup.Time { return max(surely(p), p.At[record.ProbeStatusRunning]) }

	peak, entered, handovers := 0, 0, map[int]int{}
	eachEntry(set, surely, func(e entry) {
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

	var setups []time.Duration
	eachEntry(set, perhaps, func(e entry) {
		took, known := e.pod.Between(record.ProbeConfigChange, record.ProbeRuntimeManager)
		mayHaveQueued := e.others >= peak || e.others == peak-1 && e.justLeft
		if known && took >= 0 && !mayHaveQueued {
			setups = append(setups, took)
		}
	})
	return slots, measured("setup_time", setups, "pod_config_change to runtime_manager, of pods that found a free slot",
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
		slices.SortFunc(pulls, func(a, b startup.Pull) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
		var busyUntil startup.Time
		for _, pull := range pulls {
			if pull.From >= busyUntil {
				took = append(took, pull.Took())
			}
			busyUntil = max(busyUntil, pull.To)
		}
	}
	return measured("image_pull_time", took, "pulls that began with no other under way on their node", "the log times no pull")
}

// entry is a pod passing runtime_manager.
type entry struct {
	pod *startup.Pod
	// others counts the pods that were in the node's runtime, and justLeft is set if one more had been until then.
	others   int
	justLeft bool
}

// eachEntry visits the pods that enter the runtime. One that never leaves is in nobody's way.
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
