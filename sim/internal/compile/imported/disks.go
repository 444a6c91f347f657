package imported

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/csidrivers"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	carinaPrefix = csidrivers.Carina + "/"
	// topoLVMDefault stands in a node's annotations for the device class that is the default there.
	topoLVMDefault = "00default"
)

// disks is the imported classes whose room the nodes report, and which are therefore simulated on the nodes' disks.
type disks struct {
	// ScenarioClasses has the scenario's classes, and then those of the import that it does not redefine.
	ScenarioClasses []scenario.StorageClass
	// StoragePlugin is that of the first imported one.
	StoragePlugin scenario.StoragePlugin
	// free holds the bytes that each node reports, by group. A raw group has several disks.
	free map[*corev1.Node]map[string][]int64
	held map[*corev1.Node][]*claim
}

// heldRoom is what a bound claim takes of its node's disks.
type heldRoom struct {
	group, cacheGroup string
	data, cache       int64
}

func (im *Import) indexDisks() {
	im.disks = disks{
		ScenarioClasses: slices.Clone(im.scenario.StorageClasses),
		free:            map[*corev1.Node]map[string][]int64{},
		held:            map[*corev1.Node][]*claim{},
	}
	nodes := map[string]*corev1.Node{}
	for i := range im.Nodes {
		node := &im.Nodes[i]
		nodes[node.Name] = node
		im.free[node] = map[string][]int64{}
		im.readCarina(node, node.Status.Allocatable)
		im.readTopoLVM(node)
	}
	for _, report := range im.NodeStorage {
		if node := nodes[cmp.Or(report.Spec.NodeName, report.Name)]; node != nil {
			im.readCarina(node, report.Status.Allocatable)
		}
	}
	for i := range im.StorageClasses {
		im.addClassOnDisks(&im.StorageClasses[i])
	}
	im.StoragePlugin = cmp.Or(im.StoragePlugin, scenario.Carina2021)
	for _, c := range im.claimOrder {
		im.findRoom(c, nodes)
	}
}

// groupName reduces "carina-vg-ssd" to "ssd", which is how classes of 2021 and scenarios spell it.
func groupName(text string) string { return strings.TrimPrefix(strings.ToLower(text), "carina-vg-") }

func firstOf(values map[string]string, keys ...string) string {
	for _, key := range keys {
		if value := values[key]; value != "" {
			return value
		}
	}
	return ""
}

// mostBytes keeps the sum of a cluster's disks within an int64.
const mostBytes = 1 << 24 * cluster.GiB

// readCarina reads whole GiB. A raw group reports each disk, after a slash.
func (im *Import) readCarina(node *corev1.Node, allocatable corev1.ResourceList) {
	groups := map[string][]int64{}
	for _, resource := range slices.Sorted(maps.Keys(allocatable)) {
		if rest, isCarina := strings.CutPrefix(string(resource), carinaPrefix); isCarina {
			group, _, _ := strings.Cut(rest, "/")
			gib := allocatable[resource]
			groups[groupName(group)] = append(groups[groupName(group)], min(gib.Value(), mostBytes/cluster.GiB)*cluster.GiB)
		}
	}
	maps.Copy(im.free[node], groups)
}

// topoLVMReports returns the free bytes of each device class, as a node's annotations spell them.
func topoLVMReports(node *corev1.Node) map[string]string {
	reports := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(node.Annotations)) {
		if prefix, class, _ := strings.Cut(key, "/"); strings.HasPrefix(prefix, "capacity.topolvm.") {
			reports[class] = node.Annotations[key]
		}
	}
	return reports
}

// defaultDeviceClass returns the name under which a node reports its default device class a second time.
func defaultDeviceClass(reports map[string]string) string {
	for _, class := range slices.Sorted(maps.Keys(reports)) {
		if class != topoLVMDefault && reports[class] == reports[topoLVMDefault] {
			return class
		}
	}
	return topoLVMDefault
}

func (im *Import) readTopoLVM(node *corev1.Node) {
	reports := topoLVMReports(node)
	if defaultDeviceClass(reports) != topoLVMDefault {
		delete(reports, topoLVMDefault)
	}
	for _, class := range slices.Sorted(maps.Keys(reports)) {
		bytes, err := strconv.ParseUint(reports[class], 10, 64)
		if err != nil {
			im.warn(nameOf(&node.ObjectMeta), "a capacity annotation of TopoLVM is not a number of bytes, so it counts as 0")
			bytes = 0
		}
		im.free[node][groupName(class)] = []int64{int64(min(bytes, mostBytes))}
	}
}

// capacitiesOf lists a class's CSIStorageCapacity objects, unless its driver has the scheduler ignore them.
func (im *Import) capacitiesOf(class *storagev1.StorageClass) (found []*storagev1.CSIStorageCapacity) {
	if im.csiDrivers[class.Provisioner] != nil && !im.tracksCapacity(class) {
		return nil
	}
	for i := range im.Capacities {
		if c := &im.Capacities[i]; c.StorageClassName == class.Name && c.NodeTopology != nil {
			found = append(found, c)
		}
	}
	return found
}

func (im *Import) tracksCapacity(class *storagev1.StorageClass) bool {
	driver := im.csiDrivers[class.Provisioner]
	return driver != nil && driver.Spec.StorageCapacity != nil && *driver.Spec.StorageCapacity
}

// readCapacities reads a class's CSIStorageCapacity objects into a group, and reports whether the scheduler heeds them.
func (im *Import) readCapacities(class *storagev1.StorageClass, group string) bool {
	capacities := im.capacitiesOf(class)
	for _, c := range capacities {
		_, node := im.locate(selectorOf(c.NodeTopology))
		free := cmp.Or(c.Capacity, c.MaximumVolumeSize)
		if node == nil || free == nil {
			continue
		}
		if c.MaximumVolumeSize != nil && c.MaximumVolumeSize.Cmp(*free) < 0 {
			im.warn(name{name: class.Name}, "a maximumVolumeSize below the capacity is not modelled, so larger claims fit too")
		}
		im.free[node][group] = []int64{min(free.Value(), mostBytes)}
	}
	// Where other classes have reports, one that has none has no room.
	return len(capacities) > 0 || im.tracksCapacity(class) && len(im.Capacities) > 0
}

// addClassOnDisks adds a local class to ScenarioClasses, if something says how much room it has.
func (im *Import) addClassOnDisks(class *storagev1.StorageClass) {
	driver, guess := im.driverOf(class)
	if driver.Scope != cluster.NodeScope || class.Provisioner == noProvisioner {
		return
	}
	about := name{name: class.Name}
	group := im.groupOf(class, driver)
	plugin := driver.Plugin
	own := im.classOnDisks(class.Name)
	if own != nil {
		group = own.DiskGroup
	}
	switch reportsUnder := cmp.Or(group, class.Name); {
	case im.readCapacities(class, reportsUnder):
		group = reportsUnder
		plugin = scenario.CSICapacity
	case plugin == "" || !im.anyNodeHas(group):
		return
	case plugin == scenario.Carina2021 && len(im.NodeStorage) > 0 && group != "":
		plugin = scenario.Carina2025
	}
	im.StoragePlugin = cmp.Or(im.StoragePlugin, plugin)
	if slices.ContainsFunc(im.scenario.StorageClasses, func(c scenario.StorageClass) bool { return c.Name == class.Name }) {
		return
	}
	if im.scenario.Storage.Plugin == "" && plugin != im.StoragePlugin {
		im.warn(about, fmt.Sprintf("a run has one storage plugin, so this class gets %s, and not %s", im.StoragePlugin, plugin))
	}
	if guess != "" {
		im.warn(about, guess)
	}
	im.ScenarioClasses = append(im.ScenarioClasses, im.asScenarioClass(class, group))
}

// groupOf returns the disk group that a class names, or "" for any.
func (im *Import) groupOf(class *storagev1.StorageClass, driver csidrivers.Driver) string {
	group := firstOf(class.Parameters, driver.GroupKeys...)
	for i := 0; group == "" && driver.Plugin == scenario.TopoLVM && i < len(im.Nodes); i++ {
		if reports := topoLVMReports(&im.Nodes[i]); reports[topoLVMDefault] != "" {
			group = defaultDeviceClass(reports)
		}
	}
	return groupName(group)
}

// anyNodeHas reports whether a node of the import, a pool or a catalogue has a disk group, or with "" any.
func (im *Import) anyNodeHas(group string) bool {
	for _, groups := range im.free {
		if groups[group] != nil || group == "" && len(groups) > 0 {
			return true
		}
	}
	if im.scenario.HasCatalogue() && group == im.scenario.Autoscaler.DiskGroup {
		return true
	}
	return slices.ContainsFunc(im.scenario.Nodes, func(pool scenario.NodePool) bool {
		return pool.Disks[group].Sizes != nil || group == "" && len(pool.Disks) > 0
	})
}

func (im *Import) asScenarioClass(class *storagev1.StorageClass, group string) scenario.StorageClass {
	p := class.Parameters
	local := scenario.StorageClass{
		Name: class.Name, Scope: scenario.ScopeNode, DiskGroup: group, Exclusive: p[carinaPrefix+"exclusively-raw-disk"] == "true",
	}
	if isImmediate(class) {
		local.Binding = scenario.Immediate
	}
	if isRetained(class) {
		local.Reclaim = scenario.Retain
	}
	cache := firstOf(p, carinaPrefix+"cache-disk-group-name", carinaPrefix+"cache-disk-type")
	switch ratio, err := strconv.Atoi(p[carinaPrefix+"cache-disk-ratio"]); {
	case cache == "":
	case err != nil || ratio < 1 || ratio > 99:
		im.warn(nameOf(&class.ObjectMeta), "cache-disk-ratio is not from 1 to 99, so the class is taken to have no cache")
	default:
		local.CacheGroup = groupName(cache)
		local.CacheRatio = &ratio
	}
	return local
}

// classOnDisks returns nil for any other class.
func (im *Import) classOnDisks(className string) *scenario.StorageClass {
	for i := range im.ScenarioClasses {
		if class := &im.ScenarioClasses[i]; class.Name == className && class.IsLocal() {
			return class
		}
	}
	return nil
}

// findRoom finds the node and the disks of a claim that names its volume, if its class is on disks.
func (im *Import) findRoom(c *claim, nodes map[string]*corev1.Node) {
	spec := &c.stored.Spec
	class := im.classOnDisks(im.classNameOf(spec))
	if class == nil || spec.VolumeName == "" {
		return
	}
	c.home = nodes[c.stored.Annotations[selectedNode]]
	if c.volume != nil {
		c.home = c.volume.home
	}
	if c.home == nil {
		if c.volume == nil && c.isBound {
			im.warn(c.name, "the local claim is bound, but its volume is not in the import, so it is made anew")
			c.isBound = false
			c.isRemade = true
		}
		return
	}
	group := class.DiskGroup
	if group == "" && c.volume != nil && c.volume.Spec.CSI != nil {
		attributes := c.volume.Spec.CSI.VolumeAttributes
		group = groupName(firstOf(attributes, carinaPrefix+"disk-group-name", carinaPrefix+"disk-type"))
	}
	if groups := im.free[c.home]; group == "" && len(groups) > 0 {
		group = slices.Min(slices.Collect(maps.Keys(groups)))
	}
	bytes := claimBytes(spec)
	c.isBound = true
	c.room = heldRoom{
		group:      cmp.Or(group, "unknown"),
		cacheGroup: class.CacheGroup,
		data:       cluster.CeilGiB(bytes) * cluster.GiB,
		cache:      cluster.CeilGiB(bytes/100*int64(ptr.Deref(class.CacheRatio, 0))) * cluster.GiB,
	}
	im.held[c.home] = append(im.held[c.home], c)
}

// on returns the room as extents of a node's disks. The groups name each cluster.Group.
func (r heldRoom) on(node *cluster.Node, groups []string) cluster.Volume {
	extent := func(group string, bytes int64) cluster.Extent {
		disk := slices.IndexFunc(node.Disks, func(d cluster.Disk) bool { return groups[d.Group] == group })
		return cluster.Extent{Disk: max(0, disk), Bytes: bytes}
	}
	return cluster.Volume{Data: extent(r.group, r.data), Cache: extent(r.cacheGroup, r.cache)}
}

// DiskGroups names the groups that the imported nodes, classes and volumes mention.
func (im *Import) DiskGroups() []string {
	var groups []string
	for node, free := range im.free {
		groups = slices.AppendSeq(groups, maps.Keys(free))
		for _, c := range im.held[node] {
			groups = append(groups, c.room.group)
		}
	}
	for _, class := range im.ScenarioClasses {
		groups = append(groups, class.DiskGroup, class.CacheGroup)
	}
	slices.Sort(groups)
	return slices.DeleteFunc(groups, func(group string) bool { return group == "" })
}

// disksOf adds the volumes that a node holds back to the free space that it reports.
func (im *Import) disksOf(node *corev1.Node, groups []string) []cluster.Disk {
	var all []cluster.Disk
	for i, group := range groups {
		held := int64(0)
		for _, c := range im.held[node] {
			if c.room.group == group {
				held += c.room.data
			}
			if c.room.cacheGroup == group {
				held += c.room.cache
			}
		}
		sizes := im.free[node][group]
		if sizes == nil && held > 0 {
			sizes = []int64{0}
		}
		for _, bytes := range sizes {
			all = append(all, cluster.Disk{Group: cluster.Group(i), Capacity: bytes + held})
			held = 0
		}
	}
	return all
}
