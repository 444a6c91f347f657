package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func mustParse(t *testing.T, varies ...string) Space {
	t.Helper()
	space, err := ParseSpace(varies)
	if err != nil {
		t.Fatal(err)
	}
	return space
}

// standings spells each candidate as RANK:VALUES.
func standings(r *Ranking) string {
	var words []string
	for _, p := range slices.Concat(r.Ranked(), r.Unranked) {
		words = append(words, fmt.Sprintf("%d:%s", p.Rank, strings.Join(p.Texts, "/")))
	}
	return strings.Join(words, " ")
}

func TestAListIsRankedByItsMeans(t *testing.T) {
	space := mustParse(t, "k=missed,null,dear,tied,best,also")
	r := rank(Question{Space: space, Minimize: "cost"}, [][]*Point{{
		withRuns(space.point(0, 0), false, 0, 0),
		withRuns(space.point(0, 1), true, 0, math.NaN()),
		withRuns(space.point(0, 2), true, 0, 9),
		withRuns(space.point(0, 3), true, 0.1, 0.2),
		withRuns(space.point(0, 4), true, 0.1, 0.1),
		withRuns(space.point(0, 5), true, 0.15, 0.15),
	}})
	if got, want := standings(r), "1:best 2:tied 2:also 4:dear 0:null 0:missed"; got != want || !r.Exhaustive {
		t.Errorf("got %s, want %s (exhaustive: %v)", got, want, r.Exhaustive)
	}
	if upsets := r.Upsets(r.RunnersUp[2]); upsets != 1 {
		t.Errorf("the dear one beats the best on its first seed only, and not on %d", upsets)
	}
}

func TestARangeHasOneCandidateForEachValueOfTheOtherKey(t *testing.T) {
	space := mustParse(t, "shape=small,tiny,large", "n=1..3")
	r := rank(Question{Space: space, Minimize: "cost"}, [][]*Point{
		{withRuns(space.point(0, 1), false, 1), withRuns(space.point(0, 3), true, 3)},
		{withRuns(space.point(1, 1), false, 1), withRuns(space.point(1, 3), false, 2)},
		{withRuns(space.point(2, 1), true, 2), withRuns(space.point(2, 3), true, 6)},
	})
	if got, want := standings(r), "1:1/large 2:3/small 0:3/tiny"; got != want || r.Exhaustive {
		t.Errorf("got %s, want %s (exhaustive: %v)", got, want, r.Exhaustive)
	}
}
