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
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/sim/record"
)

// TestWhatCommandsWrite holds each table to its section of the manual, and its Parquet to its CSV.
func TestWhatCommandsWrite(t *testing.T) {
	logs := ksim(t, "run burst --set workloads.web.count=5 --set expect=[] --kubelet-logs")
	log := glob(t, logs, "kubelet-logs/*/kubelet.log")[0]
	hadRows := map[string]bool{}
	for _, command := range []string{
		"run burst --probes",
		"run jobs-hold-disks",
		"run topology-scale-up",
		"compare binpack-wins --seeds 2",
		"kubelet-log",
	} {
		var inputs []string
		if command == "kubelet-log" {
			inputs = []string{log}
		}
		text := ksim(t, command, inputs...)
		binary, again := ksim(t, command+" --format parquet", inputs...), ksim(t, command+" --format parquet", inputs...)
		files := glob(t, text, "*.csv")
		if len(files) == 0 || len(glob(t, binary, "*.parquet")) != len(files) || len(glob(t, binary, "*.csv")) > 0 {
			t.Fatalf("%s: with --format parquet, the tables %v became %v", command, files, glob(t, binary, "*"))
		}
		for _, file := range files {
			table := strings.TrimSuffix(filepath.Base(file), ".csv")
			rows, err := csv.NewReader(bytes.NewReader(read(t, file))).ReadAll()
			check(t, err)
			hadRows[table] = hadRows[table] || len(rows) > 1
			data := read(t, filepath.Join(binary, table+".parquet"))
			if !bytes.Equal(data, read(t, filepath.Join(again, table+".parquet"))) {
				t.Errorf("%s: %s.parquet differs between two runs", command, table)
			}
			opened, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
			check(t, err)
			if diff := cmp.Diff(rows, spell(t, opened)); diff != "" {
				t.Errorf("%s: %s (-CSV +Parquet):\n%s", command, table, diff)
			}
			checkDocumented(t, table, opened.Schema())
		}
	}
	for table, had := range hadRows {
		if !had {
			t.Errorf("no command gave %s a row", table)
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

var (
	documentedColumn = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (\\w+) \\|")
	parquetKinds     = map[string]parquet.Kind{
		"text": parquet.ByteArray, "boolean": parquet.Boolean, "integer": parquet.Int64,
		"number": parquet.Double, "seconds": parquet.Double,
	}
)

// checkDocumented wants one row of the manual for each column, with the column's type.
func checkDocumented(t *testing.T, table string, schema *parquet.Schema) {
	_, section, _ := strings.Cut(tables.Reference(), "## "+table+".csv\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var causes []string
	for cause := range record.NumStartupCauses {
		causes = append(causes, cause.String())
	}
	var metrics []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\|").FindAllSubmatch(read(t, "../../../docs/metrics.md"), -1) {
		metrics = append(metrics, string(row[1]))
	}
	placeholders := strings.NewReplacer(
		"RESOURCE", `.+`, "_UNIT", `(_milli|_bytes)?`, "LIMIT", `\w+`, "KEY", `scheduler\.strategy`,
		"CAUSE", "("+strings.Join(causes, "|")+")", "METRIC", `(workloads\..+\.)?(`+strings.Join(metrics, "|")+")",
	)
	for _, field := range schema.Fields() {
		rows := slices.DeleteFunc(documentedColumn.FindAllStringSubmatch(section, -1), func(row []string) bool {
			return !regexp.MustCompile("^" + placeholders.Replace(row[1]) + "$").MatchString(field.Name())
		})
		if len(rows) != 1 {
			t.Errorf("%s: the column %s is documented %d times", table, field.Name(), len(rows))
		} else if kind := field.Type().Kind(); rows[0][1] != "METRIC" && kind != parquetKinds[rows[0][2]] {
			t.Errorf("%s: the column %s is %s, and documented as %s", table, field.Name(), kind, rows[0][2])
		}
	}
}

// ksim runs a command, and returns its output folder.
func ksim(t *testing.T, command string, inputs ...string) string {
	dir := t.TempDir()
	if code := cli.Main(slices.Concat(strings.Fields(command), inputs, []string{"--no-plots", "--out", dir})); code != 0 {
		t.Fatalf("%s: exit code %d", command, code)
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
