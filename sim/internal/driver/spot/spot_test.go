package spot_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// A fleet of 2,000 machines, each of which is taken once an hour on average, loses a share of 1 - e^-1 in an hour.
func TestTheRateOfInterruptions(t *testing.T) {
	o := simtest.Run(t, simtest.Instant+`
[nodes.n]
count = 2000
cpu = 1
memory = "1Gi"
interruption_rate = 1
[workloads.w]
`, "until=62m")
	const want, deviation = 1264, 22
	if got := o.Number("nodes_removed"); got < want-3*deviation || got > want+3*deviation {
		t.Errorf("%v nodes were taken, want about %d", got, want)
	}
	if !slices.ContainsFunc(o.Warnings, func(w string) bool { return strings.Contains(w, "not replaced by their pool") }) {
		t.Errorf("the warnings are %q", o.Warnings)
	}
}

func TestInterruptionsDoNotKeepARunGoing(t *testing.T) {
	o := simtest.RunToItsEnd(t, `
[autoscaler]
kind = "cluster-autoscaler"
[nodes.n]
max = 20
cpu = 1
memory = "1Gi"
interruption_rate = 30
[workloads.w]
kind = "deployment"
count = 20
cpu = 1
`)
	if !slices.ContainsFunc(o.Warnings, func(w string) bool { return strings.Contains(w, "interruptions were stopped") }) {
		t.Errorf("the warnings are %q", o.Warnings)
	}
}

func TestAnInterruptedNodeIsDrainedAndGoesTwoMinutesLater(t *testing.T) {
	simtest.CheckStories(t, []simtest.Story{{
		Name:     "a replica moves at the notice",
		Nodes:    "count = 2, spot = true",
		Workload: simtest.OneReplica,
		Events:   []string{"at = '100s', do = 'interrupt', node = 'n-0'"},
		Sets:     []string{"until=500s", simtest.Expecting("nodes_removed == 1", "billed_node_hours > 0.1999", "billed_node_hours < 0.2001")},
		Lives:    []string{"w-0 n-0 0 10 100 Evicted", "w-0-r1 n-1 100 110 -"},
	}})
}
