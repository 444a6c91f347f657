package karpentercase

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// Patience is how long a case waits for a disruption. No machine has booted by then.
const Patience = 58 * time.Second

// The pool with no nodes only names the zones.
const scenario = `
[import]
paths = ["cluster.yaml"]
[nodes.none]
count = 0
cpu = 1
memory = "1Gi"
zones = ["a", "b", "c"]
[autoscaler]
kind = "karpenter"
catalogue = "types.csv"
max_nodes_total = 200
` + simtest.Instant

// Simulate returns ksim's first decision of the case's kind, in the words of Describe.
func Simulate(t simtest.TB, c Case) string {
	t.Helper()
	until := Patience
	if c.Kind == Launch {
		until = 5 * time.Second
	}
	files := filesOf(scenario, c.Manifests, Catalogue())
	in, err := simtest.LoadFiles(files, "scenario.toml", fmt.Sprint("until=", until), "scheduler.plugins=['Hold']",
		fmt.Sprint("autoscaler.spot_to_spot_consolidation=", c.SpotToSpot))
	if err != nil {
		t.Fatalf("%v in\n%s", err, c.Manifests)
	}
	in.Plugins = plugins.Registry{"Hold": func(plugins.Env) (plugins.Plugin, error) { return plugins.Plugin{Filter: hold{}}, nil }}
	var first *record.KarpenterDecision
	sink := record.Sink{Karpenter: func(decision *record.KarpenterDecision) {
		if first == nil && (decision.Method == record.MethodLaunch) == (c.Kind == Launch) {
			first = decision
		}
	}}
	if _, err := sim.Run(context.Background(), in, sink); err != nil {
		t.Fatalf("%v in\n%s", err, c.Manifests)
	}
	return Describe(first)
}

func filesOf(toml, manifests, catalogue string) fstest.MapFS {
	return fstest.MapFS{
		"scenario.toml": {Data: []byte(toml)},
		"cluster.yaml":  {Data: []byte(strings.ReplaceAll(manifests, "\n", "\n---\n"))},
		"types.csv":     {Data: []byte(catalogue)},
	}
}

// hold keeps every pod waiting.
type hold struct{}

func (hold) Reasons() []plugins.Reason {
	return []plugins.Reason{{Text: "held", Wakes: plugins.NodeJoined}}
}

func (hold) Filter(_ *plugins.Pod, _ []cluster.NodeID, verdicts []plugins.Verdict) {
	for i := range verdicts {
		verdicts[i] = plugins.Because(0)
	}
}

// Describe spells out all that is compared of a decision, which is nil if there was none.
func Describe(d *record.KarpenterDecision) string {
	if d == nil {
		return "nothing\n"
	}
	heading := fmt.Sprintf("%s at %v removes %v\n", d.Method, time.Duration(d.At), slices.Sorted(slices.Values(d.Removed)))
	if d.Method == record.MethodLaunch {
		heading = fmt.Sprintf("launch expects %s on nodes, and leaves %d\n", counts(d.OnNodes), d.Unplaced)
	}
	var claims []string
	for _, claim := range d.Claims {
		claims = append(claims, fmt.Sprintf("claim of %s for %s in %v as %v from %.5f: %s\n", claim.Pool, counts(claim.Pods),
			claim.Zones, claim.CapacityTypes, claim.Price, strings.Join(slices.Sorted(slices.Values(claim.Types)), " ")))
	}
	slices.Sort(claims)
	return heading + strings.Join(claims, "")
}

func counts(byName map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprint(strings.TrimPrefix(name, "default/"), "×", byName[name]))
	}
	return fmt.Sprint(parts)
}
