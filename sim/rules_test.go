package sim_test

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// checkRules holds a run's rows to what its scenario implies.
func checkRules(t simtest.TB, o *simtest.Outcome, sc *scenario.Scenario) {
	checkTotals(t, o, sc)
	checkTraceRows(t, o, sc)
	checkBill(t, o)
	checkPoolBounds(t, o, sc)
	dead := deadNodes(o, sc)
	for i := range sc.Workloads {
		w := newWorkloadRows(o, sc, i)
		w.checkNoJobGoesEarly(t)
		w.checkClaims(t)
		if sc.Until == nil {
			w.checkNothingIsLeftToDo(t, dead)
			w.checkReplicas(t, o, dead)
		}
	}
}

// checkTotals works the metrics, the causes and the timeline out again from the rows.
func checkTotals(t simtest.TB, o *simtest.Outcome, sc *scenario.Scenario) {
	var wanted, created, started, rejected float64
	var measured, all [record.NumStartupCauses]float64
	for _, pod := range o.Pods {
		if pod.Workload == "imported" && pod.Bound == 0 && pod.Attempts == 0 {
			continue // it was on its node before the run
		}
		wanted++
		if pod.Running.Happened() {
			started++
		}
		if pod.Created.Happened() {
			created++
		}
		if strings.HasPrefix(pod.Reason, "OutOf") {
			rejected++
		}
		for cause, wait := range pod.Causes {
			all[cause] += wait.Seconds()
			if pod.Measured {
				measured[cause] += wait.Seconds()
			}
		}
	}
	near := func(what string, got, want float64) {
		if math.Abs(got-want) > 1e-6*(1+o.End.Seconds()+o.Timeline.Step.Seconds()) { // the timeline keeps six decimals
			t.Fatalf(what+" is %v, but the rows give %v", got, want)
		}
	}
	area := func(c record.Column) (sum float64) {
		step := o.Timeline.Step
		for i, value := range o.Timeline.Values(c) {
			if sc.Until != nil { // it may cut the last row short
				step = min(step, *sc.Until-time.Duration(i)*step)
			}
			sum += value * step.Seconds()
		}
		return sum
	}
	near("pods_created", o.Number("pods_created"), created)
	near("pods_started", o.Number("pods_started"), started)
	near("pods_unstarted", o.Number("pods_unstarted"), wanted-started)
	bypassed := slices.ContainsFunc(sc.Workloads, func(w scenario.Workload) bool { return w.Spec.NodeName != "" })
	if sc.Scheduler.Model == scenario.ModelCurrent && !bypassed {
		near("the pods that a kubelet rejected", 0, rejected) // a cache that lags only ever sees too little room
	}
	near("the timeline's starts", area(record.StartRate), started)
	// A pod's row has no place of its own for the later causes.
	var inTable, inTimeline [record.NumStartupCauses]float64
	for _, row := range o.Causes {
		if row.Flow == record.FlowStartup {
			inTable[causes.Fold(row.Cause)] += row.WaitSeconds
		}
	}
	for _, cause := range causes.In(record.FlowStartup) {
		inTimeline[causes.Fold(cause)] += area(record.Waiting(cause))
	}
	for cause, wait := range measured {
		near(record.Cause(cause).String(), inTable[cause], wait)
	}
	// Else some go on waiting to the end of the last row, or were wanted before their controller heard of that.
	if started == wanted && sc.Import == nil && len(o.Jobs) == 0 &&
		!slices.ContainsFunc(sc.Workloads, func(w scenario.Workload) bool { return w.Kind != scenario.KindPod }) {
		for cause, wait := range all {
			near("the timeline's "+record.Cause(cause).String(), inTimeline[cause], wait)
		}
	}
}

// checkTraceRows finds each row of a trace in its account, and each pod that this claims in pods.csv.
func checkTraceRows(t simtest.TB, o *simtest.Outcome, sc *scenario.Scenario) {
	if len(o.Traces) != len(sc.Traces) {
		t.Fatalf("%d traces have %d accounts", len(sc.Traces), len(o.Traces))
	}
	for _, rows := range o.Traces {
		pods := len(simtest.Where(o.Pods, func(p record.Pod) bool { return p.Workload == rows.Trace }))
		jobs := len(simtest.Where(o.Jobs, func(j record.Job) bool { return j.Workload == rows.Trace }))
		accounted := rows.Used + rows.Late + rows.Outside + rows.Unsampled + rows.LeftOut + rows.Skipped
		// A Job replaces the pods that it loses.
		asClaimed := jobs == 0 && pods == rows.Pods || jobs == rows.Used && jobs > 0 && pods >= rows.Pods
		if accounted != rows.Read || !asClaimed {
			t.Fatalf("a trace has %d pods and %d Jobs, and the account %+v", pods, jobs, rows)
		}
	}
}

// workloadRows is one workload's part of a scenario and of its outcome.
type workloadRows struct {
	*scenario.Workload
	events  []scenario.Event // those that may touch it, in order
	pods    []record.Pod
	jobs    []record.Job
	volumes []record.Volume
}

func newWorkloadRows(o *simtest.Outcome, sc *scenario.Scenario, i int) *workloadRows {
	name := sc.Workloads[i].Name
	w := &workloadRows{
		Workload: &sc.Workloads[i],
		events:   simtest.Where(sc.Events, func(e scenario.Event) bool { return e.Workload == "" || e.Workload == name }),
		pods:     simtest.Where(o.Pods, func(p record.Pod) bool { return p.Workload == name }),
		jobs:     simtest.Where(o.Jobs, func(j record.Job) bool { return j.Workload == name }),
		volumes:  simtest.Where(o.Volumes, func(v record.Volume) bool { return strings.HasPrefix(v.Pod, name+"-") }),
	}
	slices.SortStableFunc(w.events, func(a, b scenario.Event) int { return cmp.Compare(a.At, b.At) })
	return w
}

func (w *workloadRows) eventsOf(actions ...scenario.Action) []scenario.Event {
	return simtest.Where(w.events, func(e scenario.Event) bool { return slices.Contains(actions, e.Do) })
}

func (w *workloadRows) livePods() []record.Pod {
	return simtest.Where(w.pods, func(p record.Pod) bool { return !p.Deleted.Happened() })
}

// checkNoJobGoesEarly works each expiry out from the scenario, with the shortest TTL and the slowest clock so far.
func (w *workloadRows) checkNoJobGoesEarly(t simtest.TB) {
	for _, job := range w.jobs {
		if !job.DeleteRequested.Happened() || w.Kind == scenario.KindCronJob && w.Concurrency != "allow" { // only those prune and replace
			continue
		}
		ttl, skew, ordered := *cmp.Or(w.TTL, new(1000*time.Hour)), time.Duration(0), false
		for _, e := range w.events {
			switch at := record.Time(e.At); {
			case at > job.DeleteRequested:
			case e.Do == scenario.SetTTL:
				ttl = min(ttl, e.TTL)
			case e.Do == scenario.ClockSkew:
				skew = min(skew, time.Duration(e.Skew))
			case e.Do == scenario.Delete && w.Kind == scenario.KindCronJob, (e.Do == scenario.Delete || e.Do == scenario.Recreate) && at == job.DeleteRequested:
				ordered = true
			}
		}
		earliest := max(job.Expires, record.Time(time.Duration(job.Finished).Truncate(time.Second)+skew+ttl))
		if !ordered && (job.Outcome == record.Unfinished || job.DeleteRequested < earliest) {
			t.Fatalf("a Job went before %v: %+v", earliest, job)
		}
	}
}

// checkClaims counts the claims that are left. The run's own check adds their bytes up against the disks.
func (w *workloadRows) checkClaims(t simtest.TB) {
	left := len(simtest.Where(w.volumes, func(v record.Volume) bool { return !v.Deleted.Happened() }))
	if w.Kind == scenario.KindStatefulSet {
		names := map[string]bool{}
		for _, v := range w.volumes {
			if !v.Deleted.Happened() {
				names[v.Claim] = true
			}
		}
		mayDelete := w.WhenScaled == "Delete" || w.WhenDeleted == "Delete"
		if left != len(w.volumes) && !mayDelete || left != len(names) {
			t.Fatalf("a StatefulSet's claim was deleted, or made twice: %+v", w.volumes)
		}
	} else if pods := len(simtest.Where(w.livePods(), func(p record.Pod) bool { return p.Created.Happened() })); left != pods*len(w.Volumes) {
		t.Fatalf("%s has %d pods left, and %d claims", w.Name, pods, left)
	}
}

func (w *workloadRows) checkNothingIsLeftToDo(t simtest.TB, dead map[string]deadNode) {
	kept := map[string]bool{}
	for _, job := range simtest.Where(w.jobs, func(j record.Job) bool { return !j.Deleted.Happened() }) {
		kept[job.Name] = true
		if job.Expires.Happened() || job.Outcome != record.Unfinished && w.TTL != nil {
			t.Fatalf("an expired Job is left: %+v", job)
		}
	}
	for _, pod := range w.livePods() {
		// A pod stays on a dead node if it tolerates that for ever, or if nothing is evicted there.
		node, isDead := dead[pod.Node]
		stranded := isDead && (len(w.Spec.Tolerations) > 0 || node.evictionsStopped)
		switch {
		case pod.Job != "" && !kept[pod.Job]:
			t.Fatalf("a pod outlives its Job: %+v", pod)
		case pod.Finished.Happened() && w.PodManagement == scenario.Ordered: // It may wait for an earlier pod to be Ready.
		case pod.Finished.Happened() && pod.Job == "", pod.Reason == record.ReasonEvicted:
			t.Fatalf("nobody removed %+v", pod)
		case pod.Finished.Happened():
		case !pod.Running.Happened() && pod.Reason == "":
			t.Fatalf("the run ended with no reason for %+v", pod)
		case pod.Running.Happened() && pod.Duration >= 0 && !stranded:
			t.Fatalf("the run ended before %+v", pod)
		}
	}
}

func (w *workloadRows) checkReplicas(t simtest.TB, o *simtest.Outcome, dead map[string]deadNode) {
	if !w.Kind.IsSet() {
		return
	}
	want, live := *cmp.Or(w.Count, new(0)), w.livePods()
	for _, e := range w.eventsOf(scenario.Scale) {
		if e.At >= w.Start {
			want = e.Count
		}
	}
	switch {
	case slices.ContainsFunc(w.eventsOf(scenario.Delete), func(e scenario.Event) bool { return e.Name == "" && e.At >= w.Start }):
		want = 0
	case w.Kind == scenario.KindDaemonSet:
		return
	case len(w.eventsOf(scenario.Rollout)) > 0 && slices.ContainsFunc(live, func(p record.Pod) bool { return !p.Running.Happened() || len(w.eventsOf(scenario.FailNode)) > 0 }):
		return // the rollout may be stuck, with pods of two revisions
	}
	total := w.afterRescales(t, o, want)
	if len(live) < total || len(live) > total && !w.cannotScaleDown(dead) {
		t.Fatalf("%s should end with %d pods, and has %+v", w.Name, total, live)
	}
}

// cannotScaleDown reports whether an ordered StatefulSet waits for a pod before its last, which will never be Ready.
func (w *workloadRows) cannotScaleDown(dead map[string]deadNode) bool {
	if w.Kind != scenario.KindStatefulSet || w.PodManagement != scenario.Ordered {
		return false
	}
	live := w.livePods()
	return slices.ContainsFunc(live, func(p record.Pod) bool {
		_, isDead := dead[p.Node]
		set, ordinal := splitOrdinal(p.Name)
		return (isDead || !p.Ready.Happened()) && slices.ContainsFunc(live, func(other record.Pod) bool {
			otherSet, otherOrdinal := splitOrdinal(other.Name)
			return otherSet == set && otherOrdinal > ordinal
		})
	})
}

func splitOrdinal(pod string) (set string, ordinal int) {
	dash := strings.LastIndex(pod, "-")
	ordinal, _ = strconv.Atoi(pod[dash+1:]) // A StatefulSet's pods always end in one.
	return pod[:dash], ordinal
}
