package scenario

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/sim/internal/packing"
)

// ComponentUpdate is the longer way to give an update's parallelism.
type ComponentUpdate struct {
	Name        string `key:"*"`
	Parallelism int    `key:"parallelism" required:"" min:"0" max:"10000" doc:"update: the same as parallelism.NAME."`
}

// checkUpdate leaves the new parallelism in e.Parallelism, however it was given.
func checkUpdate(e *Event, at schema.Cursor) {
	if at.Has("parallelism") == at.Has("components") || len(e.Parallelism)+len(e.Components) == 0 {
		at.Errorf("update needs the new parallelism once, as in parallelism = { bolt = 6 }")
	} else if e.Components != nil {
		e.Parallelism = map[string]int{}
		for _, c := range e.Components {
			e.Parallelism[c.Name] = c.Parallelism
		}
	}
}

// checkTopologyEvents follows a topology's plan through its updates, as if each succeeded.
// What depends on how the run goes is left to the run, which refuses the action.
func checkTopologyEvents(s *Scenario, w *Workload, events schema.Cursor) {
	var order []int
	for i, e := range s.Events {
		if e.Workload == w.Name && (e.Do == Update || e.Do == Restart || e.Do == Kill) {
			order = append(order, i)
		}
	}
	if w.Kind != KindTopology || order == nil {
		return
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.Events[a].At, s.Events[b].At) })
	topology := w.Topology()
	updated := map[string]int{}
	plan, _ := topology.Pack() // the workload has been checked
	highest := len(plan)
	for _, i := range order {
		e := &s.Events[i]
		at := events.Item(i)
		if e.At < w.Start {
			at.At("at").Errorf("is before %q is submitted, at %v", w.Name, w.Start)
		}
		if e.Container != nil && *e.Container > highest {
			at.At("container").Errorf("%q has no container %d to restart; "+
				"by then it has had containers 1 to %d, and 0 is its master", w.Name, *e.Container, highest)
		}
		if e.Do == Update {
			maps.Copy(updated, e.Parallelism)
			plan = checkRepacking(w, plan, e, updated, at)
			if plan == nil {
				return
			}
			highest = max(highest, plan[len(plan)-1].ID)
		}
	}
}

// checkRepacking returns the plan after an update, or nil if there can be none.
func checkRepacking(w *Workload, plan packing.Plan, e *Event, updated map[string]int, event schema.Cursor) packing.Plan {
	at := event.At("parallelism")
	if e.Components != nil {
		at = event.At("components")
	}
	if allKnown := checkComponentNames(w, e.Parallelism, at); !allKnown {
		return nil
	}
	if total := w.instances(updated); total > maxInstances {
		at.Errorf("brings the topology to %d instances, and the most is %d", total, maxInstances)
		return nil
	}
	plan, err := w.Topology().Repack(plan, e.Parallelism)
	if err != nil {
		at.Errorf("%v", err)
	}
	return plan
}
