package chart

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/plot/vg"
)

func TestAxesHaveRoundTicks(t *testing.T) {
	for want, axis := range map[string]Axis{
		"t (ms): 0|50|100|150|200|250":        Time("t", 0.25),
		"t (s): 0|10|20|30|40":                Time("t", 40),
		"t (min): 0|15|30|45|60|75|90":        Time("t", 90*minute),
		"t (h): 0|6|12|18|24":                 Time("t", day),
		"t (days): 0|50|100|150":              Time("t", 150*day),
		"t (log scale): 100 ms|1 s|10 s|60 s": LogTime("t", 0.5, 300),
		"n: 0|1|2":                            Count("n", 2.2),
		"x: 0|0.1|0.2|0.3|0.4|0.5|0.6":        Linear("x", 0.6),
		"x: 0|2,000|4,000|6,000|8,000":        Linear("x", 9000),
		"x: 0|0.2|0.4|0.6|0.8|1":              Linear("x", 0),
		"roomy: 0%|20%|40%|60%|80%|100%":      Share("roomy", 1).spaced(300),
		"narrow: 0%|40%|80%":                  Share("narrow", 1).spaced(70),
	} {
		var labels []string
		for _, tick := range axis.ticks {
			labels = append(labels, tick.Label)
		}
		if got := axis.label + ": " + strings.Join(labels, "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFitKeepsBothEnds(t *testing.T) {
	got := fit(bodyText, "start"+strings.Repeat("W", 10_000)+"end", 120)
	if !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || bodyText.Width(got) > 120 {
		t.Errorf("got %q, %v wide", got, bodyText.Width(got))
	}
}

func TestHatchingStaysInside(t *testing.T) {
	near := cmp.Comparer(func(a, b vg.Length) bool { return max(a-b, b-a) < 1e-9 })
	var want vg.Path
	for _, line := range [][2]vg.Point{{{}, {X: 4, Y: 4}}, {{X: 4.5}, {X: 8, Y: 3.5}}} {
		want.Move(line[0])
		want.Line(line[1])
	}
	if diff := cmp.Diff(want, hatching(corners(vg.Rectangle{Max: vg.Point{X: 8, Y: 4}})), near); diff != "" {
		t.Error(diff)
	}
}
