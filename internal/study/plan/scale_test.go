package plan

import "testing"

// FuzzParseRange holds that a range that is accepted goes upwards, and that its ends read back as the same steps.
func FuzzParseRange(f *testing.F) {
	for _, text := range []string{"a=1..50", "a.b=0.5..2", "a=100Gi..1Ti", "a=30s..1h", "a=500m..2", "1..2"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := parseRange(text)
		if err != nil {
			return
		}
		again, err := parseRange(r.key + "=" + r.text(r.low) + ".." + r.text(r.high))
		if err != nil || r.low < 0 || r.low > r.high || again != r {
			t.Errorf("%+v reads back as %+v (error: %v)", r, again, err)
		}
	})
}
