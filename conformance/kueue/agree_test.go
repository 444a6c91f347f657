package kueue

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/ksim/ksim/conformance/kueue/internal/realkueue"
)

// sameMoment is how far apart, in seconds, the times of two runs may be. Cycles that admit nothing are 10 ms apart.
const sameMoment = 0.1

// recording is the part of a case that all of Kueue's runs agreed on.
type recording struct {
	realkueue.Result
	drawn *realkueue.Case
	runs  int
	// tied says that it ends early, where two runs parted.
	tied bool
}

// idleCycles differs from run to run, so that no outcome is kept which depends on where the loop happens to be.
// In the search for a tie it also differs from rest to rest, since two equal rests undo each other's turns.
func idleCycles(run int) func() int {
	if run < firstRuns {
		return func() int { return 12 + run }
	}
	dice := rand.New(rand.NewPCG(uint64(run), 3))
	return func() int { return 12 + dice.IntN(6) }
}

func record(t *testing.T, drawn *realkueue.Case, runs int) *recording {
	r := &recording{Result: realkueue.Run(t, drawn, idleCycles(0)), drawn: drawn, runs: 1}
	r.repeat(t, runs-1)
	return r
}

func (r *recording) repeat(t *testing.T, runs int) {
	for range runs {
		r.tied = cutWhereTheyPart(r.Case, realkueue.Run(t, r.drawn, idleCycles(r.runs)).Case) || r.tied
		r.runs++
	}
}

// cutWhereTheyPart ends c before its first difference from another run, and reports whether there was one.
func cutWhereTheyPart(c, other *realkueue.Case) bool {
	for i, step := range c.Steps {
		if i == len(other.Steps) || !reflect.DeepEqual(step.Outcome, other.Steps[i].Outcome) {
			c.Steps = c.Steps[:i]
			return true
		}
	}
	parting := other.Until
	for i, a := range c.Arrivals[:min(len(c.Arrivals), len(other.Arrivals))] {
		parting = min(parting, firstDifference(a.History, other.Arrivals[i].History))
	}
	if parting >= c.Until {
		return false
	}
	c.CutAt(parting - 1)
	return true
}

// firstDifference returns the second at which two histories part, or infinity.
func firstDifference(a, b []realkueue.Change) float64 {
	for i := range max(len(a), len(b)) {
		switch {
		case i == len(a):
			return b[i].At
		case i == len(b):
			return a[i].At
		case a[i].What != b[i].What, !reflect.DeepEqual(a[i].Admission, b[i].Admission),
			math.Abs(a[i].At-b[i].At) > sameMoment:
			return min(a[i].At, b[i].At)
		}
	}
	return math.Inf(1)
}
