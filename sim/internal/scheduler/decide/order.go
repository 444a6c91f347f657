package decide

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
)

// place is a zone. Two regions may each have one of the same name.
type place struct{ region, zone string }

// placeOf prefers the old labels, as kube-scheduler does.
func placeOf(node *cluster.Node) place {
	return place{
		cmp.Or(node.Labels[corev1.LabelFailureDomainBetaRegion], node.Labels[corev1.LabelTopologyRegion]),
		cmp.Or(node.Labels[corev1.LabelFailureDomainBetaZone], node.Zone),
	}
}

// searchOrder deals the nodes that are present from each zone in turn, so that a
// sample covers every zone.
func searchOrder(view *cluster.View) []cluster.NodeID {
	var zones [][]cluster.NodeID
	index := map[place]int{}
	for i, node := range view.Nodes() {
		if view.Status(cluster.NodeID(i))&cluster.Absent != 0 {
			continue
		}
		at := placeOf(&node)
		zone, known := index[at]
		if !known {
			zone, index[at] = len(zones), len(zones)
			zones = append(zones, nil)
		}
		zones[zone] = append(zones[zone], cluster.NodeID(i))
	}
	var order []cluster.NodeID
	for len(zones) > 0 {
		left := zones[:0]
		for _, zone := range zones {
			order = append(order, zone[0])
			if len(zone) > 1 {
				left = append(left, zone[1:])
			}
		}
		zones = left
	}
	return order
}

// enoughNodes returns how many feasible nodes end a search.
func enoughNodes(nodes, percentage int) int {
	if percentage == 0 {
		percentage = max(5, 50-nodes/125)
	}
	return min(nodes, max(100, nodes*percentage/100))
}
