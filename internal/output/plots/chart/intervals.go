package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Interval is a named estimate between two bounds, all as shares of 1, with Text
// beside it. What is NaN is not drawn.
type Interval struct {
	Name, Text       string
	Value, Low, High float64
	Color            color.Color
}

// Intervals returns a row that lists intervals from the top down, around zero.
func Intervals(title, label, note string, intervals []Interval) Row {
	const (
		nameWidth  = 150
		leastSlots = 3
		slotHeight = 14
		axisHeight = 32
	)
	reach := reachOf(intervals)
	slots := max(len(intervals), leastSlots)
	y := Axis{min: 0.5 - float64(slots), max: 0.5, names: true}
	marks := []Mark{Rule{Upright: true, Stroke: Stroke{Color: Ink, Width: 0.6}}}
	for i, in := range intervals {
		y.ticks = append(y.ticks, plot.Tick{Value: -float64(i), Label: fit(bodyText, in.Name, nameWidth)})
		marks = append(marks, placedInterval{in, -float64(i), reach})
	}
	panel := Panel{Title: title, X: aroundZero(label, reach), Y: y, Marks: marks, Note: note}
	return Row{Height: vg.Length(axisHeight + slotHeight*slots), Panels: []Panel{panel}}
}

// reachOf returns how far the axis must go to each side of zero.
func reachOf(intervals []Interval) float64 {
	// farthest keeps one wide interval from flattening the rest.
	const farthest = 2
	var reach float64
	for _, in := range intervals {
		for _, x := range []float64{in.Value, in.Low, in.High} {
			if !math.IsNaN(x) {
				reach = max(reach, math.Abs(x))
			}
		}
	}
	return 1.05 * min(orOne(reach), farthest)
}

// aroundZero returns an axis of percentages from -reach to reach, with room for texts to the right of that.
func aroundZero(label string, reach float64) Axis {
	// textRoom is the width of the column of texts, over that of the data.
	const textRoom = 0.8
	x := Axis{label: label, min: -reach, max: reach * (1 + 2*textRoom)}
	step := roundStep(100 * reach / 2.5)
	steps := math.Floor(100 * reach / step)
	for n := -steps; n <= steps; n++ {
		tick := plot.Tick{Value: n * step / 100, Label: tickLabel(n*step) + "%"}
		if n == 0 {
			tick.Label = "0"
		}
		x.ticks = append(x.ticks, tick)
	}
	return x
}

type placedInterval struct {
	Interval
	y, reach float64
}

func (placedInterval) key() key { return key{} }

func (in placedInterval) draw(f frame) {
	if !math.IsNaN(in.Low) {
		stroke := Stroke{Color: in.Color, Width: 1.2}
		f.StrokeLines(stroke, []vg.Point{f.at(max(in.Low, -in.reach), in.y), f.at(min(in.High, in.reach), in.y)})
		for _, end := range []float64{in.Low, in.High} {
			// An end that is off the scale stays open.
			if math.Abs(end) <= in.reach {
				f.StrokeLines(stroke, []vg.Point{f.at(end, in.y-0.25), f.at(end, in.y+0.25)})
			}
		}
	}
	if !math.IsNaN(in.Value) {
		circle := draw.GlyphStyle{Color: in.Color, Radius: 2.3, Shape: draw.CircleGlyph{}}
		f.DrawGlyphNoClip(circle, f.at(in.Value, in.y))
	}
	at := f.at(in.reach, in.y).Add(vg.Point{X: 6})
	write(f.Canvas, bodyText, at, fit(bodyText, in.Text, f.Max.X-at.X))
}
