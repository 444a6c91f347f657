package generate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

const immediate, waiting = "immediate", "waiting"

func (g *generator) addStorageClasses() {
	g.StorageClasses = []storagev1.StorageClass{
		{
			ObjectMeta:        meta("", immediate),
			Provisioner:       driver,
			ReclaimPolicy:     new(corev1.PersistentVolumeReclaimDelete),
			VolumeBindingMode: new(storagev1.VolumeBindingImmediate),
		},
		{
			ObjectMeta:        meta("", waiting),
			Provisioner:       driver,
			ReclaimPolicy:     new(corev1.PersistentVolumeReclaimDelete),
			VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		},
	}
}

func (g *generator) addVolumes(pod *corev1.Pod, pending bool) {
	sources := some(g, 30, func() corev1.VolumeSource {
		switch roll := g.IntN(100); {
		case roll < 15:
			return corev1.VolumeSource{
				ISCSI: &corev1.ISCSIVolumeSource{
					TargetPortal: "192.0.2.9",
					IQN:          oneOf(g, "iqn.2026-01.com.example:a", "iqn.2026-01.com.example:b"),
					ReadOnly:     g.chance(40),
				},
			}
		case roll < 20:
			return corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: "example.com:5000/model"}}
		}
		return corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: g.claimFor(pod, pending)},
		}
	})
	for i, source := range sources {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: fmt.Sprint("volume-", i), VolumeSource: source})
	}
}

// claimFor returns the name of a claim: a new one, another pod's, or for a pending pod one that is unbound or missing.
func (g *generator) claimFor(pod *corev1.Pod, pending bool) string {
	if len(g.Claims) > 0 && g.chance(40) {
		claim := oneOf(g, g.Claims...)
		shareable := claim.Spec.VolumeName != "" && claim.Spec.AccessModes[0] != corev1.ReadWriteOncePod
		if claim.Namespace == pod.Namespace && (pending || shareable) {
			return claim.Name
		}
	}
	if pending && g.chance(3) {
		return "missing"
	}
	claim := corev1.PersistentVolumeClaim{
		ObjectMeta: meta(pod.Namespace, fmt.Sprint("claim-", len(g.Claims))),
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: new(immediate), VolumeMode: new(corev1.PersistentVolumeFilesystem),
			AccessModes: []corev1.PersistentVolumeAccessMode{
				oneOf(g, corev1.ReadWriteOnce, corev1.ReadWriteMany, corev1.ReadWriteOncePod),
			},
			Resources: corev1.VolumeResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceStorage: g.quantity("1Gi", "10Gi")},
			},
		},
		Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	}
	switch {
	case !pending || g.chance(85):
		g.bind(&claim)
	case !g.shape.Sequence && g.chance(70):
		claim.Spec.StorageClassName = new(waiting)
	case g.shape.Preempting: // ksim would make its volume and then preempt, while the real scheduler has no provisioner.
		claim.Spec.StorageClassName = new("missing")
	}
	g.Claims = append(g.Claims, claim)
	return claim.Name
}

func (g *generator) bind(claim *corev1.PersistentVolumeClaim) {
	volume := corev1.PersistentVolume{
		ObjectMeta: meta("", "volume-of-"+claim.Name),
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName: *claim.Spec.StorageClassName, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			Capacity: claim.Spec.Resources.Requests, PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			ClaimRef: &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	}
	if g.chance(85) {
		volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{
			Driver:       oneOf(g, driver, driver, driver, "other.example.com"),
			VolumeHandle: volume.Name,
		}
	} else {
		volume.Spec.NFS = &corev1.NFSVolumeSource{Server: "192.0.2.9", Path: "/"}
	}
	if g.chance(35) {
		where := oneOf(g,
			corev1.NodeSelectorRequirement{
				Key:      corev1.LabelTopologyZone,
				Operator: corev1.NodeSelectorOpIn,
				Values:   []string{oneOf(g, zones...)},
			},
			corev1.NodeSelectorRequirement{
				Key:      corev1.LabelHostname,
				Operator: corev1.NodeSelectorOpIn,
				Values:   []string{oneOf(g, g.Nodes...).Name},
			},
		)
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{where}}},
		}}
	}
	if g.chance(30) {
		volume.Labels = oneOf(g,
			map[string]string{
				oneOf(g, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone): oneOf(g, "a", "b", "a__c"),
			},
			map[string]string{corev1.LabelTopologyRegion: "north"},
		)
	}
	claim.Annotations = map[string]string{"pv.kubernetes.io/bind-completed": "yes"}
	claim.Spec.VolumeName = volume.Name
	claim.Status = corev1.PersistentVolumeClaimStatus{
		Phase:       corev1.ClaimBound,
		AccessModes: volume.Spec.AccessModes,
		Capacity:    volume.Spec.Capacity,
	}
	g.Volumes = append(g.Volumes, volume)
}
