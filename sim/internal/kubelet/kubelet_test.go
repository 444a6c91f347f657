package kubelet_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

const onePod = "[nodes.n]\ncpu = 4\nmemory = \"8Gi\"\n[workloads.p]\n"

func TestWhenPodsStart(t *testing.T) {
	for name, c := range map[string]struct {
		sets []string
		want []float64
	}{
		"a sandbox, then a container": {nil, []float64{3}},
		"pods share runtime slots":    {[]string{"workloads.p.count=5", "kubelet.runtime_slots=2"}, []float64{3, 3, 6, 6, 9}},
		"a status needs two tokens":   {[]string{"workloads.p.count=3", "kubelet.qps=2", "kubelet.burst=1"}, []float64{3.5, 4.5, 5.5}},
		"each container takes time":   {[]string{`workloads.p.spec={ initContainers = [{ name = "i" }], containers = [{ name = "a" }, { name = "b" }] }`}, []float64{5}},
	} {
		var got []float64
		for _, pod := range simtest.Run(t, simtest.Instant+onePod, append(c.sets, "kubelet.sandbox_time=2s", "kubelet.container_time=1s")...).Pods {
			got = append(got, pod.Running.Seconds())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: started at %v, want %v", name, got, c.want)
		}
	}
}

func TestStartsAndExitsAreNoticedAtARelist(t *testing.T) {
	o := simtest.Run(t, simtest.Instant+onePod+"count = 50\narrival = { process = \"poisson\", rate = 1 }\nduration = \"2300ms\"",
		"kubelet.relist_period=1s", "kubelet.relist_on_demand=false")
	const second = record.Time(time.Second)
	offset := o.Pods[0].Running % second
	for _, p := range o.Pods {
		exit := p.Bound + 23*second/10 // the container starts as the pod is bound
		if p.Running%second != offset || p.Running-p.Bound >= second || p.Finished%second != offset || p.Finished < exit || p.Finished-exit >= second {
			t.Fatalf("with relists at %d past each second: %+v", offset, p)
		}
	}
}

func TestAPodThatExitsAtOnceStillStarts(t *testing.T) {
	o := simtest.Run(t, onePod+`duration = "0s"`)
	if startup := o.Number("startup_mean_s"); startup < 1 || startup > 2.02 || o.Number("pods_succeeded") != 1 {
		t.Errorf("it should start in 1 to 2 s, and succeed: %+v", o.Pods)
	}
}

func TestTheStagesOfAnIdleCluster(t *testing.T) {
	const ms = time.Millisecond
	want := [record.NumStages]time.Duration{
		record.StageQueue:   5 * ms,                       // the scheduler's watch
		record.StageDecide:  302 * time.Microsecond,       // with one node
		record.StageBind:    5 * ms,                       // the call
		record.StageKubelet: (5 + 690 + 300 + 5 + 5) * ms, // watch, sandbox, container, GET, PATCH
	}
	if got := simtest.Run(t, onePod, "kubelet.relist_period=0s").Pod("p-0").Waits; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
