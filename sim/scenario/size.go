package scenario

import (
	"cmp"
	"time"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/schema"
)

// maxCopies bounds the copies of all workloads together, since each is set up before the run.
const maxCopies = 1_000_000

// checkScale refuses a run that is known beforehand not to fit in a machine.
func checkScale(s *Scenario, at schema.Cursor) {
	if end := s.Until; end != nil && s.TimelineStep != nil && *end / *s.TimelineStep > bounds.TimelineRows {
		at.At("timeline_step").Errorf("gives more than %d rows before until; use a longer step, or leave it out",
			bounds.TimelineRows)
	}
	nodes := 0
	scaled := map[string]int{}
	for _, count := range s.poolSizes() {
		nodes += count
	}
	for i := range s.Events {
		if e := &s.Events[i]; e.Do == Scale {
			scaled[e.Workload] = max(scaled[e.Workload], e.Count)
		}
	}
	var copies, inAll, atOnce float64
	for i := range s.Workloads {
		w := &s.Workloads[i]
		here := at.At("workloads", w.Name)
		if w.HPA != nil {
			scaled[w.Name] = max(scaled[w.Name], w.HPA.Max)
		}
		all, together := w.pods(s.Until, nodes, scaled[w.Name])
		copies += float64(w.Copies)
		inAll += all * float64(w.Copies)
		atOnce += together * float64(w.Copies)
		switch {
		case copies > maxCopies:
			here.At("copies").Errorf("brings the workloads to %.0f copies, and the most is %d", copies, maxCopies)
		case inAll > bounds.Pods:
			here.Errorf("brings the run to %.0f pods, and the most is %d; lower its count or rate, or shorten until",
				inAll, bounds.Pods)
		case atOnce > bounds.PodsAtOnce:
			here.Errorf("brings the pods that are wanted at once to %.0f, and the most is %d; "+
				"ask for fewer, or spread them out with an arrival", atOnce, bounds.PodsAtOnce)
		default:
			continue
		}
		return
	}
}

// poolSizes counts the most nodes that each pool can have, with those that events add.
func (s *Scenario) poolSizes() map[string]int {
	sizes := map[string]int{}
	for i := range s.Nodes {
		p := &s.Nodes[i]
		sizes[p.Name] = *cmp.Or(p.Max, &p.Count)
	}
	for i := range s.Events {
		if e := &s.Events[i]; e.Do == AddNodes {
			sizes[e.Pool] += e.Count
		}
	}
	return sizes
}

// pods returns about how many one copy submits: in all, and within a second. It leaves
// out those whose number depends on the run, such as replacements and retries.
func (w *Workload) pods(until *time.Duration, nodes, scaledTo int) (all, together float64) {
	all = float64(max(*cmp.Or(w.Count, new(1)), scaledTo))
	together = all
	switch {
	case w.Kind == KindDaemonSet:
		return float64(nodes), float64(nodes)
	case w.Kind == KindTopology:
		all = float64(w.instances(nil) + 1)
		return all, all
	case w.Kind == KindCronJob:
		together = 1
		if until != nil { // It may come before most of the Jobs.
			all = 1
		}
	case w.Arrival != nil:
		if until != nil {
			if due := w.Arrival.within(max(0, *until-w.Start)); w.Count == nil || due < all {
				all = due
			}
		}
		together = min(all, w.Arrival.within(time.Second))
	}
	if !w.Kind.MakesJobs() {
		return all, together
	}
	completions := *cmp.Or(w.Completions, &w.Parallelism)
	parallel := min(w.Parallelism, completions)
	if until != nil { // It may cut the Jobs short.
		completions = parallel
	}
	return all * float64(completions), together * float64(parallel)
}
