package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/csidrivers"
	"github.com/ksim/ksim/sim/internal/requirement"
)

// Follows volumetopology.go, and pkg/scheduling/volumeusage.go.

// volumeChoices lists the ways in which a node can suit a pod's claims. The room on its disks plays no part.
func (s *Solver) volumeChoices(class *cluster.Class) []*requirement.Set {
	if len(class.Claims) == 0 {
		return s.anywhere
	}
	if known := s.choices[class]; known != nil {
		return known
	}
	choices := []requirement.Set{nil}
	for i := range class.Claims {
		choices = combine(choices, s.placesOf(&class.Claims[i]))
	}
	for _, choice := range choices {
		s.choices[class] = append(s.choices[class], s.intern(choice))
	}
	return s.choices[class]
}

func combine(choices, more []requirement.Set) (combined []requirement.Set) {
	if len(more) == 0 {
		return choices
	}
	for _, choice := range choices {
		for _, other := range more {
			combined = append(combined, choice.And(other...))
		}
	}
	return combined
}

// placesOf lists where a claim can be used. It is empty for anywhere.
func (s *Solver) placesOf(claim *cluster.Claim) []requirement.Set {
	onHost := func(node cluster.NodeID) []requirement.Set {
		return []requirement.Set{{requirement.In(corev1.LabelHostname, s.slots[node].Labels[corev1.LabelHostname])}}
	}
	switch volume := claim.Volume; {
	case !claim.Bound:
		return s.alternatives(claim.Allowed, false)
	case volume == nil:
		return onHost(claim.Node)
	case volume.Name != "":
		return s.alternatives(volume.Affinity, isHostIgnored(volume))
	case volume.Scope == cluster.NodeScope && !isHostIgnored(volume):
		return onHost(volume.Node)
	case volume.Scope == cluster.ZoneScope && volume.Zone != "":
		return []requirement.Set{{requirement.In(corev1.LabelTopologyZone, volume.Zone)}}
	}
	return nil
}

// isHostIgnored picks the volumes of the kinds local and hostPath. Karpenter takes it that their pods can move.
func isHostIgnored(volume *cluster.PersistentVolume) bool {
	driver, _ := csidrivers.Find(volume.Driver)
	return volume.Scope == cluster.NodeScope && (volume.Driver == "" || driver.MakesHostPaths)
}

func (s *Solver) alternatives(topology *cluster.Topology, ignoresHost bool) (sets []requirement.Set) {
	if topology == nil {
		return nil
	}
	for _, term := range topology.Selector.NodeSelectorTerms {
		expressions := slices.Clone(term.MatchExpressions)
		for i := range expressions { // A cloud provider teaches Karpenter its drivers' names for a zone.
			if slices.Contains(s.zoneLabels, expressions[i].Key) {
				expressions[i].Key = corev1.LabelTopologyZone
			}
		}
		if ignoresHost {
			expressions = slices.DeleteFunc(expressions, isAboutHost)
		}
		if len(term.MatchExpressions) > 0 {
			sets = append(sets, requirement.New(expressions...))
		}
	}
	return sets
}

// exceedsAttachLimit reports whether one more pod would give a node too many volumes of some driver.
func (n *Node) exceedsAttachLimit(class *cluster.Class) bool {
	if len(class.Claims) == 0 || len(n.AttachLimits) == 0 || !n.IsInitialized {
		return false
	}
	attached := map[string]int{}
	isCounted := map[string]bool{}
	count := func(class *cluster.Class) {
		for i := range class.Claims {
			if claim := &class.Claims[i]; claim.Key == "" || !isCounted[claim.Key] {
				isCounted[claim.Key] = true
				attached[claim.Driver()]++
			}
		}
	}
	count(class)
	for _, p := range slices.Concat(n.Pods, n.guests) {
		count(p.Class)
	}
	for driver, limit := range n.AttachLimits { // The order makes no difference.
		if attached[driver] > limit {
			return true
		}
	}
	return false
}
