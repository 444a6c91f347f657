// Package volumerestrictions keeps pods apart that would attach the same network disk to one node.
//
// Follows pkg/scheduler/framework/plugins/volumerestrictions/volume_restrictions.go, v1.37.
package volumerestrictions

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/exclusive"
)

// Name is the plugin's name.
const Name = "VolumeRestrictions"

// diskID names a network disk. Only a Ceph image has a monitor and a pool.
type diskID struct{ kind, name, monitor, pool string }

// attachment is a pod's use of a disk. Two of one disk may share a node only if both are shared.
type attachment struct {
	disk   diskID
	shared bool
}

func conflict(a, b attachment) bool { return a.disk == b.disk && (!a.shared || !b.shared) }

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	p := &onePod{
		disks: exclusive.New(env.View, "node(s) had no available disk", attachments, conflict),
		users: map[string]int{},
	}
	return plugins.Plugin{Filter: p, Tracker: p}, nil
}

func attachments(spec *corev1.PodSpec) []attachment {
	var all []attachment
	add := func(disk diskID, shared bool) { all = append(all, attachment{disk, shared}) }
	for _, v := range spec.Volumes {
		switch {
		case v.GCEPersistentDisk != nil:
			add(diskID{kind: "gce", name: v.GCEPersistentDisk.PDName}, v.GCEPersistentDisk.ReadOnly)
		case v.AWSElasticBlockStore != nil:
			add(diskID{kind: "ebs", name: v.AWSElasticBlockStore.VolumeID}, false)
		case v.ISCSI != nil:
			add(diskID{kind: "iscsi", name: v.ISCSI.IQN}, v.ISCSI.ReadOnly)
		case v.RBD != nil:
			pool := cmp.Or(v.RBD.RBDPool, "rbd")
			// One monitor in common makes it the same Ceph cluster.
			for _, monitor := range v.RBD.CephMonitors {
				add(diskID{kind: "rbd", name: v.RBD.RBDImage, monitor: monitor, pool: pool}, v.RBD.ReadOnly)
			}
		}
	}
	return all
}
