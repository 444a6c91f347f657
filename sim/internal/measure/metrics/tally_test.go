package metrics

import "testing"

func TestACurveIsSmallAndFollowsTheTail(t *testing.T) {
	const total = 200_000
	times := make(sample, total)
	for i := range times {
		times[i] = float64(i + 1)
	}
	points := times.curve(total)
	if first, last := points[0], points[len(points)-1]; len(points) > 1500 || first.Seconds != 1 || last.Share != 1 {
		t.Fatalf("%d points go from %v to %v", len(points), first, last)
	}
	for i, p := range points[1:] {
		if p.Share != p.Seconds/total {
			t.Fatalf("%v is not on the distribution", p)
		}
		if left := total - points[i].Seconds; p.Seconds-points[i].Seconds > 1+left/20 {
			t.Fatalf("the step to %v skips over 5%% of the %v that are left", p, left)
		}
	}
}
