package tables

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/ksim/ksim/internal/study/experiment"
)

type sample struct {
	Text    *string  `parquet:"z.text"`
	Bool    *bool    `parquet:"bool"`
	Integer *int64   `parquet:"integer"`
	Number  *float64 `parquet:"number"`
	Seconds *float64 `parquet:"seconds"`
}

func sampleColumns() []column[int] {
	return []column[int]{
		text("z.text", "", func(i int) string { return []string{"", "=1,\"é\"\n", "a\xffb"}[i] }),
		boolean("bool", "", func(i int) bool { return i == 1 }),
		integer("integer", "", func(i int) int64 { return []int64{0, math.MaxInt64, -1}[i] }),
		number("number", "", func(i int) float64 { return []float64{math.NaN(), 0.1, math.Inf(1)}[i] }),
		seconds("seconds", "", func(i int) micros { return []micros{-1, 1_000_000_001, 0}[i] }),
	}
}

func TestParquetCells(t *testing.T) {
	var out bytes.Buffer
	must(t, writeTable(Dest{&out, Parquet}, sampleColumns(), []int{0, 1, 2}))
	got, err := parquet.Read[sample](bytes.NewReader(out.Bytes()), int64(out.Len()))
	must(t, err)
	want := []sample{
		{nil, new(false), new(int64(0)), nil, nil},
		{new("=1,\"é\"\n"), new(true), new(int64(math.MaxInt64)), new(0.1), new(1000.000001)},
		{new("a\uFFFDb"), new(false), new(int64(-1)), nil, new(0.0)},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestParquetReportsWhatItCannotWrite(t *testing.T) {
	if err := writeTable(Dest{fullDisk{}, Parquet}, sampleColumns(), []int{0}); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("a full disk gave %v", err)
	}
	if writeTable(Dest{io.Discard, Parquet}, append(sampleColumns(), sampleColumns()[1]), []int{0}) == nil {
		t.Error("two columns of one name passed")
	}
}

func TestParquetLetsGoOfRows(t *testing.T) {
	var out bytes.Buffer
	w := newParquet(&out, []column[int]{text("name", "", strconv.Itoa)})
	const rows = 3*groupRows + 1
	for i := range rows {
		must(t, w.write(i))
	}
	early := out.Len()
	must(t, w.finish())
	if early < out.Len()/2 {
		t.Errorf("only %d of %d bytes were written before the end", early, out.Len())
	}
	got, err := parquet.Read[struct {
		Name string `parquet:"name,optional"`
	}](bytes.NewReader(out.Bytes()), int64(out.Len()))
	if err != nil || len(got) != rows {
		t.Fatalf("read %d rows, with error %v", len(got), err)
	}
	for i, row := range got {
		if row.Name != strconv.Itoa(i) {
			t.Fatalf("row %d is %q", i, row.Name)
		}
	}
}

func BenchmarkParquetPodRow(b *testing.B) {
	w, pod := NewPods(Dest{io.Discard, Parquet}), samplePod()
	b.ReportAllocs()
	for b.Loop() {
		pod.UID++
		pod.Submitted += 1_234_567
		if err := w.Write(pod); err != nil {
			b.Fatal(err)
		}
	}
	var heap runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&heap)
	b.ReportMetric(float64(heap.HeapAlloc)/1e6, "live-MB")
	must(b, w.Finish())
}

func TestASweepsNumericKeysAreNumbersInParquet(t *testing.T) {
	for typed, want := range map[string]string{
		"50 1_000 -2": "INT64 50, INT64 1000, INT64 -2",
		"1 2.50 1e3":  "DOUBLE 1, DOUBLE 2.5, DOUBLE 1000",
		"1 500m":      "BYTE_ARRAY 1, BYTE_ARRAY 500m",
		`"1" 2`:       `BYTE_ARRAY "1", BYTE_ARRAY 2`,
		"010 1":       "BYTE_ARRAY 010, BYTE_ARRAY 1",
		"1.5 inf":     "BYTE_ARRAY 1.5, BYTE_ARRAY inf",
	} {
		vary := experiment.Vary{Key: "key", Values: strings.Fields(typed)}
		write := func(format Format) []byte {
			var out bytes.Buffer
			key := keyColumn(vary, format, func(value string) string { return value })
			must(t, writeTable(Dest{&out, format}, []column[string]{key}, vary.Values))
			return out.Bytes()
		}
		rows := make([]parquet.Row, len(vary.Values))
		if n, err := parquet.NewReader(bytes.NewReader(write(Parquet))).ReadRows(rows); n != len(rows) {
			t.Fatal(err)
		}
		var cells []string
		for _, row := range rows {
			cells = append(cells, fmt.Sprint(row[0].Kind(), " ", row[0]))
		}
		if got := strings.Join(cells, ", "); got != want {
			t.Errorf("%s gave %s, want %s", typed, got, want)
		}
		if csv := string(write(CSV)); !strings.Contains(csv, "\n"+vary.Values[1]+"\n") {
			t.Errorf("%s is not as it was typed in CSV:\n%s", typed, csv)
		}
	}
}
