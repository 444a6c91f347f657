package chart

import (
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
)

// Interval is a named change between two bounds, all as shares of 1. What is NaN is not drawn, and an infinite
// Value is an arrow. Text goes beside it, and then Detail where the page is wide.
type Interval struct {
	Name, Text, Detail string
	Value, Low, High   float64
	Symbol             Symbol
}

// Intervals returns a row that lists intervals from the top down, around zero. Its legend has their symbols.
func Intervals(title, label string, intervals []Interval) Row {
	const (
		leastSlots = 3
		slotHeight = 14
		axisHeight = 32
	)
	marks := []Mark{Rule{Upright: true, Stroke: Stroke{Color: Ink, Width: 0.6}}, intervalList(intervals)}
	var list []string
	var low, high float64
	for i, in := range intervals {
		list = append(list, in.Name)
		for _, x := range []float64{in.Value, in.Low, in.High} {
			if !math.IsNaN(x) && !math.IsInf(x, 0) {
				low, high = min(low, x), max(high, x)
			}
		}
		if !slices.ContainsFunc(intervals[:i], func(other Interval) bool { return other.Symbol == in.Symbol }) {
			marks = append(marks, in.Symbol)
		}
	}
	panel := Panel{Title: title, X: changeAxis(label, low, high), Y: listAxis(list, leastSlots), Marks: marks}
	return Row{Height: vg.Length(axisHeight + slotHeight*max(len(list), leastSlots)), Panels: []Panel{panel}}
}

// changeAxis returns an axis of signed percentages that holds low, high and zero. If one of them is far out,
// it is logarithmic beyond 100%, so that one great change does not flatten the rest.
func changeAxis(label string, low, high float64) Axis {
	const far = 4
	pad := orOne(high-low) / 12
	x := Axis{label: label, min: low - pad, max: high + pad}
	var places []float64
	if reach := max(high, -low); reach > far {
		x = Axis{label: label + " (log scale beyond +100%)", min: 1.3*low - 0.2, max: 1.3*high + 0.2}
		x.scale = func(v float64) float64 {
			if math.Abs(v) <= 1 {
				return v
			}
			return math.Copysign(1+math.Log10(math.Abs(v)), v)
		}
		places = []float64{0, 1}
		for size := 1.0; size <= 1.3*reach; size *= 10 {
			places = slices.Concat([]float64{-size}, places, []float64{10*size - 1})
		}
	} else {
		step := roundStep((x.max - x.min) / 5)
		for n := math.Ceil(x.min / step); n*step <= x.max; n++ {
			places = append(places, n*step)
		}
	}
	for _, at := range places {
		if x.holds(at) {
			x.ticks = append(x.ticks, tick{at, Change(at)})
		}
	}
	return x
}

// Change spells a change that is a share of 1: as a signed percentage, or from tenfold on as a factor.
func Change(share float64) string {
	switch {
	case share == 0:
		return "0"
	case share < 0:
		return "−" + format.Number(-100*share) + "%"
	case share < 9:
		return "+" + format.Number(100*share) + "%"
	}
	return "×" + format.Number(1+share)
}

type intervalList []Interval

func (intervalList) key() key { return key{} }

// widths returns those of the two columns of texts, each with the gap before it.
func (list intervalList) widths() (texts, details vg.Length) {
	for _, in := range list {
		texts = max(texts, textGap+bodyText.Width(printable(bodyText, in.Text)))
		details = max(details, 2*textGap+mutedText.Width(printable(mutedText, in.Detail)))
	}
	return texts, details
}

func (list intervalList) textRoom(isColumn bool) vg.Length {
	texts, details := list.widths()
	if isColumn {
		return texts
	}
	return texts + details
}

func (list intervalList) draw(f frame) {
	texts, _ := list.widths()
	for i, in := range list {
		y := -float64(i)
		in.draw(f, y)
		end := f.at(f.x.max, y).Add(vg.Point{X: texts})
		text := printable(bodyText, in.Text)
		write(f.Canvas, bodyText, end.Sub(vg.Point{X: bodyText.Width(text)}), text)
		if !f.isColumn {
			write(f.Canvas, mutedText, end.Add(vg.Point{X: 2 * textGap}), printable(mutedText, in.Detail))
		}
	}
}

func (in Interval) draw(f frame, y float64) {
	stroke := Stroke{Color: in.Symbol.Color, Width: 1.2}
	switch {
	case math.IsNaN(in.Value):
	case math.IsInf(in.Value, 0):
		tip := f.at(in.Value, y)
		back := vg.Length(math.Copysign(4, in.Value))
		f.StrokeLines(stroke,
			[]vg.Point{f.at(0, y), tip},
			[]vg.Point{tip.Sub(vg.Point{X: back, Y: 3}), tip, tip.Sub(vg.Point{X: back, Y: -3})},
		)
	default:
		if in.Low < in.High {
			f.StrokeLines(stroke, []vg.Point{f.at(in.Low, y), f.at(in.High, y)})
			f.drawSerif(stroke, f.at(in.Low, y), vg.Point{Y: 3})
			f.drawSerif(stroke, f.at(in.High, y), vg.Point{Y: 3})
		}
		in.Symbol.put(f.Canvas, f.at(in.Value, y))
	}
}
