package compile

import (
	"maps"
	"math"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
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
	if c.catalogue != nil {
		names = append(names, c.groupOfCatalogue(names)...)
	}
	return distinct(names)
}

// groupOfCatalogue returns the group that local NVMe becomes, if a type has some or a class names it.
// The others are the groups that the pools and the import have.
func (c *compiler) groupOfCatalogue(others []string) []string {
	group := c.Scenario.Autoscaler.DiskGroup
	if slices.ContainsFunc(c.catalogue.Types, func(t source.InstanceType) bool { return t.DiskBytes > 0 }) {
		return []string{group}
	}
	for _, class := range c.Scenario.StorageClasses {
		needsIt := class.DiskGroup == group || class.CacheGroup == group || class.IsLocal() && len(others) == 0
		if needsIt && !slices.Contains(others, group) {
			c.warn([]string{"storage_classes", class.Name},
				"no type of the catalogue has local_nvme_gb, and no pool has the disks, so no volume can be made")
			return []string{group}
		}
	}
	return nil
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

// ownDriver is the driver whose attach limit the scenario's classes count against, unless an import names another.
const ownDriver = "ksim"

// storageClasses compiles the scenario's classes, among which are the import's that lie on disks.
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
			Scope:      scopes[spec.Scope],
			Attaches:   spec.Scope == scenario.ScopeZone || spec.AttachTime != nil,
		}
		if class.Attaches {
			class.Provisioner = ownDriver
		}
		if spec.CacheRatio != nil {
			class.CachePercent = int64(*spec.CacheRatio)
		}
		classes[spec.Name] = class
	}
	return classes
}

var scopes = map[scenario.VolumeScope]cluster.Scope{
	scenario.ScopeNode: cluster.NodeScope, scenario.ScopeZone: cluster.ZoneScope, scenario.ScopeAny: cluster.AnyScope,
}

// classNames lists the classes that a workload or a trace may name.
func (c *compiler) classNames() []string {
	names := slices.Collect(maps.Keys(c.storageClasses()))
	if c.imports != nil {
		for i := range c.imports.StorageClasses {
			names = append(names, c.imports.StorageClasses[i].Name)
		}
	}
	return distinct(names)
}

// compileClasses adds the imported classes that the scenario's own work names. The import adds others as it needs them.
func (c *compiler) compileClasses() {
	c.templates.StorageClasses = c.storageClasses()
	if c.imports == nil {
		return
	}
	c.imports.CompileStorage(c.templates)
	for i := range c.Scenario.Workloads {
		for _, volume := range c.Scenario.Workloads[i].Volumes {
			c.imports.UseClass(volume.Class)
		}
	}
	for _, trace := range c.Scenario.Traces {
		if trace.StorageClass != "" {
			c.imports.UseClass(trace.StorageClass)
		}
	}
}

// listStorage must come last, when it is known which classes are in use.
func (c *compiler) listStorage() {
	storage := &c.Work.Storage
	classes := c.templates.StorageClasses
	for _, name := range slices.Sorted(maps.Keys(classes)) {
		class := workload.StorageClass{StorageClass: classes[name]}
		if i := slices.IndexFunc(c.Scenario.StorageClasses, func(s scenario.StorageClass) bool { return s.Name == name }); i >= 0 {
			class.AttachTime = c.Scenario.StorageClasses[i].AttachTime
		}
		storage.Classes = append(storage.Classes, class)
		storage.HasStatic = storage.HasStatic || class.Pool != nil
		storage.Attaches = storage.Attaches || class.Attaches
	}
	c.limitAttachments()
}

// limitAttachments gives the nodes of a pool with an attach_limit that limit for each driver that attaches.
func (c *compiler) limitAttachments() {
	for _, pool := range c.Scenario.Nodes {
		if pool.AttachLimit == nil {
			continue
		}
		limits := map[string]int{}
		for _, class := range c.Work.Storage.Classes {
			if class.Attaches {
				limits[class.Provisioner] = *pool.AttachLimit
			}
		}
		if len(limits) == 0 {
			c.warn([]string{"nodes", pool.Name, "attach_limit"}, "has no effect, since no storage class attaches its volumes")
		}
		for node := range c.nodesAndTypes() {
			if node.Pool == pool.Name {
				node.AttachLimits = limits
			}
		}
	}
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
