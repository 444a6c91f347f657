package plots

import (
	"math"
	"time"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

// levelBins is about as many steps as the eye can follow across a page.
const levelBins = 250

// bins groups a timeline's rows into wider steps. A bin always holds whole rows,
// so that its mean is exact.
type bins struct {
	timeline *record.Timeline
	width    time.Duration
	// starts has each bin's first row, and then the number of rows.
	starts []int
	// edges are starts in seconds.
	edges []float64
}

// newBins makes about most bins, or fewer.
func newBins(t *record.Timeline, most int) bins {
	b := bins{timeline: t}
	if t.Rows() == 0 || t.Step <= 0 {
		return b
	}
	size := roundSize(t.Step, (t.Rows()+most-1)/most)
	b.width = time.Duration(size) * t.Step
	// A short remainder joins the last bin: alone, it would be the noisiest of all.
	for i := range max((t.Rows()+size/2)/size, 1) {
		b.starts = append(b.starts, i*size)
	}
	b.starts = append(b.starts, t.Rows())
	for _, row := range b.starts {
		b.edges = append(b.edges, float64(row)*t.Step.Seconds())
	}
	return b
}

// roundSize returns the fewest rows, from least up, that span a round time. If no
// such number is near, it returns least.
func roundSize(step time.Duration, least int) int {
	for size := least; size <= 3*least; size++ {
		if isRound(time.Duration(size) * step) {
			return size
		}
	}
	return least
}

func isRound(d time.Duration) bool {
	for _, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second, time.Millisecond} {
		if d < unit {
			continue
		}
		switch d / unit {
		case 1, 2, 3, 5, 6, 10, 12, 15, 20, 30, 50, 100, 200, 500:
			return d%unit == 0
		}
		return false
	}
	return false
}

// mean returns a column's mean in each bin, or NaN where it does not apply. It
// returns nil for a column that is absent or never applies.
func (b bins) mean(column record.Column) []float64 {
	values := b.timeline.Values(column)
	var means []float64
	applies := false
	for i := 1; i < len(b.starts); i++ {
		var sum, n float64
		for row := b.starts[i-1]; row < min(b.starts[i], len(values)); row++ {
			if finite(values[row]) {
				sum += values[row]
				n++
				applies = true
			}
		}
		if n == 0 {
			means = append(means, math.NaN())
		} else {
			means = append(means, sum/n)
		}
	}
	if !applies {
		return nil
	}
	return means
}

func (b bins) line(label string, column record.Column, stroke chart.Stroke) chart.Steps {
	return chart.Steps{Label: label, Stroke: stroke, Edges: b.edges, Values: b.mean(column)}
}

// caption tells the reader how the values were averaged.
func (b bins) caption() string {
	if b.width == 0 {
		return "The run has no timeline."
	}
	return "Means over steps of " + format.Seconds(b.width.Seconds()) + "."
}
