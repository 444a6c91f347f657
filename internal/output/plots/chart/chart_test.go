package chart

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/plot/vg"
)

func TestAxesHaveRoundTicks(t *testing.T) {
	for want, axis := range map[string]Axis{
		"t (ms): 0|50|100|150|200|250":                  Time("t", 0.25),
		"t (s): 0|0.5|1|1.5|2|2.5|3":                    Time("t", 3.2),
		"t (s): 0|10|20|30|40":                          Time("t", 40),
		"t (min): 0|15|30|45|60|75|90":                  Time("t", 90*minute),
		"t (h): 0|6|12|18|24":                           Time("t", day),
		"t (days): 0|50|100|150":                        Time("t", 150*day),
		"t (log scale): 100 ms|1 s|10 s|60 s":           LogTime("t", 0.5, 300),
		"t (log scale): 1 s|3 s|10 s|30 s|60 s":         LogTime("t", 2, 100),
		"x (log scale): 2|5|10|20|50|100":               Log("x", 3, 120),
		"x (log scale): 0|1|10|100|1,000|10,000":        Log("x", 3, 12_000).WithZero(),
		"x (log scale): 0.1%|1%|10%|100%":               LogShare("x", 0.002),
		"x: −50%|0|+50%|+100%":                          changeAxis("x", -0.5, 1),
		"x (log scale beyond +100%): −100%|0|+100%|×10": changeAxis("x", -1, 30),
		"n: 0|1|2":                       Count("n", 2.2),
		"x: 0|0.1|0.2|0.3|0.4|0.5|0.6":   Linear("x", 0.6),
		"x: 0|2,000|4,000|6,000|8,000":   Linear("x", 9000),
		"x: 0|0.2|0.4|0.6|0.8|1":         Linear("x", 0),
		"roomy: 0%|20%|40%|60%|80%|100%": Share("roomy", 1).spaced(300, bodyText.Width),
		"narrow: 0%|40%|80%":             Share("narrow", 1).spaced(70, bodyText.Width),
	} {
		var labels []string
		for _, tick := range axis.ticks {
			labels = append(labels, tick.label)
		}
		if got := axis.label + ": " + strings.Join(labels, "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestValuesLieWhereTheirScaleSays(t *testing.T) {
	for name, tc := range map[string]struct {
		axis        Axis
		value, want float64
	}{
		"linear":         {Linear("", 8), 2, 0.25},
		"logarithmic":    {Log("", 1.5, 10_000), 100, 0.5},
		"in other units": {Log("", 1.5, 10_000).Times(1024), 102_400, 0.5},
		"zero":           {Log("", 1.5, 10_000).WithZero(), 0, 0},
		"above zero":     {Log("", 1.5, 10_000).WithZero(), 100, 0.62 / 1.12},
		"doublings":      {Places("", []float64{25, 100, 400}, nil), 100, 0.5},
		"off the scale":  {LogTime("", 1, 100), 0, 0},
	} {
		if got := tc.axis.Along(tc.value); math.Abs(got-tc.want) > 1e-9 {
			t.Errorf("%s: %v lies at %v, want %v", name, tc.value, got, tc.want)
		}
	}
}

func TestTextBreaksAtTheBestPlace(t *testing.T) {
	for text, want := range map[string]string{
		"Pods that never started": "Pods that never|started",
		"controllers.ttl.workers": "controllers.ttl.|workers",
		"WWWWWWWWWWWW":            "WWWWWWWW|WWWW",
	} {
		if got := strings.Join(wrap(bodyText, text, 68).lines, "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	got := strings.Join(wrap(bodyText, "start"+strings.Repeat("W", 10_000)+"end", 120).lines, "")
	if !strings.HasPrefix(got, "start") || !strings.HasSuffix(got, "end") || len(got) > 600 {
		t.Errorf("an endless name became %q", got)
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
