package decide

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
)

// Follows the assume caches and PreFilter of pkg/scheduler/framework/plugins/volumebinding, v1.37.
//
// Plugins see a pod's claims only in its class. Whoever owns a Cache keeps a ClaimInfo for each claim, passes
// the ClaimChanges of its watch to ObserveClaim, and gives a pod the class that ResolveClaims returns
// before it asks where the pod fits, or counts it on a node.

// ClaimChanges is what a Cache must hear of.
const ClaimChanges = apiserver.SharedClaimCreated | apiserver.ClaimMatched | apiserver.ClaimUnmatched |
	apiserver.ClaimRefused | apiserver.ClaimBound | apiserver.ClaimDeleted

// ClaimInfo is what is known of a claim. The zero ClaimInfo is one of which nothing has been heard.
type ClaimInfo struct {
	// Shared is the spec of a shared claim, while that exists.
	Shared *cluster.Claim
	// Volume is nil unless the claim is matched or bound to one that is not on the disks.
	Volume *cluster.PersistentVolume
	// HasNode is set once Node is selected for the claim, or holds its volume.
	Node           cluster.NodeID
	HasNode, Bound bool
	// Unmatched is set if the volume controller has no static volume for the claim.
	Unmatched bool
	// Reserved is set by an owner that has taken the claim's room off the cache's free space.
	Reserved bool
}

// ObserveClaim takes in a change to a claim. It reports whether that has freed a static volume.
func (c *Cache) ObserveClaim(info *ClaimInfo, ev apiserver.ClaimEvent) (freed bool) {
	if ev.Change == apiserver.ClaimDeleted {
		*info = ClaimInfo{Reserved: info.Reserved}
		freed = ev.Volume != nil && ev.Volume.Reusable
		if freed {
			c.SetTaken(ev.Volume, false)
		}
		return freed
	}
	if ev.Spec.Key != "" {
		info.Shared = ev.Spec
	}
	if ev.Volume != nil && ev.Volume.Name != "" {
		c.SetTaken(ev.Volume, true)
	}
	info.Volume = ev.Volume
	info.Node = ev.Node
	info.HasNode = ev.Node != cluster.NoNode
	info.Bound = ev.Change == apiserver.ClaimBound
	info.Unmatched = info.Unmatched || ev.Change == apiserver.ClaimUnmatched
	return false
}

// Refusal is why a pod is turned away for one of its claims, before any node is tried.
type Refusal struct {
	// Message is the scheduler's, and is empty if the pod is not turned away.
	Message string
	// Hopeless is set unless a volume is on its way.
	Hopeless bool
}

const unboundImmediate = "pod has unbound immediate PersistentVolumeClaims"

// RefuseForClaims checks the claims of a pod, whose class is as it was created.
func RefuseForClaims(created *cluster.Class, infos []*ClaimInfo) Refusal {
	if created.Blocked != "" {
		return Refusal{created.Blocked, true}
	}
	var refusal Refusal
	for i, info := range infos {
		claim := &created.Claims[i]
		if claim.Key != "" && info.Shared == nil {
			return Refusal{fmt.Sprintf("persistentvolumeclaim %q not found", claim.NameFor("", i)), true}
		}
		claim = cmp.Or(info.Shared, claim)
		if claim.Refusal != "" {
			return Refusal{claim.Refusal, true}
		}
		if claim.BindsAtOnce() && !info.Bound {
			mayMatch := claim.Prebound != nil || claim.Pool != nil && claim.Mismatch == "" && !info.Unmatched
			refusal = Refusal{unboundImmediate, refusal.Hopeless || !mayMatch && !claim.Provisionable()}
		}
	}
	return refusal
}

// resolvedClasses is the classes of pods whose claims have nodes or volumes. Such a pod may retry for days,
// and with a new class each time, every plugin would be asked about every node again.
type resolvedClasses struct {
	classes map[resolvedKey]*cluster.Class
	// Buffers.
	claims  []cluster.Claim
	pins    []cluster.NodeID
	volumes []cluster.VolumeRequest
}

// resolvedKey has the place of the first claim that has one, which tells most classes apart.
type resolvedKey struct {
	created *cluster.Class
	volume  *cluster.PersistentVolume
	node    cluster.NodeID
	volumes int
}

// ResolveClaims returns the class that the plugins see: its claims are where they are known to be,
// and it asks only for the room on disks that is not counted yet.
func (c *Cache) ResolveClaims(created *cluster.Class, infos []*ClaimInfo) *cluster.Class {
	if !slices.ContainsFunc(infos, func(info *ClaimInfo) bool { return info.HasNode || info.Volume != nil || info.Shared != nil }) {
		return created
	}
	r := &c.resolved
	r.claims, r.pins, r.volumes = r.claims[:0], r.pins[:0], r.volumes[:0]
	key := resolvedKey{created: created}
	for i, info := range slices.Backward(infos) {
		if info.HasNode || info.Volume != nil {
			key.volume, key.node = info.Volume, info.claim(&created.Claims[i]).Node
		}
	}
	for i, info := range infos {
		claim := info.claim(&created.Claims[i])
		r.claims = append(r.claims, claim)
		if !claim.OnDisks() {
			continue
		}
		if claim.Selected && !slices.Contains(r.pins, claim.Node) {
			r.pins = append(r.pins, claim.Node)
		}
		if !info.Reserved && !info.Bound {
			r.volumes = append(r.volumes, claim.VolumeRequest)
		}
	}
	key.volumes = len(r.volumes)
	return r.class(key)
}

// claim returns a claim as the plugins see it. Where its volume says where it is, its node no longer matters.
func (info *ClaimInfo) claim(created *cluster.Claim) cluster.Claim {
	claim := *cmp.Or(info.Shared, created)
	claim.Volume = info.Volume
	claim.Bound = info.Bound
	claim.Selected = info.HasNode && info.Volume == nil
	claim.Node = 0
	if claim.Selected {
		claim.Node = info.Node
	}
	return claim
}

// class returns one with the claims, pins and volumes that are in the buffers.
func (r *resolvedClasses) class(key resolvedKey) *cluster.Class {
	const maxClasses = 1 << 14
	for _, known := range [...]*cluster.Class{key.created, r.classes[key]} {
		if known != nil && slices.Equal(known.Claims, r.claims) && slices.Equal(known.Volumes, r.volumes) {
			return known
		}
	}
	if r.classes == nil || len(r.classes) == maxClasses {
		r.classes = map[resolvedKey]*cluster.Class{}
	}
	class := new(*key.created)
	class.Claims = slices.Clone(r.claims)
	class.Pins = slices.Clone(r.pins)
	class.Volumes = slices.Clone(r.volumes)
	r.classes[key] = class
	return class
}
