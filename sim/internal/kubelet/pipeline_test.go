package kubelet_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

func runningAt(pod record.Pod) record.Time { return pod.Running }

func TestTheKubeletsPipeline(t *testing.T) {
	const (
		three, pull = "workloads.p.count=3", "kubelet.image_pull_time=10s"
		steps       = "kubelet={ sandbox_time = '1s', container_time = '100ms' }"
	)
	images := func(workload string, names ...string) string {
		list := ""
		for _, name := range names {
			list += "{ name = '" + name + "', image = '" + name + "' }, "
		}
		return "workloads." + workload + "={ spec.containers = [" + list + "] }"
	}
	for name, c := range map[string]struct {
		sets []string
		want []int64
	}{
		"setup takes no slot":        {[]string{three, "kubelet={ setup_time = '2s', runtime_slots = 1 }"}, []int64{2000, 2000, 2000}},
		"pods share a pull":          {[]string{three, pull}, []int64{10_000, 10_000, 10_000}},
		"workloads share a pull":     {[]string{pull, images("p", "a"), images("q", "a")}, []int64{10_000, 10_000}},
		"a node keeps an image":      {[]string{pull, images("p", "a"), images("q", "a"), "workloads.q.start=1m"}, []int64{10_000, 60_000}},
		"each node pulls for itself": {[]string{pull, "nodes.n.count=2", "workloads.p={ count = 2, cpu = 4, arrival = { process = 'batches', size = 1, every = '1m' } }"}, []int64{10_000, 70_000}},
		"serial pulls":               {[]string{pull, images("q", "b"), images("r", "c")}, []int64{10_000, 20_000, 30_000}},
		"two pulls at once":          {[]string{pull, images("q", "b"), images("r", "c"), "kubelet.parallel_pulls=2"}, []int64{10_000, 10_000, 20_000}},
		"any number at once":         {[]string{pull, images("q", "b"), images("r", "c"), "kubelet.parallel_pulls=true"}, []int64{10_000, 10_000, 10_000}},
		"a pod pulls in turn":        {[]string{pull, images("p", "a", "b"), "kubelet.parallel_pulls=true"}, []int64{20_000}},
		"runtime slots":              {[]string{three, steps, "kubelet.runtime_slots=2"}, []int64{1100, 1100, 2200}},
		"each container":             {[]string{steps, images("p", "a", "b", "c")}, []int64{1300}},
		"init containers":            {[]string{steps, "workloads.p.spec.initContainers=[{ name = 'a' }, { name = 'b' }]"}, []int64{1300}},
		"the token bucket":           {[]string{"workloads.p.count=4", "kubelet={ qps = 2, burst = 2 }"}, []int64{0, 1000, 2000, 3000}},
		"a bucket for each node":     {[]string{three, "nodes.n.count=3", "kubelet={ qps = 1, burst = 2 }"}, []int64{0, 0, 0}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, simtest.Millis(simtest.Run(t, simtest.FourCores, c.sets...), runningAt)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEachInitContainerCostsARelist(t *testing.T) {
	const slow = "kubelet={ relist_period = '5s', relist_on_demand = false, container_time = '1ms' }"
	plain := simtest.Millis(simtest.Run(t, simtest.FourCores, slow), runningAt)[0]
	withTwo := simtest.Millis(simtest.Run(t, simtest.FourCores, slow, "workloads.p.spec.initContainers=[{ name = 'a' }, { name = 'b' }]"), runningAt)[0]
	if plain > 5001 || withTwo-plain != 10_000 {
		t.Errorf("started at %d ms, and with two init containers at %d ms", plain, withTwo)
	}
}

const idleNodes = "[nodes.n]\ncount = 90\ncpu = 1\nmemory = '1Gi'\n[workloads.p]\ncount = 90\ncpu = 1\n"

func TestAStartWaitsForARelistOnlyOnAnOldKubelet(t *testing.T) {
	for setting, wait := range map[string]float64{"seed=1": 0, "kubelet.relist_on_demand=false": 1, "scheduler.model=v1.1": 1} {
		least, most := 9.0, 0.0
		for _, pod := range simtest.Run(t, idleNodes, setting).Pods {
			took := (pod.Running - pod.Bound).Seconds()
			least, most = min(least, took), max(most, took)
		}
		if least < 1 || least > 1.1 || most < 0.9+wait || most > 1.01+wait {
			t.Errorf("with %s, starts took from %g to %g s", setting, least, most)
		}
	}
}

// probed runs a scenario with a sink for probes.
func probed(t simtest.TB, in sim.Input) (pods []record.Pod, hits []record.ProbeHit) {
	_, err := sim.Run(context.Background(), in, record.Sink{
		Pod:   func(pod *record.Pod) error { pods = append(pods, *pod); return nil },
		Probe: func(hit *record.ProbeHit) error { hits = append(hits, *hit); return nil },
	})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return pods, hits
}

func TestTheProbesOfOnePod(t *testing.T) {
	_, hits := probed(t, simtest.Load(t, simtest.FourCores, "api={ latency = '1ms', watch_delay = '10ms' }",
		"kubelet={ setup_time = '100ms', image_pull_time = '1s', sandbox_time = '200ms', container_time = '30ms' }"))
	var want []record.ProbeHit
	// The pod reaches its kubelet by a watch, a binding and another watch.
	for probe, ms := range []record.Time{21, 1121, 1321, 1321, 1351, 1351, 1351, 1353} {
		want = append(want, record.ProbeHit{Node: "n-0", Namespace: "default", Pod: "p-0", UID: 1, Probe: record.Probe(probe), At: ms * 1e6})
	}
	if diff := cmp.Diff(want, hits); diff != "" {
		t.Error(diff)
	}
}

func TestEveryPodPassesAllProbesInOrder(t *testing.T) {
	for name, in := range map[string]sim.Input{
		"defaults":               simtest.Load(t, idleNodes),
		"init containers":        simtest.Load(t, idleNodes, "workloads.p.spec.initContainers=[{ name = 'a' }]"),
		"pods that exit at once": simtest.Load(t, simtest.FourCores, "workloads.p={ count = 9, duration = '0s' }"),
	} {
		pods, hits := probed(t, in)
		for _, pod := range pods {
			own := simtest.Where(hits, func(hit record.ProbeHit) bool { return hit.UID == pod.UID })
			// A container may start before a relist finds its sandbox, so pod_running has no fixed place.
			var order []record.Probe
			for _, hit := range own {
				if hit.Probe != record.ProbeRunning {
					order = append(order, hit.Probe)
				}
			}
			if len(own) != int(record.NumProbes) || !cmp.Equal(order, []record.Probe{0, 1, 2, 3, 5, 6, 7}) || own[7].At != pod.Running {
				t.Fatalf("%s: %s passed %v", name, pod.Name, own)
			}
		}
	}
}
