package imported

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// claim is a claim that has a name: one of the import, or one that a StatefulSet can create.
type claim struct {
	name
	// stored is nil for a claim that does not exist at the start.
	stored *corev1.PersistentVolumeClaim
	// volume is the one that it is bound to, or else will be, if that is in the import.
	volume  *volume
	isBound bool
	// isRemade is set if it says that it is bound, but its place on the disks is not known.
	isRemade bool
	// home is the node on whose disks a bound claim lies, and room what it takes there.
	home *corev1.Node
	room heldRoom

	// spec is the claim as pods find it at the start, or as it will first be created.
	spec *cluster.Claim
	// bound is its volume at the start, unless that is on a node's disks.
	bound *cluster.PersistentVolume
	// isEphemeral is set if it goes with its pod.
	isEphemeral bool
	usedBy      *owner
	ref         state.ClaimRef
}

// indexClaims pairs the claims with the volumes that they name.
func (im *Import) indexClaims() {
	for i := range im.Claims {
		stored := &im.Claims[i]
		c := im.claimNamed(nameOf(&stored.ObjectMeta))
		c.stored = stored
		if stored.Spec.VolumeName == "" {
			continue
		}
		_, isComplete := stored.Annotations[bindCompleted]
		saysBound := isComplete || stored.Status.Phase == corev1.ClaimBound
		switch v := im.volumes[stored.Spec.VolumeName]; {
		case v == nil:
			c.isBound = saysBound || len(im.Volumes) == 0
		case v.claimant == nil && (v.Spec.ClaimRef == nil || isReservedFor(v, c)):
			c.volume = v
			c.isBound = saysBound
			v.claimant = c
		}
	}
	for i := range im.Volumes {
		v := im.volumes[im.Volumes[i].Name]
		if ref := v.Spec.ClaimRef; ref != nil && v.claimant == nil && v.DeletionTimestamp == nil {
			c := im.claimNamed(name{ref.Namespace, ref.Name})
			if isReservedFor(v, c) && c.volume == nil && (c.stored == nil || c.stored.Spec.VolumeName == "") {
				c.volume = v
			}
		}
	}
	im.claimOrder = slices.DeleteFunc(im.claimOrder, func(c *claim) bool { return c.stored == nil })
}

func (im *Import) claimNamed(key name) *claim {
	if im.claims[key] == nil {
		im.claims[key] = &claim{name: key}
		im.claimOrder = append(im.claimOrder, im.claims[key])
	}
	return im.claims[key]
}

// storedClaim returns nil for a claim that the import does not have.
func (im *Import) storedClaim(key name) *corev1.PersistentVolumeClaim {
	if c := im.claims[key]; c != nil {
		return c.stored
	}
	return nil
}

// isReservedFor is false for a volume that an earlier claim of the same name has released.
func isReservedFor(v *volume, c *claim) bool {
	ref := v.Spec.ClaimRef
	isSame := ref.UID == "" || c.stored != nil && (c.stored.UID == ref.UID || c.stored.UID == "" && c.stored.Spec.VolumeName != "")
	return isSame && ref.Namespace == c.namespace && ref.Name == c.name.name
}

// termsOf leaves out the selector, which has no say where a claim and a volume name each other.
func termsOf(spec *corev1.PersistentVolumeClaimSpec) *cluster.ClaimTerms {
	return &cluster.ClaimTerms{
		Modes:           accessModes(spec.AccessModes),
		Block:           isBlock(spec.VolumeMode),
		AttributesClass: ptr.Deref(spec.VolumeAttributesClassName, ""),
	}
}

// releaseUnsuited leaves a volume to other claims if it does not suit the one that names it.
// Where the volume names the claim too, Kubernetes checks nothing.
func (im *Import) releaseUnsuited() {
	for _, c := range im.claimOrder {
		v, spec := c.volume, &c.stored.Spec
		if v == nil || c.isBound || v.Spec.ClaimRef != nil {
			continue
		}
		asked := cluster.Claim{VolumeRequest: cluster.VolumeRequest{Bytes: claimBytes(spec)}, ClaimTerms: termsOf(spec)}
		if v.DeletionTimestamp != nil || v.Spec.StorageClassName != im.classNameOf(spec) || !asked.Accepts(v.compiled) {
			v.claimant = nil
		}
	}
}

// compileSpec is for a claim that has no volume in mind.
func (im *Import) compileSpec(about name, spec *corev1.PersistentVolumeClaimSpec) cluster.Claim {
	terms := termsOf(spec)
	if spec.Selector != nil {
		terms.Selector = parse(spec.Selector)
	}
	class := im.UseClass(im.classNameOf(spec))
	compiled := cluster.Claim{VolumeRequest: cluster.VolumeRequest{StorageClass: class, Bytes: claimBytes(spec)}, ClaimTerms: terms}
	if spec.VolumeName != "" {
		return compiled
	}
	switch {
	case class.Missing && class.Pool == nil:
		im.warn(name{name: class.Name}, "there is no such storage class, so its new claims stay pending; "+
			"import it, or describe it in [storage_classes.NAME]")
	case !class.Static && class.Scope != cluster.AnyScope && terms.Modes&cluster.ReadWriteMany != 0 && !terms.Block:
		im.warn(about, "the claim asks for ReadWriteMany, which most drivers of disks refuse; it is given a volume even so")
	case spec.DataSource != nil || spec.DataSourceRef != nil:
		im.warn(about, "a claim's dataSource is not modelled, so its volume is made like any other")
	}
	return compiled
}

func claimBytes(spec *corev1.PersistentVolumeClaimSpec) int64 {
	return max(1, spec.Resources.Requests.Storage().Value())
}

// compileClaim is for one that the import has.
func (im *Import) compileClaim(c *claim) {
	stored := c.stored
	spec := im.compileSpec(c.name, &stored.Spec)
	spec.Key = c.String()
	c.spec = &spec
	switch {
	case stored.Status.Phase == corev1.ClaimLost:
		spec.Refusal = fmt.Sprintf("persistentvolumeclaim %q bound to non-existent persistentvolume %q",
			stored.Name, stored.Spec.VolumeName)
	case stored.DeletionTimestamp != nil:
		spec.Refusal = fmt.Sprintf("persistentvolumeclaim %q is being deleted", stored.Name)
	}
	switch wanted := stored.Spec.VolumeName; {
	case c.home != nil || c.isRemade:
	case c.isBound:
		c.bound = im.boundVolume(c)
	case wanted != "":
		spec.Mismatch = im.mismatch(c, wanted)
		if spec.Mismatch == "" {
			spec.Prebound = c.volume.compiled
			spec.Selector = labels.Nothing() // No other volume will do.
		}
	default:
		im.prebind(c, &spec)
		im.selectNode(c, &spec)
	}
}

// mismatch says why a claim cannot have the volume that it names, if it cannot.
func (im *Import) mismatch(c *claim, wanted string) string {
	switch v := c.volume; {
	case im.volumes[wanted] == nil:
		return fmt.Sprintf("names the volume %s, which does not exist", wanted)
	case v == nil:
		return fmt.Sprintf("names the volume %s, which is another claim's", wanted)
	case v.claimant != c:
		return fmt.Sprintf("names the volume %s, whose class, size or modes do not suit it", wanted)
	}
	return ""
}

// prebind gives a claim the volume that is reserved for it, whatever that volume's class and labels.
func (im *Import) prebind(c *claim, spec *cluster.Claim) {
	if c.volume == nil {
		return
	}
	selector := spec.Selector
	spec.Selector = nil
	if spec.Accepts(c.volume.compiled) {
		spec.Prebound = c.volume.compiled
	}
	spec.Selector = selector
}

// selectNode keeps the node that a scheduler has chosen for a claim.
func (im *Import) selectNode(c *claim, spec *cluster.Claim) {
	node, chosen := c.stored.Annotations[selectedNode]
	if !chosen || spec.Prebound != nil {
		return
	}
	spec.Node, spec.Selected = im.nodeIDs[node]
	if !spec.Selected {
		im.warn(c.name, "the claim's selected node is not in the import, so it is scheduled afresh")
	}
}

// boundVolume returns the volume of a bound claim that is not on a node's disks.
func (im *Import) boundVolume(c *claim) *cluster.PersistentVolume {
	if c.volume != nil {
		return c.volume.compiled
	}
	if node, known := im.nodeIDs[c.stored.Annotations[selectedNode]]; known && !c.spec.Static {
		return c.spec.VolumeAt(node, &im.templates.Nodes[node])
	}
	im.warn(c.name, "the claim's volume is not in the import, so it is taken to be reachable from every node")
	return &cluster.PersistentVolume{Driver: c.spec.Provisioner, Scope: cluster.AnyScope, Node: cluster.NoNode}
}

// restoreClaims gives each claim its slot, and binds those that have a volume.
func (im *Import) restoreClaims(store *apiserver.Store, groups []string) {
	for _, c := range im.claimOrder {
		restored := state.Claim{Node: cluster.NoNode}
		if c.stored != nil {
			restored = im.claimAtStart(c, groups)
		}
		c.ref = store.RestoreClaim(restored)
	}
	for i := range im.Nodes {
		if node := &im.Nodes[i]; len(im.held[node]) > 0 {
			store.ReportRestoredDisks(im.nodeIDs[node.Name])
		}
	}
}

func (im *Import) claimAtStart(c *claim, groups []string) state.Claim {
	restored := state.Claim{
		Spec:          c.spec,
		VolumeRequest: c.spec.VolumeRequest,
		Template:      &cluster.Template{Workload: im.workloadOf(c.usedBy), Namespace: c.namespace},
		PodName:       state.Name{Index: state.NoIndex},
		Draws:         im.draws.Name("claims").Name(c.String()),
		Doomed:        c.isEphemeral || c.stored.DeletionTimestamp != nil,
		Node:          cluster.NoNode,
		Persistent:    c.bound,
	}
	if c.isBound {
		restored.Phase = record.ClaimBound
	}
	if c.spec.Selected {
		restored.Node = c.spec.Node
	}
	if c.home != nil {
		restored.Node = im.nodeIDs[c.home.Name]
		restored.Volume = c.room.on(&im.templates.Nodes[restored.Node], groups)
	}
	return restored
}
