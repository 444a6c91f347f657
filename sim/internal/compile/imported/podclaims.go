package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ksim/ksim/sim/cluster"
)

// podClaims is the claims of a pod. Those that have names come first, and a StatefulSet's own are first among them.
type podClaims struct {
	all      []cluster.Claim
	borrowed []*claim
	// blocked is the scheduler's message if a claim never exists.
	blocked string
}

// templatedClaims returns the claims that a StatefulSet gives one of its pods, as it would create them.
func (im *Import) templatedClaims(o *owner, ordinal int) (claims podClaims) {
	for i := range o.claims {
		template := &o.claims[i]
		key := name{o.namespace, template.Name + "-" + o.name.name + "-" + strconv.Itoa(ordinal)}
		spec := im.compileSpec(o.name, &template.Spec)
		spec.Key = key.String()
		c := im.claimNamed(key)
		if c.spec == nil {
			im.prebind(c, &spec)
			c.spec = &spec
			if c.volume != nil { // It was known only as the name that a volume is reserved for.
				im.claimOrder = append(im.claimOrder, c)
			}
		}
		c.usedBy = o
		if c.stored == nil {
			spec = *c.spec
		}
		claims.all = append(claims.all, spec)
		claims.borrowed = append(claims.borrowed, c)
	}
	return claims
}

// foreseeClaims makes the claims that StatefulSets can create known, since other pods may name them.
func (im *Import) foreseeClaims() {
	for _, o := range im.owners {
		if len(o.claims) > 0 {
			for ordinal := range im.mostOrdinals(o) {
				im.templatedClaims(o, ordinal)
			}
		}
	}
}

// claimsOf looks up the claims of a pod, or of a controller's template.
func (im *Import) claimsOf(t podTemplate) podClaims {
	claims := t.templated
	var own []cluster.Claim
	for _, v := range t.spec.Volumes {
		switch {
		case v.PersistentVolumeClaim != nil:
			im.borrow(&claims, t, name{t.namespace, v.PersistentVolumeClaim.ClaimName})
		case v.Ephemeral == nil || v.Ephemeral.VolumeClaimTemplate == nil:
		case t.isStored && im.storedClaim(name{t.namespace, t.name.name + "-" + v.Name}) != nil:
			key := name{t.namespace, t.name.name + "-" + v.Name}
			im.claims[key].isEphemeral = true
			im.borrow(&claims, t, key)
		case t.spec.NodeName == "":
			spec := im.compileSpec(t.name, &v.Ephemeral.VolumeClaimTemplate.Spec)
			spec.Suffix = v.Name
			own = append(own, spec)
		}
	}
	claims.all = append(claims.all, own...)
	return claims
}

func (im *Import) borrow(claims *podClaims, t podTemplate, key name) {
	c := im.claims[key]
	isPlaced := t.spec.NodeName != ""
	if isPlaced && im.storedClaim(key) == nil {
		im.warn(t.name, "the pod's claim is not in the import, so nothing holds the pod to where its volume is")
	}
	switch {
	case c != nil && c.spec != nil:
		if !slices.Contains(claims.borrowed, c) {
			c.usedBy = cmp.Or(c.usedBy, t.owner)
			claims.borrowed = append(claims.borrowed, c)
			claims.all = append(claims.all, c.asCreated())
		}
	case !isPlaced:
		claims.blocked = cmp.Or(claims.blocked, fmt.Sprintf("persistentvolumeclaim %q not found", key.name))
	}
}

// asCreated leaves out the claim's node, which the scheduler learns from its watch.
func (c *claim) asCreated() cluster.Claim {
	spec := *c.spec
	spec.Selected = false
	spec.Node = 0
	return spec
}

// attached describes the claims that are not on disks, as they are at the start.
func (claims podClaims) attached() (all []cluster.AttachedVolume) {
	for i, spec := range claims.all {
		a := cluster.AttachedVolume{Driver: spec.Provisioner, OnePod: spec.Modes&cluster.ReadWriteOncePod != 0}
		nodes := spec.Allowed
		if i < len(claims.borrowed) && claims.borrowed[i].stored != nil {
			a.Claim = spec.Key
			if volume := claims.borrowed[i].bound; volume != nil {
				a.Bound, a.Driver, a.Zones = true, volume.Driver, volume.Zones
				nodes = volume.Affinity
			}
		}
		if nodes != nil {
			a.Nodes = nodes.Selector
		}
		if a.Bound || !spec.OnDisks() {
			all = append(all, a)
		}
	}
	return all
}
