package compile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// The names by which a pod's spec asks for whole GPUs.
const (
	nvidiaGPU = bounds.NvidiaGPU
	amdGPU    = "amd.com/gpu"
)

// typesOfCatalogue converts each row. The types have no zones yet.
func (c *compiler) typesOfCatalogue() (types []*workload.InstanceType) {
	c.Warnings = append(c.Warnings, c.catalogue.Warnings...)
	group := cluster.Group(slices.Index(c.Groups, c.Scenario.Autoscaler.DiskGroup))
	ephemeral, hasEphemeral := c.Resources.Find(string(corev1.ResourceEphemeralStorage))
	var ephemeralBytes int64
	if hasEphemeral {
		ephemeralBytes = c.ephemeralStorage(ephemeral)
	}
	asksForDevices := c.asksForGPUDevices()
	region := c.region()
	for i := range c.catalogue.Types {
		row := &c.catalogue.Types[i]
		node := newNode(c.Resources, "", source.Node{
			CPUMilli: row.AllocatableCPUMilli, MemoryBytes: row.AllocatableMemoryBytes, Pods: row.Pods,
			GPUs: row.GPUs, GPUModel: row.GPUModel,
		})
		node.Labels = labelsOfRow(row)
		if region != "" {
			node.Labels[corev1.LabelTopologyRegion] = region
		}
		node.Price = row.Price
		if row.DiskBytes > 0 {
			node.Disks = []cluster.Disk{{Group: group, Capacity: max(0, row.DiskBytes-int64(c.Scenario.Storage.Spare))}}
		}
		if hasEphemeral {
			node.Allocatable[ephemeral] = ephemeralBytes
		}
		// Imported pods ask for GPUs by their maker's name for them, which is a resource like any other.
		if named, isAsked := c.Resources.Find(gpuResource(row.GPUModel)); isAsked {
			node.Allocatable[named] = int64(row.GPUs)
			if !asksForDevices {
				node.Allocatable[cluster.GPU] = 0
			}
		}
		capacity := slices.Clone(node.Allocatable)
		capacity[cluster.CPU] = row.CPUMilli
		capacity[cluster.Memory] = row.MemoryBytes
		types = append(types, &workload.InstanceType{Name: row.Name, Node: node, Capacity: capacity})
	}
	if _, isAsked := c.Resources.Find(nvidiaGPU); isAsked && asksForDevices {
		c.warn([]string{"autoscaler", "catalogue"}, "some pods ask for %s and others use the key gpu; "+
			"the two are counted apart, so one device may serve a pod of each kind", nvidiaGPU)
	}
	return types
}

// region returns that of the first node that has one. Volumes may require it of a new node.
func (c *compiler) region() string {
	for i := range c.Nodes {
		if region := c.Nodes[i].Labels[corev1.LabelTopologyRegion]; region != "" {
			return region
		}
	}
	return ""
}

func gpuResource(model string) string {
	model = strings.ToLower(model)
	if strings.Contains(model, "radeon") || strings.Contains(model, "instinct") {
		return amdGPU
	}
	return nvidiaGPU
}

// asksForGPUDevices reports whether a workload has the key gpu, or a trace has a pod with a GPU.
func (c *compiler) asksForGPUDevices() bool {
	hasGPU := func(p source.Pod) bool { return p.GPUMilli > 0 }
	return slices.ContainsFunc(c.Scenario.Workloads, func(w scenario.Workload) bool { return w.GPU != nil }) ||
		slices.ContainsFunc(c.traces, func(t source.Trace) bool { return slices.ContainsFunc(t.Pods, hasGPU) })
}

// ephemeralStorage returns what a new node has, which depends on its root disk and not on its type.
// That is the most that one of Karpenter's nodes has already, or else what is left of a disk of 20Gi.
func (c *compiler) ephemeralStorage(r cluster.Resource) (most int64) {
	const usual = 17 << 30
	for i := range c.Nodes {
		if node := &c.Nodes[i]; node.Labels[nodelabel.NodePool] != "" {
			most = max(most, node.Allocatable[r])
		}
	}
	return cmp.Or(most, usual)
}

// awsLabel begins the labels by which NodePools on AWS choose among types.
const awsLabel = "karpenter.k8s.aws/instance-"

// awsFamily captures the category and the generation, as in m6i, c7i-flex or u-6tb1.
var awsFamily = regexp.MustCompile(`^([a-z]+)(?:-\d+tb)?(\d+)`)

func labelsOfRow(row *source.InstanceType) map[string]string {
	labels := map[string]string{
		corev1.LabelInstanceTypeStable: row.Name,
		corev1.LabelArchStable:         row.Arch,
		corev1.LabelOSStable:           "linux",
		awsLabel + "cpu":               strconv.FormatInt((row.CPUMilli+999)/1000, 10),
		awsLabel + "memory":            strconv.FormatInt(row.MemoryBytes>>20, 10),
	}
	if family, size, isSplit := strings.Cut(row.Name, "."); isSplit {
		labels[awsLabel+"family"] = family
		labels[awsLabel+"size"] = size
		if parts := awsFamily.FindStringSubmatch(family); parts != nil {
			labels[awsLabel+"category"] = parts[1]
			labels[awsLabel+"generation"] = parts[2]
		}
	}
	if row.DiskBytes > 0 {
		labels[awsLabel+"local-nvme"] = strconv.FormatInt(row.DiskBytes/1e9, 10)
	}
	if row.GPUMemoryBytes > 0 {
		labels[awsLabel+"gpu-memory"] = strconv.FormatInt(row.GPUMemoryBytes>>20, 10)
	}
	if row.GPUs > 0 {
		labels[awsLabel+"gpu-count"] = strconv.Itoa(row.GPUs)
		name := strings.ReplaceAll(strings.ToLower(row.GPUModel), " ", "-")
		if name != "" && len(content.IsLabelValue(name)) == 0 {
			labels[awsLabel+"gpu-name"] = name
		}
	}
	return labels
}

// typesOfPools makes a type of each pool that has a max.
func (c *compiler) typesOfPools() (types []*workload.InstanceType) {
	for i := range c.Scenario.Nodes {
		pool := &c.Scenario.Nodes[i]
		if pool.Max == nil {
			continue
		}
		node, zones := c.sampleOf(pool)
		node.Name = ""
		node.Zone = ""
		node.Initial = 0
		node.Spot = node.Spot || node.Labels[nodelabel.CapacityType] == string(scenario.Spot)
		for _, label := range []string{
			corev1.LabelHostname, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone,
			nodelabel.NodePool, nodelabel.CapacityType,
		} {
			delete(node.Labels, label)
		}
		// Pods may select by a type that the pool's own labels name, so that stays.
		node.Labels[corev1.LabelInstanceTypeStable] = cmp.Or(node.Labels[corev1.LabelInstanceTypeStable], pool.Name)
		types = append(types, &workload.InstanceType{
			Name: pool.Name, Node: node, Capacity: slices.Clone(node.Allocatable), Zones: zones,
			Own: &workload.OwnTerms{Max: *pool.Max, BootTime: pool.BootTime},
		})
	}
	return types
}

// sampleOf returns a new node of a pool, which has labels of its own, and the pool's zones.
func (c *compiler) sampleOf(pool *scenario.NodePool) (sample cluster.Node, zones []string) {
	if !pool.IsImported() {
		sample = poolNode(c.Resources, pool, c.poolDisks(pool), 0)
		return sample, distinct(append([]string{sample.Zone}, pool.Zones...))
	}
	for _, node := range c.Nodes {
		if node.Pool != pool.Name {
			continue
		}
		if zones == nil {
			sample = copyOfNode(node, "")
		}
		zones = append(zones, node.Zone)
	}
	return sample, distinct(zones)
}

// offeredZones returns the zones of a catalogue's types: those that NodePools list, and those that have nodes.
func (c *compiler) offeredZones() []string {
	zones := map[string]bool{}
	for i := range c.Nodes {
		zones[c.Nodes[i].Zone] = true
	}
	for _, pool := range c.Scenario.Nodes {
		for _, zone := range pool.Zones {
			zones[zone] = true
		}
	}
	delete(zones, "")
	nodesHaveZones := len(zones) > 0
	someListNone := false
	for _, pool := range c.Work.Karpenter.Pools {
		listed := pool.Wanted().Get(corev1.LabelTopologyZone).Values()
		someListNone = someListNone || listed == nil
		for _, zone := range listed {
			zones[zone] = true
		}
	}
	offered := slices.Sorted(maps.Keys(zones))
	usual := []string{"a", "b", "c"}
	isOther := func(zone string) bool { return !slices.Contains(usual, zone) }
	if someListNone && !nodesHaveZones && !slices.ContainsFunc(offered, isOther) {
		return usual
	}
	return offered
}
