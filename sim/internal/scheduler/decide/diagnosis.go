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
	// inReach is counts for the nodes that the pod's claims allow, and outOfReach counts the others.
	inReach    []int32
	outOfReach int32
	nearest    nearness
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

// Same reports whether two diagnoses also agree in what the message leaves out.
func (g *Diagnosis) Same(other *Diagnosis) bool {
	return g == other || g.SameMessage(other) && g.Cause == other.Cause && slices.Equal(g.inReach, other.inReach)
}

// String returns the scheduler's message.
func (g *Diagnosis) String() string {
	if g.nodes == 0 {
		return "no nodes available to schedule pods"
	}
	parts := g.spell(g.counts)
	if g.preFilterMessage != "" {
		parts = append(parts, g.preFilterMessage)
	}
	slices.Sort(parts)
	return fmt.Sprintf("0/%d nodes are available: %s", g.nodes, strings.Join(parts, ", "))
}

func (g *Diagnosis) spell(counts []int32) (parts []string) {
	byText := map[string]int32{}
	for _, f := range g.filters {
		for i, reason := range f.reasons {
			if count := counts[f.firstReason+i]; count > 0 {
				byText[reason.Text] += count
			}
		}
	}
	for text, count := range byText {
		parts = append(parts, fmt.Sprintf("%d %s", count, text))
	}
	slices.Sort(parts)
	return parts
}

// LastConstraint returns the last of the filters that turned a node down for a constraint, with one of its reasons.
func (g *Diagnosis) LastConstraint() (filter string, reason plugins.Reason) {
	for i := range g.filters {
		f := &g.filters[i]
		for n := range f.reasons {
			if g.counts[f.firstReason+n] > 0 && f.reasons[n].Kind == plugins.Constraint {
				filter, reason = f.name, f.reasons[n]
			}
		}
	}
	return filter, reason
}

// Names reports whether a filter turned a node down.
func (g *Diagnosis) Names(filter string) bool {
	for i := range g.filters {
		if f := &g.filters[i]; f.name == filter {
			return slices.ContainsFunc(g.counts[f.firstReason:][:len(f.reasons)], func(nodes int32) bool { return nodes > 0 })
		}
	}
	return false
}

// IsNarrowedByClaims reports whether the pod's claims rule out some node.
func (g *Diagnosis) IsNarrowedByClaims() bool { return g.outOfReach > 0 }

// WithinReach says what is wrong with the nodes that the pod's claims allow. It is empty if there is none.
func (g *Diagnosis) WithinReach() string { return strings.Join(g.spell(g.inReach), ", ") }

// nearness ranks the ways in which a node can fail a pod. The node that comes nearest names the cause.
type nearness uint8

const (
	brokeConstraint nearness = iota
	lackedRoomAndVolume
	lackedRoom
	lackedOnlyVolume
	lackedOnlyDisk
)

var causeOf = [...]record.Cause{
	brokeConstraint:     record.CauseConstraints,
	lackedRoomAndVolume: record.CauseVolume,
	lackedRoom:          record.CauseNodeCapacity,
	lackedOnlyVolume:    record.CauseVolume,
	lackedOnlyDisk:      record.CauseDiskCapacity,
}

func (o obstacles) nearness() nearness {
	switch {
	case o == onDisk:
		return lackedOnlyDisk
	case o == onVolume:
		return lackedOnlyVolume
	case o&onConstraint != 0:
		return brokeConstraint
	case o&onVolume != 0:
		return lackedRoomAndVolume
	}
	return lackedRoom
}

// add counts some rejected nodes.
func (g *Diagnosis) add(t rejectedNodes) {
	f := &g.filters[t.filter]
	isInReach := t.obstacles&onVolume == 0
	if !isInReach {
		g.outOfReach += t.nodes
	}
	for rest := t.verdict; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros32(uint32(rest))
		g.counts[f.firstReason+i] += t.nodes
		if isInReach {
			g.inReach[f.firstReason+i] += t.nodes
		}
		g.Wakes |= cmp.Or(f.reasons[i].Wakes, AnyEvent)
	}
	g.nearest = max(g.nearest, t.obstacles.nearness())
	g.Cause = causeOf[g.nearest]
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
	clear(g.inReach)
	g.outOfReach = 0
	g.nearest = brokeConstraint
	for _, t := range d.tallyRejections(pod, m) {
		if t.nodes > 0 {
			g.add(t)
		}
	}
	if !g.Same(m.diagnosis) {
		m.diagnosis = new(*g)
		m.diagnosis.counts = slices.Clone(g.counts)
		m.diagnosis.inReach = slices.Clone(g.inReach)
	}
	return m.diagnosis
}
