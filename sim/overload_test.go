package sim_test

import (
	"bytes"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

var overloads = flag.Uint64("overloads", 40, "how many random overloaded scenarios to run")

// Without caches no pod joins a cohort, since nothing then says that pods of a class fail alike.
func TestCohortsChangeNothing(t *testing.T) {
	withStreaks := uint64(0)
	for seed := *firstSeed; seed < *firstSeed+*overloads; seed++ {
		toml := drawOverload(rand.New(rand.NewPCG(seed, 0)))
		in := simtest.Load(t, toml, fmt.Sprint("seed=", seed))
		attempts, events := 0, 0
		together := simtest.RunWith(t, in, func(sink record.Sink) (*sim.Result, error) {
			result, fired, err := sim.RunChecked(t.Context(), in, sink)
			events = fired
			return result, err
		})
		oneByOne := simtest.RunInput(t, withoutCaches(in))
		if !bytes.Equal(written(t, together), written(t, oneByOne)) {
			t.Fatalf("seed %d differs (-one by one +in cohorts):\n%.3000s\n%.3000s\n%s", seed,
				cmp.Diff(oneByOne.Pods, together.Pods), cmp.Diff(oneByOne.Timeline, together.Timeline), toml)
		}
		for i := range together.Pods {
			attempts += together.Pods[i].Attempts
		}
		if attempts > events {
			withStreaks++
		}
	}
	t.Logf("%d of %d runs had more attempts than events", withStreaks, *overloads)
	if withStreaks < *overloads/8 {
		t.Error("too few runs had long streaks")
	}
}

// drawOverload returns a few nodes with far too much work, and anything else that could break into a streak.
func drawOverload(random *rand.Rand) string {
	var text strings.Builder
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	add := func(choices ...string) { text.WriteString(pick(choices...) + "\n") }
	sometimes := func(choices ...string) {
		if random.IntN(4) == 0 {
			add(choices...)
		}
	}
	add(`until = "25m"`, `until = "17m3s"`, `until = "50m"`)
	add(`storage_classes.local.disk_group = "ssd"`)
	add(`scheduler.decision_time.base = "300us"`, `scheduler.decision_time = { base = "5ms", per_node = "0s" }`,
		`scheduler.decision_time.base = "170ms"`, `scheduler.decision_time = { base = "250ms", per_node = "0s" }`,
		`scheduler.decision_time = { base = "0s", per_node = "0s" }`)
	sometimes("scheduler.qps = 2\nscheduler.burst = 2", "scheduler.qps = 1000")
	sometimes(`scheduler.plugins = ["Defragmenter"]`)
	sometimes(`api.latency = { dist = "exponential", mean = "20ms" }`, `api.capacity = 30`, `api.watch_delay = "0s"`)
	sometimes(`kubelet.runtime_slots = 1`)

	add("[nodes.n]")
	add("count = 2", "count = 3", "count = 5")
	add("cpu = 4\nmemory = \"16Gi\"\nzones = [\"a\", \"b\"]\ndisks = { ssd = \"100Gi\" }")
	sometimes("min = 1\nmax = 6\nboot_time = \"2m\"\n[autoscaler]\nkind = \"cluster-autoscaler\"")

	for w := range 1 + random.IntN(3) {
		add(fmt.Sprintf("[workloads.w%d]", w))
		add(`cpu = 1`, `cpu = 1`, `cpu = 2`, `cpu = { dist = "choice", values = [1, 2, 3] }`)
		sometimes(`memory = "5Gi"`, `memory = { dist = "choice", values = ["1Gi", "9Gi"] }`)
		sometimes("priority = 1", "priority = 2")
		sometimes(`start = "2m"`, `start = "6m40s"`)
		sometimes(`volumes = [{ class = "local", size = "30Gi" }]`)
		duration := pick(`duration = { dist = "exponential", mean = "1m" }`, `duration = "30s"`,
			`duration = { dist = "uniform", min = "4m", max = "12m" }`)
		switch random.IntN(6) {
		case 0:
			add("kind = \"deployment\"\ncount = 40")
		case 1, 2:
			add("kind = \"job\"\ngang = true\ncount = 15\n" + duration)
			add("parallelism = 2", "parallelism = 5", "parallelism = 8")
			sometimes(`gang_timeout = "3s"`, `gang_timeout = "20s"`, `gang_timeout = "7m"`)
			sometimes(`active_deadline = "9m"`)
		default:
			add("count = 40\n"+duration, "count = 120\n"+duration)
			sometimes(`arrival = { process = "poisson", rate = 0.3 }`)
		}
		sometimes(fmt.Sprintf("labels.app = \"w%d\"\nspec.topologySpreadConstraints = [{ maxSkew = 1, ", w) +
			`topologyKey = "topology.kubernetes.io/zone", whenUnsatisfiable = "DoNotSchedule", ` +
			fmt.Sprintf(`labelSelector.matchLabels.app = "w%d" }]`, w))
	}
	for range random.IntN(3) {
		add(fmt.Sprintf("[[events]]\nat = \"%ds\"", 30*random.IntN(30)))
		add("do = \"cordon\"\nnode = \"n-0\"\nfor = \"3m\"", "do = \"drain\"\nnode = \"n-1\"\nfor = \"2m\"",
			"do = \"fail_node\"\nnode = \"n-1\"\nfor = \"7m\"", "do = \"api_errors\"\nrate = 0.3\nfor = \"2m\"")
	}
	return text.String()
}
