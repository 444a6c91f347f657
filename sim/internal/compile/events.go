package compile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/targets"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// eventOrder lists the indexes of the events in the order in which they happen.
func eventOrder(sc *scenario.Scenario) []int {
	order := make([]int, len(sc.Events))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sc.Events[a].At, sc.Events[b].At) })
	return order
}

// resolveEvents looks up each event's target.
func (c *compiler) resolveEvents() error {
	var errs []error
	rollouts := map[*workload.Workload]int{}
	for _, i := range eventOrder(c.Scenario) {
		e := actor.Event{Event: &c.Scenario.Events[i], Nodes: c.joining[i]}
		path := []string{"events", strconv.Itoa(i)}
		switch {
		case e.Workload != "":
			errs = append(errs, c.findWorkload(&e, append(path, "workload")))
		case e.Do != scenario.AddNodes:
			errs = append(errs, c.findNodes(&e, path))
		}
		if e.Do == scenario.Rollout {
			rollouts[e.Target]++
			e.Revision = rollouts[e.Target]
		}
		e.Surge = c.surge[e.Event]
		c.Events = append(c.Events, e)
	}
	return errors.Join(errs...)
}

// findWorkload has only imported controllers left to check, since the scenario has checked its own workloads.
func (c *compiler) findWorkload(e *actor.Event, path []string) error {
	if i := slices.IndexFunc(c.Scenario.Workloads, func(w scenario.Workload) bool { return w.Name == e.Workload }); i >= 0 {
		e.Target = c.Work.Workloads[i]
		return nil
	}
	var err error
	e.Target, err = c.imports.Find(e.Workload)
	if err != nil {
		return c.Scenario.Errorf(path, "%v", err)
	}
	kind := string(c.imports.KindOf(e.Target))
	if kinds := targets.Kinds(string(e.Do)); kinds != nil && !slices.Contains(kinds, kind) {
		return c.Scenario.Errorf(path, "%q is of kind %s, and %s is for %s", e.Workload, kind, e.Do, strings.Join(kinds, ", "))
	}
	return nil
}
