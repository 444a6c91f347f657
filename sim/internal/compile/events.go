package compile

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/nodegroup"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/compile/imported"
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
		return c.Scenario.Errorf(
			path,
			"%q is of kind %s, and %s is for %s",
			e.Workload,
			kind,
			e.Do,
			strings.Join(kinds, ", "),
		)
	}
	return nil
}

// nodeTarget returns the key by which an event names its nodes, that key's value, and a node's own values for it.
func (c *compiler) nodeTarget(e *scenario.Event) (key, want string, namesOf func(*cluster.Node) []string) {
	switch {
	case e.Do == scenario.Stockout: // It may have a pool too, which the scenario has checked.
		return "zone", e.Zone, zoneOf
	case e.Pool != "":
		return "pool", e.Pool, c.poolsOf
	case e.Zone != "":
		return "zone", e.Zone, zoneOf
	}
	return "node", e.Node, func(n *cluster.Node) []string { return []string{n.Name} }
}

func zoneOf(node *cluster.Node) []string { return []string{node.Zone} }

// poolsOf lets an imported node answer both to the import and to its node group, unless a pool of the scenario has that name.
func (c *compiler) poolsOf(node *cluster.Node) []string {
	pools := c.Scenario.Nodes
	isImported := c.imports != nil && node.Pool == imported.Name ||
		slices.ContainsFunc(pools, func(p scenario.NodePool) bool { return p.Name == node.Pool && p.IsImported() })
	if !isImported {
		return []string{node.Pool}
	}
	group := nodegroup.Of(node.Labels)
	if slices.ContainsFunc(pools, func(p scenario.NodePool) bool { return p.Name == group && !p.IsImported() }) {
		return []string{imported.Name}
	}
	return []string{imported.Name, group}
}

func (c *compiler) findNodes(e *actor.Event, path []string) error {
	key, want, namesOf := c.nodeTarget(e.Event)
	if want == "" {
		return nil
	}
	var others, groups []string
	for i := range c.Nodes {
		if names := namesOf(&c.Nodes[i]); slices.Contains(names, want) {
			e.Nodes = append(e.Nodes, cluster.NodeID(i))
			for _, disk := range c.Nodes[i].Disks {
				groups = append(groups, c.Groups[disk.Group])
			}
		} else {
			others = append(others, slices.DeleteFunc(names, func(name string) bool { return name == "" })...)
		}
	}
	switch {
	case e.Nodes == nil:
		return c.Scenario.Errorf(append(path, key), "there is no %s %q%s", key, want, choices(want, others))
	case e.Do == scenario.FailDisk && groups == nil:
		return c.Scenario.Errorf(append(path, key), "%q has no disks", want)
	case e.Group != "" && !slices.Contains(groups, e.Group):
		return c.Scenario.Errorf(append(path, "group"), "%q has no disk group %q%s", want, e.Group, choices(e.Group, groups))
	}
	return nil
}

func choices(word string, known []string) string {
	slices.Sort(known)
	return input.Choices(word, slices.Compact(known))
}
