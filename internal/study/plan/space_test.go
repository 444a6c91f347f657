package plan

import (
	"errors"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/input"
)

func TestParseSpace(t *testing.T) {
	for _, c := range []struct {
		varies string
		// first has the overrides of the first point.
		first    string
		groups   int
		size     float64
		hasRange bool
	}{
		{"a=1..5", "a=1", 1, 5, true},
		{"a=x,y", "a=x", 1, 2, false},
		{"a=../x.csv", "a=../x.csv", 1, 1, false},
		{"a=x,y b=1,2,3", "a=x b=1", 3, 6, false},
		{"a=x,y,z b=1..2", "b=1 a=x", 3, 6, true},
		{"a=1Gi..3Gi b=0.5..1", "b=0.5 a=1Gi", 3, 18, true},
		{"b=1..2 a=3..4", "a=3 b=1", 2, 4, true},
		{"n.count=1..4 n={cpu=1,price=2},{cpu=2}", "n={cpu=1,price=2} n.count=1", 2, 8, true},
	} {
		s := mustParse(t, strings.Fields(c.varies)...)
		first := strings.Join(s.point(0, s.axes[0].low).Set, " ")
		if first != c.first || s.groups() != c.groups || s.size() != c.size || s.HasRange() != c.hasRange {
			t.Errorf("%+v starts at %s, with %d groups and %v points (range: %v)",
				c, first, s.groups(), s.size(), s.HasRange())
		}
	}
}

// FuzzParseSpace holds that two flags give a space whose every point sets both keys, or are refused as bad input.
func FuzzParseSpace(f *testing.F) {
	f.Add("a.count=1..9", "a={cpu=8},{cpu=16,count=2}")
	f.Add("a=0.5..2.0", "b=1s..3s")
	f.Add("a=../x,../y", `b."c.d"=x,y`)
	f.Fuzz(func(t *testing.T, first, second string) {
		space, err := ParseSpace([]string{first, second})
		if err != nil {
			if _, isInput := errors.AsType[*input.Error](err); !isInput {
				t.Errorf("%v is no input error", err)
			}
			return
		}
		for group := range space.groups() {
			if sets := space.point(group, space.axes[0].high).Set; len(sets) != 2 {
				t.Errorf("a point sets %q", sets)
			}
		}
	})
}
