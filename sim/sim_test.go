package sim_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// queueing is an M/M/4 queue, with 3 arrivals a second and a mean service of 1 s.
const queueing = `
[nodes.n]
count = 2
cpu = 2
memory = "8Gi"
[workloads.p]
count = 500
arrival = { process = "poisson", rate = 3 }
duration = { dist = "exponential", mean = "1s" }
cpu = 1
memory = { dist = "uniform", min = "1Gi", max = "2Gi" }
`

func TestNothingButTheSeedChangesAWorkloadsDraws(t *testing.T) {
	draws := func(text string, sets ...string) map[string][3]int64 {
		pods := map[string][3]int64{}
		for _, pod := range simtest.Run(t, text, sets...).Pods {
			if pod.Workload == "p" {
				pods[pod.Name] = [3]int64{int64(pod.Submitted), int64(pod.Duration), pod.MemoryBytes}
			}
		}
		return pods
	}
	want := draws(queueing)
	for _, set := range []string{
		"scheduler.strategy=binpack", "scheduler.ties=fixed", "scheduler.qps=1", "nodes.n.count=200",
		`api.latency={ dist = "exponential", mean = "1s" }`, `workloads.p.cpu={ dist = "choice", values = [1, 2] }`,
	} {
		if !maps.Equal(want, draws(queueing, set)) {
			t.Errorf("%s changed the draws", set)
		}
	}
	if !maps.Equal(want, draws("[workloads.earlier]\ncount = 5\narrival = { process = 'poisson', rate = 1 }"+queueing)) {
		t.Error("another workload changed the draws")
	}
	if maps.Equal(want, draws(queueing, "seed=2")) {
		t.Error("the seed changed nothing")
	}
}

func TestIdleTimeIsFree(t *testing.T) {
	events := func(gap string) int {
		_, n, err := sim.RunChecked(t.Context(), simtest.Load(t, queueing, "workloads.misfit={ cpu = 3 }", "workloads.p.count=2",
			`workloads.p.arrival={ process = "batches", size = 1, every = "`+gap+`" }`), record.Sink{})
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	if hour, decade := events("1h"), events("3650d"); hour != decade {
		t.Errorf("an idle hour takes %d events, and an idle decade %d", hour, decade)
	}
}

func TestARunStopsForItsSinkOrItsContext(t *testing.T) {
	in, full := simtest.Load(t, queueing), errors.New("the disk is full")
	if _, err := sim.Run(t.Context(), in, record.Sink{Pod: func(*record.Pod) error { return full }}); !errors.Is(err, full) {
		t.Errorf("with a failing sink: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sim.Run(ctx, in, record.Sink{}); !errors.Is(err, context.Canceled) {
		t.Errorf("with a cancelled context: %v", err)
	}
}

func TestAFieldThatIsNotModelledIsNamed(t *testing.T) {
	warnings, err := sim.Validate(simtest.Load(t, queueing, "workloads.p.spec.hostname=x", "workloads.p.spec.nodeSelector.tier=fast"))
	if got := strings.Join(warnings, "\n"); err != nil || !strings.HasSuffix(got, "without effect: hostname") {
		t.Errorf("warned %q, with error %v", got, err)
	}
}
