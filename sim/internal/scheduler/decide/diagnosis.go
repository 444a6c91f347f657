package decide

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// Diagnosis says why a pod fits nowhere. It never changes, so pods share it.
type Diagnosis struct {
	// Cause is what the pod's wait is charged to.
	Cause record.Cause
	// Wakes lists the events that could help the pod.
	Wakes plugins.Events

	nodes   int
	refusal string // about the nodes that were never tried, if there are any
	filters []filter
	counts  []int32 // nodes by reason, over all filters in order
}

// SameMessage reports whether two diagnoses read the same, without spelling them out.
func (g *Diagnosis) SameMessage(other *Diagnosis) bool {
	return g == other || other != nil && g.nodes == other.nodes && g.refusal == other.refusal && slices.Equal(g.counts, other.counts)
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
	if g.refusal != "" {
		parts = append(parts, g.refusal)
	}
	for text, count := range byText {
		parts = append(parts, fmt.Sprintf("%d %s", count, text))
	}
	slices.Sort(parts)
	return fmt.Sprintf("0/%d nodes are available: %s", g.nodes, strings.Join(parts, ", "))
}

// filter is a plugin with its reasons indexed.
type filter struct {
	plugins.Filter
	name        string
	index       uint8
	reasons     []plugins.Reason
	firstReason int
	// The reasons of each kind.
	capacity, disk plugins.Verdict
}

func newFilters(list []profile.Filter) (filters []filter, reasons int) {
	for index, plugin := range list {
		f := filter{Filter: plugin.Filter, name: plugin.Name, index: uint8(index), reasons: plugin.Reasons(), firstReason: reasons}
		for i, reason := range f.reasons {
			switch reason.Kind {
			case plugins.NodeCapacity:
				f.capacity |= plugins.Because(i)
			case plugins.DiskCapacity:
				f.disk |= plugins.Because(i)
			}
		}
		filters, reasons = append(filters, f), reasons+len(f.reasons)
	}
	return filters, reasons
}

// rejection is the first verdict against a node, and every kind of obstacle on it.
type rejection struct {
	verdict   plugins.Verdict
	filter    uint8
	obstacles obstacles
}

var accepted rejection

type obstacles uint8

const (
	onCapacity obstacles = 1 << iota
	onDisk
	onConstraint
)

func (f *filter) rejection(verdict plugins.Verdict) rejection {
	r := rejection{verdict: verdict, filter: f.index}
	if verdict&f.capacity != 0 {
		r.obstacles |= onCapacity
	}
	if verdict&f.disk != 0 {
		r.obstacles |= onDisk
	}
	if verdict&^(f.capacity|f.disk) != 0 {
		r.obstacles |= onConstraint
	}
	return r
}

// then adds the finding of a later filter.
func (r rejection) then(later rejection) rejection {
	if r == accepted {
		return later
	}
	r.obstacles |= later.obstacles
	return r
}

// tally counts nodes by rejection. There are only ever a few distinct ones.
type tally []tallied

type tallied struct {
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
	*t = append(*t, tallied{r, nodes})
}

// judgeAll returns the rejection at each position, after a search that found nothing. Do not change it.
func (d *Decider) judgeAll(pod *plugins.Pod, m *memo) []rejection {
	if len(m.liveFilters) == 0 {
		return m.rejections
	}
	b := &d.batch
	b.nodes = append(b.nodes[:0], d.order...)
	rejections := b.judge(pod, m.liveFilters)
	if rejections == nil {
		rejections = b.noRejections()
	}
	for position, live := range rejections {
		rejections[position] = m.rejections[position].then(live)
	}
	return d.addNominees(pod, b, rejections)
}

// diagnose explains a search that found nothing, and so left no node stale.
func (d *Decider) diagnose(pod *plugins.Pod, m *memo) *Diagnosis {
	counted := m.tally
	if len(m.liveFilters) > 0 {
		counted = nil
		for _, r := range d.judgeAll(pod, m) {
			counted.add(r, 1)
		}
	}

	g := &d.diagnosis
	g.nodes, g.Cause, g.Wakes = len(d.order), record.CauseConstraints, plugins.NodeJoined
	if g.nodes == 0 {
		g.Cause = record.CauseNodeCapacity
	}
	clear(g.counts)
	for _, t := range counted {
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

func (g *Diagnosis) add(t tallied) {
	f := &g.filters[t.filter]
	for rest := t.verdict; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros32(uint32(rest))
		g.counts[f.firstReason+i] += t.nodes
		g.Wakes |= f.reasons[i].Wakes
		if f.reasons[i].Wakes == 0 {
			g.Wakes = ^plugins.Events(0)
		}
	}
	switch {
	case t.obstacles == onDisk:
		g.Cause = record.CauseDiskCapacity
	case t.obstacles&onConstraint == 0 && g.Cause != record.CauseDiskCapacity:
		g.Cause = record.CauseNodeCapacity
	}
}
