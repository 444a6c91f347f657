package tables_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/ksim/ksim/cli"
	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/sim/record"
)

// everything is a small scenario that fills every table of a run, but fill.csv.
const everything = `
until = "1m"
timeline_step = "10s"
nodes.n = { count = 2, cpu = 16, memory = "64Gi", gpus = 2, disks = { ssd = "100Gi" } }
storage_classes.fast = {}
workloads.web = { kind = "deployment", count = 3, cpu = "250m" }
workloads.picky = { count = 1, cpu = 64 }
workloads.batch = { kind = "job", count = 2, duration = "5s", ttl = "5s", volumes = [{ class = "fast", size = "1Gi" }] }
`

// TestWhatCommandsWrite holds the tables to the manual, both ways, and each table's Parquet to its CSV.
func TestWhatCommandsWrite(t *testing.T) {
	scenario := filepath.Join(t.TempDir(), "everything.toml")
	check(t, os.WriteFile(scenario, []byte(everything), 0o600))
	log := glob(t, ksim(t, "run --kubelet-logs", scenario), "kubelet-logs/*/kubelet.log")[0]
	manual := readManual()
	for _, c := range []struct{ command, input string }{
		{"run --probes", scenario},
		{"run", "topology-scale-up"},
		{"run", "hpa-spike"},
		{"run --set admission.policy=easy", "trace-jobs"},
		{"run --set traces.sample.demand=0.1 --set expect=[]", "gpu-fill"},
		{"compare --seeds 2 --vary scheduler.qps=1,50", scenario},
		{"sweep --seeds 1 --vary scheduler.qps=1,50", scenario},
		{"plan --seeds 1 --vary scheduler.qps=1,50 --want pods_started>0 --minimize last_bind_s", scenario},
		{"kubelet-log", log},
	} {
		text := ksim(t, c.command, c.input)
		binary := ksim(t, c.command+" --format parquet", c.input)
		again := ksim(t, c.command+" --format parquet", c.input)
		files := glob(t, text, "*.csv")
		if len(files) == 0 || len(glob(t, binary, "*.parquet")) != len(files) || len(glob(t, binary, "*.csv")) > 0 {
			t.Fatalf("%s: with --format parquet, the tables %v became %v", c.command, files, glob(t, binary, "*"))
		}
		for _, file := range files {
			table := strings.TrimSuffix(filepath.Base(file), ".csv")
			rows, err := csv.NewReader(bytes.NewReader(read(t, file))).ReadAll()
			check(t, err)
			data := read(t, filepath.Join(binary, table+".parquet"))
			if !bytes.Equal(data, read(t, filepath.Join(again, table+".parquet"))) {
				t.Errorf("%s: %s.parquet differs between two runs", c.command, table)
			}
			opened, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
			check(t, err)
			if got := spell(t, opened); !slices.EqualFunc(rows, got, slices.Equal) {
				t.Errorf("%s: %s (-CSV +Parquet):\n%s", c.command, table, cmp.Diff(rows, got))
			}
			checkDocumented(t, table, manual[table], opened, strings.HasPrefix(c.command, "sweep"))
		}
	}
	for table, columns := range manual {
		for _, c := range columns {
			if !c.written {
				t.Errorf("%s: no command wrote a row with the column %s", table, c.name)
			}
		}
	}
}

func TestAnUnknownFormatIsBadInput(t *testing.T) {
	if code := cli.Main([]string{"run", "burst", "--format", "xlsx", "--out", t.TempDir()}); code != 2 {
		t.Errorf("the exit code is %d, want 2", code)
	}
}

// spell gives a file's header and cells as text.
func spell(t *testing.T, file *parquet.File) [][]string {
	var header []string
	for _, field := range file.Schema().Fields() {
		header = append(header, field.Name())
	}
	rows := [][]string{header}
	reader := parquet.NewReader(file)
	for row := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(row)
		if n == 0 && errors.Is(err, io.EOF) {
			return rows
		} else if n == 0 {
			t.Fatal(err)
		}
		cells := make([]string, len(row[0]))
		for i, cell := range row[0] {
			if cell.Kind() == parquet.Double {
				cells[i] = strconv.FormatFloat(cell.Double(), 'f', -1, 64)
			} else if !cell.IsNull() {
				cells[i] = cell.String()
			}
		}
		rows = append(rows, cells)
	}
}

// documentedColumn is a row of the manual.
type documentedColumn struct {
	name, kind string
	// pattern matches the columns that the row stands for.
	pattern *regexp.Regexp
	// written is set once a table with rows has had such a column.
	written bool
}

// readManual returns the columns of each table.
func readManual() map[string][]*documentedColumn {
	var startupCauses, metrics []string
	for _, cause := range causes.In(record.FlowStartup) {
		startupCauses = append(startupCauses, cause.String())
	}
	for _, d := range catalog.Metrics() {
		metrics = append(metrics, d.Name)
	}
	placeholders := strings.NewReplacer(
		"RESOURCE", `.+`,
		"_UNIT", `(_milli|_bytes)?`,
		"LIMIT", `\w+`,
		"KEY", `scheduler\.qps`,
		"CAUSE", "("+strings.Join(startupCauses, "|")+")",
		"METRIC", `(workloads\..+\.)?(`+strings.Join(metrics, "|")+")",
	)
	manual := map[string][]*documentedColumn{}
	var table string
	for line := range strings.Lines(tables.Reference()) {
		if heading, ok := strings.CutPrefix(line, "## "); ok {
			table = strings.TrimSuffix(heading, ".csv\n")
		} else if row, ok := strings.CutPrefix(line, "| `"); ok {
			name, rest, _ := strings.Cut(row, "` | ")
			kind, _, _ := strings.Cut(rest, " ")
			pattern := regexp.MustCompile("^" + placeholders.Replace(name) + "$")
			manual[table] = append(manual[table], &documentedColumn{name: name, kind: kind, pattern: pattern})
		}
	}
	return manual
}

var parquetKinds = map[string]parquet.Kind{
	"text": parquet.ByteArray, "boolean": parquet.Boolean, "integer": parquet.Int64,
	"number": parquet.Double, "seconds": parquet.Double,
}

// checkDocumented wants one row of the manual for each column, with the column's type.
func checkDocumented(t *testing.T, table string, documented []*documentedColumn, file *parquet.File, isSweep bool) {
	for _, field := range file.Schema().Fields() {
		matches := slices.DeleteFunc(slices.Clone(documented), func(c *documentedColumn) bool {
			return !c.pattern.MatchString(field.Name())
		})
		if len(matches) != 1 {
			t.Errorf("%s: the column %s is documented %d times", table, field.Name(), len(matches))
			continue
		}
		c := matches[0]
		c.written = c.written || file.NumRows() > 0
		want := c.kind
		if isSweep && c.name == "KEY" { // Its values here are whole numbers.
			want = "integer"
		}
		if kind := field.Type().Kind(); c.name != "METRIC" && kind != parquetKinds[want] {
			t.Errorf("%s: the column %s is %s, and documented as %s", table, field.Name(), kind, want)
		}
	}
}

// ksim runs a command on one input, and returns its output folder.
func ksim(t *testing.T, command, input string) string {
	dir := t.TempDir()
	if code := cli.Main(append(strings.Fields(command), input, "--no-plots", "--out", dir)); code != 0 {
		t.Fatalf("%s %s: exit code %d", command, input, code)
	}
	return dir
}

func glob(t *testing.T, dir, pattern string) []string {
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	check(t, err)
	return files
}

func read(t *testing.T, file string) []byte {
	data, err := os.ReadFile(file)
	check(t, err)
	return data
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
