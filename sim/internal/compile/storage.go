package compile

import (
	"maps"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// diskGroups names each cluster.Group.
func (c *compiler) diskGroups() []string {
	var names []string
	if c.imports != nil {
		names = c.imports.DiskGroups()
	}
	for _, pool := range c.Scenario.Nodes {
		names = slices.AppendSeq(names, maps.Keys(pool.Disks))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// poolDisks lists the disks that each node of a pool has.
func (c *compiler) poolDisks(pool *scenario.NodePool) []cluster.Disk {
	var disks []cluster.Disk
	for group, name := range c.Groups {
		for _, size := range pool.Disks[name].Sizes {
			disks = append(
				disks,
				cluster.Disk{Group: cluster.Group(group), Capacity: int64(max(0, size-c.Scenario.Storage.Spare))},
			)
		}
	}
	return disks
}

func (c *compiler) storageClasses() map[string]*cluster.StorageClass {
	classes := map[string]*cluster.StorageClass{}
	for _, spec := range c.Scenario.StorageClasses {
		isRaw := func(pool scenario.NodePool) bool { return pool.Disks[spec.DiskGroup].Raw }
		class := &cluster.StorageClass{
			Name: spec.Name,
			// A name that is absent is not found, and -1 is cluster.NoGroup.
			Group:      cluster.Group(slices.Index(c.Groups, spec.DiskGroup)),
			CacheGroup: cluster.Group(slices.Index(c.Groups, spec.CacheGroup)),
			Raw:        spec.Exclusive || slices.ContainsFunc(c.Scenario.Nodes, isRaw),
			Exclusive:  spec.Exclusive,
			Immediate:  spec.Binding == scenario.Immediate,
			Retain:     spec.Reclaim == scenario.Retain,
		}
		if spec.CacheRatio != nil {
			class.CachePercent = int64(*spec.CacheRatio)
		}
		classes[spec.Name] = class
	}
	return classes
}

// smallestWithVolume returns the least CPU and the least memory that a pod with a volume can ask for.
func (c *compiler) smallestWithVolume() cluster.Compute {
	sc := c.Scenario
	none := cluster.Compute{CPU: math.MaxInt64, Memory: math.MaxInt64}
	least := none
	for i := range sc.Workloads {
		if w := &sc.Workloads[i]; len(w.Volumes) > 0 {
			least = cluster.Compute{CPU: min(least.CPU, lowest(w.CPU)), Memory: min(least.Memory, lowest(w.Memory))}
		}
	}
	for _, trace := range c.traces {
		for _, pod := range trace.Pods {
			if pod.DiskBytes > 0 {
				least = cluster.Compute{CPU: min(least.CPU, pod.CPUMilli), Memory: min(least.Memory, pod.MemoryBytes)}
			}
		}
	}
	if least == none {
		return cluster.Compute{}
	}
	return least
}

func lowest[U ~int64](d *scenario.Dist[U]) int64 {
	if d == nil {
		return 0
	}
	return int64(d.Min())
}
