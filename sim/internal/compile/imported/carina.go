package imported

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	carina       = "carina.storage.io"
	carinaPrefix = carina + "/"
)

// storage indexes the claims, volumes and classes. Those of Carina, and those of
// the scenario's own classes, are local, and so are simulated in full.
type storage struct {
	claims       map[name]*corev1.PersistentVolumeClaim
	volumes      map[string]*corev1.PersistentVolume
	classesNamed map[string]*storagev1.StorageClass
	// LocalClasses has the scenario's classes, and then those of Carina that it does not redefine.
	LocalClasses []scenario.StorageClass
	held         map[string][]heldVolume // by node
	restored     map[name]state.ClaimRef
	// usedBy holds the workload whose pods use a local claim.
	usedBy map[name]cluster.WorkloadID
}

// heldVolume is a local claim that is bound already.
type heldVolume struct {
	claim        *corev1.PersistentVolumeClaim
	group, cache string
	cachePercent int64
}

// groupName reduces "carina-vg-ssd" to "ssd", which is how classes of 2021 and scenarios spell it.
func groupName(text string) string { return strings.TrimPrefix(strings.ToLower(text), "carina-vg-") }

func parameter(values map[string]string, keys ...string) string {
	for _, key := range keys {
		if value := values[carinaPrefix+key]; value != "" {
			return value
		}
	}
	return ""
}

func (im *Import) indexStorage() {
	im.storage = storage{
		claims:       map[name]*corev1.PersistentVolumeClaim{},
		volumes:      map[string]*corev1.PersistentVolume{},
		classesNamed: map[string]*storagev1.StorageClass{},
		LocalClasses: slices.Clone(im.scenario.StorageClasses),
		held:         map[string][]heldVolume{},
		restored:     map[name]state.ClaimRef{},
		usedBy:       map[name]cluster.WorkloadID{},
	}
	for i := range im.StorageClasses {
		class := &im.StorageClasses[i]
		im.classesNamed[class.Name] = class
		if class.Provisioner == carina && im.localClass(&class.Name) == nil {
			im.LocalClasses = append(im.LocalClasses, im.carinaClass(class))
		}
	}
	for i := range im.Volumes {
		im.volumes[im.Volumes[i].Name] = &im.Volumes[i]
	}
	for i := range im.Claims {
		im.claims[nameOf(&im.Claims[i].ObjectMeta)] = &im.Claims[i]
		im.locate(&im.Claims[i])
	}
}

func (im *Import) localClass(className *string) *scenario.StorageClass {
	if i := slices.IndexFunc(
		im.LocalClasses,
		func(c scenario.StorageClass) bool { return className != nil && c.Name == *className },
	); i >= 0 {
		return &im.LocalClasses[i]
	}
	return nil
}

func (im *Import) carinaClass(class *storagev1.StorageClass) scenario.StorageClass {
	p := class.Parameters
	local := scenario.StorageClass{
		Name: class.Name, Exclusive: parameter(p, "exclusively-raw-disk") == "true",
		DiskGroup: groupName(parameter(p, "backend-disk-group-name", "backend-disk-type", "disk-group-name", "disk-type")),
	}
	if isImmediate(class) {
		local.Binding = scenario.Immediate
	}
	if class.ReclaimPolicy != nil && *class.ReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
		local.Reclaim = scenario.Retain
	}
	if cache := parameter(p, "cache-disk-group-name", "cache-disk-type"); cache != "" {
		if ratio, err := strconv.Atoi(parameter(p, "cache-disk-ratio")); err == nil && ratio >= 1 && ratio <= 99 {
			local.CacheGroup = groupName(cache)
			local.CacheRatio = &ratio
		} else {
			im.warn(
				nameOf(&class.ObjectMeta),
				"cache-disk-ratio is not from 1 to 99, so the class is taken to have no cache",
			)
		}
	}
	return local
}

func isImmediate(class *storagev1.StorageClass) bool {
	return class == nil || class.VolumeBindingMode == nil || *class.VolumeBindingMode == storagev1.VolumeBindingImmediate
}

// locate finds the node of a local claim that is bound.
func (im *Import) locate(claim *corev1.PersistentVolumeClaim) {
	class := im.localClass(claim.Spec.StorageClassName)
	volume := im.volumes[claim.Spec.VolumeName]
	if class == nil || claim.Spec.VolumeName == "" {
		return
	}
	held := heldVolume{
		claim:        claim,
		group:        class.DiskGroup,
		cache:        class.CacheGroup,
		cachePercent: int64(*cmp.Or(class.CacheRatio, new(0))),
	}
	home := slices.IndexFunc(im.Nodes, func(node corev1.Node) bool {
		if volume == nil || volume.Spec.NodeAffinity == nil {
			return false
		}
		matches, _ := helpers.MatchNodeSelectorTerms(&node, volume.Spec.NodeAffinity.Required)
		return matches
	})
	if home < 0 {
		im.warn(
			nameOf(&claim.ObjectMeta),
			"the local claim is bound, but its volume or that volume's node is not in the import, so it is made anew",
		)
		return
	}
	if groups := nodeDisks(&im.Nodes[home]); held.group == "" && volume.Spec.CSI != nil {
		held.group = groupName(parameter(volume.Spec.CSI.VolumeAttributes, "disk-group-name", "disk-type"))
	} else if held.group == "" && len(groups) > 0 {
		held.group = slices.Min(slices.Collect(maps.Keys(groups)))
	}
	held.group = cmp.Or(held.group, "unknown")
	im.held[im.Nodes[home].Name] = append(im.held[im.Nodes[home].Name], held)
}

// nodeDisks returns the free bytes that a node reports, by group. A raw group reports each disk, after a slash.
func nodeDisks(node *corev1.Node) map[string][]int64 {
	disks := map[string][]int64{}
	for _, resource := range slices.Sorted(maps.Keys(node.Status.Allocatable)) {
		if rest, isCarina := strings.CutPrefix(string(resource), carinaPrefix); isCarina {
			group, _, _ := strings.Cut(rest, "/")
			gib := node.Status.Allocatable[resource]
			disks[groupName(group)] = append(disks[groupName(group)], min(gib.Value(), 1<<24)*cluster.GiB)
		}
	}
	return disks
}

// DiskGroups names the groups that the imported nodes, classes and volumes mention.
func (im *Import) DiskGroups() []string {
	var groups []string
	for i := range im.Nodes {
		groups = slices.AppendSeq(groups, maps.Keys(nodeDisks(&im.Nodes[i])))
		for _, v := range im.held[im.Nodes[i].Name] {
			groups = append(groups, v.group)
		}
	}
	for _, class := range im.LocalClasses {
		groups = append(groups, class.DiskGroup, class.CacheGroup)
	}
	return slices.DeleteFunc(groups, func(group string) bool { return group == "" })
}

func (v heldVolume) sizes() (data, cache int64) {
	bytes := claimBytes(&v.claim.Spec)
	return cluster.CeilGiB(bytes) * cluster.GiB, cluster.CeilGiB(bytes/100*v.cachePercent) * cluster.GiB
}

func claimBytes(spec *corev1.PersistentVolumeClaimSpec) int64 {
	return max(1, spec.Resources.Requests.Storage().Value())
}

// disks adds the volumes that a node holds back to the free space that it reports.
func (im *Import) disks(node *corev1.Node, groups []string) []cluster.Disk {
	sizes := nodeDisks(node)
	grow := func(group string, bytes int64) {
		if sizes[group] == nil {
			sizes[group] = []int64{0}
		}
		sizes[group][0] += bytes
	}
	for _, v := range im.held[node.Name] {
		data, cache := v.sizes()
		grow(v.group, data)
		if cache > 0 {
			grow(v.cache, cache)
		}
	}
	var disks []cluster.Disk
	for i, group := range groups {
		for _, bytes := range sizes[group] {
			disks = append(disks, cluster.Disk{Group: cluster.Group(i), Capacity: bytes})
		}
	}
	return disks
}

// restoreClaims creates every local claim, and binds those that have a volume.
func (im *Import) restoreClaims(store *apiserver.Store, groups []string) {
	restore := func(claim *corev1.PersistentVolumeClaim, node cluster.NodeID, volume cluster.Volume) {
		workload, isUsed := im.usedBy[nameOf(&claim.ObjectMeta)]
		if !isUsed {
			workload = im.total.ID
		}
		im.restored[nameOf(&claim.ObjectMeta)] = store.RestoreClaim(state.Claim{
			VolumeRequest: im.request(&claim.Spec),
			Template:      &cluster.Template{Workload: workload, Namespace: claim.Namespace},
			Title:         claim.Name,
			PodName:       state.Name{Index: state.NoIndex},
			Node:          node,
			Volume:        volume,
			Draws:         im.draws.Name("claims").Name(nameOf(&claim.ObjectMeta).String()),
		})
	}
	for i := range im.Nodes {
		id := im.nodeIDs[im.Nodes[i].Name]
		extent := func(group string, bytes int64) cluster.Extent {
			disk := slices.IndexFunc(
				im.templates.Nodes[id].Disks,
				func(d cluster.Disk) bool { return groups[d.Group] == group },
			)
			return cluster.Extent{Disk: max(0, disk), Bytes: bytes}
		}
		for _, v := range im.held[im.Nodes[i].Name] {
			data, cache := v.sizes()
			restore(v.claim, id, cluster.Volume{Data: extent(v.group, data), Cache: extent(v.cache, cache)})
		}
		if len(im.held[im.Nodes[i].Name]) > 0 {
			store.ReportRestoredDisks(id)
		}
	}
	for i := range im.Claims {
		if claim := &im.Claims[i]; im.localClass(claim.Spec.StorageClassName) != nil &&
			!im.restored[nameOf(&claim.ObjectMeta)].IsSet() {
			restore(claim, cluster.NoNode, cluster.Volume{})
		}
	}
}

func (im *Import) request(spec *corev1.PersistentVolumeClaimSpec) cluster.VolumeRequest {
	return cluster.VolumeRequest{StorageClass: im.templates.StorageClasses[*spec.StorageClassName], Bytes: claimBytes(spec)}
}
