package tables

import (
	"bytes"
	"errors"
	"io"
	"math"
	"runtime"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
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
