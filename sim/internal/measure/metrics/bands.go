package metrics

import (
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/record"
)

// A map has at most mapBands bands of nodes, and from mapSteps to four times as many steps.
const mapBands, mapSteps = 100, 50

// bandMap follows the share of one resource that is used, in each band of neighbouring nodes.
type bandMap struct {
	*timeline.Sampler
	engine *engine.Engine
	byNode []*band // nil for a node that lacks the resource
	bands  []*band
}

type band struct {
	used, capacity timeline.Gauge
	members        []*cluster.Node
}

func newBandMap(e *engine.Engine, nodes []cluster.Node, hasResource func(*cluster.Node) bool) *bandMap {
	m := &bandMap{Sampler: timeline.New(e, mapSteps), engine: e, byNode: make([]*band, len(nodes))}
	var mapped, placeholders []int
	for i := range nodes {
		if nodes[i].IsPlaceholder() {
			placeholders = append(placeholders, i)
		} else if hasResource(&nodes[i]) {
			mapped = append(mapped, i)
		}
	}
	for members := range slices.Chunk(mapped, max(1, (len(mapped)+mapBands-1)/mapBands)) {
		m.addBand(nodes, members)
	}
	// Karpenter fills its slots from the first, and seldom needs many. So their bands start narrow, and widen.
	const widening = 12
	for first := 0; first < len(placeholders); {
		end := min(len(placeholders), first+max(1, first/widening))
		m.addBand(nodes, placeholders[first:end])
		first = end
	}
	return m
}

func (m *bandMap) addBand(nodes []cluster.Node, members []int) {
	b := &band{}
	for _, i := range members {
		m.byNode[i] = b
		b.members = append(b.members, &nodes[i])
	}
	m.bands = append(m.bands, b)
	m.Share("", &b.used, &b.capacity)
}

// name is known only at the end, since a slot gets its name with its shape.
func (b *band) name() record.Column {
	named := slices.DeleteFunc(slices.Clone(b.members), (*cluster.Node).IsPlaceholder)
	switch len(named) {
	case 0:
		return ""
	case 1:
		return record.Column(named[0].Name)
	}
	return record.Column(named[0].Name + " to " + named[len(named)-1].Name)
}

// add changes what a node uses and has, from now on.
func (m *bandMap) add(node cluster.NodeID, used, capacity float64) {
	if b := m.byNode[node]; b != nil {
		b.used.Add(m.engine.Now(), used)
		b.capacity.Add(m.engine.Now(), capacity)
	}
}

// finish leaves out the bands that never had a node, as most of an autoscaler's slots never do.
func (m *bandMap) finish(end engine.Time, cutOff bool) record.Timeline {
	t := m.Finish(end, cutOff)
	for i := range t.Series {
		t.Series[i].Name = m.bands[i].name()
	}
	t.Series = slices.DeleteFunc(t.Series, func(s record.Series) bool {
		return !slices.ContainsFunc(s.Values, func(share float64) bool { return !math.IsNaN(share) })
	})
	return t
}

// requestMaps has a map for each of CPU, memory and GPU, or none if nobody asked for them.
type requestMaps []*bandMap

func newRequestMaps(e *engine.Engine, nodes []cluster.Node) requestMaps {
	of := func(r cluster.Resource) *bandMap {
		return newBandMap(e, nodes, func(n *cluster.Node) bool { return n.Allocatable[r] > 0 })
	}
	return requestMaps{cluster.CPU: of(cluster.CPU), cluster.Memory: of(cluster.Memory), cluster.GPU: of(cluster.GPU)}
}

func (maps requestMaps) add(r cluster.Resource, node cluster.NodeID, requested, allocatable float64) {
	if int(r) < len(maps) && maps[r] != nil {
		maps[r].add(node, requested, allocatable)
	}
}

func (maps requestMaps) finish(end engine.Time, cutOff bool) record.NodeMap {
	if maps == nil {
		return record.NodeMap{}
	}
	return record.NodeMap{
		CPU:    maps[cluster.CPU].finish(end, cutOff),
		Memory: maps[cluster.Memory].finish(end, cutOff),
		GPU:    maps[cluster.GPU].finish(end, cutOff),
	}
}
