package cluster

import corev1 "k8s.io/api/core/v1"

// AttachedVolume is an imported claim that is not local. It limits where its pod may go.
type AttachedVolume struct {
	// Claim is NAMESPACE/NAME, or empty for a claim that each pod gets for itself.
	Claim string
	// Driver is the CSI driver whose attach limit it counts against, if any.
	Driver string
	// Nodes selects where the volume can be reached, or if it is not Bound, be made. Nil is everywhere.
	Nodes *corev1.NodeSelector
	Bound bool
	// Zones holds the values that the volume allows for each of the ZoneLabels that it has.
	Zones map[string][]string
	// OnePod is set for the access mode ReadWriteOncePod.
	OnePod bool
}

// ZoneLabels lists the labels that say where a node or volume is. Each old one comes just before its successor.
func ZoneLabels() []string {
	return []string{
		corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone,
		corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion,
	}
}
