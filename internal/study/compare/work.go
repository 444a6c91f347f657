package compare

import (
	"math"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
)

// A run that does less is easily faster and cheaper. This file tells which side of a comparison did less.

// loss is a way of leaving work undone.
type loss int

// The losses, in the order in which they are told.
const (
	jobsFailed loss = iota
	podsKilled
	podsUnstarted
	replicasMissing
	jobsIncomplete
	fewerJobsCompleted
	fewerPodsSucceeded
	replicasDown
	topologiesDown
	loadUnserved
	progressLost
	// podsReplaced loses no work, but adds to the count of starts.
	podsReplaced
	numLosses
)

// lossTexts says what a side with more of a loss did. A loss with no text is no shortfall by itself.
var lossTexts = [numLosses]string{
	jobsFailed:         "more Jobs failed",
	podsKilled:         "more pods were killed and not replaced",
	podsUnstarted:      "more pods did not start",
	replicasMissing:    "more replicas were missing at the end",
	fewerJobsCompleted: "fewer Jobs completed",
	fewerPodsSucceeded: "fewer pods ran to their end",
	replicasDown:       "replicas were down for longer",
	topologiesDown:     "topologies were down for longer",
	loadUnserved:       "load went unserved for longer",
	progressLost:       "unfinished Jobs lost more of their work",
}

// reader gives a metric of one workload, or of all, in one run. A null is NaN.
type reader func(metric string) float64

// extraLosses gives how much more of each loss the variant had than the baseline, in one seed.
func extraLosses(before, after outcome) [numLosses]float64 {
	baseline, variant := before.read, after.read
	more := func(metric string) float64 { return variant(metric) - baseline(metric) }
	lostByUnfinished := func(run reader) float64 {
		if run("jobs_completed") < run("jobs_created") {
			return run("work_lost_s")
		}
		return 0
	}
	// A controller makes a new pod for one that is killed. A plain pod just vanishes.
	replaced := func(killed, made float64) float64 { return min(max(made, min(0, killed)), max(0, killed)) }
	vanished := after.vanished - before.vanished
	return [numLosses]float64{
		jobsFailed:         more("jobs_failed"),
		podsKilled:         vanished - replaced(vanished, after.made-before.made),
		podsUnstarted:      more("pods_unstarted"),
		replicasMissing:    more("replicas_missing"),
		jobsIncomplete:     more("jobs_created") - more("jobs_completed"),
		fewerJobsCompleted: -more("jobs_completed"),
		fewerPodsSucceeded: -more("pods_succeeded"),
		replicasDown:       more("unavailable_replica_s"),
		topologiesDown:     more("topology_downtime_s"),
		loadUnserved:       more("load_excess_s"),
		progressLost:       lostByUnfinished(variant) - lostByUnfinished(baseline),
		podsReplaced:       replaced(variant.killed()-baseline.killed(), more("pods_created")),
	}
}

// direction names a side, by the sign that a difference has when that side has more.
type direction float64

const (
	ofBaseline direction = -1
	ofVariant  direction = 1
)

// sideOf returns the side that has more.
func sideOf(difference float64) direction { return direction(math.Copysign(1, difference)) }

// trend follows one loss's differences over the seeds.
type trend struct {
	moments
	// size is the sum of the differences, without their signs.
	size float64
	// allowance is the sum of what is too slight to count.
	allowance float64
}

// leansTo reports whether a side had more of the loss. A loss in only a few seeds has an interval that holds
// zero, so it also counts if that side had over four fifths of all the differences.
func (t *trend) leansTo(of direction) bool {
	const leastShare = 0.8
	mean := float64(of) * t.mean
	itsOwn := (t.size + mean*float64(t.n)) / 2
	return mean > 0 && (itsOwn > leastShare*t.size || mean > t.margin())
}

// work follows what a variant got done against its baseline, in one workload or in all.
type work [numLosses]trend

// workByScope has the work under each prefix of metrics' names, such as "workloads.web.". That of all workloads is "".
type workByScope map[string]*work

func (w workByScope) of(scope string) *work {
	if w[scope] == nil {
		w[scope] = &work{}
	}
	return w[scope]
}

// add takes in one seed. isCutOff says that the runs stop at a set time.
func (w workByScope) add(baseline, variant runFigures, isCutOff bool) {
	for scope, trends := range w {
		trends.allowSlight(baseline.reader(scope), isCutOff)
		for l, extra := range extraLosses(baseline.outcome(scope), variant.outcome(scope)) {
			if !math.IsNaN(extra) {
				trends[l].add(roundMetric(extra))
				trends[l].size += math.Abs(roundMetric(extra))
			}
		}
	}
}

// allowSlight excuses a difference in downtime that is too slight to be shown. In runs that are cut off, it also
// excuses such a share of the pods and Jobs, since the end catches some on their way.
func (w *work) allowSlight(run reader, isCutOff bool) {
	allow := func(l loss, of string) {
		if whole := run(of); whole > 0 {
			w[l].allowance += Slight * whole
		}
	}
	allow(replicasDown, "unavailable_replica_s")
	allow(topologiesDown, "topology_downtime_s")
	allow(loadUnserved, "load_excess_s")
	if !isCutOff {
		return
	}
	allow(podsUnstarted, "pods_created")
	allow(fewerPodsSucceeded, "pods_succeeded")
	allow(fewerJobsCompleted, "jobs_completed")
}

func (f figures) reader(scope string) reader {
	return func(metric string) float64 {
		if x, isNumber := f[scope+metric].Number(); isNumber {
			return x
		}
		return math.NaN()
	}
}

// shortfall names the first loss that one side had more of, and that could improve a metric.
func (w *work) shortfall(metric *catalog.Definition, of direction) string {
	for l := range numLosses {
		isExcused := math.Abs(w[l].mean)*float64(w[l].n) < w[l].allowance
		if lossTexts[l] != "" && l.flatters(metric) && w[l].leansTo(of) && !isExcused {
			return lossTexts[l]
		}
	}
	return ""
}

// flatters reports whether the loss could make a metric look better.
func (l loss) flatters(metric *catalog.Definition) bool {
	switch metric.Name {
	case "outage_s", "unavailable_replica_s", "recovery_max_s", "topology_downtime_s", "load_excess_s", "work_lost_s":
		// These are losses themselves, and one may be traded for another. But what never ran cannot go down.
		return l == podsUnstarted || l == replicasMissing
	case "cost", "billed_cost", "node_hours", "billed_node_hours", "nodes_peak", "nodes_used_peak", "job_slowdown_mean":
		return true
	}
	isTime := metric.Better == catalog.Lower && strings.HasSuffix(metric.Name, "_s")
	// Nothing says what a plugin's metric measures, so it may be either.
	return isTime || strings.HasPrefix(metric.Name, catalog.PluginPrefix)
}

// countsStarts reports whether a metric rises when a pod is killed and made again.
func countsStarts(metric string) bool {
	return metric == "pods_started" || metric == "binds_per_s"
}

func (w *work) replacedMore(of direction) bool { return w[podsReplaced].leansTo(of) }

// bias says why a row cannot be judged, if its metric is lowered by pods or Jobs that drop out.
// The side with more of those must be clearly the slower for a verdict to stand.
func (w *work) bias(metric string, row Row) string {
	var dropouts loss
	var note string
	switch metric {
	case "startup_mean_s":
		dropouts, note = podsUnstarted, "covers only the pods that started, and pods_unstarted differs"
	case "job_wait_mean_s":
		dropouts, note = podsUnstarted, "covers only the Jobs that ran, and pods_unstarted differs"
	case "job_time_mean_s", "job_slowdown_mean":
		dropouts, note = jobsIncomplete, "Jobs that fail or never finish lower it, and their number differs"
	case "job_time_p50_s", "job_time_p99_s", "job_time_max_s", "makespan_s":
		dropouts, note = jobsFailed, "a Job that failed counts as finished, and jobs_failed differs"
	default:
		return ""
	}
	rose, fell := row.Low > 0, row.High < 0
	if w[dropouts].leansTo(ofVariant) && !rose || w[dropouts].leansTo(ofBaseline) && !fell {
		return note
	}
	return ""
}
