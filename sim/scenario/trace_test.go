package scenario

import (
	"testing"
	"testing/fstest"
)

func TestBadTraceKeys(t *testing.T) {
	for keys, want := range map[string]string{
		`format = "csv", from = "2h", to = "1h"`:                                "to: must be after from (2h0m0s)",
		`format = "csv", sample = 50`:                                           "sample: must be at most 1",
		`format = "csv", header = []`:                                           "header: names no column",
		`format = "csv", header = false`:                                        "header: must be the names of the columns",
		`format = "csv", scale.pods = 2`:                                        "scale.pods: needs columns.pods",
		`format = "csv", scale.priority = 0`:                                    "scale.priority: must not be 0",
		`format = "csv", units.estimate = "m"`:                                  "units.estimate: needs columns.estimate",
		`format = "csv", node_columns.cpu = "c"`:                                "node_columns: describes a list of nodes",
		`format = "csv", nodes = "n", node_units.memory = "Gi"`:                 "node_units.memory: needs node_columns.memory",
		`format = "swf", header = ["a"]`:                                        "header: does not apply to swf",
		`format = "swf", columns.cpu = "user"`:                                  "columns.cpu: cannot be mapped in the swf format; only queue, estimate can",
		`format = "sacct", scale.cpu = 2`:                                       `scale: applies only to format = "csv"`,
		`format = "openb", columns.queue = "qos"`:                               `columns: applies only to format = "csv"`,
		`format = "csv", gpus_per_pod = 8 }` + "\nscheduler = { model = 'v1.1'": "gpus_per_pod: its jobs are gangs",
	} {
		text := "traces.t = { pods = 'p', " + keys + " }\n" + pool
		_, err := LoadFS(fstest.MapFS{"s.toml": {Data: []byte(text)}}, "s.toml")
		wantOneError(t, err, "s.toml:1: traces.t."+want)
	}
}
