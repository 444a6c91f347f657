package scenario

import (
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
)

func checkStockout(e *Event, at schema.Cursor) {
	if e.Pool == "" && e.Zone == "" && e.Type == "" && e.CapacityType == "" {
		at.Errorf("stockout needs a pool, a zone, a type or a capacity_type, or several of them")
	}
	if e.ListedAfter > 0 && e.Failure != FailSilently {
		at.At("listed_after").Errorf(`is for failure = "silent"`)
	}
	if at.Has("type") {
		checkTypePattern(at.At("type"), e.Type)
	}
}

func checkInterrupt(e *Event, at schema.Cursor) {
	if at.Has("count") && e.Count == 0 {
		at.At("count").Errorf("must be at least 1; leave it out to interrupt every spot node of the target")
	}
	if at.Has("type") {
		checkTypePattern(at.At("type"), e.Type)
	}
}

// checkStockoutPool requires a pool with a max, or a NodePool. An import's NodePools are checked once it has been read.
func checkStockoutPool(s *Scenario, name string, at schema.Cursor) {
	names := s.nodePoolNames()
	if slices.Contains(names, name) {
		if s.AutoscalerKind() == ClusterAutoscaler && !slices.ContainsFunc(s.poolsWithMax(), isNamed(name)) {
			at.Warnf("%q is one of Karpenter's NodePools, so the event has no effect", name)
		}
		return
	}
	i := slices.IndexFunc(s.Nodes, isNamed(name))
	switch {
	case i >= 0 && s.Nodes[i].Max == nil:
		at.Errorf("%q has no max, so nothing orders its nodes", name)
	case i >= 0 && s.HasCatalogue():
		at.Warnf("Karpenter launches no node of %q, since it has a catalogue; name a NodePool or a type", name)
	case i < 0 && s.Import == nil:
		for _, p := range s.Nodes {
			names = append(names, p.Name)
		}
		at.Errorf("there is no pool %q%s", name, input.Choices(name, names))
	}
}

func isNamed(name string) func(NodePool) bool {
	return func(p NodePool) bool { return p.Name == name }
}
