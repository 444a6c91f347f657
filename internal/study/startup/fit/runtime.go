package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

const (
	sandboxKey   = "sandbox_time"
	containerKey = "container_time"
	// usualRelist is the real kubelet's period, taken where the log does not show one.
	usualRelist = time.Second
)

// sandboxSeen and containerSeen return when the kubelet noticed a start. A log of low verbosity has only the sync.
func sandboxSeen(p *startup.Pod) startup.Time {
	return cmp.Or(p.At[record.ProbeSandboxPLEG], p.At[record.ProbeSandboxSync])
}

func containerSeen(p *startup.Pod) startup.Time {
	return cmp.Or(p.At[record.ProbeContainerPLEG], p.At[record.ProbeContainerSync])
}

// inOrder reports whether all the instants are known, and in ascending order.
func inOrder(times ...startup.Time) bool { return times[0] != 0 && slices.IsSorted(times) }

// relistPeriod finds how often the kubelet lists its containers. A start is noticed at the next relist,
// so those lags are spread evenly over one period, and their 90th percentile is nine tenths of it.
func relistPeriod(set startup.Set) Figure {
	const (
		key       = "relist_period"
		leastPods = 20
		leastGaps = 5
	)
	var lags []time.Duration
	for p := range set.Pods() {
		if running, seen := p.At[record.ProbeRunning], containerSeen(p); running != 0 && seen != 0 {
			lags = append(lags, max(0, time.Duration(seen-running)))
		}
	}
	if len(lags) < leastPods {
		return Figure{Key: key, Note: fmt.Sprintf("it takes %d pods with pod_running and the relist after it", leastPods)}
	}
	slices.Sort(lags)
	period := lags[len(lags)*9/10] / 9 * 10
	how := "from the time that starts wait to be noticed"

	// The time between two relists in a row is more exact, where the log shows them.
	var gaps []time.Duration
	for _, g := range set {
		var seen []startup.Time
		for _, p := range g.Pods {
			seen = append(seen, sandboxSeen(p), containerSeen(p))
		}
		slices.Sort(seen)
		for i := 1; i < len(seen); i++ {
			if gap := time.Duration(seen[i] - seen[i-1]); gap > period/4*3 && gap < period/2*3 {
				gaps = append(gaps, gap)
			}
		}
	}
	if len(gaps) >= leastGaps {
		slices.Sort(gaps)
		period = gaps[len(gaps)/2]
		how = "the median time from one relist to the next"
	}
	return Figure{Key: key, Pods: len(lags), Times: []time.Duration{period.Round(time.Millisecond)}, Note: how}
}

// runtimeTimes fits sandbox_time and container_time. It measures each of them if enough pods show when
// their sandbox was ready. Failing that it splits their sum, and failing that it estimates both from the relists.
func runtimeTimes(set startup.Set, period time.Duration) (sandbox, container Figure) {
	var sandboxes, containers, totals, sandboxLags []time.Duration
	for p := range set.Pods() {
		asked, running := p.At[record.ProbeRuntimeManager], p.At[record.ProbeRunning]
		if inOrder(asked, p.SandboxReady) {
			sandboxes = append(sandboxes, time.Duration(p.SandboxReady-asked))
		}
		if inOrder(p.SandboxReady, running-startup.Time(p.Pull.Took())) {
			containers = append(containers, time.Duration(running-p.SandboxReady)-p.Pull.Took())
		}
		if inOrder(asked, running-startup.Time(p.Pull.Took())) && inOrder(asked, sandboxSeen(p)) {
			totals = append(totals, time.Duration(running-asked)-p.Pull.Took())
			sandboxLags = append(sandboxLags, time.Duration(sandboxSeen(p)-asked))
		}
	}
	switch {
	case len(sandboxes) > 0 && 2*len(sandboxes) >= len(totals):
		return measured(sandboxKey, sandboxes, `runtime_manager to "Created PodSandbox"`, ""),
			measured(containerKey, containers, `"Created PodSandbox" to pod_running, less any pull`,
				"no pod has pod_running")
	case len(totals) > 0:
		return splitTotals(totals, sandboxLags, period)
	}
	return fromRelists(set, period)
}

// splitTotals shares out the time from runtime_manager to pod_running. The two keys are
// drawn independently, so their sum keeps its spread only if one of them takes all of it.
func splitTotals(totals, sandboxLags []time.Duration, period time.Duration) (sandbox, container Figure) {
	total, lag := seconds(totals), seconds(sandboxLags)
	sandboxMean := min(max(0, mean(sandboxLags)-period/2), mean(totals))
	fixedKey, spreadKey := containerKey, sandboxKey
	fixed := mean(totals) - sandboxMean
	// The slope of the sandbox's lag on the total is the sandbox's share of the variance.
	if stat.Covariance(total, lag, nil) < stat.Variance(total, nil)/2 {
		fixedKey, spreadKey = sandboxKey, containerKey
		fixed = sandboxMean
	}
	slices.Sort(totals)
	fixed = min(fixed, totals[len(totals)/20]).Truncate(time.Millisecond)
	for i := range totals {
		totals[i] = max(0, totals[i]-fixed)
	}
	spread := measured(spreadKey, totals, "runtime_manager to pod_running, less any pull and "+fixedKey, "")
	constant := Figure{Key: fixedKey, Pods: len(totals), Times: []time.Duration{fixed},
		Note: "estimated from the relists; only its sum with " + spreadKey + " is measured"}
	if spreadKey == containerKey {
		return constant, spread
	}
	return spread, constant
}

func seconds(times []time.Duration) []float64 {
	s := make([]float64, len(times))
	for i, t := range times {
		s[i] = t.Seconds()
	}
	return s
}

// fromRelists estimates means, for a log in which starts show only at the next relist.
func fromRelists(set startup.Set, period time.Duration) (sandbox, container Figure) {
	var sandboxes, containers []time.Duration
	for p := range set.Pods() {
		asked := p.At[record.ProbeRuntimeManager]
		if inOrder(asked, sandboxSeen(p)) {
			sandboxes = append(sandboxes, time.Duration(sandboxSeen(p)-asked)-period/2)
		}
		if inOrder(asked, sandboxSeen(p), containerSeen(p)) {
			containers = append(containers, time.Duration(containerSeen(p)-sandboxSeen(p))-p.Pull.Took())
		}
	}
	return estimate(sandboxKey, sandboxes, period, "runtime_manager to the sandbox's relist, less half a period"),
		estimate(containerKey, containers, period,
			"the sandbox's relist to the container's, less any pull that the log times")
}

// estimate gives the mean of samples, unless the relists' coarseness could explain all of it.
func estimate(key string, samples []time.Duration, period time.Duration, how string) Figure {
	if len(samples) == 0 {
		return Figure{Key: key, Note: "no pod has runtime_manager and the start that follows"}
	}
	// The doubt is two standard errors of a wait that is spread evenly over the period.
	// No such wait is more than half a period from its mean.
	doubt := time.Duration(2 * float64(period) / math.Sqrt(12*float64(len(samples)))).Round(time.Millisecond)
	doubt = min(doubt, period/2)
	if mean(samples) < doubt || mean(samples) <= 0 {
		return Figure{Key: key, Note: "the log lacks pod_running, and its relists are too coarse to show this time"}
	}
	note := fmt.Sprintf("an estimate, give or take %v, if relists are %v apart; the mean of %s", doubt, period, how)
	return Figure{Key: key, Pods: len(samples), Times: []time.Duration{mean(samples).Round(time.Millisecond)}, Note: note}
}
