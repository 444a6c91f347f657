package chart

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"
)

func TestEventNamesStayApartAndLeaveNoneOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(150, 450).Draw(t, "width")
		places := rapid.SliceOfN(rapid.IntRange(0, width), 1, 60).Draw(t, "places")
		slices.Sort(places)
		var events []Event
		for _, x := range places {
			events = append(events, Event{Label: strings.Repeat("W", rapid.IntRange(1, 60).Draw(t, "letters")), From: float64(x)})
		}
		taken, named := vg.Length(0), 0
		for _, f := range flags(events, func(x float64) vg.Length { return vg.Length(x) }, 0, vg.Length(width)) {
			end := f.x + mutedText.Width(f.text)
			if f.x < taken-1e-6 || end > vg.Length(width)+1e-6 || !strings.ContainsAny(f.text, "We") {
				t.Fatalf("%q spans %v to %v, and there is room from %v to %v", f.text, f.x, end, taken, width)
			}
			taken, named = end, named+len(f.labels)
		}
		if named != len(events) {
			t.Fatalf("%d of %d events are named", named, len(events))
		}
	})
}
