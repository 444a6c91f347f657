package realkueue

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
)

// Result is one run of a case.
type Result struct {
	// Case has the outcomes or histories. It ends before a loop, and lacks what a step could not do.
	*Case
	// Looped says that Kueue began to preempt a Job again and again.
	Looped bool
	// Said has the messages that the scheduler logged.
	Said map[string]bool
}

// Run gives a case to Kueue. The scheduler tries the same heads idleCycles times, and then rests until something changes.
// That number stands for chance: it decides which flavor has the next turn, and how much of a pause is left.
func Run(t *testing.T, c *Case, idleCycles func() int) Result {
	result := Result{Case: c.Clone()}
	withCluster(t, result.Case, idleCycles, func(k *cluster) {
		if len(c.Arrivals) > 0 {
			k.runArrivals(result.Case)
		} else {
			k.runSteps(result.Case)
		}
		result.Looped, result.Said = k.history.looping, k.loop.said
	})
	return result
}

func (k *cluster) runSteps(c *Case) {
	// Steps are about cycles. The wakes that a queue's new status sets off are left to whole runs.
	k.store.mute(&kueue.ClusterQueue{})
	for i := range c.Steps {
		step := &c.Steps[i]
		k.loop.held = true
		k.changeJobs(step)
		for _, job := range step.Submit {
			k.jobs.submit(Arrival{Job: job, Completions: job.Pods})
			k.runUntil(time.Now().Add(time.Second))
		}
		k.loop.held = false
		k.runUntil(time.Now().Add(4 * time.Second))
		if k.history.looping {
			c.Steps = c.Steps[:i]
			return
		}
		step.Outcome = k.history.outcome()
	}
}

func (k *cluster) changeJobs(step *Step) {
	for _, name := range step.Ready {
		k.jobs.jobs[name].unready = false
		k.jobs.sync(name)
	}
	for _, name := range slices.Sorted(maps.Keys(step.Succeed)) {
		p := k.jobs.jobs[name]
		// Only running pods can succeed, and the last of them is left to Finish.
		if p.unready || p.active <= step.Succeed[name] {
			delete(step.Succeed, name)
			continue
		}
		p.succeeded += step.Succeed[name]
		k.jobs.sync(name)
	}
	for _, name := range step.Finish {
		k.jobs.jobs[name].finished = true
		k.jobs.sync(name)
	}
}

func (k *cluster) runArrivals(c *Case) {
	start := k.history.start
	k.jobs.batchPeriod = time.Second
	if c.MutesQueues {
		k.store.mute(&kueue.ClusterQueue{})
	}
	for _, a := range c.Arrivals {
		k.jobs.at(start.Add(seconds(a.At)), func() { k.jobs.submit(a) })
	}
	k.runUntil(start.Add(seconds(c.Until)))
	for i := range c.Arrivals {
		c.Arrivals[i].History = k.history.changes[c.Arrivals[i].Name]
	}
	if k.history.looping {
		c.CutAt((time.Since(start) - loopWindow).Seconds())
	}
}

// CutAt makes a whole run end at a second.
func (c *Case) CutAt(until float64) {
	c.Until = until
	c.Arrivals = slices.DeleteFunc(c.Arrivals, func(a Arrival) bool { return a.At >= until })
	for i := range c.Arrivals {
		a := &c.Arrivals[i]
		a.History = slices.DeleteFunc(a.History, func(change Change) bool { return change.At >= until })
	}
}

// Clone returns a copy that shares nothing.
func (c *Case) Clone() *Case {
	text, err := json.Marshal(c)
	utilruntime.Must(err)
	var clone Case
	utilruntime.Must(json.Unmarshal(text, &clone))
	return &clone
}

func seconds(s float64) time.Duration {
	return time.Duration(s * float64(time.Second)).Round(time.Millisecond)
}
