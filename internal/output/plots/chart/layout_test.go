package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"
)

// drawing records what a page draws on a sheet.
func drawing(p Page, s sheet) (actions []recorder.Action, size vg.Point) {
	l := p.layOut(s)
	var canvas recorder.Canvas
	l.draw(draw.NewCanvas(&canvas, l.width, l.height()))
	return canvas.Actions, vg.Point{X: l.width, Y: l.height()}
}

type written struct {
	text string
	box  vg.Rectangle
}

// writings returns each line of text, with the box from its baseline to the height of its capitals.
func writings(actions []recorder.Action) []written {
	var all []written
	var origin vg.Point
	upright := false
	for _, action := range actions {
		switch a := action.(type) {
		case *recorder.Translate:
			origin = a.Point
		case *recorder.Rotate:
			upright = true
		case *recorder.Pop:
			upright = false
		case *recorder.FillString:
			style := bodyText
			style.Font = a.Font
			box := vg.Rectangle{Min: a.Point, Max: a.Point.Add(vg.Point{X: style.Width(a.String), Y: 0.7 * a.Size})}
			if upright {
				box = vg.Rectangle{
					Min: origin.Add(vg.Point{X: -box.Max.Y, Y: box.Min.X}),
					Max: origin.Add(vg.Point{X: -box.Min.Y, Y: box.Max.X}),
				}
			}
			all = append(all, written{a.String, box})
		}
	}
	return all
}

func TestNoTextIsCutOffOrCovered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var given []string
		text := func() string {
			s := fmt.Sprint(len(given), rapid.StringMatching(`[a-zW]{1,20}([ ._][a-zW]{1,12}){0,6}`).Draw(t, "text"))
			given = append(given, s)
			return s
		}
		var bars []Bar
		var intervals []Interval
		var events []Event
		var categories []string
		for i := range rapid.IntRange(1, 3).Draw(t, "items") {
			bars = append(bars, Bar{Name: text(), Value: float64(i), Text: "1,234 (best)", Fill: Fill{Color: Sky}})
			intervals = append(intervals, Interval{Name: text(), Text: "+1,200%", Detail: "1 s → 13 s", Value: 12, Symbol: Symbol{Color: Ink}})
			events = append(events, Event{Label: text(), From: float64(i) * rapid.Float64Range(0, 30).Draw(t, "apart")})
			categories = append(categories, text())
		}
		slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.From, b.From) })
		top := math.Pow10(rapid.IntRange(-3, 7).Draw(t, "power"))
		page := Page{Title: "A title", Rows: []Row{
			{Height: 120, Panels: []Panel{
				{Title: text(), X: Time(text(), 60), Y: Linear(text(), top), Events: events, Marks: []Mark{Caption(text()), Symbol{Label: text(), Color: Ink}}},
				Bars(text(), Linear(text(), top), bars),
			}},
			Intervals(text(), text(), intervals),
			{Height: 120, Panels: []Panel{{X: Names(text(), categories), Y: Log(text(), 1, 1e6), ColorKey: new(Share("", 1))}}},
		}}
		for _, s := range []sheet{wideSheet, columnSheet} {
			actions, size := drawing(page, s)
			lines := writings(actions)
			var all strings.Builder
			for i, line := range lines {
				all.WriteString(strings.ReplaceAll(line.text, " ", ""))
				if b := line.box; b.Min.X < 0 || b.Min.Y < 0 || b.Max.X > size.X || b.Max.Y > size.Y {
					t.Fatalf("%q at %v is off a page of %v", line.text, b, size)
				}
				for _, other := range lines[:i] {
					a, b := line.box, other.box
					if a.Min.X < b.Max.X && b.Min.X < a.Max.X && a.Min.Y < b.Max.Y && b.Min.Y < a.Max.Y {
						t.Fatalf("%q at %v covers %q at %v", line.text, a, other.text, b)
					}
				}
			}
			for _, want := range given {
				if !strings.Contains(all.String(), strings.ReplaceAll(want, " ", "")) {
					t.Fatalf("%q is not whole on a sheet of %v", want, s.width)
				}
			}
		}
	})
}

func TestAColumnHasOnlyTheTitlesThatTellPanelsApart(t *testing.T) {
	panel := Panel{Title: "Panel", X: Linear("x", 1), Y: Linear("y", 1)}
	for panels, want := range map[int]int{1: 0, 2: 2} {
		actions, _ := drawing(Page{Title: "Page", Subtitle: "Page", Rows: []Row{{100, slices.Repeat([]Panel{panel}, panels)}}}, columnSheet)
		counts := map[string]int{}
		for _, line := range writings(actions) {
			counts[line.text]++
		}
		if counts["Page"] != 0 || counts["Panel"] != want || counts["y"] != panels {
			t.Errorf("%d panels have the texts %v", panels, counts)
		}
	}
}

func TestAPDFIsAColumnWideAndAlwaysTheSame(t *testing.T) {
	panel := Panel{Title: "Жук → (é)", X: Linear("x", 1), Y: Linear("y", 1), Marks: []Mark{Shade{"shade", 0, 0.5}}}
	page := Page{Title: "Page", Rows: []Row{{100, []Panel{panel, panel}}}}
	first, err := page.PDF()
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"/MediaBox [0 0 240.00 ", "/CreationDate (D:19700101000000", "/ModDate (D:19700101000000", "/FontFile2"} {
		if !bytes.Contains(first, []byte(want)) {
			t.Errorf("the PDF lacks %s", want)
		}
	}
	for range 5 {
		if again, err := page.PDF(); err != nil || !bytes.Equal(first, again) {
			t.Fatalf("two renderings differ (%v)", err)
		}
	}
}

func TestACrowdOfEventsStaysOffTheData(t *testing.T) {
	shapesOnData := func(n int) int {
		panel := Panel{X: Linear("", 100), Y: Linear("", 1)}
		for i := range n {
			panel.Events = append(panel.Events, Event{Label: "e", From: float64(2 * i), To: float64(2*i + 1)})
		}
		actions, size := drawing(Page{Rows: []Row{{200, []Panel{panel}}}}, wideSheet)
		shapes := 0
		for _, action := range actions {
			var path vg.Path
			switch a := action.(type) {
			case *recorder.Stroke:
				path = a.Path
			case *recorder.Fill:
				path = a.Path
			}
			if len(path) > 0 && path[0].Pos.Y < size.Y/4 {
				shapes++
			}
		}
		return shapes
	}
	// Each of a few events has a band, and a line at both ends.
	none := shapesOnData(0)
	if few, crowd := shapesOnData(3)-none, shapesOnData(40)-none; few != 9 || crowd != 0 {
		t.Errorf("3 events draw %d shapes on the data, and 40 draw %d; want 9 and 0", few, crowd)
	}
}
