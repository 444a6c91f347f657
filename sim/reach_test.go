package sim_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/BurntSushi/toml"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/internal/simtest/draw"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/record"
)

// reach is what the valid random scenarios said, and what then happened in their runs.
// Most of what it expects is listed from the code, so a new feature that is never drawn fails the test.
type reach struct {
	keys, happened map[string]bool
	runs           int
}

func newReach() *reach { return &reach{keys: map[string]bool{}, happened: map[string]bool{}} }

func (r *reach) watchPlugins(in sim.Input) sim.Input {
	in.Plugins = builtin.Registry()
	for name, factory := range in.Plugins {
		in.Plugins[name] = func(env plugins.Env) (plugins.Plugin, error) {
			r.happened["plugin "+name] = true
			return factory(env)
		}
	}
	return in
}

func (r *reach) add(files fstest.MapFS, o *simtest.Outcome) {
	r.runs++
	if r.runs > 4*enoughScenarios {
		return // a long run has nothing more to learn
	}
	var root map[string]any
	if err := toml.Unmarshal(files[draw.Main].Data, &root); err != nil {
		panic(err)
	}
	r.addKeys("", root)
	for _, m := range o.Metrics {
		x, isNumber := m.Value.Number()
		_, isText := m.Value.Text()
		r.note("metric "+m.Name, isText || isNumber && x != 0)
	}
	for _, row := range o.Causes {
		r.note("cause "+row.Cause.String(), row.WaitSeconds > 0)
	}
	for _, pod := range o.Pods {
		for _, reason := range podReasons {
			r.note("pod "+reason, strings.Contains(pod.Reason, reason))
		}
	}
	for _, topology := range o.Topologies {
		for _, action := range topology.Actions {
			r.note("topology "+string(action.Outcome), true)
		}
	}
}

func (r *reach) note(what string, happened bool) { r.happened[what] = r.happened[what] || happened }

func (r *reach) addKeys(key string, value any) {
	r.keys[key] = true
	switch value := value.(type) {
	case string:
		r.keys[key+"="+value] = true
	case []any:
		for _, item := range value {
			r.addKeys(key, item)
		}
	case []map[string]any:
		for _, item := range value {
			r.addKeys(key, item)
		}
	case map[string]any:
		for name, inner := range value {
			r.addKeys(path.Join(key, strings.ReplaceAll(name, "/", "_")), inner)
		}
	}
}

// podReasons has the ways in which a pod is lost, and a rejection by each filter.
var podReasons = []string{
	record.ReasonEvicted, record.ReasonPreempted, "ScaledDown", "RolledOut", "Deleted", "NodeFailed", "DiskFailed", "OutOfcpu",
	"Insufficient cpu", "Too many pods", "GPU", "free ports", "untolerated taint", "node affinity/selector", "were unschedulable",
	"topology spread", "pod affinity", "pod anti-affinity", "no available disk", "volume zone", "lies on node", "lies in zone", "volumes to bind",
	"max volume count", "gang", "pods of this app",
}

func (r *reach) missed() (missed []string) {
	given := slices.Collect(maps.Keys(r.keys))
	for _, key := range simtest.ScenarioKeys() {
		// Only the dots of the key are separators, and not those of its value.
		name, value, limited := strings.Cut(key, "=")
		pattern := strings.ReplaceAll(name, ".", "/")
		if limited {
			pattern += "=" + value
		}
		matches := func(key string) bool { found, _ := path.Match(pattern, key); return found }
		// Those three change no run, and a unit only scales a table's numbers.
		exempt := slices.Contains([]string{"name", "extends", "expect"}, key) || limited && (strings.HasPrefix(name, "traces.*.units.") || strings.HasPrefix(name, "traces.*.node_units.") || strings.HasSuffix(name, ".time_unit"))
		exempt = exempt || strings.HasPrefix(key, "import.workloads.*.load.") // These are the keys of any load.
		if !exempt && !slices.ContainsFunc(given, matches) {
			missed = append(missed, "key "+key)
		}
	}
	for name := range builtin.Registry() {
		r.note("plugin "+name, false)
	}
	for cause := range record.NumCauses {
		r.note("cause "+cause.String(), false)
	}
	for _, outcome := range []record.ActionOutcome{
		record.ActionDone, record.ActionNotUp, record.ActionFailed, record.ActionRolledBack, record.ActionRefused, record.ActionInterrupted, record.ActionUnfinished,
	} {
		r.note(fmt.Sprint("topology ", outcome), false)
	}
	for _, what := range slices.Sorted(maps.Keys(r.happened)) {
		if !r.happened[what] && !strings.HasPrefix(what, "metric workloads.") {
			missed = append(missed, what)
		}
	}
	return missed
}
