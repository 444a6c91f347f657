package heron

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// submit is the one action that no event can ask for.
const submit scenario.Action = "submit"

// submitTopology creates a topology's pods, each as large as the plan's largest container.
func (c *client) submitTopology(id cluster.SetID) {
	t := c.topologies[id]
	a := t.begin(submit)
	t.setPlan(t.First, false)
	all := t.indexes()
	size := t.plan.Largest()
	for _, index := range all {
		t.want(index, size)
	}
	a.row.ToDeploy = len(all)
	a.steps = each(all, t.create)
	if t.Rollback {
		a.undo = func() []step { return t.rollBack(all, nil, false) }
	}
	t.describePlan(a.row)
	t.advance()
}

// act carries out an update, a restart or a kill.
func (c *client) act(id cluster.SetID, e *scenario.Event) {
	t := c.topologies[id]
	switch {
	case t.plan == nil:
		t.refuse(e.Do, "the topology does not exist")
	case t.pendingKill != nil:
		t.refuse(e.Do, "the kill is still under way")
	case t.current != nil && (e.Do != scenario.Kill || t.current.row.Action == string(scenario.Kill)):
		t.refuse(e.Do, "the "+t.current.row.Action+" is still under way")
	case e.Do == scenario.Kill:
		t.pendingKill = e
	case e.Do == scenario.Update:
		t.update(e)
	default:
		t.restart(e)
	}
	t.advance()
}

func (t *topology) newRow(what scenario.Action, outcome record.ActionOutcome) *record.TopologyAction {
	row := &record.TopologyAction{
		Action:    string(what),
		Outcome:   outcome,
		Requested: record.Time(t.Engine.Now()),
		Finished:  record.Never,
		Up:        record.Never,
	}
	t.describePlan(row)
	t.Log.Began(row)
	return row
}

func (t *topology) begin(what scenario.Action) *action {
	t.current = &action{row: t.newRow(what, record.ActionUnfinished), outcome: record.ActionDone}
	return t.current
}

func (t *topology) refuse(what scenario.Action, why string) {
	row := t.newRow(what, record.ActionRefused)
	row.Reason = why
	row.Finished = row.Requested
}

// rollBack returns the steps that take away the pods that an action added, and restore the plan before it.
func (t *topology) rollBack(added []int, old packing.Plan, paused bool) []step {
	const reason = "RolledBack"
	created := slices.DeleteFunc(slices.Clone(added), func(i int) bool { return !t.slots[i].created })
	steps := append(t.remove(created, reason), do(func() { t.setPlan(old, paused) }))
	// The pods that were never created stay wanted until the created ones are gone.
	// Otherwise their gang would shrink to the created ones, which could then start.
	return slices.Concat(steps, each(created, t.awaitGone), []step{do(func() {
		for _, index := range added {
			if s := t.slots[index]; !t.isPlanned(index) {
				t.dropSlot(index, reason)
			} else if s.created { // The old plan lacked this pod too, so it is wanted again.
				t.want(index, s.size)
			}
		}
		t.explainUncreated()
	})})
}

// restart deletes the pod of one container, or all pods, and creates them again.
func (t *topology) restart(e *scenario.Event) {
	indexes := t.indexes()
	if e.Container != nil {
		indexes = []int{*e.Container}
		if !t.isPlanned(*e.Container) {
			t.refuse(e.Do, fmt.Sprintf("there is no container %d in the plan", *e.Container))
			return
		}
	}
	a := t.begin(e.Do)
	sizes := map[int]packing.Resources{}
	for _, c := range t.plan {
		sizes[c.ID] = c.Required
	}
	for index, s := range t.slots { // a pod keeps its size
		sizes[index] = s.size
	}
	present := t.slotsWhere(func(i int, s *slot) bool {
		if e.Container != nil {
			return s.exists() && i == *e.Container
		}
		return s.exists() && t.isPlanned(i)
	})
	a.row.ToDeploy = len(indexes)
	a.steps = slices.Concat(
		t.remove(present, "Restarted"),
		each(present, t.awaitGone),
		[]step{t.wantAll(indexes, sizes)},
		each(indexes, t.create),
	)
}

// beginKill interrupts any other action, and deletes by label, which is one call.
func (t *topology) beginKill() {
	const reason = "Killed"
	e := t.pendingKill
	t.pendingKill = nil
	if t.current != nil {
		t.current.row.Reason = "a kill came first"
		t.finish(record.ActionInterrupted)
		t.explainUncreated()
	}
	a := t.begin(e.Do)
	a.row.Requested = record.Time(e.At)
	var present []*slot
	for _, index := range t.slotsWhere(func(_ int, s *slot) bool { return s.exists() }) {
		present = append(present, t.slots[index])
	}
	a.row.ToRemove = len(present)
	a.steps = []step{t.callStep("deleting the pods", deletion(reason, present...), func() {
		a.row.Removed = len(present)
		t.setPlan(nil, false)
		for _, index := range t.slotsWhere(func(int, *slot) bool { return true }) {
			t.dropSlot(index, reason)
		}
	})}
}
