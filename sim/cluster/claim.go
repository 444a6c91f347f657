package cluster

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Claim is one of a pod's PersistentVolumeClaims, as the scheduler knows it.
type Claim struct {
	VolumeRequest
	*ClaimTerms
	// Key is NAMESPACE/NAME. It is empty for a claim that each pod gets for itself.
	Key string
	// Selected is set once Node is chosen for the claim, and Bound once it has its volume.
	Selected, Bound bool
	Node            NodeID
	// Volume is nil until the claim is matched or bound, and stays so for one that lies on a node's Disks.
	Volume *PersistentVolume
}

// ClaimTerms is what a claim asks for beside a class and a size.
type ClaimTerms struct {
	Modes           AccessModes
	Block           bool
	AttributesClass string
	// Selector picks static volumes by their labels. It is nil if any will do.
	Selector labels.Selector
	// Prebound is the volume that the claim names, or that is reserved for it.
	Prebound *PersistentVolume
	// Mismatch says why the claim cannot have the volume that it names.
	Mismatch string
	// Refusal is the scheduler's message if no pod may use the claim.
	Refusal string
	// Suffix is the name of a generic ephemeral volume. Its claim is named POD-SUFFIX.
	Suffix string
}

// AccessModes is a set of the ways in which a volume can be shared.
type AccessModes uint8

// The access modes.
const (
	ReadWriteOnce AccessModes = 1 << iota
	ReadOnlyMany
	ReadWriteMany
	ReadWriteOncePod
)

// NameFor returns the claim's name, given that it is the index-th of a pod.
func (c *Claim) NameFor(pod string, index int) string {
	if _, name, shared := strings.Cut(c.Key, "/"); shared {
		return name
	}
	return pod + "-" + cmp.Or(c.Suffix, "vol"+strconv.Itoa(index))
}

// OnDisks reports whether the claim takes room on a node's Disks. Class.Volumes and Class.Pins cover those that do.
func (c *Claim) OnDisks() bool {
	return c.StorageClass.OnDisks() && c.Volume == nil && c.Prebound == nil
}

// BindsAtOnce reports whether the claim must be bound before its pod is scheduled.
func (c *Claim) BindsAtOnce() bool { return c.Immediate || c.Prebound != nil || c.Mismatch != "" }

// Provisionable reports whether a provisioner would make a volume for the claim.
func (c *Claim) Provisionable() bool {
	return !c.Static && c.Selector == nil && c.Prebound == nil && c.Mismatch == ""
}

// Driver returns the CSI driver whose attach limit the claim counts against, if any.
func (c *Claim) Driver() string {
	if c.Volume != nil {
		return c.Volume.Driver
	}
	return c.Provisioner
}

// Accepts reports whether a static volume of the claim's class would do, wherever it lies.
func (c *Claim) Accepts(v *PersistentVolume) bool {
	return v.Bytes >= c.Bytes && v.Modes&c.Modes == c.Modes && v.Block == c.Block &&
		v.AttributesClass == c.AttributesClass && (c.Selector == nil || c.Selector.Matches(v.Labels))
}

// SetClaims gives a new class its claims, none of which has a node yet.
func (c *Class) SetClaims(claims []Claim) {
	c.Claims = claims
	c.Volumes = nil
	for i := range claims {
		if claims[i].OnDisks() {
			c.Volumes = append(c.Volumes, claims[i].VolumeRequest)
		}
	}
}

// HasLocalVolume reports whether the pods have a volume that only one node can reach.
func (c *Class) HasLocalVolume() bool {
	return len(c.Pins) > 0 || slices.ContainsFunc(c.Claims, func(claim Claim) bool {
		return claim.Volume != nil && claim.Volume.Scope == NodeScope
	})
}
