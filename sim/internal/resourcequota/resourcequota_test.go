package resourcequota_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// run has the quota default/q with a spec, and an API server that takes no time.
func run(t *testing.T, spec, toml string, objects ...string) *simtest.Outcome {
	t.Helper()
	objects = append(objects, "{kind: ResourceQuota, metadata: {name: q}, spec: {"+spec+"}}")
	in, err := simtest.LoadFiles(fstest.MapFS{
		"s.toml": {Data: []byte(`import.paths = ["dump.yaml"]
api = { latency = "0s", watch_delay = "0s" }
nodes.n = { count = 3, cpu = 64, memory = "256Gi", gpus = 8, pods = 1000 }
` + toml)},
		"dump.yaml": {Data: []byte(strings.Join(objects, "\n---\n"))},
	}, "s.toml")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second) // A run that never ends would hang the tests.
	defer cancel()
	return simtest.RunWith(t, in, func(sink record.Sink) (*sim.Result, error) { return sim.Run(ctx, in, sink) })
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// creations gives the whole second at which each pod of a workload was created, and counts the others by their reason.
func creations(o *simtest.Outcome) (times []int, reasons map[string]int) {
	reasons = map[string]int{}
	for _, pod := range o.Pods {
		switch {
		case pod.Workload != "w":
		case pod.Created == record.Never:
			reasons[pod.Reason]++
		default:
			times = append(times, int(pod.Created.Seconds()))
		}
	}
	slices.Sort(times)
	return times, reasons
}

// A pod holds the quota for 100 s. A Job tries at 0, 1, 3, ... 63 and then every minute. A set tries after 5 ms,
// doubling, so at 5 ms x (2^15 - 1) = 163.8 s.
func TestEachControllerFindsFreedQuotaAtItsNextTry(t *testing.T) {
	for kind, want := range map[string]int{
		"'job', duration = '1s'":   123,
		"'deployment', count = 1":  163,
		"'statefulset', count = 1": 163,
	} {
		for _, until := range []string{"", "until = '10m'\n"} {
			o := run(t, "hard: {pods: 1}", until+"workloads.first = { duration = '100s' }\nworkloads.w = { kind = "+kind+" }")
			times, _ := creations(o)
			wantEqual(t, []int{want}, times)
			wantEqual(t, 1, len(o.QuotaRefusals))
			wantEqual(t, want, int(o.QuotaRefusals[0].Held))
			wantEqual(t, "quota", o.Text("startup_bottleneck"))
		}
	}
}

func TestPodsThatNeverFitAreNamedAndTheRunEnds(t *testing.T) {
	const reason = "exceeded ResourceQuota default/q: requests.cpu is limited to 2"
	for keys, refused := range map[string]int{
		"kind = 'job', parallelism = 600":                              598,
		"kind = 'deployment', count = 600":                             598,
		"kind = 'deployment', count = 2, copies = 300":                 598,
		"kind = 'statefulset', count = 5, pod_management = 'parallel'": 3,
		"kind = 'daemonset'":                                           1,
		"count = 5":                                                    3,
		"count = 5, gang = true":                                       3,
	} {
		o := run(t, "hard: {requests.cpu: 2}", "workloads.w = { cpu = 1, "+keys+" }")
		_, reasons := creations(o)
		wantEqual(t, map[string]int{reason: refused}, reasons)
		isLost := slices.ContainsFunc(o.Warnings, func(w string) bool { return strings.Contains(w, "it refused 3, which never ran") })
		wantEqual(t, !strings.Contains(keys, "kind"), isLost)
		if strings.Contains(keys, "gang") {
			wantEqual(t, 0, o.Number("pods_started"))
		}
	}
}

func TestWhatTheScenariosKeysCountFor(t *testing.T) {
	const limits = "{kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, default: {cpu: 2}}]}}"
	for _, c := range []struct {
		spec, keys, object string
		created            int
		reason             string
	}{
		{"hard: {memory: 3Gi}", "memory = '1Gi'", "", 3, "memory is limited to 3Gi"},
		{"hard: {memory: 3Gi}", "cpu = 1", "", 0, "must specify memory"},
		{"hard: {cpu: 1}", "cpu = 0", "", 5, ""},
		{"hard: {limits.cpu: 4}", "cpu = 1", "", 0, "must specify limits.cpu"},
		{"hard: {limits.cpu: 4}", "cpu = 1", limits, 2, "limits.cpu is limited to 4"},
		{"hard: {requests.nvidia.com/gpu: 2}", "gpu = 0.5", "", 4, "gpu is limited to 2"},
		{"hard: {pods: 1}, scopes: [BestEffort]", "cpu = 1", "", 5, ""},
		{"hard: {pods: 1}, scopes: [BestEffort]", "gpu = 1", "", 1, "pods is limited to 1"},
		{"hard: {pods: 1}", "namespace = 'other'", "", 5, ""},
	} {
		times, reasons := creations(run(t, c.spec, "workloads.w = { count = 5, "+c.keys+" }", c.object))
		if len(times) != c.created || !strings.Contains(fmt.Sprint(reasons), c.reason) {
			t.Errorf("%s, %s: %d pods were created, and the rest are %v", c.spec, c.keys, len(times), reasons)
		}
	}
}

func TestAFinishedPodCountsOnlyAsAnObject(t *testing.T) {
	for key, want := range map[string]int{"pods": 3, "count/pods": 1} {
		o := run(t, "hard: {"+key+": 1}", "workloads.w = { kind = 'job', completions = 3, duration = '10s' }")
		times, _ := creations(o)
		wantEqual(t, want, len(times))
	}
}

func TestPodsOfTheDumpStayAndCount(t *testing.T) {
	stored := func(name string) string {
		return "{kind: Pod, metadata: {name: " + name + ", uid: " + name + "}, spec: {containers: [{name: c}]}}"
	}
	o := run(t, "hard: {pods: 1}", "workloads.w.count = 1", stored("a"), stored("b"))
	wantEqual(t, 2, o.Number("pods_started"))
	wantEqual(t, 1, o.Number("pods_unstarted"))
}

// With no room for a surge, only maxUnavailable moves a rollout on. That needs the status of a ReplicaSet
// whose every sync is refused a pod.
func TestARolloutGoesOnWithinItsQuota(t *testing.T) {
	o := run(t, "hard: {pods: 4}", `workloads.w = { kind = "deployment", count = 4, ready_time = "10s" }
events = [{ at = "1m", do = "rollout", workload = "w" }]`)
	times, reasons := creations(o)
	wantEqual(t, 8, len(times))
	wantEqual(t, map[string]int{}, reasons)
}

// The pod is evicted some 350 s after its node has failed, and never stops. The recount at 600 s frees its quota,
// and the ReplicaSet's sixteenth try after the eviction, 327.7 s later, finds that.
func TestAPodOnALostNodeIsWrittenOff(t *testing.T) {
	o := run(t, "hard: {pods: 3}", `workloads.w = { kind = "deployment", count = 3 }
events = [{ at = "10s", do = "fail_node", node = "n-0", for = "1h" }]`)
	times, _ := creations(o)
	if len(times) != 4 || times[3] < 600 || times[3] > 700 {
		t.Errorf("the pods were created at %v", times)
	}
}

func TestTheAdviceNamesTheQuotaAndItsResource(t *testing.T) {
	o := run(t, "hard: {pods: 9, requests.cpu: 1}", "workloads.w = { kind = 'job', count = 3, cpu = 1, duration = '1m' }")
	advice := causes.Advise(record.CauseQuota, causes.Run{Scenario: &scenario.Scenario{}, Result: &o.Result.Result})
	wantEqual(t, "requests.cpu in the ResourceQuota default/q", advice.Limit)
}
