package profile_test

import (
	"strings"
	"testing"
)

func TestBinpackWarnsOfPodsThatItCannotScore(t *testing.T) {
	const cluster = `scheduler.strategy = "binpack"
nodes.n = { count = 2, cpu = 4, memory = "4Gi", gpus = 2, resources = { "example.com/fpga" = 1 } }
`
	const gpu, cpu = "workloads.g = { gpu = 1 }\n", "workloads.c = { cpu = 1 }\n"
	const trace = `traces.t = { format = "csv", mode = "burst", pods = "/c.csv" }`
	for _, c := range []struct{ name, toml, file, warnedOf string }{
		{"only a GPU", gpu + cpu, "", "g"},
		{"a CPU of 0", "workloads.g = { gpu = 1, cpu = 0 }", "", "g"},
		{"another device", `workloads.f = { resources = { "example.com/fpga" = 1 } }`, "", "f"},
		{"nothing at all", "workloads.e = {}", "", "e"},
		{"nothing, beside pods that are packed", "workloads.e = {}\n" + cpu, "", ""},
		{"memory too", `workloads.g = { gpu = 1, memory = "1Gi" }`, "", ""},
		{"CPU in the spec", `workloads.g = { gpu = 1, spec.containers = [{ name = "c", resources.requests.cpu = "1" }] }`, "", ""},
		{"GPUs are scored", gpu + `plugins.NodeResourcesFit.scoringStrategy.resources = [{ name = "gpu" }]`, "", ""},
		{"a trace of GPUs", trace, "cpu_milli,memory_bytes,gpu_milli\n0,0,1000\n", "t"},
		{"a trace with CPUs", trace, "cpu_milli,memory_bytes,gpu_milli\n500,0,1000\n", ""},
	} {
		warnings, err := validate(cluster+c.toml, c.file)
		if err != nil {
			t.Errorf("%s: %v", c.name, err)
			continue
		}
		_, rest, _ := strings.Cut(strings.Join(warnings, "\n"), "scheduler.strategy: the pods of ")
		if got, _, _ := strings.Cut(rest, " ask for nothing that binpack scores"); got != c.warnedOf {
			t.Errorf("%s: got the warnings %q, want one of %q", c.name, warnings, c.warnedOf)
		}
	}
}
