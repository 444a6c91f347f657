package chart

import (
	"image/color"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
)

const (
	// eventTick is how far an event's line rises above the data, towards its name.
	eventTick = vg.Length(3)
	// Events that are nearer than flagWidth share a flag, so that each flag has room to say something.
	flagWidth = vg.Length(48)
	flagGap   = vg.Length(6)
)

// Event is an instant on the x axis, or a period if To is later than From.
type Event struct {
	Label    string
	From, To float64
}

// flag names some neighbouring events, from x onwards.
type flag struct {
	x      vg.Length
	labels []string
	text   string
}

// drawEventBands joins the periods that overlap, since their tints would add up.
func (f frame) drawEventBands(events []Event) {
	tint := Fill{Color: color.NRGBA{R: 0xe6, G: 0x9f, A: 0x28}}
	painted := f.x.Min
	for _, e := range events {
		if from := max(e.From, painted); e.To > from {
			top := f.at(e.To, f.y.Max).Add(vg.Point{Y: eventTick})
			tint.paint(f.Canvas, corners(vg.Rectangle{Min: f.at(from, f.y.Min), Max: top}))
			painted = e.To
		}
	}
}

// drawEvents puts a line at each event's start, a dotted one at its end, and the names above the data.
func (f frame) drawEvents(events []Event) {
	faint := color.NRGBA{A: 0x60} // so that the data show through a crowd of events
	line := func(x float64, dashes []vg.Length) {
		top := f.at(x, f.y.Max).Add(vg.Point{Y: eventTick})
		f.StrokeLines(Stroke{Color: faint, Width: 0.5, Dashes: dashes}, []vg.Point{f.at(x, f.y.Min), top})
	}
	for _, e := range events {
		line(e.From, nil)
		if e.To > e.From && e.To <= f.x.Max {
			line(e.To, Dotted)
		}
	}
	for _, flag := range flags(events, func(x float64) vg.Length { return f.at(x, 0).X }, f.Min.X, f.Max.X) {
		write(f.Canvas, mutedText, vg.Point{X: flag.x, Y: f.Max.Y + eventTick + lineHeight/2}, flag.text)
	}
}

// flags lays the events' names out on one line between left and right, clear of each other.
func flags(events []Event, place func(float64) vg.Length, left, right vg.Length) []flag {
	// A flag that is nearer to the right edge than this needs the room from here on.
	lastStart := right - flagWidth
	var all []flag
	for _, e := range events {
		x := place(e.From)
		if len(all) == 0 || min(x, lastStart) >= all[len(all)-1].x+flagWidth {
			all = append(all, flag{x: x})
		}
		last := &all[len(all)-1]
		last.labels = append(last.labels, e.Label)
	}
	for i := range all {
		f := &all[i]
		// A name starts at its line, and ends before the next. The last may reach back from the edge instead.
		from, to := left, right
		if i+1 < len(all) {
			from = f.x
			to = min(all[i+1].x, lastStart) - flagGap
		}
		f.text = flagText(f.labels, to-from)
		f.x = min(f.x, to-mutedText.Width(f.text))
		left = f.x + mutedText.Width(f.text) + flagGap
	}
	return all
}

// flagText lists the labels if they fit, and otherwise counts them.
func flagText(labels []string, width vg.Length) string {
	list := strings.Join(labels, ", ")
	if len(labels) > 1 && mutedText.Width(printable(mutedText, list)) > width {
		list = format.Plural(len(labels), "event")
	}
	return fit(mutedText, list, width)
}
