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
}

type band struct{ used, capacity timeline.Gauge }

func newBandMap(e *engine.Engine, nodes []cluster.Node, hasResource func(*cluster.Node) bool) *bandMap {
	m := &bandMap{Sampler: timeline.New(e, mapSteps), engine: e, byNode: make([]*band, len(nodes))}
	var mapped []int
	for i := range nodes {
		if hasResource(&nodes[i]) {
			mapped = append(mapped, i)
		}
	}
	for members := range slices.Chunk(mapped, max(1, (len(mapped)+mapBands-1)/mapBands)) {
		b, name := &band{}, nodes[members[0]].Name
		if len(members) > 1 {
			name += " to " + nodes[members[len(members)-1]].Name
		}
		for _, i := range members {
			m.byNode[i] = b
		}
		m.Share(record.Column(name), &b.used, &b.capacity)
	}
	return m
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
