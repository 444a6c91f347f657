package sim_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// runChecked fails a run that breaks an invariant, or that does not end.
func runChecked(t *testing.T, in sim.Input) {
	t.Helper()
	simtest.RunWith(t, in, func(sink record.Sink) (*sim.Result, error) {
		result, _, err := sim.RunChecked(t.Context(), in, sink)
		return result, err
	})
}

// Retries that must fail again rest when a run has no fixed end. That must change nobody else's start.
func TestAFarUntilChangesNoStartUp(t *testing.T) {
	starts := func(sets ...string) map[string]record.Time {
		times := map[string]record.Time{}
		for _, pod := range simtest.RunInput(t, simtest.LoadFile(t, "../scenarios/stale-capacity.toml", sets...)).Pods {
			times[pod.Name] = pod.Running
		}
		return times
	}
	for seed := range 10 {
		set := fmt.Sprint("seed=", seed)
		if open, fixed := starts(set), starts(set, "until=1d"); fmt.Sprint(open) != fmt.Sprint(fixed) {
			t.Errorf("%s: without until %v, and with it %v", set, open, fixed)
		}
	}
}

// The gang evicts the set, times out, and the set comes back.
func TestAGangThatPreemptsInVainLetsTheRunEnd(t *testing.T) {
	const fourSlots = "[nodes.n]\ncount = 4\ncpu = 1\nmemory = '1Gi'\n"
	vain := []string{
		"workloads.low={ kind = 'deployment', count = 2, cpu = 1 }",
		"workloads.g={ kind = 'job', parallelism = 5, gang = true, cpu = 1, priority = 5, start = '10s' }",
	}
	in := simtest.Load(t, fourSlots, append(vain, simtest.Expecting("workloads.g.pods_bound == 0", "pods_preempted >= 2", "workloads.low.pods_pending == 0"))...)
	runChecked(t, in)
	// A victim that is still on its way to being available does not keep the gang at it.
	for _, wait := range []string{"workloads.low.min_ready=5m", "workloads.low.ready_time=5m"} {
		runChecked(t, simtest.Load(t, fourSlots, append(vain, wait)...))
	}
	// It still preempts once that is enough.
	simtest.Run(t, fourSlots, append(vain, "events=[{ at = '1h', do = 'add_nodes', pool = 'n', count = 1 }]", simtest.Expecting("workloads.g.pods_started == 5"))...)
}

// The gang can never be whole, and a gate is pending whenever it looks for victims.
func TestPreemptingGatedPodsInVainLetsTheRunEnd(t *testing.T) {
	in := simtest.Load(t, `
nodes.n = { count = 3, cpu = 4, memory = "16Gi" }
[workloads.low]
kind = "statefulset"
count = 4
gated_for = "30s"
spec = { volumes = [{ name = "v", gcePersistentDisk.pdName = "disk" }], schedulingGates = [{ name = "example.com/quota" }] }
[workloads.g]
gang = true
count = 14
priority = 5
spec.volumes = [{ name = "v", gcePersistentDisk.pdName = "disk" }]
`, simtest.Expecting("workloads.g.pods_bound == 0", "pods_preempted > 0"))
	runChecked(t, in)
}

// The set's scheduler ignores anti-affinity, so each new pod of it takes the node before a preemptor can.
func TestAPreemptorThatIsAlwaysOvertakenLetsTheRunEnd(t *testing.T) {
	in, err := simtest.LoadFiles(fstest.MapFS{
		"s.toml": {Data: []byte(`
seed = 2   # with some, a preemptor gets in by luck
expect = ["pods_preempted >= 3"]
scheduler = { config = "c.yaml", decision_time.base = "200ms" }
nodes.n = { cpu = 2, memory = "8Gi" }
workloads.set = { kind = "statefulset", labels.app = "x", spec.schedulerName = "second" }
[workloads.high]
count = 5
arrival = { process = "batches", size = 4, every = "200s" }
gang = true
priority = 5
labels.app = "x"
spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = [{ topologyKey = "kubernetes.io/hostname", labelSelector.matchLabels.app = "x" }]`)},
		"c.yaml": {Data: []byte(`
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: default-scheduler
- {schedulerName: second, plugins: {multiPoint: {disabled: [{name: InterPodAffinity}]}}}`)},
	}, "s.toml")
	if err != nil {
		t.Fatal(err)
	}
	runChecked(t, in)
}

func TestPreemptingAPodThatWaitsToBeAvailableLetsTheRunEnd(t *testing.T) {
	o := simtest.RunToItsEnd(t, `
nodes.n = { cpu = 8, memory = "8Gi" }
workloads.gang = { gang = true, count = 2, spec.containers = [{ name = "c", ports = [{ containerPort = 80, hostPort = 80 }] }] }
[workloads.agent]
kind = "daemonset"
priority = -1
min_ready = "1m"
spec.containers = [{ name = "c", ports = [{ containerPort = 80, hostPort = 80 }] }]`)
	if o.Number("workloads.gang.pods_started") != 0 || o.Number("workloads.agent.replicas_missing") != 0 {
		t.Errorf("the metrics are %v", o.Metrics)
	}
}
