package scenario

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

func TestPastALimit(t *testing.T) {
	var keys strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&keys, "k%d = 1\n", i)
	}
	const (
		atOnce = ":4: workloads.web: brings the pods that are wanted at once to "
		inAll  = "workloads.web: brings the run to "
		added  = "\n[[events]]\nat = '1s'\ndo = 'add_nodes'\npool = 'w'\ncount = 999"
	)
	for text, want := range map[string]string{
		strings.Repeat("a.", 64) + "a = 1":                         ":1: values are nested more than 64 deep",
		"a = " + strings.Repeat("[", 65) + strings.Repeat("]", 65): ":1: values are nested more than 64 deep",
		"a = [" + strings.Repeat("1,", 500_000) + "]":              ": brings the scenario to more than 500000 lines, commas",
		"[" + strings.Repeat("a", 1<<20) + "]\n" + keys.String():   ":64: the keys, each with the names of its tables, add up to more than 64 MiB",
		keys.String():                 ":10001: a table has more than 10000 keys",
		strings.Repeat("#", 16<<20+1): ": holds more than 16 MiB of text",

		web + "count = 20000001":                                     atOnce + "20000001, and the most is 20000000",
		web + "kind = 'job'\ncount = 1000\nparallelism = 1e5":        atOnce + "100000000,",
		web + "count = 1e8\narrival = {process='poisson', rate=1e9}": atOnce + "100000000,",
		web + "kind = 'daemonset'\ncopies = 1e5" + added:             atOnce + "100000000,",
		web + "kind = 'job'\ncount = 11\ncompletions = 1e8":          ":4: " + inAll + "1100000000 pods, and the most is 1000000000",
		web + "copies = 1e6\n[workloads.b]\ncopies = 1":              ":7: workloads.b.copies: brings the workloads to 1000001 copies",

		web + "kind = 'deployment'\ncopies = 21\n[[events]]\nat = '1s'\ndo = 'scale'\nworkload = 'web'\ncount = 1e6": atOnce + "21000000,",

		"until = '200d'\n" + web + "arrival = {process='poisson', rate=100}": ":5: " + inAll + "1728000000 pods",
		"until = '1h'\ntimeline_step = '1ms'\n" + web:                        ":2: timeline_step: gives more than 500000 rows",

		web + "spec.containers = [{resources.limits.memory='50Pi'}, {resources.requests.memory='50Pi'}]": ":5: workloads.web.spec: its requests for memory add up to more than",
		"[nodes.w]\ncpu = 1\nmemory = '9Pi'" + added:                                                     ":3: nodes.w.memory: is too large",
		pool + "disks.ssd = '9Pi'" + added:                                                               ":4: nodes.w.disks.ssd: is too large",
	} {
		_, err := loadText(text)
		wantOneError(t, err, "s.toml"+want)
	}
}

func TestWithinTheLimits(t *testing.T) {
	mustLoad(t, web+"count = 2e7", "nodes.w.count=1e6")
	mustLoad(t, web+"count = 1e9\narrival = {process='poisson', rate=1000}")
	// until stops these long before their count.
	mustLoad(t, web+"kind = 'job'\ncount = 1e9\ncompletions = 1e8\narrival = {process='constant', rate=1}", "until=1h")
}

func TestBasesCountTowardsTheSize(t *testing.T) {
	_, err := LoadFS(fstest.MapFS{
		"s.toml": {Data: []byte("extends = ['b.toml', 'b.toml']")},
		"b.toml": {Data: []byte(strings.Repeat("#", 8<<20))},
	}, "s.toml")
	wantOneError(t, err, "s.toml:1: extends: b.toml: brings the scenario to more than 16 MiB")
}
