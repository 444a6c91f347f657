package generate

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// The classes. The first has only static volumes, the second makes them too, and the last two report their room.
	static, mixed, fast, slow = "static", "mixed", "fast", "slow"
	// inTree is a class of the built-in plugin that ebs has taken over.
	inTree = "in-tree"

	lvm, ebs = "lvm.example.com", "ebs.csi.aws.com"
)

// addSupply adds classes that wait for their pods, free volumes, and the room that each node reports.
func (g *generator) addSupply() {
	for _, c := range [][2]string{
		{static, "kubernetes.io/no-provisioner"}, {mixed, driver}, {fast, lvm}, {slow, lvm}, {inTree, "kubernetes.io/aws-ebs"},
	} {
		class := storagev1.StorageClass{
			ObjectMeta: meta("", c[0]), Provisioner: c[1], VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		}
		if g.chance(30) {
			class.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{
				{Key: corev1.LabelTopologyZone, Values: []string{oneOf(g, zones...), oneOf(g, zones...)}},
			}}}
		}
		g.StorageClasses = append(g.StorageClasses, class)
	}
	g.CSIDrivers = []storagev1.CSIDriver{{ObjectMeta: meta("", lvm), Spec: storagev1.CSIDriverSpec{StorageCapacity: new(true)}}}
	for i := range g.CSINodes {
		spec := &g.CSINodes[i].Spec
		limit := &storagev1.VolumeNodeResources{Count: new(oneOf[int32](g, 1, 2, 25))}
		spec.Drivers = append(spec.Drivers, storagev1.CSINodeDriver{Name: ebs, Allocatable: limit})
	}
	for i, node := range g.Nodes {
		for _, class := range []string{fast, slow} {
			if i == 0 || g.chance(90) {
				g.Capacities = append(g.Capacities, storagev1.CSIStorageCapacity{
					ObjectMeta:       meta("default", class+"-"+node.Name),
					StorageClassName: class,
					NodeTopology:     &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelHostname: node.Name}},
					Capacity:         gibibytes(g.IntN(120)),
				})
			}
		}
	}
	// No two are of one size, since the real scheduler takes such volumes in the order of a map.
	for _, size := range g.Perm(100)[:3*len(g.Nodes)] {
		g.addFreeVolume(1 + size)
	}
}

func gibibytes(n int) *resource.Quantity {
	return resource.NewQuantity(int64(n)<<30, resource.BinarySI)
}

func (g *generator) addFreeVolume(gib int) {
	volume := corev1.PersistentVolume{
		ObjectMeta: meta("", fmt.Sprint("free-", gib)),
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: oneOf(g, static, static, mixed),
			Capacity:         corev1.ResourceList{corev1.ResourceStorage: *gibibytes(gib)},
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			VolumeMode:       new(g.volumeMode()),
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeAvailable},
	}
	volume.Labels = map[string]string{"tier": oneOf(g, "gold", "silver")}
	if g.chance(50) {
		volume.Spec.AccessModes = append(volume.Spec.AccessModes, corev1.ReadOnlyMany)
	}
	if g.chance(5) {
		volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "default", Name: "another"}
	}
	where := corev1.NodeSelectorRequirement{
		Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{oneOf(g, g.Nodes...).Name},
	}
	if g.chance(10) {
		where.Key = corev1.LabelTopologyZone
		where.Values = []string{oneOf(g, zones...)}
	}
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{where}}},
	}}
	g.Volumes = append(g.Volumes, volume)
}

func (g *generator) volumeMode() corev1.PersistentVolumeMode {
	if g.chance(10) {
		return corev1.PersistentVolumeBlock
	}
	return corev1.PersistentVolumeFilesystem
}

func (g *generator) addUnboundClaims(pod *corev1.Pod) {
	// The real scheduler would look for two volumes for an unbound claim that a pod lists twice. ksim counts it once.
	pod.Spec.Volumes = slices.CompactFunc(pod.Spec.Volumes, func(a, b corev1.Volume) bool {
		return a.PersistentVolumeClaim != nil && b.PersistentVolumeClaim != nil && *a.PersistentVolumeClaim == *b.PersistentVolumeClaim
	})
	add := func(source corev1.VolumeSource) {
		volume := corev1.Volume{Name: fmt.Sprint("volume-", len(pod.Spec.Volumes)), VolumeSource: source}
		pod.Spec.Volumes = append(pod.Spec.Volumes, volume)
	}
	for range oneOf(g, 1, 1, 2, 3) {
		claim := corev1.PersistentVolumeClaim{
			ObjectMeta: meta(pod.Namespace, fmt.Sprint("claim-", len(g.Claims))),
			Spec: corev1.PersistentVolumeClaimSpec{
				StorageClassName: new(oneOf(g, static, mixed, fast, fast, slow, inTree)),
				VolumeMode:       new(g.volumeMode()),
				AccessModes:      []corev1.PersistentVolumeAccessMode{oneOf(g, corev1.ReadWriteOnce, corev1.ReadWriteOnce, corev1.ReadOnlyMany)},
				Resources: corev1.VolumeResourceRequirements{
					Requests: corev1.ResourceList{corev1.ResourceStorage: *gibibytes(1 + g.IntN(50))},
				},
			},
			Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
		}
		switch roll := g.IntN(100); {
		case roll < 15:
			claim.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "gold"}}
		case roll < 20:
			claim.Annotations = map[string]string{"volume.kubernetes.io/selected-node": oneOf(g, g.Nodes...).Name}
		}
		g.Claims = append(g.Claims, claim)
		add(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}})
	}
	if g.chance(25) {
		add(corev1.VolumeSource{AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "vol-1"}})
	}
}
