package load_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/internal/simtest"
)

func TestALoadFromAFile(t *testing.T) {
	const usual = "[{0s 1000} {1m0s 2500}]"
	for name, c := range map[string]struct{ table, keys, want string }{
		"plain":              {"t,qps\n0,10\n60,25\n", "", usual},
		"from a German PC":   {"\ufeffExport\r\nT;QPS\r\n0;10,0\r\n\r\n60;25\r\n", "", usual},
		"newest first":       {"t,qps\n1m,25\n0,10\n0,10\n", "", usual},
		"dates":              {"t,qps\n2024-03-01 14:30:00,10\n2024-03-01T15:31:00+01:00,25\n", "", usual},
		"Unix milliseconds":  {"t,qps\n1709303400000,10\n1709303460000,25\n", `, time_unit = "unix_ms"`, usual},
		"no zeros":           {"t,qps\n2024/3/1 9:59,10\n2024/3/1 10:00,25\n", "", usual},
		"from pandas":        {"t,qps\n0 days 00:00:00,10\n0 days 00:01:00,25\n", "", usual},
		"a date as a number": {"t,qps\n20250317,10\n", "", "load.csv:2: t: 20250317 is read as a number, but looks like a date"},
		"a gap, skipped":     {"t,qps\n0,10\n30,\n60,25\n", ", skip_bad_rows = true", usual + " [skipped 1 of the 3 rows"},
		"a gap":              {"t,qps\n0,10\n30,\n", "", "load.csv:3: qps: the cell is empty"},
		"Unix seconds":       {"t,qps\n1709303400,10\n", "", `set time_unit = "unix_s"`},
		"numbers of days":    {"t,qps\n45352.5,10\n45352.6,10\n", "", "numbers of days"},
		"two series":         {"t,qps\n0,10\n0,11\n", "", "load.csv:3: t: line 2 has the same time"},
		"negative":           {"t,qps\n0,-1\n", "", "out of range"},
		"no such column":     {"t,rps\n0,1\n", "", "the header lacks qps"},
	} {
		in, err := simtest.LoadFiles(fstest.MapFS{
			"load.csv": {Data: []byte(c.table)},
			"s.toml": {Data: []byte(`nodes.n = { cpu = 4, memory = "4Gi" }
				[workloads.web]
				kind = "deployment"
				load = { file = "load.csv", time = "t", value = "qps", cpu_per_unit = "100m"` + c.keys + " }")},
		}, "s.toml")
		got := fmt.Sprint(in.Loads["web"].Steps, in.Loads["web"].Warnings)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %q lacks %q", name, got, c.want)
		}
	}
}
