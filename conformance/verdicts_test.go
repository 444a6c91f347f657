package conformance_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/conformance/internal/generate"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/source"
)

// NodeName is missing from these lists. It never rejects, since a pod that names its node is not scheduled.
// VolumeBinding scores only claims that are unbound, which TestUnboundClaims has.
var (
	filters = []string{
		"NodeUnschedulable", "TaintToleration", "NodeAffinity", "NodePorts", "NodeResourcesFit", "VolumeRestrictions",
		"NodeVolumeLimits", "VolumeBinding", "VolumeZone", "PodTopologySpread", "InterPodAffinity",
	}
	scorers = []string{
		"TaintToleration", "NodeAffinity", "NodeResourcesFit", "PodTopologySpread", "InterPodAffinity",
		"NodeResourcesBalancedAllocation", "ImageLocality",
	}
)

func TestVerdictsAndScores(t *testing.T) {
	floors := map[string]int{"pods placed": 1500, "pods that fit nowhere": 500}
	for _, name := range filters {
		floors["nodes rejected by "+name] = 300
	}
	for _, name := range scorers {
		floors["pods whose nodes differ in "+name] = 300
	}
	t.Run(stock.name, func(t *testing.T) { compareClusters(t, stock, 2100, floors) })
	for _, p := range others {
		t.Run(p.name, func(t *testing.T) {
			compareClusters(t, p, 200, map[string]int{"pods whose nodes differ in NodeResourcesFit": 100})
		})
	}
}

func TestUnboundClaims(t *testing.T) {
	floors := map[string]int{
		"pods whose nodes differ in VolumeBinding": 150,
		"nodes rejected by VolumeBinding":          1000,
		"nodes rejected by NodeVolumeLimits":       100,
	}
	overSeeds(t, 500, floors, func(t *testing.T, seed uint64, seen *tally) {
		nodes := 2 + int(seed%23)
		shape := generate.Shape{Nodes: nodes, Placed: nodes / 2, Pending: 2, Unbound: true}
		for _, c := range generate.Alone(generate.Cluster(seed, shape)) {
			compareAttempt(t, c, stock, seen)
		}
	})
}

func compareClusters(t *testing.T, p profile, seeds int, floors map[string]int) {
	overSeeds(t, seeds, floors, func(t *testing.T, seed uint64, seen *tally) {
		nodes := 1 + int(seed%24)
		for _, c := range generate.Alone(generate.Cluster(seed, generate.Shape{Nodes: nodes, Placed: nodes * int(seed%5), Pending: 2})) {
			compareAttempt(t, c, p, seen)
		}
	})
}

func compareAttempt(t *testing.T, c *source.Cluster, p profile, seen *tally) {
	ctx, kube := startReal(t, c, p)
	attempt, err := kube.Next()
	check(t, err)
	want, err := attempt.Explain(ctx)
	check(t, err)
	decision, err := attempt.Decide(ctx)
	check(t, err)
	countVerdicts(want, seen)

	// With no latency at all, terminating pods would be gone before the first decision.
	_, got := simulate(t, c, p, attempt.Pod, "api.latency=1ms")
	if got == nil {
		t.Fatalf("ksim never tried %s", attempt.Pod.Name)
	}
	if len(got.Nodes) != len(want) {
		t.Fatalf("%s: ksim judged %d nodes of %d, and says %q", got.Pod, len(got.Nodes), len(want), got.Message)
	}
	for i := range want {
		if want, got := canonical(want[i]), canonical(got.Nodes[i]); !reflect.DeepEqual(want, got) {
			t.Fatalf("%s (-real +ksim):\n%s", attempt.Pod.Name, cmp.Diff(want, got))
		}
	}
	if message := strings.TrimSuffix(decision.Message, "."); got.Message != message {
		t.Errorf("%s:\nreal: %s\nksim: %s", got.Pod, message, got.Message)
	}
	// The real scheduler visits several named nodes in the order of a map, so any of the best may win.
	if got.Node != nil && *got.Node != decision.Node && (!generate.NamesSeveralNodes(attempt.Pod) || total(want, *got.Node) != total(want, decision.Node)) {
		t.Errorf("%s: the real scheduler picks %q, and ksim %q", got.Pod, decision.Node, *got.Node)
	}
}

// canonical drops scores of 0, which each side leaves out in its own cases, and sorts the reasons, which the real one takes from a map.
func canonical(v record.NodeVerdict) record.NodeVerdict {
	v.Scores, v.Reasons = maps.Clone(v.Scores), slices.Sorted(slices.Values(v.Reasons))
	maps.DeleteFunc(v.Scores, func(_ string, score int64) bool { return score == 0 })
	return v
}

// total returns a node's score, or -1 if it is not feasible.
func total(verdicts []record.NodeVerdict, node string) int64 {
	for _, v := range verdicts {
		if v.Name == node && v.Feasible {
			return *v.Total
		}
	}
	return -1
}

func countVerdicts(verdicts []record.NodeVerdict, seen *tally) {
	seen.add("node verdicts", len(verdicts))
	var feasible []record.NodeVerdict
	for _, v := range verdicts {
		if v.Feasible {
			feasible = append(feasible, v)
			seen.add("plugin scores", len(v.Scores))
		} else {
			seen.add("nodes rejected by "+v.Plugin, 1)
		}
	}
	if len(feasible) == 0 {
		seen.add("pods that fit nowhere", 1)
		return
	}
	seen.add("pods placed", 1)
	for name, first := range feasible[0].Scores {
		if slices.ContainsFunc(feasible, func(v record.NodeVerdict) bool { return v.Scores[name] != first }) {
			seen.add("pods whose nodes differ in "+name, 1)
		}
	}
}
