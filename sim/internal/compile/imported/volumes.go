package imported

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/csidrivers"
)

// volume is an imported PersistentVolume.
type volume struct {
	*corev1.PersistentVolume
	scope cluster.Scope
	// home is the one imported node that reaches it, if its scope is a node.
	home *corev1.Node
	// claimant is the claim that it is bound to, or reserved for.
	claimant *claim
	compiled *cluster.PersistentVolume
}

func (im *Import) indexVolumes() {
	for i := range im.Volumes {
		v := &volume{PersistentVolume: &im.Volumes[i]}
		v.scope, v.home = im.locate(affinityOf(v.PersistentVolume))
		if v.scope == cluster.AnyScope && len(volumeZones(v.PersistentVolume)) > 0 {
			v.scope = cluster.ZoneScope
		}
		im.volumes[v.Name] = v
		im.volumesOf[v.Spec.StorageClassName] = append(im.volumesOf[v.Spec.StorageClassName], v)
	}
}

func affinityOf(v *corev1.PersistentVolume) *corev1.NodeSelector {
	if v.Spec.NodeAffinity == nil {
		return nil
	}
	return v.Spec.NodeAffinity.Required
}

func requirements(selector *corev1.NodeSelector) (all []corev1.NodeSelectorRequirement) {
	if selector != nil {
		for _, term := range selector.NodeSelectorTerms {
			all = append(all, term.MatchExpressions...)
		}
	}
	return all
}

func isAboutZone(r corev1.NodeSelectorRequirement) bool {
	return strings.HasSuffix(r.Key, "/zone") || strings.HasSuffix(r.Key, ".zone")
}

// isAboutNode recognises the host name, and the labels that local drivers give each node, such as topology.topolvm.io/node.
func isAboutNode(r corev1.NodeSelectorRequirement) bool {
	_, last := path.Split(strings.ToLower(r.Key))
	isName := slices.Contains([]string{"hostname", "node", "nodename", "nodeid"}, last)
	return isName && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1
}

// locate sums up a volume's affinity as a scope. For one node, it also returns that, if it is in the import.
func (im *Import) locate(selector *corev1.NodeSelector) (cluster.Scope, *corev1.Node) {
	if selector == nil {
		return cluster.AnyScope, nil
	}
	all := requirements(selector)
	i := slices.IndexFunc(all, isAboutNode)
	if i < 0 || len(selector.NodeSelectorTerms) > 1 {
		return cluster.ZoneScope, nil
	}
	topology := cluster.NewTopology(selector)
	nodes := slices.DeleteFunc(slices.Clone(im.nodesWith[label{all[i].Key, all[i].Values[0]}]), func(n *corev1.Node) bool {
		return !topology.Includes(&cluster.Node{Labels: n.Labels})
	})
	if len(nodes) != 1 {
		return cluster.NodeScope, nil
	}
	return cluster.NodeScope, nodes[0]
}

// selectorOf turns the labels of a CSIStorageCapacity into a selector of nodes.
func selectorOf(topology *metav1.LabelSelector) *corev1.NodeSelector {
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(topology.MatchLabels)) {
		term.MatchExpressions = append(term.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{topology.MatchLabels[key]}})
	}
	for _, e := range topology.MatchExpressions {
		term.MatchExpressions = append(term.MatchExpressions,
			corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOperator(e.Operator), Values: e.Values})
	}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}
}

func volumeZones(v *corev1.PersistentVolume) map[string][]string {
	zones := map[string][]string{}
	for _, label := range cluster.ZoneLabels() {
		if value, has := v.Labels[label]; has {
			zones[label] = strings.Split(value, "__")
		}
	}
	return zones
}

// zoneOf names the zone of a volume, or its zones with a + between them.
func zoneOf(v *volume) string {
	var zones []string
	for _, requirement := range requirements(affinityOf(v.PersistentVolume)) {
		if isAboutZone(requirement) && requirement.Operator == corev1.NodeSelectorOpIn {
			zones = append(zones, requirement.Values...)
		}
	}
	if labelled := cmp.Or(v.Labels[corev1.LabelTopologyZone], v.Labels[corev1.LabelFailureDomainBetaZone]); labelled != "" {
		zones = append(zones, strings.Split(labelled, "__")...)
	}
	slices.Sort(zones)
	return strings.Join(slices.Compact(zones), "+")
}

// OtherZoneLabels is zoneLabels without the standard one.
func (im *Import) OtherZoneLabels() []string {
	return slices.DeleteFunc(im.zoneLabels(), func(key string) bool { return key == corev1.LabelTopologyZone })
}

// zoneLabels lists the labels by which volumes and classes name a zone.
func (im *Import) zoneLabels() []string {
	var all []corev1.NodeSelectorRequirement
	for i := range im.Volumes {
		all = append(all, requirements(affinityOf(&im.Volumes[i]))...)
	}
	for i := range im.StorageClasses {
		if topology := allowedTopology(&im.StorageClasses[i]); topology != nil {
			all = append(all, requirements(topology.Selector)...)
		}
	}
	labels := map[string]bool{}
	for _, r := range all {
		if isAboutZone(r) {
			labels[r.Key] = true
		}
	}
	return slices.Sorted(maps.Keys(labels))
}

// isFromStaticProvisioner recognises a volume of sig-storage-local-static-provisioner.
func isFromStaticProvisioner(v *volume) bool {
	return strings.HasPrefix(v.Annotations[provisionedBy], "local-volume-provisioner")
}

func (im *Import) compileVolumes() {
	for i := range im.Volumes {
		v := im.volumes[im.Volumes[i].Name]
		spec := &v.Spec
		reclaim := spec.PersistentVolumeReclaimPolicy
		compiled := &cluster.PersistentVolume{
			Name:     v.Name,
			Driver:   csidrivers.OfVolume(&spec.PersistentVolumeSource),
			Scope:    v.scope,
			Node:     cluster.NoNode,
			Zone:     zoneOf(v),
			Affinity: cluster.NewTopology(affinityOf(v.PersistentVolume)),
			Zones:    volumeZones(v.PersistentVolume),
			Attaches: spec.ISCSI != nil || spec.FC != nil || spec.RBD != nil,
			Bytes:    spec.Capacity.Storage().Value(),
			Modes:    accessModes(spec.AccessModes),
			Block:    isBlock(spec.VolumeMode),
			Labels:   v.Labels,
			Retain:   reclaim == corev1.PersistentVolumeReclaimRetain,
			// The static provisioner wipes a volume that is to be deleted, and offers it again.
			Reusable: reclaim == corev1.PersistentVolumeReclaimRecycle ||
				reclaim == corev1.PersistentVolumeReclaimDelete && isFromStaticProvisioner(v),
			AttributesClass: ptr.Deref(spec.VolumeAttributesClassName, ""),
		}
		if compiled.Driver != "" {
			driver, known := csidrivers.Find(compiled.Driver)
			if !known {
				driver.Scope = v.scope
				driver.Attaches = v.scope == cluster.ZoneScope
			}
			compiled.Attaches = im.attaches(driver)
		}
		if v.home != nil {
			compiled.Node = im.nodeIDs[v.home.Name]
			compiled.Zone = im.templates.Nodes[compiled.Node].Zone
		}
		v.compiled = compiled
	}
}

// fillPool gives a class the static volumes that are free, or can become so.
func (im *Import) fillPool(class *cluster.StorageClass) {
	var pool []*cluster.PersistentVolume
	for _, v := range im.volumesOf[class.Name] {
		isFree := v.claimant == nil && v.Spec.ClaimRef == nil
		isFreeLater := v.claimant != nil && v.claimant.isBound && v.claimant.home == nil && v.compiled.Reusable
		if v.DeletionTimestamp == nil && (isFree || isFreeLater) {
			pool = append(pool, v.compiled)
		}
	}
	slices.SortFunc(pool, func(a, b *cluster.PersistentVolume) int {
		return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Name, b.Name))
	})
	switch {
	case pool == nil:
	case class.OnDisks() && !class.Immediate:
		im.warn(name{name: class.Name}, "the free static volumes of a class that also makes volumes on the nodes' disks "+
			"are not modelled, so its claims get new ones")
	default:
		class.Pool = &cluster.VolumePool{Volumes: pool}
	}
}

func accessModes(modes []corev1.PersistentVolumeAccessMode) (set cluster.AccessModes) {
	for _, mode := range modes {
		switch mode {
		case corev1.ReadWriteOnce:
			set |= cluster.ReadWriteOnce
		case corev1.ReadOnlyMany:
			set |= cluster.ReadOnlyMany
		case corev1.ReadWriteMany:
			set |= cluster.ReadWriteMany
		case corev1.ReadWriteOncePod:
			set |= cluster.ReadWriteOncePod
		}
	}
	return set
}

func isBlock(mode *corev1.PersistentVolumeMode) bool {
	return mode != nil && *mode == corev1.PersistentVolumeBlock
}
