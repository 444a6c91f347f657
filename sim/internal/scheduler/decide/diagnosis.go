package decide

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// Diagnosis says why a pod fits nowhere. It never changes, so pods share it.
type Diagnosis struct {
	// Cause is what the pod's wait is charged to.
	Cause record.Cause
	// Wakes lists the events that could help the pod.
	Wakes plugins.Events

	nodes            int
	preFilterMessage string // about the nodes that were never tried, if there are any
	filters          []filter
	counts           []int32 // nodes by reason, over all filters in order
}

// SameMessage reports whether two diagnoses read the same, without spelling them out.
func (g *Diagnosis) SameMessage(other *Diagnosis) bool {
	if g == other {
		return true
	}
	return other != nil &&
		g.nodes == other.nodes &&
		g.preFilterMessage == other.preFilterMessage &&
		slices.Equal(g.counts, other.counts)
}

// String returns the scheduler's message.
func (g *Diagnosis) String() string {
	if g.nodes == 0 {
		return "no nodes available to schedule pods"
	}
	byText := map[string]int32{}
	for _, f := range g.filters {
		for i, reason := range f.reasons {
			if count := g.counts[f.firstReason+i]; count > 0 {
				byText[reason.Text] += count
			}
		}
	}
	var parts []string
	if g.preFilterMessage != "" {
		parts = append(parts, g.preFilterMessage)
	}
	for text, count := range byText {
		parts = append(parts, fmt.Sprintf("%d %s", count, text))
	}
	slices.Sort(parts)
	return fmt.Sprintf("0/%d nodes are available: %s", g.nodes, strings.Join(parts, ", "))
}

// add counts some rejected nodes. The cause is the disks if some node lacks nothing else,
// or else the nodes' capacity if some node meets every constraint.
func (g *Diagnosis) add(t rejectedNodes) {
	f := &g.filters[t.filter]
	for rest := t.verdict; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros32(uint32(rest))
		g.counts[f.firstReason+i] += t.nodes
		g.Wakes |= cmp.Or(f.reasons[i].Wakes, AnyEvent)
	}
	switch {
	case t.obstacles == onDisk:
		g.Cause = record.CauseDiskCapacity
	case t.obstacles&onConstraint == 0 && g.Cause != record.CauseDiskCapacity:
		g.Cause = record.CauseNodeCapacity
	}
}

// AnyEvent is the set of all events.
const AnyEvent = ^plugins.Events(0)

// tally counts nodes by rejection. There are only ever a few distinct ones.
type tally []rejectedNodes

type rejectedNodes struct {
	rejection
	nodes int32
}

func (t *tally) add(r rejection, nodes int32) {
	if r == accepted {
		return
	}
	for i := range *t {
		if (*t)[i].rejection == r {
			(*t)[i].nodes += nodes
			return
		}
	}
	*t = append(*t, rejectedNodes{r, nodes})
}

// allRejections returns the rejection of each node of d.order, in the batch's memory.
// It must follow a search that found nothing, which leaves no answer stale.
func (d *Decider) allRejections(pod *plugins.Pod, m *memo) []rejection {
	b := &d.batch
	b.nodes = append(b.nodes[:0], d.order...)
	rejections := b.runFilters(pod, m.liveFilters)
	if rejections == nil {
		rejections = b.noRejections()
	}
	for i, node := range b.nodes {
		rejections[i] = m.rejections[node].then(rejections[i])
	}
	if len(m.liveFilters) == 0 {
		return rejections // the memo covers the nominated pods
	}
	return d.addNominatedRejections(pod, b, rejections)
}

// tallyRejections counts allRejections. Where it can, it uses the count that the memo keeps.
func (d *Decider) tallyRejections(pod *plugins.Pod, m *memo) tally {
	if len(m.liveFilters) > 0 {
		var counted tally
		for _, r := range d.allRejections(pod, m) {
			counted.add(r, 1)
		}
		return counted
	}
	if m.talliedAt != d.memos.nodeSetChangedAt {
		m.talliedAt = d.memos.nodeSetChangedAt
		m.tally = m.tally[:0]
		for _, node := range d.order {
			m.tally.add(m.rejections[node], 1)
		}
	}
	return m.tally
}

// diagnose explains a search that found nothing.
func (d *Decider) diagnose(pod *plugins.Pod, m *memo) *Diagnosis {
	g := &d.diagnosis
	g.nodes = len(d.order)
	g.Wakes = plugins.NodeJoined
	g.Cause = record.CauseConstraints
	if g.nodes == 0 {
		g.Cause = record.CauseNodeCapacity
	}
	clear(g.counts)
	for _, t := range d.tallyRejections(pod, m) {
		if t.nodes > 0 {
			g.add(t)
		}
	}
	if !g.SameMessage(m.diagnosis) || g.Cause != m.diagnosis.Cause {
		m.diagnosis = new(*g)
		m.diagnosis.counts = slices.Clone(g.counts)
	}
	return m.diagnosis
}
