package decide_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ksim/ksim/sim/cluster"
)

func TestANodeThatJoinsOrLeavesIsTheOnlyOneAskedAboutAgain(t *testing.T) {
	// Node 0 has a zone of its own and comes first, so it moves every other node in the search order.
	f := newFixture(t, "C"+strings.Repeat("ab", 100))
	for _, step := range []struct {
		what   string
		status cluster.NodeStatus
		asked  int
	}{
		{"at first", cluster.Absent, 2 * 200},
		{"after it joined", 0, 2},
		{"after it left", cluster.Absent, 0},
		{"after it came back", 0, 2},
	} {
		f.setStatus(0, step.status)
		f.asked = 0
		f.Decide(f.decider, f.pod(f.plain, 1))
		tooBig := f.Decide(f.decider, f.pod(f.plain, 5))
		if f.asked != step.asked {
			t.Errorf("%s: %d questions for two classes, want %d", step.what, f.asked, step.asked)
		}
		want := fmt.Sprintf("0/%d nodes are available: %[1]d Insufficient cpu", f.Present())
		if got := tooBig.Diagnosis.String(); got != want {
			t.Errorf("%s: the message is %q, want %q", step.what, got, want)
		}
	}
}

func TestImageScoresFollowTheNumberOfNodes(t *testing.T) {
	f := newFixture(t, "aa"+strings.Repeat("A", 30))
	f.run(f.plain, 2, 0)
	// That pod costs node 0 25 points. The image, as 2,000 MiB on one node of two, wins it 100.
	if node := f.Decide(f.decider, f.pod(f.cached, 1)).Node; node != 0 {
		t.Errorf("of 2 nodes, got %d, want the one with the image", node)
	}
	for node := range cluster.NodeID(30) {
		f.setStatus(2+node, 0)
	}
	// On one node of 32, it counts as 62.5 MiB, and wins only 4.
	if node := f.Decide(f.decider, f.pod(f.cached, 1)).Node; node == 0 {
		t.Error("of 32 nodes, got the one with the image")
	}
}

func TestSpreadCountsOnlyThePodsOfNodesThatArePresent(t *testing.T) {
	f := newFixture(t, "aabC")
	next := f.pod(f.spread, 1)
	f.run(f.spread, 1, 0)
	f.wantFeasibleNow(next, 2)
	f.setStatus(0, cluster.Absent)
	f.wantFeasibleNow(next, 1, 2)
	f.setStatus(0, 0)
	f.wantFeasibleNow(next, 2)

	f.run(f.spread, 1, 2)
	f.wantFeasibleNow(next, 0, 1, 2)
	f.setStatus(3, 0)
	f.wantFeasibleNow(next, 3)
	f.run(f.spread, 1, 3)
	f.wantFeasibleNow(next, 0, 1, 2, 3)
}
