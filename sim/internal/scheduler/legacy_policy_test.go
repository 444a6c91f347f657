package scheduler_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

func withPolicy(t *testing.T, text string, sets ...string) sim.Input {
	t.Helper()
	in := legacyInput(t, append([]string{"until=1m", "nodes.n.count=4", "workloads.p.count=4"}, sets...)...)
	in.Scenario.Scheduler.Config = "p.json"
	files := fstest.MapFS{"p.json": {Data: []byte(text)}}
	in, err := load.Input(in.Scenario, func(path scenario.Path) (fs.File, error) { return files.Open(string(path)) })
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestAPolicyReplacesOnlyWhatItLists(t *testing.T) {
	const pack = `"priorities": [{"name": "MostRequestedPriority", "weight": 1}]`
	for text, sets := range map[string][]string{
		`{}`:             {simtest.Expecting("nodes_used_peak == 4")},
		`{` + pack + `}`: {"workloads.p.count=5", simtest.Expecting("nodes_used_peak == 2", "pods_started == 5")},
		// Nothing stops the seventeenth core, until a kubelet does.
		`{"predicates": []}`: {"workloads.p.count=17", simtest.Expecting("pods_bound == 17", "pods_failed >= 1")},
		`{"priorities": [{"name": "MostRequestedPriority", "weight": 3}, {"name": "LeastRequestedPriority", "weight": 1}]}`: {simtest.Expecting("nodes_used_peak == 1")},
		`{"priorities": [{"name": "MostRequestedPriority", "weight": 1}, {"name": "LeastRequestedPriority", "weight": 3}]}`: {simtest.Expecting("nodes_used_peak == 4")},
	} {
		t.Run(text, func(t *testing.T) { simtest.RunInput(t, withPolicy(t, text, sets...)) })
	}
}

func TestWhatAPolicyAsksInVain(t *testing.T) {
	for _, c := range []struct{ text, set, warning, problem string }{
		{text: `{"predicates": [{"name": "NoVolumeZoneConflict"}]}`, warning: "NoVolumeZoneConflict has no effect"},
		{text: `{"future": 1}`, warning: "without effect: future"},
		{text: `{"priorities": []}`, set: "scheduler.strategy=binpack", warning: "replace those of scheduler.strategy"},
		{text: `{"priorities": []}`, set: "scheduler.scores={ EqualPriority = 1 }", warning: "scheduler.scores replaces them"},
		{text: `{}`, set: `scheduler.ignore=["A"]`, warning: `"A", which is not in this file`},
		{text: `{"predicates": [{"name": "PodFitsResource"}]}`, problem: `did you mean "PodFitsResources"?`},
		{text: `{"predicates": [{"name": "A"}], "extenders": [{"urlPrefix": "u"}]}`, set: `scheduler.ignore=["A"]`, problem: `scheduler.ignore = ["A", "u"]`},
		{text: `{"predicates": [{"name": "Gang"}]}`, problem: `scheduler.ignore = ["Gang"]`},
		{text: `{"predicates": [{"name": "BalancedResourceAllocation"}]}`, problem: "is a priority"},
		{text: `{"priorities": [{"name": "HostName", "weight": 1}]}`, problem: "is a predicate"},
	} {
		var sets []string
		if c.set != "" {
			sets = []string{c.set}
		}
		warnings, err := sim.Validate(withPolicy(t, c.text, sets...))
		problem := ""
		if bad, ok := errors.AsType[*input.Error](err); ok {
			problem = bad.Problem
		}
		if (err == nil) != (c.problem == "") || !strings.Contains(problem, c.problem) || !strings.Contains(strings.Join(warnings, "\n"), c.warning) {
			t.Errorf("%+v: got %q and %v", c, warnings, err)
		}
	}
}
