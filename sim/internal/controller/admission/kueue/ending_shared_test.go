//go:build shared

package kueue_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/simtest"
)

// runRecording plays the first steps of a case as a whole run with no until. A step's Jobs arrive together, since the
// recording held the scheduler meanwhile. They run until a step finishes them, if one does.
func runRecording(t *testing.T, name string, steps int) *simtest.Outcome {
	path := simtest.SharedFile(t, "data/queues/"+name+".json")
	r := readRecording(t, path)
	scenario := simtest.Instant + `
		[nodes.n]
		cpu = 1000
		memory = "1Ti"
		resources = { "nvidia.com/gpu" = 1000 }
		[import]
		paths = ["queues.yaml"]
	`
	if r.FairSharing != nil {
		scenario += "[admission]\nfair_sharing = true\n"
	}
	var events []string
	now := 0
	for _, step := range r.Steps[:steps] {
		for _, job := range step.Finish {
			events = append(events, fmt.Sprintf("{ at = '%ds', do = 'delete', workload = '%s' }", now, job))
		}
		for _, job := range step.Submit {
			cpu, gpu := job.Requests["cpu"], job.Requests["nvidia.com/gpu"]
			scenario += fmt.Sprintf("[workloads.%s]\nkind = 'job'\nqueue = '%s'\npriority = %d\nstart = '%ds'\ncpu = %d\n",
				job.Name, job.Queue, job.Priority, now, cpu.Value())
			scenario += fmt.Sprintf("resources = { 'nvidia.com/gpu' = %d }\n", gpu.Value())
		}
		now += 7
	}
	in, err := simtest.LoadFiles(fstest.MapFS{
		"run.toml":    {Data: []byte("events = [" + strings.Join(events, ", ") + "]\n" + scenario)},
		"queues.yaml": {Data: manifestsOf(t, path)},
	}, "run.toml")
	if err != nil {
		t.Fatal(err)
	}
	return simtest.RunInput(t, in)
}

func manifestsOf(t *testing.T, path string) (manifests []byte) {
	type object struct {
		Name string
		Spec map[string]json.RawMessage
	}
	var objects struct{ Flavors, Cohorts, ClusterQueues []object }
	text, _ := os.ReadFile(path)
	if err := json.Unmarshal(text, &objects); err != nil {
		t.Fatal(err)
	}
	write := func(kind string, o object) {
		spec, _ := json.Marshal(o.Spec)
		const form = "---\napiVersion: kueue.x-k8s.io/v1beta2\nkind: %s\nmetadata: {name: %s}\nspec: %s\n"
		manifests = fmt.Appendf(manifests, form, kind, o.Name, spec)
	}
	for _, o := range objects.Flavors {
		write("ResourceFlavor", o)
	}
	for _, o := range objects.Cohorts {
		write("Cohort", o)
	}
	for _, o := range objects.ClusterQueues {
		o.Spec["namespaceSelector"] = json.RawMessage("{}")
		write("ClusterQueue", o)
		write("LocalQueue", object{o.Name, map[string]json.RawMessage{"clusterQueue": fmt.Appendf(nil, "%q", o.Name)}})
	}
	return manifests
}

func TestARunEndsWhereKueueWouldNot(t *testing.T) {
	for name, want := range map[string]struct{ warning, reason string }{
		"preemption-loop":       {"Kueue preempted a Job", "preempt and admit the same Jobs for ever"},
		"skipped-for-ever":      {"skips its Job in every cycle", "skips its Job in every cycle"},
		"endless-status-writes": {"tried its flavors in turn", "its Job waits in the queue"},
	} {
		var told []string
		for steps := 1; steps <= 5; steps++ {
			o := runRecording(t, "odd/"+name, steps)
			if strings.Contains(strings.Join(o.Warnings, "\n"), want.warning) {
				told = append(told, starts(o))
			}
		}
		if !strings.Contains(strings.Join(told, "\n"), want.reason) {
			t.Errorf("%s: the runs with the warning %q have the pods %q, want %q", name, want.warning, told, want.reason)
		}
	}
}
