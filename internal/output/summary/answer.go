package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/record"
)

// answer says what limited the run, by how much, and which key changes it.
func (r *run) answer() string {
	pods := float64(r.Startup[0].Pods)
	if pods == 0 {
		return "No pod was submitted in the measured interval, so nothing was held back."
	}
	wait, limited := r.bottleneck(record.FlowStartup)
	if i := slices.IndexFunc(r.Unstarted, func(g record.PodGroup) bool { return strings.HasPrefix(g.Reason, "OutOf") }); i >= 0 && !limited {
		return fmt.Sprintf("Nodes were overbooked, so their kubelets rejected pods (%s).%s To change it, see scheduler.assume, "+
			"scheduler.assume_ttl and api.watch_delay, and any spec.nodeName.", r.Unstarted[i].Reason, r.unstarted())
	}
	if !limited {
		what := "this run"
		if r.cleanupAnswer() != "" {
			what = "start-up"
		}
		return "Nothing held " + what + " back: pods started about as fast as on an idle cluster." + r.slowEvenWhenIdle() + r.unstarted()
	}
	what, remedy := r.explain(wait.Cause)
	return fmt.Sprintf("Start-up was limited by %s (%s). It added %s to the mean pod's wait, and is %s of all waiting.%s %s%s",
		what, wait.Cause, Seconds(wait.ExcessSeconds/pods), percent(wait.Share), r.unstarted(), remedy, r.runnerUp(wait.Cause))
}

// cutShort says how to get the quantiles that the end of the run took away, if it did.
func (r *run) cutShort() string {
	stuck := slices.ContainsFunc(r.Unstarted, func(g record.PodGroup) bool { return g.Reason != "" })
	if _, known := r.Metrics.Get("startup_p99_s").Number(); known || r.Startup[0].Unstarted == 0 || stuck {
		return ""
	}
	return "To follow each measured pod to its start, leave more time between measure.to and until."
}

// unstarted says "never" only of a run that went on until nothing could change.
func (r *run) unstarted() string {
	all := r.Startup[0]
	fate := "never started"
	if r.scenario.Until != nil {
		fate = "had yet to start when the run ended"
	}
	if all.Unstarted == 0 {
		return ""
	}
	return fmt.Sprintf(" %s of %s %s.", Count(float64(all.Unstarted)), plural(float64(all.Pods), "pod"), fate)
}

// runnerUp names the next cause if it matters too: a few pods that never start can wait longer than all the others together.
func (r *run) runnerUp(first record.Cause) string {
	if first != record.CauseNodeCapacity && first != record.CauseDiskCapacity && first != record.CauseConstraints {
		return ""
	}
	var next record.CauseWait
	for _, wait := range r.Causes {
		if wait.Flow == record.FlowStartup && wait.Cause != first && wait.ExcessSeconds > next.ExcessSeconds {
			next = wait
		}
	}
	if each := next.ExcessSeconds / float64(r.Startup[0].Pods); each >= 1 {
		return fmt.Sprintf(" Next comes %s, with %s.", next.Cause, Seconds(each))
	}
	return ""
}

// slowEvenWhenIdle says where the time goes if there is a lot of it, though nothing queues.
func (r *run) slowEvenWhenIdle() string {
	const slow = 5.0
	keys := map[record.Cause]string{
		record.CauseAPILatency: "api.latency and api.watch_delay", record.CauseKubelet: "the times in [kubelet]",
		record.CauseProvisioner: "storage.provision_time", record.CauseSchedulerCPU: "scheduler.decision_time",
	}
	if mean := r.number("startup_mean_s"); mean >= slow && keys[r.Causes[0].Cause] != "" {
		return fmt.Sprintf(" That is %s, %s of it from %s.", Seconds(mean), percent(r.Causes[0].Share), keys[r.Causes[0].Cause])
	}
	return ""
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
	if !limited {
		return ""
	}
	what, remedy := r.explain(wait.Cause)
	return fmt.Sprintf("Clean-up was limited by %s (%s), which added %s a Job, and is %s of the wait after expiry. %s",
		what, wait.Cause, Seconds(wait.ExcessSeconds/max(r.number("jobs_completed")+r.number("jobs_failed"), r.number("jobs_deleted"), 1)), percent(wait.Share), remedy)
}
