package metrics

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// bill follows each machine from its order to its removal.
type bill struct {
	machines, ready, hourlyPrice level
	// hasBegun is set once the nodes of time 0 are counted. They were not added.
	hasBegun       bool
	added, removed int
	// past holds the rows of the machines that have gone. Their means are still integrals.
	past []slotRow
}

type slotRow struct {
	record.Node
	slot cluster.NodeID
}

// machine is the one that a slot has now.
type machine struct {
	exists           bool
	ordered, readyAt record.Time
}

// followMachine notes a change in the phase of a slot. It must come after that of what the node holds.
func (u *usage) followMachine(node cluster.NodeID) {
	m := &u.nodes[node].machine
	now := record.Time(u.engine.Now())
	phase := u.cluster.Phase(node)
	if phase != state.NodeAbsent && !m.exists {
		*m = machine{exists: true, ordered: now, readyAt: record.Never}
		u.countMachine(node, 1)
	}
	if phase >= state.NodeReady && !m.readyAt.Happened() {
		m.readyAt = now
		u.add(&u.ready, 1)
		if u.hasBegun {
			u.added++
		}
	}
	if phase == state.NodeAbsent && m.exists {
		u.retireMachine(node)
	}
}

func (u *usage) countMachine(node cluster.NodeID, sign float64) {
	u.add(&u.machines, sign)
	u.add(&u.hourlyPrice, sign*u.cluster.Nodes()[node].Price)
}

func (u *usage) retireMachine(node cluster.NodeID) {
	n := &u.nodes[node]
	now := u.engine.Now()
	row := u.nodeRow(node, u.window.Clip(now))
	row.Removed = record.Time(now)
	u.past = append(u.past, slotRow{row, node})

	u.countMachine(node, -1)
	if n.readyAt.Happened() {
		u.add(&u.ready, -1)
		u.removed++
	}
	n.exists = false
	n.inUse.Restart()
	for _, gauges := range [][]timeline.PeakGauge{u.gauges(node), u.groupGauges(node)} {
		for i := range gauges {
			gauges[i].Restart()
		}
	}
}

// nodeRow describes a slot's machine up to a time, with integrals in place of means.
func (u *usage) nodeRow(id cluster.NodeID, to engine.Time) record.Node {
	node, n := &u.cluster.Nodes()[id], &u.nodes[id]
	row := record.Node{
		Name:         u.cluster.NodeName(id),
		Pool:         node.Pool,
		Zone:         node.Zone,
		InstanceType: node.Labels[corev1.LabelInstanceTypeStable],
		Price:        node.Price,
		Hours:        hours(n.inUse.Area(to)),
		Ordered:      n.ordered,
		Ready:        n.readyAt,
		Removed:      record.Never,
	}
	for r, g := range u.gauges(id) {
		row.Use = append(row.Use, use(&g, node.Allocatable[r], to))
	}
	row.Use = append(row.Use, u.diskUse(id, to)...)
	return row
}

func use(g *timeline.PeakGauge, capacity int64, to engine.Time) record.Use {
	return record.Use{Capacity: capacity, Peak: int64(g.Peak(to)), Mean: g.Area(to)}
}

// nodeRows has a row for each machine that the run has had, the oldest first.
func (u *usage) nodeRows(to engine.Time) (rows []record.Node) {
	all := u.past
	for id := range cluster.NodeID(len(u.nodes)) {
		if u.nodes[id].exists {
			all = append(all, slotRow{u.nodeRow(id, to), id})
		}
	}
	slices.SortStableFunc(all, func(a, b slotRow) int {
		return cmp.Or(cmp.Compare(a.Ordered, b.Ordered), cmp.Compare(a.slot, b.slot))
	})
	for _, row := range all {
		for i := range row.Use {
			row.Use[i].Mean /= float64(to - u.window.From)
		}
		rows = append(rows, row.Node)
	}
	return rows
}

// peak is the most that a count has been. A run of no length still has a state.
func (i *interval) peak(l *level) float64 {
	if i.to == i.window.From && i.to == i.engine.Now() {
		return l.measured.Level()
	}
	return l.measured.Peak(i.to)
}
