package metrics

import (
	"math"
	"slices"

	"golang.org/x/exp/stats"
	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

type counter int

const (
	podsCreated counter = iota
	podsBound
	podsStarted
	podsSucceeded
	podsFailed
	podsPending
	podsUnstarted
	measuredBinds
	volumesProvisioned
	provisionFailures
	podsEvicted
	podsPreempted
	jobsCreated
	jobsCompleted
	jobsFailed
	jobsDeleted
	jobsEvicted
	// podsVanished counts the pods that were preempted or evicted, and that nothing replaces.
	podsVanished
	cleanups
	numCounters
)

// The times of which each one is kept.
const (
	startupTime = iota
	jobWait
	jobTime
	ttlLag
	numSamples
)

// tally is what has happened to one workload, or to all.
type tally struct {
	count    [numCounters]int
	lastBind engine.Time
	// workLost is in pod-seconds.
	workLost float64

	// The rest covers the pods and Jobs submitted within the measured interval.
	measured int
	// unstartedSince sums the times, in seconds, at which those that never started were submitted.
	unstartedSince   float64
	gathered         [numSamples]chunks // become samples when the run is over
	samples          [numSamples]sample
	stages           [record.NumStages]float64
	startup, cleanup flow
	jobs             jobTotals
}

// finish turns the times that were gathered into sorted samples.
func (t *tally) finish() {
	for of, times := range t.gathered {
		t.samples[of] = slices.Concat(times...)
		t.gathered[of] = nil
	}
	t.sort()
}

// sum adds finished tallies up.
func sum(tallies []tally) tally {
	if len(tallies) == 1 {
		return tallies[0]
	}
	var all tally
	for i := range tallies {
		t := &tallies[i]
		addTo(all.count[:], t.count[:])
		addTo(all.stages[:], t.stages[:])
		all.lastBind = max(all.lastBind, t.lastBind)
		all.workLost += t.workLost
		all.measured += t.measured
		all.unstartedSince += t.unstartedSince
		all.jobs.add(t.jobs)
		for i, s := range t.samples {
			all.samples[i] = append(all.samples[i], s...)
		}
		all.cleanup.add(&t.cleanup)
		all.startup.add(&t.startup)
	}
	all.sort()
	return all
}

func (t *tally) sort() {
	for _, s := range t.samples {
		slices.Sort(s)
	}
}

func addTo[N int | float64](totals, parts []N) {
	for i, part := range parts {
		totals[i] += part
	}
}

// chunks gathers times. One slice would leave several times its size as garbage while it grew.
type chunks [][]float64

func (p *chunks) add(seconds float64) {
	const first, doublings = 64, 10
	if n := len(*p); n == 0 || len((*p)[n-1]) == cap((*p)[n-1]) {
		*p = append(*p, make([]float64, 0, first<<min(n, doublings)))
	}
	last := &(*p)[len(*p)-1]
	*last = append(*last, seconds)
}

// sample is sorted times in seconds, with +Inf for what never happened.
type sample []float64

// quantile is not finite if the sample is empty, or if it lands on what never happened.
func (s sample) quantile(q float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return stats.Quantiles(s, q)[0]
}

func (s sample) happened() sample {
	n, _ := slices.BinarySearch(s, math.Inf(1))
	return s[:n]
}

func (s sample) mean() float64 {
	total := 0.0
	for _, seconds := range s {
		total += seconds
	}
	return total / float64(len(s))
}

// curve returns points of the distribution, whose shares are of a total. They lie a thousandth apart,
// and closer towards the end, so that a plot of the tail is right down to the slowest of all.
func (s sample) curve(total int) []record.LatencyPoint {
	const evenSteps, tailSteps = 1000, 30
	var points []record.LatencyPoint
	for rank := 0; rank < len(s); rank += 1 + min(len(s)/evenSteps, (len(s)-1-rank)/tailSteps) {
		points = append(points, record.LatencyPoint{Seconds: s[rank], Share: float64(rank+1) / float64(total)})
	}
	return points
}

func (t *tally) jobWaits() record.JobWaits {
	started := t.samples[jobWait].happened()
	return record.JobWaits{Jobs: t.jobs.jobs, Unstarted: t.jobs.jobs - len(started), Curve: started.curve(t.jobs.jobs)}
}

func (t *tally) latency(workload string) record.Latency {
	started := t.samples[startupTime].happened()
	l := record.Latency{
		Workload: workload, Pods: t.measured, Unstarted: t.measured - len(started), Curve: started.curve(t.measured),
	}
	for stage, total := range t.stages {
		l.StageSeconds[stage] = total / 1e9 / float64(max(1, t.measured))
	}
	return l
}

// meanStartupOfAll counts a pod that never started as waiting until the end, so that leaving pods out cannot lower it.
func (t *tally) meanStartupOfAll(end engine.Time) float64 {
	all := t.samples[startupTime]
	started := all.happened()
	unstarted := float64(float64(len(all)-len(started)) * end.Seconds())
	return (floats.Sum(started) + unstarted - t.unstartedSince) / float64(len(all))
}
