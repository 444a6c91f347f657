package main

import (
	"errors"
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

func steady(perSecond float64) curve {
	c := make(curve, 100)
	for i := range c {
		c[i] = float64(i) / perSecond
	}
	return c
}

func TestARateLeavesOutTheBurstAndTheTail(t *testing.T) {
	// The 2nd is at 0 s and the 18th at 8 s: 16 in 8 s.
	c := curve{0, 0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8, 50, 99}
	if got := c.rate(); got != 2 {
		t.Errorf("the rate is %v, not 2", got)
	}
}

func TestTheVerdictFailsBeyondTenPercent(t *testing.T) {
	for _, c := range []struct {
		real, simulated float64
		differ          bool
	}{
		{50, 54.9, false},
		{50, 45.1, false},
		{50, 55.1, true},
		{50, 44.9, true},
		{math.Inf(1), 50, true},
		{math.Inf(1), math.Inf(1), true},
	} {
		r := report{results: []result{{comparisons: []comparison{
			{real: steady(1), simulated: steady(1)},
			{real: steady(c.real), simulated: steady(c.simulated)},
		}}}}
		if err := r.verdict(); errors.Is(err, errRatesDiffer) != c.differ {
			t.Errorf("%v against %v: the verdict is %v", c.real, c.simulated, err)
		}
	}
}

func TestACurveIsSortedFromItsOriginAndComplete(t *testing.T) {
	h := history{jobCompleted: {11, 10}, jobGone: {17, 15}}
	m := measure{jobGone, jobCompleted}
	if got, err := h.curve(m, 2); err != nil || !cmp.Equal(got, curve{5, 7}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := h.curve(m, 3); err == nil {
		t.Error("a missing Job went unnoticed")
	}
}

func TestTheScenariosRunAtTheRatesOfTheirTokenBuckets(t *testing.T) {
	// Five workers and an event sender share the Job controller's 20 calls a second.
	// A Job with a pod costs the garbage collector 7 of its 40.
	const jobCalls = 20.0 * 5 / 6
	want := map[string][]float64{
		"binds":                    {50},
		"binds-with-unschedulable": {50.0 / 2},
		"ttl-backlog":              {20.0 / 2},
		"jobs-end-to-end":          {jobCalls / 2, jobCalls / 3, 40.0 / 7},
	}
	for _, e := range experiments {
		n := e.fullSize / len(e.workloads)
		h, err := e.simulate(t.Context(), n)
		if err != nil {
			t.Fatal(err)
		}
		for i, m := range e.measures {
			c, err := h.curve(m, n)
			if err != nil {
				t.Fatal(err)
			}
			if math.Abs(c.rate()/want[e.name][i]-1) > 0.03 {
				t.Errorf("%s: %.2f %s a second, not %.2f", e.name, c.rate(), m.count, want[e.name][i])
			}
		}
	}
}

func TestTheObserverKeepsFirstSightingsAndSkipsTheCanary(t *testing.T) {
	o := newObserver()
	meta := metav1.ObjectMeta{Name: "a"}
	o.handle(watch.Event{Type: watch.Added, Object: &corev1.Pod{ObjectMeta: meta}})
	o.handle(watch.Event{Type: watch.Added, Object: &batchv1.Job{ObjectMeta: meta}})
	o.handle(watch.Event{Type: watch.Deleted, Object: newJob(canary)})
	before := o.history()
	if len(before) != 2 || len(before[podCreated]) != 1 || len(before[jobCreated]) != 1 {
		t.Fatalf("one pod and one Job were created, but it saw %v", before)
	}
	o.handle(watch.Event{Type: watch.Modified, Object: &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: "n"}}})
	if after := o.history(); len(after[podBound]) != 1 || !cmp.Equal(after[podCreated], before[podCreated]) {
		t.Errorf("the binding turned %v into %v", before, after)
	}
}
