package metrics

import (
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// usage follows what the nodes hold over time.
type usage struct {
	engine  *engine.Engine
	cluster *state.Cluster
	window  timeline.Window

	// Over the measured interval: a row a node, and a column a resource.
	byNode []timeline.PeakGauge
	nodes  []nodeUsage

	requested, allocatable []level // by resource
	inUse, price           level
	maps                   requestMaps
	diskUsage
	bill
}

type nodeUsage struct {
	// works is set while it is there and up. Only then do its capacity and its pods count.
	works bool
	inUse timeline.Gauge
	machine
}

// level is a total over the cluster, both for the timeline and for the metrics.
type level struct {
	always   timeline.Gauge
	measured timeline.PeakGauge
}

func (u *usage) add(l *level, delta float64) {
	now := u.engine.Now()
	l.always.Add(now, delta)
	l.measured.Add(u.window.Clip(now), delta)
}

func (u *usage) start(env apiserver.Env, c *state.Cluster, config Config) {
	resources := len(c.Resources())
	nodes := len(c.Nodes())
	*u = usage{
		engine:      env.Engine,
		cluster:     c,
		window:      env.Measured,
		byNode:      state.NewNodeColumn[timeline.PeakGauge](env.Columns.Nodes, resources),
		nodes:       state.NewNodeColumn[nodeUsage](env.Columns.Nodes, 1),
		requested:   make([]level, resources),
		allocatable: make([]level, resources),
	}
	env.Timeline.Level(record.NodesInUse, &u.inUse.always)
	share := func(name record.Column, r cluster.Resource) {
		env.Timeline.Share(name, &u.requested[r].always, &u.allocatable[r].always)
	}
	share(record.CPUUtilization, cluster.CPU)
	share(record.MemoryUtilization, cluster.Memory)
	share(record.GPUUtilization, cluster.GPU)
	if config.Sink.NodeMap {
		u.maps = newRequestMaps(env.Engine, c.Nodes())
	}
	u.startDisks(env.Timeline, config.SmallestWithVolume)
	for node := range cluster.NodeID(nodes) {
		u.nodeChanged(node)
	}
	u.hasBegun = true
	c.OnChange(u.nodeChanged)
}

func (u *usage) gauges(node cluster.NodeID) []timeline.PeakGauge {
	return u.byNode[int(node)*len(u.requested):][:len(u.requested)]
}

func (u *usage) nodeChanged(node cluster.NodeID) {
	now := u.window.Clip(u.engine.Now())
	n := &u.nodes[node]
	if works := u.cluster.Status(node)&(cluster.Absent|cluster.Down) == 0; works != n.works {
		n.works = works
		u.countCapacity(node, works)
	}
	gauges := u.gauges(node)
	for r, cell := range u.cluster.Cells().Of(node)[:len(gauges)] {
		if !n.works {
			cell.Requested = 0
		}
		delta := float64(cell.Requested) - gauges[r].Level()
		if delta == 0 {
			continue
		}
		if cell.Requested < 0 { // Pods may bypass the check that they fit.
			u.failOnOverflow(node, r)
		}
		gauges[r].Add(now, delta)
		u.requested[r].always.Add(u.engine.Now(), delta)
		u.requested[r].measured.Add(now, delta)
		u.maps.add(cluster.Resource(r), node, delta, 0)
	}
	if u.bands != nil {
		u.disksChanged(node)
	}
	delta := -n.inUse.Level()
	if u.cluster.InUse(node) {
		delta++
	}
	if delta != 0 {
		n.inUse.Add(now, delta)
		u.add(&u.inUse, delta)
		u.add(&u.price, delta*u.cluster.Nodes()[node].Price)
	}
	if !n.works || !n.exists || !n.readyAt.Happened() {
		u.followMachine(node)
	}
}

func (u *usage) failOnOverflow(node cluster.NodeID, resource int) {
	u.engine.Fail(input.Errorf("the requests for %s on node %s add up to more than 64 bits hold; make them smaller",
		u.cluster.Resources()[resource], u.cluster.Nodes()[node].Name))
}

func (u *usage) utilization(r cluster.Resource, to engine.Time) float64 {
	return u.requested[r].measured.Area(to) / u.allocatable[r].measured.Area(to)
}

func hours(area float64) float64 { return area / float64(time.Hour) }

func (u *usage) nodeResources() []record.NodeResource {
	var resources []record.NodeResource
	for _, name := range u.cluster.Resources() {
		resources = append(resources, record.NodeResource{Name: name})
	}
	resources[cluster.CPU].Unit = "milli"
	resources[cluster.Memory].Unit = "bytes"
	resources[cluster.GPU].Unit = "milli"
	for _, group := range u.cluster.Groups {
		resources = append(resources, record.NodeResource{Name: "disk_" + group, Unit: "bytes"})
	}

	return resources
}

// countCapacity adds a node that has come up to the cluster's capacity, or takes out one that has failed or left.
func (u *usage) countCapacity(node cluster.NodeID, joined bool) {
	for r, amount := range u.cluster.Nodes()[node].Allocatable {
		if !joined {
			amount = -amount
		}
		u.add(&u.allocatable[r], float64(amount))
		u.maps.add(cluster.Resource(r), node, 0, float64(amount))
	}
}
