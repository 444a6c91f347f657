// Package state stores the true state of a run: its pods, claims and Jobs, with
// totals that are kept incrementally and a check that recounts them.
package state

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/record"
)

// Cluster is the true state. Its View counts the pods that kubelets have admitted,
// and the volumes that are made or being made.
type Cluster struct {
	*cluster.View
	// Groups names each disk Group.
	Groups      []string
	Pods        Table[Pod]
	Claims      Table[Claim]
	Jobs        Table[Job]
	NodeColumns NodeColumns
	nodeSlots
	persistentVolumes

	state *cluster.State
	// making and retained count only the volumes in flight, and those whose claims have gone.
	making, retained            *cluster.State
	daemons                     []int32        // by node
	failures                    map[DiskID]int // the events that keep a disk failed
	scales                      map[cluster.SetID]*scale
	lastPod, lastClaim, lastJob cluster.UID
	changed                     func(cluster.NodeID)
}

// New returns a cluster of empty nodes, whose disks are in the given groups.
func New(resources cluster.Resources, nodes []cluster.Node, groups ...string) *Cluster {
	state := cluster.NewState(resources, nodes)
	return &Cluster{
		View:        &state.View,
		Groups:      groups,
		state:       state,
		making:      cluster.NewState(resources, nodes),
		retained:    cluster.NewState(resources, nodes),
		nodeSlots:   newNodeSlots(nodes),
		NodeColumns: NodeColumns{nodes: len(nodes)},
		daemons:     make([]int32, len(nodes)),
		failures:    map[DiskID]int{},
		scales:      map[cluster.SetID]*scale{},
		changed:     func(cluster.NodeID) {},
		persistentVolumes: persistentVolumes{
			made:     map[volumePlace]*cluster.PersistentVolume{},
			attached: map[Attachment]bool{},
		},
	}
}

// OnChange sets the function to call after each change to what a node holds.
func (c *Cluster) OnChange(changed func(cluster.NodeID)) { c.changed = changed }

// InUse reports whether a node holds a volume, or a pod that is not a DaemonSet's.
func (c *Cluster) InUse(node cluster.NodeID) bool {
	if c.Use(node, cluster.Pods).Requested > int64(c.daemons[node]) {
		return true
	}
	for disk, free := range c.FreeDisk(node) {
		if free < c.DiskCapacity(node, disk) {
			return true
		}
	}
	return false
}

// Want stores a pod that is due to be created.
func (c *Cluster) Want(spec PodSpec, since engine.Time) (PodRef, *Pod) {
	ref, pod := c.Pods.Add()
	c.lastPod++
	pod.PodSpec = spec
	pod.UID = c.lastPod
	pod.Node = cluster.NoNode
	pod.Phase = record.PhaseWanted
	pod.Submitted = since
	pod.Created = engine.Never
	pod.Bound = engine.Never
	pod.Running = engine.Never
	pod.FirstReady = engine.Never
	pod.Finished = engine.Never
	pod.Deleted = engine.Never
	if gang := spec.Gang; gang != nil {
		gang.ID = cmp.Or(gang.ID, pod.UID)
		gang.Size++
	}
	return ref, pod
}

// End notes that a pod has finished, or has gone or been given up on before that.
func (c *Cluster) End(pod *Pod) {
	c.Release(pod)
	if pod.Gang != nil {
		pod.Gang.Size--
	}
}

// Admit counts a bound pod on its node.
func (c *Cluster) Admit(pod *Pod) {
	pod.Admitted = true
	if pod.Daemon {
		c.daemons[pod.Node]++
	}
	c.state.Add(pod.Node, pod.Class, pod.Devices)
	c.changed(pod.Node)
}

// Release frees what a pod holds on its node, if anything.
func (c *Cluster) Release(pod *Pod) {
	if pod.Admitted {
		pod.Admitted = false
		if pod.Daemon {
			c.daemons[pod.Node]--
		}
		c.state.Remove(pod.Node, pod.Class, pod.Devices)
		c.changed(pod.Node)
	}
}

// Shortage returns a resource for whose lack a kubelet rejects a pod.
func (c *Cluster) Shortage(node cluster.NodeID, class *cluster.Class, devices cluster.Devices) (cluster.Resource, bool) {
	return shortage(c.View, node, class, devices)
}

// shortage overlooks an extended resource that the node does not have at all, as the kubelet does.
// Such a resource belongs to the whole cluster, and is left to a scheduler extender.
func shortage(v *cluster.View, node cluster.NodeID, class *cluster.Class, devices cluster.Devices) (cluster.Resource, bool) {
	r, short := v.Shortage(node, class, devices)
	if !short || v.Use(node, r).Allocatable > 0 || !nodematch.IsExtended(v.Resources()[r]) {
		return r, short
	}
	without := *class
	without.Requests = slices.Clone(class.Requests)
	without.Requests[r] = 0
	return shortage(v, node, &without, devices)
}
