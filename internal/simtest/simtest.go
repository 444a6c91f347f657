// Package simtest runs scenarios for tests, and checks on every run the rules that hold for all.
package simtest

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// TB is the part of *testing.T that *rapid.T has too.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Instant is TOML that takes every delay out of the control plane and the kubelets.
const Instant = `
[scheduler]
qps = 1e9
burst = 1000000000
decision_time = { base = "0s", per_node = "0s" }
[api]
latency = "0s"
watch_delay = "0s"
[kubelet]
sandbox_time = "0s"
container_time = "0s"
relist_period = "0s"
qps = 1e9
burst = 1000000000
`

// FourCores is one node and one pod, p-0, with no delay but those that a test sets.
const FourCores = Instant + `
[nodes.n]
cpu = 4
memory = "4Gi"
[workloads.p]
cpu = 1
memory = "1Gi"
`

// Expecting returns the setting that replaces a scenario's `expect`.
func Expecting(expectations ...string) string {
	return "expect=['" + strings.Join(expectations, "', '") + "']"
}

// Outcome is a finished run, with its rows.
type Outcome struct {
	*sim.Result
	// Pods is in the order of pods.csv.
	Pods    []record.Pod
	Jobs    []record.Job
	Volumes []record.Volume
	t       TB
}

// Load reads a scenario from text, and its traces from disk. Each of sets is KEY=VALUE.
func Load(t TB, toml string, sets ...string) sim.Input {
	t.Helper()
	sc, err := scenario.LoadFS(fstest.MapFS{"test.toml": {Data: []byte(toml)}}, "test.toml", sets...)
	return withTraces(t, sc, err)
}

// LoadFile is Load for a scenario on disk.
func LoadFile(t TB, path string, sets ...string) sim.Input {
	t.Helper()
	sc, err := scenario.Load(path, sets...)
	return withTraces(t, sc, err)
}

// LoadFiles reads a scenario from files, which also holds those that it names by their bare names.
func LoadFiles(files fs.FS, name string, sets ...string) (sim.Input, error) {
	sc, err := scenario.LoadFS(files, name, sets...)
	if err != nil {
		return sim.Input{}, err
	}
	return load.Input(sc, func(path scenario.Path) (fs.File, error) { return files.Open(filepath.Base(string(path))) })
}

func withTraces(t TB, sc *scenario.Scenario, err error) sim.Input {
	t.Helper()
	in := sim.Input{Scenario: sc}
	if err == nil {
		in, err = load.Input(sc, load.FromDisk)
	}
	if err != nil {
		t.Fatalf("%v", err)
	}
	return in
}

// Run simulates a scenario. It fails the test on any error, and unless the scenario's own `expect` is met.
func Run(t TB, toml string, sets ...string) *Outcome {
	t.Helper()
	return RunInput(t, Load(t, toml, sets...))
}

// RunInput is Run for a scenario that is already loaded.
func RunInput(t TB, in sim.Input) *Outcome {
	t.Helper()
	return RunWith(t, in, func(sink record.Sink) (*sim.Result, error) { return sim.Run(context.Background(), in, sink) })
}

// RunToItsEnd is Run for a scenario that might go on for ever, which would otherwise hang the tests.
func RunToItsEnd(t TB, toml string) *Outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	in := Load(t, toml)
	return RunWith(t, in, func(sink record.Sink) (*sim.Result, error) {
		result, err := sim.Run(ctx, in, sink)
		if err != nil {
			return nil, fmt.Errorf("%w in\n%s", err, toml)
		}
		return result, nil
	})
}

// LastAttempt runs a scenario, and explains the last attempt to schedule the pod p-0.
func LastAttempt(t TB, in sim.Input) (last *record.Explanation) {
	t.Helper()
	sink := record.Sink{ExplainPod: "default/p-0", Explain: func(x *record.Explanation) { last = x }}
	if _, err := sim.Run(context.Background(), in, sink); err != nil || last == nil {
		t.Fatalf("the pod was never tried (error: %v)", err)
	}
	return last
}

// RunWith is RunInput for a test that has its own way to run the input.
func RunWith(t TB, in sim.Input, run func(record.Sink) (*sim.Result, error)) *Outcome {
	t.Helper()
	o := &Outcome{t: t}
	var err error
	o.Result, err = run(record.Sink{Pod: collect(&o.Pods), Job: collect(&o.Jobs), Volume: collect(&o.Volumes)})
	if err != nil {
		t.Fatalf("%v", err)
	}
	for i := range o.Pods {
		if problem := podProblem(&o.Pods[i], o.End); problem != "" {
			t.Fatalf("pod %s %s: %+v", o.Pods[i].Name, problem, o.Pods[i])
		}
	}
	for _, e := range in.Scenario.Expect {
		if value := o.Metric(e.Metric); !e.Met(value) {
			t.Fatalf("expected %s, but it is %s", e, value)
		}
	}
	return o
}

func collect[R any](rows *[]R) func(*R) error {
	return func(row *R) error {
		*rows = append(*rows, *row)
		return nil
	}
}

func podProblem(pod *record.Pod, end record.Time) string {
	last := record.Time(0)
	for _, at := range []record.Time{pod.Submitted, pod.Created, pod.Bound, pod.Running, pod.Finished, pod.Deleted, end} {
		if at.Happened() && at < last {
			return "has times that are out of order"
		}
		last = max(last, at)
	}
	stops := []record.Time{pod.Running, pod.Finished, pod.Deleted, end}
	waited := time.Duration(stops[slices.IndexFunc(stops, record.Time.Happened)] - pod.Submitted)
	switch {
	case !splits(pod.Waits[:], waited):
		return "has stages that do not add up to its wait of " + waited.String()
	case !splits(pod.Causes[:], waited):
		return "has causes that do not add up to its wait of " + waited.String()
	}
	return ""
}

func splits(parts []time.Duration, total time.Duration) bool {
	for _, part := range parts {
		total -= part
	}
	return total == 0 && slices.Min(parts) >= 0
}

// Metric returns a metric, which may be null but must exist.
func (o *Outcome) Metric(name string) record.Value {
	o.t.Helper()
	if !slices.ContainsFunc(o.Metrics, func(m record.Metric) bool { return m.Name == name }) {
		o.t.Fatalf("there is no metric %q", name)
	}
	return o.Metrics.Get(name)
}

// Number returns a metric that must be a number.
func (o *Outcome) Number(name string) float64 {
	o.t.Helper()
	x, ok := o.Metric(name).Number()
	if !ok {
		o.t.Fatalf("%s is %s, not a number", name, o.Metric(name))
	}
	return x
}

// Text returns a metric that must be a text.
func (o *Outcome) Text(name string) string {
	o.t.Helper()
	text, ok := o.Metric(name).Text()
	if !ok {
		o.t.Fatalf("%s is %s, not a text", name, o.Metric(name))
	}
	return text
}

// Pod returns the first row with a name.
func (o *Outcome) Pod(name string) record.Pod {
	o.t.Helper()
	i := slices.IndexFunc(o.Pods, func(pod record.Pod) bool { return pod.Name == name })
	if i < 0 {
		o.t.Fatalf("there is no pod %q", name)
	}
	return o.Pods[i]
}
