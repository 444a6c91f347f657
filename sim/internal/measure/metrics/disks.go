package metrics

import (
	"math"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// diskUsage follows what the nodes' disks hold over time.
type diskUsage struct {
	// smallest is the least that a pod with a volume asks for. A node with less left strands its disks.
	smallest cluster.Compute

	byGroup                  []timeline.PeakGauge // over the measured interval: a row a node, a column a group
	diskNodes                []diskNode
	used, capacity, stranded level
	bands                    *bandMap
	scratch                  []int64
}

type diskNode struct{ used, capacity, stranded int64 }

func (u *usage) startDisks(sampler *timeline.Sampler, smallest cluster.Compute) {
	nodes := u.cluster.Nodes()
	groups := len(u.cluster.Groups)
	if groups == 0 {
		return
	}
	u.diskUsage = diskUsage{
		smallest:  smallest,
		byGroup:   state.NewNodeColumn[timeline.PeakGauge](&u.cluster.NodeColumns, groups),
		diskNodes: state.NewNodeColumn[diskNode](&u.cluster.NodeColumns, 1),
		bands:     newBandMap(u.engine, nodes, func(n *cluster.Node) bool { return len(n.Disks) > 0 }),
		scratch:   make([]int64, groups),
	}
	sampler.Share(record.DiskUtilization, &u.used.always, &u.capacity.always)
}

func (u *usage) groupGauges(node cluster.NodeID) []timeline.PeakGauge {
	return u.byGroup[int(node)*len(u.scratch):][:len(u.scratch)]
}

func (u *usage) disksChanged(node cluster.NodeID) {
	var is diskNode
	clear(u.scratch)
	for i, disk := range u.cluster.Disks(node) {
		if capacity := u.cluster.DiskCapacity(node, i); capacity > 0 && u.nodes[node].works {
			used := capacity - u.cluster.FreeDisk(node)[i]
			u.scratch[disk.Group] += used
			is.used += used
			is.capacity += capacity
		}
	}
	left := func(r cluster.Resource) int64 { return u.cluster.Use(node, r).Free() }
	if left(cluster.CPU) < max(1, u.smallest.CPU) || left(cluster.Memory) < max(1, u.smallest.Memory) ||
		left(cluster.Pods) < 1 {
		is.stranded = is.capacity - is.used
	}

	was := &u.diskNodes[node]
	now := u.engine.Now()
	if is == *was {
		return
	}
	for group, used := range u.scratch {
		g := &u.groupGauges(node)[group]
		g.Add(u.window.Clip(now), float64(used)-g.Level())
	}
	u.add(&u.used, float64(is.used-was.used))
	u.add(&u.capacity, float64(is.capacity-was.capacity))
	u.add(&u.stranded, float64(is.stranded-was.stranded))
	u.bands.add(node, float64(is.used-was.used), float64(is.capacity-was.capacity))
	*was = is
}

// withDisks returns x, or NaN for a cluster that has no disks.
func (u *usage) withDisks(x float64) float64 {
	if u.bands == nil {
		return math.NaN()
	}
	return x
}

func (u *usage) largestVolume() float64 {
	largest := int64(0)
	for node := range cluster.NodeID(len(u.diskNodes)) {
		for _, free := range u.cluster.FreeDisk(node) {
			if u.cluster.Status(node)&^cluster.DeletionCandidate == 0 {
				largest = max(largest, free/cluster.GiB*cluster.GiB)
			}
		}
	}
	return float64(largest)
}

func (u *usage) diskUse(node cluster.NodeID, to engine.Time) []record.Use {
	var uses []record.Use
	for _, g := range u.groupGauges(node) {
		uses = append(uses, use(&g, 0, to))
	}
	for _, disk := range u.cluster.Disks(node) {
		uses[disk.Group].Capacity += disk.Capacity
	}
	return uses
}
