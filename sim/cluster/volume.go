package cluster

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// Scope says from where a volume can be reached.
type Scope uint8

// The scopes.
const (
	NodeScope Scope = iota
	ZoneScope
	AnyScope
)

// PersistentVolume is a volume that takes no room on a node's Disks. It never changes.
// Those that a run makes have no name, and those of one class and place are one value.
type PersistentVolume struct {
	Name string
	// Driver is empty for a volume that no CSI driver serves.
	Driver string
	Scope  Scope
	// Node is set for NodeScope, unless that node is not in the cluster. Zone is empty if it is not known.
	Node NodeID
	Zone string
	// For a volume with a name, Affinity decides who reaches it, and Scope only sums that up.
	Affinity *Topology
	// Zones is as in AttachedVolume.
	Zones map[string][]string
	// Attaches is set if the volume must be attached to a node before a pod there can start.
	Attaches bool

	// The rest decides which claims an imported volume can serve.
	Bytes           int64
	Modes           AccessModes
	Block           bool
	AttributesClass string
	Labels          labels.Set
	// Retain is set if the volume outlives its claim, and Reusable if it then serves another.
	Retain, Reusable bool
}

// VolumePool is the static volumes of one class that are free at some time, smallest first.
type VolumePool struct{ Volumes []*PersistentVolume }

// Topology picks nodes by their labels. A nil Topology picks them all.
type Topology struct {
	Selector *corev1.NodeSelector
	parsed   *nodeaffinity.LazyErrorNodeSelector
}

// NewTopology returns the Topology of a selector, which may be nil.
func NewTopology(selector *corev1.NodeSelector) *Topology {
	if selector == nil {
		return nil
	}
	return &Topology{selector, nodeaffinity.NewLazyErrorNodeSelector(selector)}
}

// Includes reports whether a node is picked. As in Kubernetes, its name has no say.
func (t *Topology) Includes(node *Node) bool {
	if t == nil {
		return true
	}
	matches, _ := t.parsed.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: node.Labels}})
	return matches
}

// Reaches reports whether a node can reach a volume. The node need not have joined yet.
func (v *View) Reaches(node NodeID, volume *PersistentVolume) bool {
	switch {
	case volume.Name != "":
		return volume.Affinity.Includes(&v.nodes[node])
	case volume.Scope == NodeScope:
		return volume.Node == node
	case volume.Scope == ZoneScope:
		return volume.Zone == v.nodes[node].Zone
	}
	return true
}

// IsTaken reports whether a static volume has a claim, or has had one and serves no other.
func (v *View) IsTaken(volume *PersistentVolume) bool { return v.taken[volume] }

// SetTaken changes what IsTaken says.
func (s *State) SetTaken(volume *PersistentVolume, taken bool) {
	if s.taken == nil {
		s.taken = map[*PersistentVolume]bool{}
	}
	s.taken[volume] = taken
}

// VolumeAt returns the volume that a class's provisioner makes for a node, if that is not on the node's Disks.
func (c *StorageClass) VolumeAt(id NodeID, node *Node) *PersistentVolume {
	volume := &PersistentVolume{Driver: c.Provisioner, Scope: c.Scope, Node: NoNode, Attaches: c.Attaches, Retain: c.Retain}
	if c.Scope != AnyScope {
		volume.Zone = node.Zone
	}
	if c.Scope == NodeScope {
		volume.Node = id
	}
	return volume
}
