package generate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	fpga   corev1.ResourceName = "example.com/fpga"
	gpu    corev1.ResourceName = "nvidia.com/gpu"
	pages  corev1.ResourceName = "hugepages-2Mi"
	driver                     = "disk.example.com"
)

var (
	zones     = []string{"a", "a", "b", "b", "c", "d"}
	tiers     = []string{"gold", "silver", "bronze"}
	taintKeys = []string{"dedicated", "spot", "old"}
	// The names under which nodes list images, and the sizes in MiB.
	images = []struct {
		names []string
		size  int64
	}{
		{[]string{"example.com/web:1", "example.com/web@sha256:0123"}, 300},
		{[]string{"example.com/db:latest"}, 900},
		{[]string{"example.com:5000/model:latest"}, 4000},
		{[]string{"example.com/tiny:1"}, 20},
	}
)

func (g *generator) quantity(choices ...string) resource.Quantity {
	return resource.MustParse(oneOf(g, choices...))
}

func (g *generator) addNode(name string) {
	node := corev1.Node{ObjectMeta: meta("", name)}
	node.Labels = map[string]string{corev1.LabelHostname: name, "generation": fmt.Sprint(g.IntN(5))}
	if g.chance(92) {
		node.Labels[corev1.LabelTopologyZone] = oneOf(g, zones...)
	}
	if g.chance(85) {
		node.Labels[corev1.LabelTopologyRegion] = oneOf(g, "north", "north", "north", "south")
	}
	if g.chance(85) {
		node.Labels["rack"] = fmt.Sprint("rack-", g.IntN(5))
	}
	if g.chance(80) {
		node.Labels["tier"] = oneOf(g, tiers...)
	}
	for _, key := range taintKeys {
		if g.chance(14) {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: oneOf(g, "", "yes"), Effect: oneOf(g,
				corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute,
				corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectPreferNoSchedule,
			)})
		}
	}
	node.Spec.Unschedulable = g.chance(5)
	if node.Spec.Unschedulable {
		node.Spec.Taints = append(node.Spec.Taints,
			corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule},
		)
	}
	has := corev1.ResourceList{
		corev1.ResourceCPU:              g.quantity("3920m", "4", "8", "16"),
		corev1.ResourceMemory:           g.quantity("8Gi", "15031204Ki", "32Gi", "64G"),
		corev1.ResourcePods:             g.quantity("4", "8", "110", "110", "110"),
		corev1.ResourceEphemeralStorage: g.quantity("10Gi", "100Gi"),
	}
	if g.chance(40) {
		has[fpga], has[pages] = g.quantity("0", "1", "4"), g.quantity("0", "1Gi")
	}
	if g.chance(30) {
		has[gpu] = g.quantity("1", "8")
	}
	node.Status = corev1.NodeStatus{
		Capacity:    has,
		Allocatable: has,
		Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}
	for _, image := range images {
		if g.chance(40) {
			node.Status.Images = append(node.Status.Images,
				corev1.ContainerImage{Names: image.names, SizeBytes: (image.size + g.Int64N(3)) << 20},
			)
		}
	}
	g.Nodes = append(g.Nodes, node)

	attaches := storagev1.CSINodeDriver{Name: driver, NodeID: name}
	if g.chance(70) {
		attaches.Allocatable = &storagev1.VolumeNodeResources{Count: new(oneOf[int32](g, 1, 1, 2, 3, 25))}
	}
	if g.chance(90) {
		g.CSINodes = append(g.CSINodes,
			storagev1.CSINode{
				ObjectMeta: meta("", name),
				Spec:       storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{attaches}},
			},
		)
	}
}
