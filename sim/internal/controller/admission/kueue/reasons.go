package kueue

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ksim/ksim/sim/internal/controller/admission/kueue/cycle"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// whyHeld is the reason that a Job's pods show while they are not allowed.
func (k *kueue) whyHeld(ref state.JobRef) string {
	j := k.jobs[ref]
	if j == nil {
		return ""
	}
	if never := k.neverAdmitted(j); never != "" {
		return never
	}
	switch {
	case j.isBackingOff:
		return "its Job backs off, since " + k.unreadiness(j)
	case j.IsEvicted:
		return "its Job is being evicted from the queue " + j.Queue.Name
	case j.isResumed:
		return fmt.Sprintf("the queue %s admitted only %d of its Job's pods at once", j.Queue.Name, j.grant.Pods)
	case k.loop.blocked != nil:
		return "its Job waits in the queue " + j.Queue.Name + " for an admitted Job's pods to be ready, under block_admission"
	case !j.IsWaiting():
		return "its Job waits for Kueue's calls"
	}
	waits := "its Job waits in the queue " + j.Queue.Name
	if head := j.Queue.Head(); head != nil && head != &j.Workload && j.Queue.Order == scenario.Strict {
		return waits + " behind " + k.jobs[head.Job].spec.Name + ", which " + k.lack(head)
	}
	return waits + ", and " + k.lack(&j.Workload)
}

// lack says what a waiting Workload does, as in "it waits for ...".
func (k *kueue) lack(w *cycle.Workload) string {
	if why, isHopeless := k.scheduler.Hopeless(w); isHopeless {
		return k.excess(w.Queue, why)
	}
	why := w.Why()
	switch why.Obstacle {
	case cycle.Untried:
		return "has not had its turn"
	case cycle.Preempting:
		return "needs the " + k.quotaOf(w.Queue, why) + " that its victims are giving back"
	case cycle.Outranked:
		return "needs " + k.quotaOf(w.Queue, why) + " that another queue's first Job has a claim on"
	}
	return "lacks " + k.quotaOf(w.Queue, why)
}

// quotaOf names the flavor only where there can be several.
func (k *kueue) quotaOf(queue *cycle.Queue, why cycle.Reason) string {
	text := "quota of " + k.truth.Resources()[why.Resource]
	if queue.IsImported && why.Flavor != nil {
		text += " in the flavor " + why.Flavor.Name
	}
	return text
}

func (k *kueue) excess(queue *cycle.Queue, why cycle.Reason) string {
	resource := k.truth.Resources()[why.Resource]
	switch {
	case why.Obstacle == cycle.NotCovered:
		return fmt.Sprintf("asks for %s, which no resource group of the queue %s covers", resource, queue.Name)
	case why.Obstacle == cycle.NoFlavor:
		return fmt.Sprintf("rules out every flavor of %s in the queue %s, by its selector, affinity or tolerations", resource, queue.Name)
	case k.config.ByName == nil:
		return fmt.Sprintf("asks for more %s than all the nodes have", resource)
	}
	return fmt.Sprintf("asks for more %s than the queue %s has or could borrow", k.quotaOf(queue, why), queue.Name)
}

func (k *kueue) unreadiness(j *job) string {
	return fmt.Sprintf("the queue %s granted it quota, but its pods were not all ready in time", j.Queue.Name)
}

// neverAdmitted says why waiting will not help a Job, or is empty.
func (k *kueue) neverAdmitted(j *job) string {
	switch {
	case j.IsAdmitted() || j.isOver || j.status.Suspended:
		return ""
	case j.Queue == nil:
		return fmt.Sprintf("its Job names the queue %s, which does not exist", j.spec.Queue)
	case j.Queue.Inactive != "":
		return fmt.Sprintf("the queue %s admits nothing: %s", j.Queue.Name, j.Queue.Inactive)
	case j.isGivenUp:
		return "Kueue deactivated its Job at the limit on requeues: " + k.unreadiness(j)
	case j.isSetAside:
		return "Kueue would admit and evict its Job for ever: " + k.unreadiness(j)
	}
	if why, isHopeless := k.scheduler.Hopeless(&j.Workload); isHopeless {
		return "its Job " + k.excess(j.Queue, why)
	}
	switch {
	case !j.IsWaiting():
	case k.stalls.halted[j.Queue.Quota.Root]:
		return fmt.Sprintf("its Job waits in the queue %s, where Kueue would preempt and admit the same Jobs for ever", j.Queue.Name)
	case j.Why().Obstacle == cycle.Masked:
		return fmt.Sprintf("Kueue skips its Job in every cycle: under PreemptionOverBorrowing, the queue %s borrows one "+
			"resource and so never preempts for %s", j.Queue.Name, k.quotaOf(j.Queue, j.Why()))
	}
	return ""
}

func (k *kueue) warnings(*record.Result) (warnings []string) {
	jobs := map[string]int{}
	for _, j := range k.jobs {
		if never := k.neverAdmitted(j); never != "" {
			jobs[never]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(jobs)) {
		warnings = append(warnings, fmt.Sprintf("%d of the Jobs could not be admitted: %s", jobs[reason], reason))
	}
	for _, queue := range k.scheduler.Queues {
		warnings = append(warnings, k.warningsOf(queue)...)
	}
	if n := k.podsReady.timeouts; n > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of Kueue's admissions were taken back, since the pods were not all ready "+
			"within admission.pods_ready_timeout; it counts quota, and never looks at the nodes", n))
	}
	return warnings
}

func (k *kueue) warningsOf(queue *cycle.Queue) (warnings []string) {
	if head := queue.Head(); head != nil && queue.Order == scenario.Strict {
		if j := k.jobs[head.Job]; k.neverAdmitted(j) != "" && !k.stalls.halted[queue.Quota.Root] {
			warnings = append(warnings, fmt.Sprintf("the queue %s is strict, so %s blocks every Job behind it", queue.Name, j.spec.Name))
		}
	}
	if k.stalls.looping[queue] {
		warnings = append(warnings, fmt.Sprintf("Kueue preempted a Job of the queue %s %d times while no Job came or ended; "+
			"a run with no until stops such a loop once nothing else is left", queue.Name, mostPreemptions))
	}
	if k.stalls.restless[queue] {
		warnings = append(warnings, fmt.Sprintf("the first Job of the queue %s tried its flavors in turn and got none; "+
			"Kueue would patch its status up to 100 times a second meanwhile, and those calls are left out", queue.Name))
	}
	return warnings
}
