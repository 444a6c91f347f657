package plots

import (
	"bytes"
	"fmt"
	"image/png"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/record"
)

// diskMap returns the figure for nodes whose disks fill from one share to another halfway through.
func diskMap(t *testing.T, shares ...[2]float64) Figure {
	t.Helper()
	r := &record.Result{End: record.Time(200 * time.Second), To: record.Time(200 * time.Second), DiskUse: record.Timeline{Step: time.Second}}
	isMap := func(f Figure) bool { return f.Name == "disks" }
	if slices.ContainsFunc(ForRun(r), isMap) {
		t.Error("a run with no disks has a map of them")
	}
	for i, s := range shares {
		values := slices.Concat(slices.Repeat(s[:1], 100), slices.Repeat(s[1:], 100))
		r.DiskUse.Series = append(r.DiskUse.Series, record.Series{Name: record.Column(fmt.Sprint("<n>-", i)), Values: values})
	}
	figures := ForRun(r)
	return figures[slices.IndexFunc(figures, isMap)]
}

func TestFullerDisksAreDarker(t *testing.T) {
	image, err := png.Decode(bytes.NewReader(rendered(t, diskMap(t, [2]float64{math.NaN(), 0}, [2]float64{0.5, 1}).PNG)))
	if err != nil {
		t.Fatal(err)
	}
	lighter := uint32(math.MaxUint32)
	for _, at := range [][2]int{{333, 170}, {999, 170}, {333, 370}, {999, 370}} {
		r, g, b, _ := image.At(at[0], at[1]).RGBA()
		if r+g+b >= lighter {
			t.Errorf("the cell at %v is no darker than the one before", at)
		}
		lighter = r + g + b
	}
}

func TestAMapOfManyDisksStaysSmallAndNamed(t *testing.T) {
	f := diskMap(t, slices.Repeat([][2]float64{{0.2, 0.9}}, 100)...)
	if size := len(rendered(t, f.SVG)); size > 30_000 {
		t.Errorf("the SVG has %d bytes", size)
	}
	if words := texts(t, f); !slices.Contains(words, "<n>-0") || !slices.Contains(words, "100%") || len(words) > 50 {
		t.Errorf("got the words %q", words)
	}
}
