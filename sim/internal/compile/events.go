package compile

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/targets"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// rolloutsOf lists a workload's rollouts in the order in which they happen.
func (c *compiler) rolloutsOf(name string) []*scenario.Event {
	if c.rollouts == nil {
		c.rollouts = map[string][]*scenario.Event{}
		for _, e := range workload.EventsInOrder(c.Scenario) {
			if e.Do == scenario.Rollout {
				c.rollouts[e.Workload] = append(c.rollouts[e.Workload], e)
			}
		}
	}
	return c.rollouts[name]
}

// resolveEvents looks up each event's target.
func (c *compiler) resolveEvents() error {
	var errs []error
	rollouts := map[*workload.Workload]int{}
	declared := map[string]*workload.Workload{}
	for i := range c.Scenario.Workloads {
		declared[c.Scenario.Workloads[i].Name] = c.Work.Workloads[i]
	}
	for i, event := range workload.EventsInOrder(c.Scenario) {
		e := actor.Event{Event: event, Nodes: c.joining[i]}
		path := []string{"events", strconv.Itoa(i)}
		switch {
		case declared[e.Workload] != nil:
			e.Target = declared[e.Workload]
		case e.Workload != "":
			errs = append(errs, c.findController(&e, append(path, "workload")))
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

// findController looks among the imported controllers. The scenario has checked the events on its own workloads.
func (c *compiler) findController(e *actor.Event, path []string) error {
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
