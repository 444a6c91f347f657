package profile_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	header = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"
	// twoNodes has 11 lines, the last of which opens a workload.
	twoNodes = `[scheduler]
config = "/c.yaml"
ties = "fixed"
[nodes.n]
count = 2
cpu = 4
memory = "4Gi"
[workloads.web]
count = 2
cpu = 1
memory = "1Gi"
`
)

// one is a file with one profile, on line 3.
func one(profile string) string { return header + "profiles: [{" + profile + "}]\n" }

// read loads a scenario, with config as the text of any file that it names.
func read(toml, config string, sets ...string) (sim.Input, error) {
	files := fstest.MapFS{"s.toml": {Data: []byte(toml)}, "c": {Data: []byte(config)}}
	sc, err := scenario.LoadFS(files, "s.toml", sets...)
	if err != nil {
		return sim.Input{}, err
	}
	return load.Input(sc, func(scenario.Path) (fs.File, error) { return files.Open("c") })
}

func mustRead(t *testing.T, toml, config string, sets ...string) sim.Input {
	t.Helper()
	in, err := read(toml, config, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func validate(toml, config string, sets ...string) (warnings []string, err error) {
	in, err := read(toml, config, sets...)
	if err != nil {
		return nil, err
	}
	return sim.Validate(in)
}

func wantRefusal(t *testing.T, err error, text string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an input error with %q", err, text)
	}
}

func compile(t *testing.T, config string, sets ...string) []profile.Profile {
	t.Helper()
	in := mustRead(t, twoNodes, config, sets...)
	env := plugins.Env{View: &cluster.NewState(cluster.NewResources(), nil).View, Scenario: in.Scenario}
	profiles, _, err := profile.CompileConfig(env, in.SchedulerConfig, builtin.Registry())
	if err != nil {
		t.Fatal(err)
	}
	return profiles
}

func weights(p profile.Profile) string {
	var parts []string
	for _, s := range p.Scorers {
		parts = append(parts, fmt.Sprint(strings.TrimPrefix(s.Name, "NodeResources"), "=", s.Weight))
	}
	return strings.Join(parts, " ")
}
