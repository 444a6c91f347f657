package imported

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
)

// ClusterNodes converts the nodes. The groups name each cluster.Group.
func (im *Import) ClusterNodes(resources cluster.Resources, groups []string) []cluster.Node {
	limits := map[string]map[string]int{}
	for _, n := range im.CSINodes {
		limits[n.Name] = map[string]int{}
		for _, driver := range n.Spec.Drivers {
			if a := driver.Allocatable; a != nil && a.Count != nil {
				limits[n.Name][driver.Name] = int(*a.Count)
			}
		}
	}
	var nodes []cluster.Node
	for i := range im.Nodes {
		n := &im.Nodes[i]
		node := cluster.Node{
			Name:         n.Name,
			Pool:         Name,
			Labels:       n.Labels,
			Annotations:  n.Annotations,
			Taints:       n.Spec.Taints,
			AttachLimits: limits[n.Name],
			Disks:        im.disksOf(n, groups),
			Zone:         cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone]),
			Images:       map[string]int64{},
			Allocatable:  make(cluster.Amounts, len(resources)),
		}
		node.Spot = nodelabel.IsSpot(n.Labels)
		for r, resource := range resources {
			amount := n.Status.Allocatable[corev1.ResourceName(resource)]
			node.Allocatable[r] = amount.Value()
		}
		node.Allocatable[cluster.CPU] = n.Status.Allocatable.Cpu().MilliValue()
		node.Allocatable[cluster.GPU] = 0
		for _, image := range n.Status.Images {
			for _, imageName := range image.Names {
				node.Images[imageName] = image.SizeBytes
			}
		}
		if n.Spec.Unschedulable {
			node.Initial = cluster.Cordoned
		}
		if slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }) {
			im.warn(nameOf(&n.ObjectMeta), "a NoExecute taint keeps new pods off, but evicts none that is there")
		}
		nodes = append(nodes, node)
	}
	return nodes
}
