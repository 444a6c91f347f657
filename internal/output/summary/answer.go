package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

// leastWorthSaving is the seconds a pod or Job below which there is no advice.
const leastWorthSaving = 1

// allClear begins the answer for a run that met no limit.
const allClear = "Nothing held "

// answer says what limited the run, by how much, and which key changes it.
func (r *run) answer() string {
	pods := float64(r.Startup[0].Pods)
	if pods == 0 && (r.hadTrouble() || r.isBareDump()) {
		return ""
	}
	if pods == 0 {
		return "No pod was submitted in the measured interval, so nothing was held back."
	}
	wait, limited := r.bottleneck(record.FlowStartup)
	if !limited {
		return r.answerWithNoLimit()
	}
	advice := r.advise(wait.Cause)
	if stuck, leads := r.mostStuck(); leads && r.adviseOn(stuck) == advice {
		return r.answerAfter(wait.Cause) // That advice has been given.
	}
	if r.isSlight(wait) {
		return r.answerWithNoLimit()
	}
	return strings.TrimSpace(fmt.Sprintf("%s Start-up was limited by %s (%s). %s %s%s",
		r.unstarted(), advice.Limit, wait.Cause, r.costOf(wait), advice.Remedy, r.runnerUp(wait.Cause)))
}

// answerAfter is for the pods that did start, in a run whose stuck pods waited longer than they did.
func (r *run) answerAfter(first record.Cause) string {
	next, each := r.nextAfter(first)
	if each < leastWorthSaving {
		return ""
	}
	advice := r.advise(next.Cause)
	return fmt.Sprintf("After that, start-up was limited by %s (%s), which added %s to the mean pod's wait. %s",
		advice.Limit, next.Cause, format.Seconds(each), advice.Remedy)
}

// isSlight reports whether advice on a wait would save only milliseconds: it kept no pod from starting, and the tail is short.
func (r *run) isSlight(wait record.CauseWait) bool {
	const shortTail = 5
	all := r.Startup[0]
	tail, isKnown := r.Metrics.Get("startup_p99_s").Number()
	if !isKnown && len(all.Curve) > 0 {
		tail = all.Curve[len(all.Curve)-1].Seconds
	}
	stoppedPods := slices.ContainsFunc(r.Holdups, func(h record.Holdup) bool { return h.Cause == wait.Cause && h.Stuck > 0 })
	return wait.ExcessSeconds < leastWorthSaving*float64(all.Pods) && tail < shortTail && !stoppedPods
}

// costOf says what a cause added. The summary's mean start-up leaves out the pods that did not start, and this does not.
func (r *run) costOf(wait record.CauseWait) string {
	all := r.Startup[0]
	added := format.Seconds(wait.ExcessSeconds / float64(all.Pods))
	if all.Unstarted == 0 {
		return fmt.Sprintf("It added %s to the mean pod's wait, and is %s of all waiting.", added, format.Percent(wait.Share))
	}
	return fmt.Sprintf("It is %s of all waiting. Counting the %s that did not start until they or the run ended, "+
		"the mean pod waited %s, and this added %s of that.", format.Percent(wait.Share), format.Plural(all.Unstarted, "pod"),
		format.Seconds(wait.WaitSeconds/wait.Share/float64(all.Pods)), added)
}

// mostStuck returns what kept the most pods from starting, and whether that leads the answer. A run that was
// cut off cannot tell stuck pods from a queue, so there it leads only if no waiting could help them.
func (r *run) mostStuck() (most record.Holdup, leads bool) {
	for _, h := range r.Holdups {
		if h.Stuck > most.Stuck {
			most = h
		}
	}
	return most, most.Stuck > 0 && (r.scenario.Until == nil || causes.IsLasting(most))
}

// neverStarted tells of the stuck pods, if they lead the answer.
func (r *run) neverStarted() string {
	most, leads := r.mostStuck()
	if !leads {
		return ""
	}
	whose := "They were"
	switch all := r.Startup[0].Unstarted; {
	case all == 1:
		whose = "It was"
	case most.Stuck < all:
		whose = format.Count(float64(most.Stuck)) + " of them had been"
	}
	advice := r.adviseOn(most)
	return fmt.Sprintf("%s %s held back by %s (%s). %s", r.unstartedCount(), whose, advice.Limit, most.Cause, advice.Remedy)
}

// answerWithNoLimit is for a run in which no pod queued for long. Kubelets may still have turned some away.
func (r *run) answerWithNoLimit() string {
	for _, group := range r.Unstarted {
		if strings.HasPrefix(group.Reason, "OutOf") {
			return fmt.Sprintf("Nodes were overbooked, so their kubelets rejected pods (%s).%s "+
				"To change it, see scheduler.assume, scheduler.assume_ttl and api.watch_delay, and any spec.nodeName.",
				group.Reason, r.unstarted())
		}
	}
	if r.isBareDump() && !r.hadTrouble() {
		return strings.TrimSpace(r.unstarted())
	}
	if r.hadTrouble() || r.Startup[0].Unstarted > 0 {
		if r.Startup[0].Unstarted == r.Startup[0].Pods {
			return strings.TrimSpace(r.unstarted())
		}
		return strings.TrimSpace(r.unstarted() + " The pods that started did so about as fast as on an idle cluster." + r.slowEvenWhenIdle())
	}
	what := "this run"
	if r.cleanupAnswer() != "" {
		what = "start-up"
	}
	return allClear + what + " back: pods started about as fast as on an idle cluster." + r.slowEvenWhenIdle()
}

// hadTrouble reports whether something other than start-up went wrong, so that the answer must not sound the all-clear.
func (r *run) hadTrouble() bool {
	return len(TroubledSets(r.Result)) > 0 || r.number("drains_blocked") > 0
}

func (r *run) advise(cause record.Cause) causes.Advice { return causes.Advise(cause, r.forAdvice()) }

func (r *run) adviseOn(h record.Holdup) causes.Advice { return causes.AdviseOn(h, r.forAdvice()) }

func (r *run) forAdvice() causes.Run {
	return causes.Run{
		Scenario: r.scenario,
		Result:   r.Result,
		Spelling: causes.Spelling{Number: format.Number, Seconds: format.Seconds},
	}
}

// cutShort says how to get the quantiles that the end of the run took away, if it did.
func (r *run) cutShort() string {
	stuck := slices.ContainsFunc(r.Unstarted, func(g record.PodGroup) bool { return g.Reason != "" })
	if _, known := r.Metrics.Get("startup_p99_s").Number(); known || r.Startup[0].Unstarted == 0 || stuck {
		return ""
	}
	return "To follow each measured pod to its start, leave more time between measure.to and until."
}

// unstarted is a sentence on the pods that did not start, unless there are none, or neverStarted has told of them.
func (r *run) unstarted() string {
	if _, leads := r.mostStuck(); leads || r.Startup[0].Unstarted == 0 {
		return ""
	}
	return " " + r.unstartedCount()
}

// unstartedCount says "never" only if the run went on until nothing could change.
func (r *run) unstartedCount() string {
	all := r.Startup[0]
	fate := "never started"
	if r.scenario.Until != nil {
		fate = "had yet to start when the run ended"
	}
	noun := "pod"
	if r.scenario.Measure.From > 0 || r.scenario.Measure.To != nil { // The counts above cover the whole run.
		noun = "measured pod"
	}
	return fmt.Sprintf("%s of %s %s.", format.Count(float64(all.Unstarted)), format.Plural(all.Pods, noun), fate)
}

// runnerUp names the next cause if it matters too. A few pods that fit nowhere can wait
// longer than all the others together, and so hide what holds those up.
func (r *run) runnerUp(first record.Cause) string {
	next, each := r.nextAfter(first)
	if !causes.Of(first).Unschedulable || each < leastWorthSaving {
		return ""
	}
	return fmt.Sprintf(" Next comes %s, with %s.", next.Cause, format.Seconds(each))
}

// nextAfter returns the cause that added most but for one, and the seconds that it added to the mean pod's wait.
func (r *run) nextAfter(first record.Cause) (next record.CauseWait, each float64) {
	for _, wait := range r.Causes {
		if wait.Flow == record.FlowStartup && wait.Cause != first && wait.ExcessSeconds > next.ExcessSeconds {
			next = wait
		}
	}
	return next, next.ExcessSeconds / float64(r.Startup[0].Pods)
}

// slowEvenWhenIdle says where the time goes if there is a lot of it, though nothing queues.
func (r *run) slowEvenWhenIdle() string {
	const slowSeconds = 5
	mean := r.number("startup_mean_s")
	if mean < slowSeconds {
		return ""
	}
	largest := r.Causes[0]
	keys := causes.Of(largest.Cause).IdleKeys
	if keys == "" {
		return ""
	}
	return fmt.Sprintf(" That is %s, %s of it from %s.", format.Seconds(mean), format.Percent(largest.Share), keys)
}

// bottleneck returns the row of the cause that limited a flow, if one did.
func (r *run) bottleneck(flow record.Flow) (record.CauseWait, bool) {
	name, _ := r.Metrics.Get(string(flow) + "_bottleneck").Text()
	for _, wait := range r.Causes {
		if wait.Flow == flow && wait.Cause.String() == name {
			return wait, true
		}
	}
	return record.CauseWait{}, false
}

// cleanupAnswer is empty if clean-up kept up.
func (r *run) cleanupAnswer() string {
	wait, limited := r.bottleneck(record.FlowCleanup)
	if !limited || r.onlyTracesHaveJobs() {
		return ""
	}
	// The waits cover the measured Jobs that expired, and so does that mean.
	added := r.number("cleanup_mean_s") * wait.Share * wait.ExcessSeconds / wait.WaitSeconds
	if added < leastWorthSaving {
		return ""
	}
	advice := r.advise(wait.Cause)
	return fmt.Sprintf("Clean-up was limited by %s (%s), which added %s a Job, and is %s of the wait after expiry. %s",
		advice.Limit, wait.Cause, format.Seconds(added), format.Percent(wait.Share), advice.Remedy)
}
