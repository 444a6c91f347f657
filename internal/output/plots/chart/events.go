package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/ksim/ksim/internal/output/format"
)

const (
	// eventTick is how far an event's line rises above the data, towards its name.
	eventTick = vg.Length(4)
	// More events than fewEvents are marked only above the data, which their lines would bury.
	fewEvents = 8
	// Events that are nearer than flagWidth share a flag, so that each flag has room to say something.
	flagWidth = vg.Length(58)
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
	bottom := f.Min.Y
	if len(events) > fewEvents {
		tint.Color = Orange
		bottom = f.Max.Y
	}
	painted := f.x.min
	for _, e := range events {
		if from := max(e.From, painted); e.To > from {
			tint.paint(f.Canvas, corners(vg.Rectangle{
				Min: vg.Point{X: f.X(f.x.Along(from)), Y: bottom},
				Max: vg.Point{X: f.X(f.x.Along(e.To)), Y: f.Max.Y + eventTick},
			}))
			painted = e.To
		}
	}
}

// drawEvents puts a line at each event's start, a dotted one at its end, and the flags above the data.
func (f frame) drawEvents(events []Event, flags []flag) {
	isCrowd := len(events) > fewEvents
	bottom := f.Min.Y
	if isCrowd {
		bottom = f.Max.Y
	}
	drawn := vg.Length(math.Inf(-1))
	for _, e := range events {
		stroke := Stroke{Color: Grey, Width: 0.5}
		if x := f.X(f.x.Along(e.From)); x > drawn+resolution {
			f.StrokeLine2(stroke, x, bottom, x, f.Max.Y+eventTick)
			drawn = x
		}
		if x := f.X(f.x.Along(e.To)); !isCrowd && e.To > e.From && e.To <= f.x.max {
			stroke.Dashes = Dotted
			f.StrokeLine2(stroke, x, bottom, x, f.Max.Y+eventTick)
		}
	}
	for _, flag := range flags {
		write(f.Canvas, mutedText, vg.Point{X: flag.x, Y: f.Max.Y + eventTick + lineHeight/2}, flag.text)
	}
}

// nameFlags returns the flags of some events. If a few events have names that do not fit, their flags
// have numbers, and footnotes for the legend have the names. A crowd's flags count what they cannot name.
func nameFlags(events []Event, place func(float64) vg.Length, left, right vg.Length) (all []flag, footnotes []key) {
	all = flags(events, place, left, right)
	if len(events) > fewEvents || !slices.ContainsFunc(all, func(f flag) bool { return f.text != f.list() }) {
		return all, nil
	}
	for i := range all {
		f := &all[i]
		f.text = fmt.Sprintf("(%d)", i+1)
		f.x = min(place(events[0].From), right-mutedText.Width(f.text))
		footnotes = append(footnotes, key{label: f.text + " " + strings.Join(f.labels, ", ")})
		events = events[len(f.labels):]
	}
	return all, footnotes
}

func (f flag) list() string { return printable(mutedText, strings.Join(f.labels, ", ")) }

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
		f.text = format.Plural(len(f.labels), "event")
		if len(f.labels) <= fewEvents && mutedText.Width(f.list()) <= to-from {
			f.text = f.list()
		}
		f.x = min(f.x, to-mutedText.Width(f.text))
		left = f.x + mutedText.Width(f.text) + flagGap
	}
	return all
}
