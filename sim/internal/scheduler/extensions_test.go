package scheduler_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

func registryOf(plugin plugins.Plugin) plugins.Registry {
	return plugins.Registry{"Mine": func(plugins.Env) (plugins.Plugin, error) { return plugin, nil }}
}

// runPlugin runs a scenario with a plugin, and fails if that does not end.
func runPlugin(t *testing.T, plugin plugins.Plugin, toml string, sets ...string) *simtest.Outcome {
	t.Helper()
	in := simtest.Load(t, simtest.Instant+toml, append(sets, `scheduler.plugins=["Mine"]`)...)
	in.Plugins = registryOf(plugin)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	return simtest.RunWith(t, in, func(sink record.Sink) (*sim.Result, error) { return sim.Run(ctx, in, sink) })
}

type rankBy func(plugins.PodInfo) int64

func (r rankBy) Rank(pod plugins.PodInfo) int64 { return r(pod) }

func orderOfBinding(o *simtest.Outcome) string {
	pods := slices.Clone(o.Pods)
	slices.SortFunc(pods, func(a, b record.Pod) int { return cmp.Compare(a.Bound, b.Bound) })
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return strings.Join(names, " ")
}

// One pod fits at a time. The memories differ above bit 32, so a rank that was cut short would tie.
const oneAtATime = `
[nodes.n]
cpu = 1
memory = "1Ti"
[workloads]
a = { cpu = 1, memory = "32Gi", priority = 3, duration = "%[1]s" }
b = { cpu = 1, memory = "8Gi", priority = 2, duration = "%[1]s", count = 2 }
c = { cpu = 1, memory = "64Gi", priority = 1, duration = "%[1]s" }
`

func TestARankReplacesPriority(t *testing.T) {
	// After the short pods the others are still backing off, and after the long ones they are not.
	for _, duration := range []string{"10ms", "1m"} {
		for sign, want := range map[int64]string{1: "b-0 b-1 a-0 c-0", -1: "c-0 a-0 b-0 b-1"} {
			rank := rankBy(func(pod plugins.PodInfo) int64 { return sign * (pod.Requests[cluster.Memory] - 16<<30) })
			never := `={ preemptionPolicy = "Never" }`
			o := runPlugin(t, plugins.Plugin{Ranker: rank}, fmt.Sprintf(oneAtATime, duration),
				"workloads.a.spec"+never, "workloads.b.spec"+never)
			if got := orderOfBinding(o); got != want {
				t.Errorf("pods of %s, sign %d: the order is %s, want %s", duration, sign, got, want)
			}
		}
	}
}

func TestAConfigurationFileEnablesARankAtQueueSort(t *testing.T) {
	in, err := simtest.LoadFiles(fstest.MapFS{
		"s.toml": {Data: []byte(simtest.Instant + fmt.Sprintf(oneAtATime, "1m"))},
		"c.yaml": {Data: []byte(`{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, profiles: [{plugins: {
  queueSort: {enabled: [{name: Mine}], disabled: [{name: "*"}]}, postFilter: {disabled: [{name: "*"}]}}}]}`)},
	}, "s.toml", "scheduler.config=c.yaml")
	if err != nil {
		t.Fatal(err)
	}
	in.Plugins = registryOf(plugins.Plugin{Ranker: rankBy(func(pod plugins.PodInfo) int64 { return int64(pod.Priority) })})
	o := simtest.RunInput(t, in)
	if got := orderOfBinding(o); got != "c-0 b-0 b-1 a-0" || len(o.InputWarnings) > 0 {
		t.Errorf("the order is %s, with the warnings %q", got, o.InputWarnings)
	}
}

func TestTwoRankersAreRefused(t *testing.T) {
	in := simtest.Load(t, simtest.FourCores, `scheduler.plugins=["Mine", "Yours"]`)
	in.Plugins = registryOf(plugins.Plugin{Ranker: rankBy(nil)})
	in.Plugins["Yours"] = in.Plugins["Mine"]
	if _, err := sim.Validate(in); err == nil || !strings.Contains(err.Error(), "Mine and Yours both order the queue") {
		t.Errorf("the error is %v", err)
	}
}

type steering struct {
	protects time.Duration
	cost     func(victim plugins.PodInfo) int64
}

func (s steering) Protects(*plugins.Pod, plugins.PodInfo) time.Duration { return s.protects }

func (s steering) Cost(_ *plugins.Pod, victims []plugins.PodInfo) (sum int64) {
	for _, victim := range victims {
		if s.cost != nil {
			sum += s.cost(victim)
		}
	}
	return sum
}

const threeVictims = `
[nodes.n]
count = 3
cpu = 1
memory = "4Gi"
[workloads]
old = { cpu = 1 }
middle = { cpu = 1, start = "10s" }
young = { cpu = 1, start = "20s" }
high = { cpu = 1, start = "1m", priority = 9 }
`

func preempted(o *simtest.Outcome) string {
	var names []string
	for _, pod := range o.Pods {
		if pod.Reason == record.ReasonPreempted {
			names = append(names, fmt.Sprint(pod.Name, " at ", time.Duration(pod.Deleted).Truncate(time.Second)))
		}
	}
	return strings.Join(names, ", ")
}

func TestAPreemptorChoosesTheVictims(t *testing.T) {
	oldestFirst := func(victim plugins.PodInfo) int64 { return -int64(victim.Age) }
	// Old is the cheapest until 90s, and then young is, though its node has not changed.
	turning := func(victim plugins.PodInfo) int64 {
		if victim.Since+victim.Age < 90*time.Second {
			return int64(victim.Since)
		}
		return -int64(victim.Since)
	}
	second := []string{"workloads.high.count=2", `workloads.high.arrival={ process = "constant", rate = 0.025 }`}
	for _, c := range []struct {
		name   string
		plugin steering
		sets   []string
		want   string
	}{
		{"a tie goes to the youngest, as in kube-scheduler", steering{}, nil, "young-0 at 1m0s"},
		{"the least cost wins", steering{cost: oldestFirst}, nil, "old-0 at 1m0s"},
		{"a cost is not kept", steering{cost: turning}, second, "old-0 at 1m0s, young-0 at 1m40s"},
		{"the youngest is protected", steering{protects: 45 * time.Second}, nil, "middle-0 at 1m0s"},
		{"the pod waits for a protection to end", steering{protects: time.Hour}, nil, "old-0 at 1h0m0s"},
		{"all are protected for ever", steering{protects: -1}, nil, ""},
		{
			"a budget comes before the cost", steering{cost: oldestFirst},
			[]string{"workloads.old.kind=deployment", "workloads.old.disruption_budget.max_unavailable=0"}, "middle-0 at 1m0s",
		},
	} {
		if got := preempted(runPlugin(t, plugins.Plugin{Preemptor: c.plugin}, threeVictims, c.sets...)); got != c.want {
			t.Errorf("%s: preempted %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAProtectionDoesNotProlongARunThatIsOver(t *testing.T) {
	o := runPlugin(t, plugins.Plugin{Preemptor: steering{protects: time.Hour}}, threeVictims, "workloads.old.duration=2m")
	if o.End.Seconds() > 121 || !o.Pod("high-0").Running.Happened() {
		t.Errorf("the run ended at %vs, with %+v", o.End.Seconds(), o.Pod("high-0"))
	}
}

type everyMinute func(plugins.Pass) bool

func (everyMinute) Period() time.Duration               { return time.Minute }
func (e everyMinute) Reschedule(pass plugins.Pass) bool { return e(pass) }

var evictAll = everyMinute(func(pass plugins.Pass) bool {
	for _, pod := range pass.PodsOn(0) {
		pass.Evict(pod.Pod, nil)
	}
	return false
})

const fourReplicas = `
[nodes.n]
cpu = 8
memory = "4Gi"
[workloads.web]
kind = "deployment"
count = 4
cpu = 1
`

func TestAReschedulerIsHeldToBudgets(t *testing.T) {
	// Each pass gets one pod, and the next comes when its replacement is Ready: at 2, 4, 6 and 8 minutes.
	runPlugin(t, plugins.Plugin{Rescheduler: evictAll}, fourReplicas, "until=9m", "workloads.web.ready_time=90s",
		"workloads.web.disruption_budget.max_unavailable=1", simtest.Expecting("available_min_pct == 75"))
}

func TestARunEndsWhateverItsReschedulerDoes(t *testing.T) {
	evictOldest := everyMinute(func(pass plugins.Pass) bool {
		pass.Evict(pass.PodsOn(0)[0].Pod, nil)
		return true
	})
	for name, plugin := range map[string]everyMinute{
		"evicts all":   evictAll,
		"evicts one":   evictOldest,
		"asks forever": func(plugins.Pass) bool { return true },
	} {
		// Some replica is always on its way to being Ready.
		o := runPlugin(t, plugins.Plugin{Rescheduler: plugin}, fourReplicas, "workloads.web.ready_time=90s")
		if !strings.Contains(strings.Join(o.Warnings, "\n"), "the plugin Mine was stopped") {
			t.Errorf("%s: the warnings are %q", name, o.Warnings)
		}
	}
	runPlugin(t, plugins.Plugin{Rescheduler: evictOldest}, fourReplicas, "until=1500m30s", simtest.Expecting("pods_evicted == 1500"))
}

func TestAnIdleReschedulerSleepsAndChangesNothing(t *testing.T) {
	const toml = fourReplicas + "[workloads.late]\ncpu = 1\nstart = \"10h10s\"\nduration = \"5s\""
	passes := 0
	idle := everyMinute(func(pass plugins.Pass) bool {
		passes++
		for _, pod := range pass.PodsOn(0) {
			pass.Fits(plugins.Move{Pod: pod.Pod, Node: 0})
		}
		return false
	})
	with := runPlugin(t, plugins.Plugin{Rescheduler: idle}, toml, "until=24h")
	without := runPlugin(t, plugins.Plugin{}, toml, "until=24h")
	if passes != 2 || !slices.Equal(with.Pods, without.Pods) {
		t.Errorf("there were %d passes, want 2, and the pods are\n%+v, want\n%+v", passes, with.Pods, without.Pods)
	}
}

type licence struct{}

func (licence) Group(*plugins.Pod) plugins.GroupID { return 1 }
func (licence) Permit(*plugins.Pod) time.Duration  { return time.Minute }
func (licence) PermitReason(*plugins.Pod) string   { return "waiting for a licence" }

func TestAPermitNamesItsReason(t *testing.T) {
	const toml = "[nodes.n]\ncpu = 1\nmemory = \"1Gi\"\n[workloads.p]\ncpu = 1"
	for until, want := range map[string]string{"30s": "waiting for a licence", "61s": "timed out: waiting for a licence"} {
		o := runPlugin(t, plugins.Plugin{Permit: licence{}}, toml, "until="+until)
		if len(o.Unstarted) != 1 || o.Unstarted[0].Reason != want {
			t.Errorf("at %s the unstarted pods are %+v, want the reason %q", until, o.Unstarted, want)
		}
	}
}
