package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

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
	return fmt.Sprintf(
		"Start-up was limited by %s (%s). It added %s to the mean pod's wait, and is %s of all waiting.%s %s%s",
		advice.Limit, wait.Cause, format.Seconds(wait.ExcessSeconds/pods), format.Percent(wait.Share),
		r.unstarted(), advice.Remedy, r.runnerUp(wait.Cause))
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
	if r.hadTrouble() {
		return "The pods that started did so about as fast as on an idle cluster." + r.slowEvenWhenIdle() + r.unstarted()
	}
	if r.isBareDump() {
		return strings.TrimSpace(r.unstarted())
	}
	what := "this run"
	if r.cleanupAnswer() != "" {
		what = "start-up"
	}
	return "Nothing held " + what + " back: pods started about as fast as on an idle cluster." +
		r.slowEvenWhenIdle() + r.unstarted()
}

// hadTrouble reports whether something other than start-up went wrong, so that the answer must not sound the all-clear.
func (r *run) hadTrouble() bool {
	return len(TroubledSets(r.Result)) > 0 || r.number("drains_blocked") > 0
}

func (r *run) advise(cause record.Cause) causes.Advice {
	return causes.Advise(cause, causes.Run{
		Scenario: r.scenario,
		Result:   r.Result,
		Spelling: causes.Spelling{Number: format.Number, Seconds: format.Seconds},
	})
}

// cutShort says how to get the quantiles that the end of the run took away, if it did.
func (r *run) cutShort() string {
	stuck := slices.ContainsFunc(r.Unstarted, func(g record.PodGroup) bool { return g.Reason != "" })
	if _, known := r.Metrics.Get("startup_p99_s").Number(); known || r.Startup[0].Unstarted == 0 || stuck {
		return ""
	}
	return "To follow each measured pod to its start, leave more time between measure.to and until."
}

// unstarted counts the pods that did not start. It says "never" only if the run went on until nothing could change.
func (r *run) unstarted() string {
	all := r.Startup[0]
	if all.Unstarted == 0 {
		return ""
	}
	fate := "never started"
	if r.scenario.Until != nil {
		fate = "had yet to start when the run ended"
	}
	return fmt.Sprintf(" %s of %s %s.", format.Count(float64(all.Unstarted)), format.Plural(all.Pods, "pod"), fate)
}

// runnerUp names the next cause if it matters too. A few pods that fit nowhere can wait
// longer than all the others together, and so hide what holds those up.
func (r *run) runnerUp(first record.Cause) string {
	if !causes.Of(first).Unschedulable {
		return ""
	}
	var next record.CauseWait
	for _, wait := range r.Causes {
		if wait.Flow == record.FlowStartup && wait.Cause != first && wait.ExcessSeconds > next.ExcessSeconds {
			next = wait
		}
	}
	if each := next.ExcessSeconds / float64(r.Startup[0].Pods); each >= 1 {
		return fmt.Sprintf(" Next comes %s, with %s.", next.Cause, format.Seconds(each))
	}
	return ""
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
	jobs := max(r.number("jobs_completed")+r.number("jobs_failed"), r.number("jobs_deleted"), 1)
	advice := r.advise(wait.Cause)
	return fmt.Sprintf("Clean-up was limited by %s (%s), which added %s a Job, and is %s of the wait after expiry. %s",
		advice.Limit, wait.Cause, format.Seconds(wait.ExcessSeconds/jobs), format.Percent(wait.Share), advice.Remedy)
}
