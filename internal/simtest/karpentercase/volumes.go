package karpentercase

import "fmt"

// volume adds a claim for the only pod of a workload, and returns the pod's volumes. The pod waits if it has no host.
func (d *drawing) volume(name string, hosts []*node) string {
	const driver = "csi: {driver: disks.example.com, volumeHandle: disk}"
	inZone := func(zone string) string {
		return fmt.Sprintf("{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [%s]}]}", zone)
	}
	switch {
	case len(hosts) == 0 && d.oneIn(2):
		d.unboundClaim(name)
	case len(hosts) == 0:
		d.boundClaim(name, driver, inZone("<a|b|c>")+anyOf("", ", "+inZone("<a|b|c>")))
	case d.oneIn(3):
		d.boundClaim(name, driver, inZone(hosts[0].zone))
	default:
		onHost := fmt.Sprintf("{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}", hosts[0].name)
		d.boundClaim(name, anyOf(driver, "local: {path: /disk}", "hostPath: {path: /disk}"), onHost)
	}
	return fmt.Sprintf("[{name: data, persistentVolumeClaim: {claimName: %s}}]", name)
}

func (d *drawing) boundClaim(name, source, terms string) {
	d.add(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s},
		spec: {
			accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, claimRef: {name: %[1]s, namespace: default},
			%[2]s, nodeAffinity: {required: {nodeSelectorTerms: [%[3]s]}},
		},
		status: {phase: Bound},
	}`, name, source, terms)
	d.add(`{apiVersion: v1, kind: PersistentVolumeClaim,
		metadata: {name: %[1]s, namespace: default, annotations: {pv.kubernetes.io/bind-completed: "yes"}},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: "", volumeName: %[1]s},
		status: {phase: Bound},
	}`, name)
}

func (d *drawing) unboundClaim(name string) {
	d.add(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s},
		provisioner: disks.example.com,
		volumeBindingMode: WaitForFirstConsumer,
		allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [<a|b|a, c>]}]}],
	}`, name)
	d.add(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %[1]s, namespace: default},
		spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: %[1]s},
	}`, name)
}
