package karpenter

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/conformance/internal/size"
	"github.com/ksim/ksim/internal/simtest/karpentercase"
)

var (
	seeds = flag.Int("seeds", size.Of(1000), "how many launches to draw, and how many disruptions")
	show  = flag.Bool("show", false, "print each case, and ksim's decision")
)

var kinds = []karpentercase.Kind{karpentercase.Launch, karpentercase.Disruption}

// maxRuns bounds how often Karpenter decides a case, in search of the way in which ksim broke its ties.
const maxRuns = 60

func TestDecisions(t *testing.T) {
	seen := newTally()
	t.Cleanup(func() { seen.check(t) })
	for _, kind := range kinds {
		for seed := range *seeds {
			t.Run(karpentercase.Case{Kind: kind, Seed: seed}.Name(), func(t *testing.T) {
				t.Parallel()
				compare(t, karpentercase.Draw(kind, seed), seen)
			})
		}
	}
}

// compare demands that ksim decides as some run of Karpenter does, unless those runs differ among themselves.
func compare(t *testing.T, c karpentercase.Case, seen *tally) {
	simulated := karpentercase.Simulate(t, c)
	if *show {
		t.Logf("\n%sksim: %s", c.Manifests, simulated)
	}
	decide := realDecider(t, c)
	others := map[string]bool{}
	for run := range maxRuns {
		decision := decide()
		if decision != simulated {
			others[decision] = true
			continue
		}
		if run == 0 {
			seen.add(c.Kind, agreedAtOnce)
		} else {
			seen.add(c.Kind, agreedLater)
		}
		seen.addRules(t, c, decision)
		return
	}
	decisions := slices.Sorted(maps.Keys(others))
	if len(decisions) > 1 {
		seen.add(c.Kind, setAside)
		t.Logf("set aside, with %d decisions such as\n%sksim:\n%s", len(decisions), strings.Join(decisions[:2], "or\n"), simulated)
		return
	}
	seen.add(c.Kind, differed)
	t.Errorf("Karpenter:\n%sksim:\n%s", decisions[0], simulated)
}
