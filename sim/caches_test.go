package sim_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
)

// filter gives the interface a name that does not hide its method when it is embedded.
type filter = plugins.Filter

// pickingScorer is a scorer that also picks devices, and says nothing of its inputs.
type pickingScorer struct {
	plugins.Scorer
	plugins.DevicePicker
}

// withoutCaches hides what the built-in plugins declare about their inputs. The scheduler then keeps no verdict,
// no score and no cost of a preemption, and asks every plugin again at every decision.
func withoutCaches(in sim.Input) sim.Input {
	in.Plugins = builtin.Registry()
	for name, factory := range in.Plugins {
		in.Plugins[name] = func(env plugins.Env) (plugins.Plugin, error) {
			plugin, err := factory(env)
			if plugin.Filter != nil {
				plugin.Filter = struct{ filter }{plugin.Filter}
			}
			if picker, picks := plugin.Scorer.(plugins.DevicePicker); picks {
				plugin.Scorer = pickingScorer{plugin.Scorer, picker}
			} else if plugin.Scorer != nil {
				plugin.Scorer = struct{ plugins.Scorer }{plugin.Scorer}
			}
			return plugin, err
		}
	}
	return in
}

// Evictions are throttled, so that many pods are nominated at once, and compete for the room.
const stormOfPreemptions = `
until = "2m"
nodes.n = { count = 70, cpu = 8, memory = "16Gi", zones = ["a", "b"] }
scheduler = { qps = 20, burst = 400 }
events = [{ at = "25s", do = "cordon", node = "n-3" }]
[workloads]
low = { count = 150, cpu = { dist = "choice", values = [1, 3] }, memory = { dist = "choice", values = ["1Gi", "6Gi"] }, duration = { dist = "exponential", mean = "10m" } }
guarded = { kind = "deployment", count = 20, cpu = 2, priority = 1, disruption_budget.max_unavailable = 2 }
middle = { count = 200, start = "20s", priority = 5, cpu = { dist = "choice", values = [2, 5] }, memory = "4Gi", duration = { dist = "exponential", mean = "30s" } }
high = { count = 60, start = "21s", priority = 9, arrival = { process = "poisson", rate = 5 }, cpu = 4, memory = "9Gi", duration = "20s" }
`

func TestCachesChangeNothingInAStormOfPreemptions(t *testing.T) {
	for seed := range 8 {
		in := simtest.Load(t, stormOfPreemptions, fmt.Sprint("seed=", seed), simtest.Expecting("pods_preempted > 100"))
		cached := simtest.RunInput(t, in)
		for i, want := range simtest.RunInput(t, withoutCaches(in)).Pods {
			if got := cached.Pods[i]; got != want {
				t.Fatalf("seed %d: %s", seed, cmp.Diff(want, got))
			}
		}
	}
}
