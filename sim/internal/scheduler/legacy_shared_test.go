//go:build shared

package scheduler_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
)

func TestPublishedPolicies(t *testing.T) {
	config := func(name string) string {
		return "scheduler.config=" + strconv.Quote(simtest.SharedFile(t, "data/scheduler-configs/policy-"+name+".json"))
	}
	sets := []string{"until=1m", "nodes.n.count=4", "workloads.p.count=4", simtest.Expecting("pods_started == 4")}
	classic := simtest.RunInput(t, legacyInput(t, append(sets, config("classic"))...))
	if len(classic.InputWarnings) != 3 || classic.Number("nodes_used_peak") != 4 {
		t.Errorf("want pods spread out, and warnings of two idle rules and the other fields; got %q", classic.InputWarnings)
	}

	// The later file is refused, with a setting that makes it run.
	_, err := sim.Validate(legacyInput(t, config("late")))
	if err == nil {
		t.Fatal("rules that are not modelled were accepted")
	}
	_, advice, _ := strings.Cut(err.Error(), "set scheduler.ignore = ")
	simtest.RunInput(t, legacyInput(t, append(sets, config("late"), "scheduler.ignore="+advice)...))
}

func TestTheLegacyCases(t *testing.T) {
	for _, name := range []string{"legacy-bind-limiter", "legacy-two-writes"} {
		simtest.RunInput(t, simtest.LoadFile(t, simtest.SharedFile(t, "cases/"+name+".toml")))
	}
}
