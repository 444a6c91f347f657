package causes_test

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// runOf makes up a run of a scenario, which had some API clients and made a volume.
func runOf(t *testing.T, clients []record.Limit, sets ...string) causes.Run {
	t.Helper()
	const small = `
		nodes.n = { count = 3, cpu = "1500m", memory = "8Gi", disks = { ssd = "100Gi" } }
		workloads.w = { count = 1 }`
	spell := func(x float64) string { return fmt.Sprint(x) }
	return causes.Run{
		Scenario: simtest.Load(t, small, sets...).Scenario,
		Result: &record.Result{
			Limits:  clients,
			Metrics: record.Metrics{{Name: "volumes_provisioned", Value: record.Number(1)}},
		},
		Spelling: causes.Spelling{Number: spell, Seconds: spell},
	}
}

// A descriptor that lacks its constant does not compile.
func TestEveryCauseIsDescribed(t *testing.T) {
	run := runOf(t, nil)
	for cause := range record.NumCauses {
		if named, _ := causes.Named(cause.String()); cause.String() == "" || named != cause {
			t.Errorf("cause %d has no name of its own", cause)
		}
		d := causes.Of(cause)
		if d.Flow != record.FlowStartup && d.Flow != record.FlowCleanup || d.Meaning == "" {
			t.Errorf("%v has no descriptor with a flow and a meaning", cause)
		}
		if advice := causes.Advise(cause, run); advice.Limit == "" || !strings.HasSuffix(advice.Remedy, ".") {
			t.Errorf("%v has the advice %+v", cause, advice)
		}
	}
}

func TestEveryCauseOfStartupHasAPlaceInAPod(t *testing.T) {
	places := record.Cause(len(record.Pod{}.Causes))
	for cause := range record.NumCauses {
		d := causes.Of(cause)
		isStartup := d.Flow == record.FlowStartup
		switch {
		case cause < places && !isStartup:
			t.Errorf("%v is in Pod.Causes, and so must be a cause of start-up", cause)
		case (d.FoldsInto != nil) != (isStartup && cause >= places):
			t.Errorf("%v: FoldsInto is for each cause of start-up beyond Pod.Causes, and no other", cause)
		case isStartup && causes.Fold(cause) >= places:
			t.Errorf("%v folds into %v, which is not in Pod.Causes", cause, causes.Fold(cause))
		}
	}
}

func TestEveryControllerTableIsRelaxed(t *testing.T) {
	for table := range reflect.TypeFor[scenario.Controllers]().Fields() {
		name := table.Tag.Get("key")
		key := "controllers." + name + "."
		run := runOf(t, []record.Limit{{Name: name}}, key+"workers=7", key+"qps=2", key+"burst=3")
		var got []string
		for _, r := range causes.Relaxations(run) {
			if strings.HasPrefix(r.Set[0], "controllers.") {
				got = append(got, r.Set...)
			}
		}
		want := []string{key + "qps=20", key + "burst=30", key + "workers=70"}
		if name == "node" || name == "volume" { // kube-controller-manager has no flag for its workers.
			want = want[:2]
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is relaxed by %q, want %q; see controllers.go", name, got, want)
		}
	}
}

func TestRelaxationsAreOverridesOfTheScenario(t *testing.T) {
	run := runOf(t, []record.Limit{{Name: record.SchedulerLimit, QPS: 0.5, Burst: 1e9}},
		"api.latency=5us", "api.watch_delay=0s", "storage.workers=4", "kubelet.image_pull_time=0s")
	got := map[string]string{}
	for _, r := range causes.Relaxations(run) {
		got[r.Name] = fmt.Sprint(r.Cause, r.Set)
		if _, err := run.Scenario.With(r.Set...); err != nil {
			t.Errorf("%s: %v", r.Name, err)
		}
	}
	for name, want := range map[string]string{
		"scheduler rate limit": "scheduler_qps [scheduler.qps=5]",
		"API latency":          "api_latency [api.latency=500ns]",
		"number of nodes":      "node_capacity [nodes.n.count=6]",
		"size of nodes":        "node_capacity [nodes.n.cpu=3 nodes.n.memory=16Gi nodes.n.pods=220]",
		"size of disks":        "disk_capacity [nodes.n.disks.ssd=200Gi]",
		"provisioner workers":  "provisioner [storage.workers=40]",
		"image pulls":          "",
		"bind limiter":         "",
	} {
		if got[name] != want {
			t.Errorf("%s: got %q, want %q", name, got[name], want)
		}
	}
}

func TestAdviceOnReplicasNamesTheBusiestController(t *testing.T) {
	run := runOf(t, nil, "controllers.statefulset.qps=3")
	run.Result.Timeline.Series = []record.Series{
		{Name: record.Calls("deployment"), Values: []float64{1, 1}},
		{Name: record.Calls("statefulset"), Values: []float64{0, 3}},
		{Name: record.Calls("node"), Values: []float64{9, 9}},
		{Name: record.Calls("job"), Values: []float64{9, 9}},
		{Name: record.Tokens("statefulset"), Values: []float64{30, 0.5}},
	}
	want := causes.Advice{
		Limit:  "the statefulset controller",
		Remedy: "Its tokens ran out, so raise controllers.statefulset.qps (now 3).",
	}
	if got := causes.Advise(record.CauseReplicaController, run); got != want {
		t.Errorf("got %+v", got)
	}
}

var update = flag.Bool("update", false, "rewrite the table of causes in docs/reference/metrics.md")

func TestTheManualListsTheCauses(t *testing.T) {
	const (
		path   = "../../../docs/reference/metrics.md"
		marker = "<!-- This table is generated: go test ./internal/catalog/causes -update -->\n\n"
	)
	page, err := os.ReadFile(path)
	before, rest, found := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), marker)
	if !found {
		t.Fatalf("%s lacks the line %s(error: %v)", path, marker, err)
	}
	got, after, _ := strings.Cut(rest, "\n\n")
	want := "| Cause | Flow | The pod or Job waits for |\n|---|---|---|"
	for _, cause := range slices.Concat(causes.In(record.FlowStartup), causes.In(record.FlowCleanup)) {
		d := causes.Of(cause)
		want += fmt.Sprintf("\n| `%s` | `%s` | %s |", cause, d.Flow, d.Meaning)
	}
	if *update {
		if err := os.WriteFile(path, []byte(before+marker+want+"\n\n"+after), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is stale; rerun with -update (-want +got):\n%s", path, diff)
	}
}

// The TTL controller lags at 4 a second, so the flag goes to 40, which the garbage collector doubles.
func TestOneFlagRaisesEveryController(t *testing.T) {
	run := runOf(t, []record.Limit{{Name: "job"}, {Name: "ttl"}, {Name: "gc"}, {Name: "deployment"}},
		"controllers.ttl.qps=4", "controllers.deployment={qps=100, burst=500}")
	run.Result.Causes = []record.CauseWait{{Flow: record.FlowCleanup, Cause: record.CauseTTLController, ExcessSeconds: 1}}
	got := causes.Relaxations(run)[0]
	want := "controllers.job.qps=40 controllers.job.burst=300 controllers.ttl.qps=40 controllers.ttl.burst=300 " +
		"controllers.gc.qps=80 controllers.gc.burst=300"
	if strings.Join(got.Set, " ") != want || got.Cause != record.CauseTTLController ||
		got.Real != "kube-controller-manager --kube-api-qps=40 --kube-api-burst=300" {
		t.Errorf("got %+v", got)
	}
}
