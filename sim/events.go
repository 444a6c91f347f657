package sim

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/driver/events"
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

// resolveEvents looks up each event's target. joining has the nodes of each add_nodes, by its index.
func (w *world) resolveEvents(work *work, joining map[int][]cluster.NodeID) ([]events.Event, error) {
	var resolved []events.Event
	var errs []error
	for _, i := range eventOrder(w.Scenario) {
		e := events.Event{Event: &w.Scenario.Events[i], Nodes: joining[i]}
		if id := slices.Index(w.workloadNames(), e.Workload); id >= 0 {
			e.WorkloadID, e.Sets, e.Jobs = cluster.WorkloadID(id), work.sets[id], work.jobs[id]
		} else if e.Do != scenario.AddNodes {
			errs = append(errs, w.findNodes(&e, []string{"events", strconv.Itoa(i)}))
		}
		resolved = append(resolved, e)
	}
	return resolved, errors.Join(errs...)
}

func (w *world) findNodes(e *events.Event, path []string) error {
	key, want, nameOf := "node", e.Node, func(n *cluster.Node) string { return n.Name }
	switch {
	case e.Pool != "":
		key, want, nameOf = "pool", e.Pool, func(n *cluster.Node) string { return n.Pool }
	case e.Zone != "":
		key, want, nameOf = "zone", e.Zone, func(n *cluster.Node) string { return n.Zone }
	case e.Node == "":
		return nil
	}
	var names, groups []string
	nodes := w.cluster.Nodes()
	for i := range nodes {
		if name := nameOf(&nodes[i]); name == want {
			e.Nodes = append(e.Nodes, cluster.NodeID(i))
			for _, disk := range nodes[i].Disks {
				groups = append(groups, w.cluster.Groups[disk.Group])
			}
		} else if name != "" {
			names = append(names, name)
		}
	}
	choices := func(word string, known []string) string {
		slices.Sort(known)
		return input.Choices(word, slices.Compact(known))
	}
	switch {
	case e.Nodes == nil:
		return w.Scenario.Errorf(append(path, key), "there is no %s %q%s", key, want, choices(want, names))
	case e.Do == scenario.FailDisk && groups == nil:
		return w.Scenario.Errorf(append(path, key), "%q has no disks", want)
	case e.Group != "" && !slices.Contains(groups, e.Group):
		return w.Scenario.Errorf(append(path, "group"), "%q has no disk group %q%s", want, e.Group, choices(e.Group, groups))
	}
	return nil
}

func hasEvent(sc *scenario.Scenario, actions ...scenario.Action) bool {
	return slices.ContainsFunc(sc.Events, func(e scenario.Event) bool { return slices.Contains(actions, e.Do) })
}
