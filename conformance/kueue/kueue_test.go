package kueue

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ksim/ksim/conformance/kueue/internal/realkueue"
)

var (
	percent = flag.Int("percent", 100, "the share of the cases to draw")
	keep    = flag.String("keep", "", "a folder to leave the recordings in")
	rewrite = flag.Bool("record", false, "rewrite the recordings that make test replays")
)

// Each case runs firstRuns times. One that ksim differs on gets moreRuns, in search of a tie.
const (
	firstRuns = 3
	moreRuns  = 21
)

// kind is a sort of case.
type kind struct {
	name  string
	cases int
	draw  func(name string, seed uint64) *realkueue.Case
	rules []rule
	replayer
}

func TestSteps(t *testing.T) {
	compare(t, kind{"steps", 600, drawSteps, stepRules,
		replayer{"../../sim/internal/controller/admission/kueue", "TestCyclesDecideAsKueueDoes"}})
}

func TestWholeRuns(t *testing.T) {
	compare(t, kind{"runs", 250, drawArrivals, runRules, replayer{"../../internal/simtest/kueuecase", "TestWholeRuns"}})
}

func compare(t *testing.T, k kind) {
	recordings := make([]*recording, k.cases**percent/100)
	t.Run("kueue", func(t *testing.T) {
		for seed := range recordings {
			name := fmt.Sprintf("%s-%d", k.name, seed)
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				recordings[seed] = record(t, k.draw(name, uint64(seed)), firstRuns)
			})
		}
	})
	drawn := len(recordings)
	recordings = slices.DeleteFunc(recordings, func(r *recording) bool { return r == nil })
	if *keep != "" {
		write(t, filepath.Join(*keep, k.name), recordings)
	}

	differences := k.replay(t, recordings)
	doubtful := slices.DeleteFunc(slices.Clone(recordings), func(r *recording) bool { return differences[r.About] == "" })
	// With more than a few, the fault is ksim's.
	if 0 < len(doubtful) && len(doubtful) <= 1+drawn/20 {
		for _, r := range doubtful {
			r.repeat(t, moreRuns)
		}
		differences = k.replay(t, doubtful)
	}
	for _, r := range recordings {
		if differences[r.About] != "" {
			t.Errorf("%s differs from %d runs of Kueue:\n%s", r.About, r.runs, differences[r.About])
		}
	}
	// Counts mean nothing if -run left cases out.
	if len(recordings) == drawn {
		checkTally(t, k, recordings, len(differences))
		checkRules(t, k, recordings)
	}
}

func checkTally(t *testing.T, k kind, recordings []*recording, differed int) {
	var tied, looped int
	for _, r := range recordings {
		switch {
		case r.Looped:
			looped++
		case r.tied:
			tied++
		}
	}
	fmt.Printf("%s: of %d cases, %d were compared up to a tie and %d up to a loop, and %d differed\n",
		k.name, len(recordings), tied, looped, differed)
	if most := len(recordings) * 15 / 100; tied+looped > most {
		t.Errorf("%d cases were cut short, and at most %d may be", tied+looped, most)
	}
}

// checkRules finds the first whole case that meets each rule. Those are the recordings that -record stores.
func checkRules(t *testing.T, k kind, recordings []*recording) {
	var firsts []*recording
	for _, rule := range k.rules {
		i := slices.IndexFunc(recordings, func(r *recording) bool { return !r.tied && !r.Looped && rule.isMet(t, r) })
		if i < 0 {
			t.Errorf("no case meets the rule %q", rule.name)
			continue
		}
		t.Logf("%s: first met in %s", rule.name, recordings[i].About)
		firsts = append(firsts, recordings[i])
	}
	if *rewrite && !t.Failed() {
		k.store(t, firsts)
	}
}
