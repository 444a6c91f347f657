// Package imported turns imported Kubernetes objects into a run's nodes, templates,
// controllers and state at time 0.
package imported

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	helpers "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Name is the workload of everything imported, and the pool of its nodes.
const Name = "imported"

// Import is one run's reading of a cluster.
type Import struct {
	*source.Cluster
	scenario *scenario.Scenario
	storage
	doubts map[string][]string // the objects that each warning concerns

	// The rest is set by Compile.
	shop     *blueprint.Shop
	workload cluster.WorkloadID
	draws    engine.Key
	nodeIDs  map[string]cluster.NodeID
	classes  map[string]*cluster.Class
	selectors
}

// New begins an import.
func New(objects *source.Cluster, sc *scenario.Scenario) *Import {
	im := &Import{Cluster: objects, scenario: sc, doubts: map[string][]string{}, classes: map[string]*cluster.Class{}}
	im.indexStorage()
	im.indexSelectors()
	return im
}

// name tells objects of one kind apart.
type name struct{ namespace, name string }

func nameOf(meta *metav1.ObjectMeta) name { return name{meta.Namespace, meta.Name} }

func (n name) String() string { return strings.TrimPrefix(n.namespace+"/"+n.name, "/") }

func (im *Import) warn(about name, problem string) {
	if !slices.Contains(im.doubts[problem], about.String()) {
		im.doubts[problem] = append(im.doubts[problem], about.String())
	}
}

// Warnings names what the import holds that a run does not model.
func (im *Import) Warnings() []string {
	warnings := slices.Clone(im.Cluster.Warnings)
	for _, problem := range slices.Sorted(maps.Keys(im.doubts)) {
		objects := im.doubts[problem]
		which := objects[0]
		if len(objects) > 1 {
			which += fmt.Sprintf(" and %d more", len(objects)-1)
		}
		warnings = append(warnings, fmt.Sprintf("import: %s: %s", which, problem))
	}
	return warnings
}

// ResourceNames lists the resources that some imported pod or controller asks for.
func (im *Import) ResourceNames() []string {
	names := map[string]bool{}
	add := func(spec *corev1.PodSpec) {
		for resource := range helpers.PodRequests(&corev1.Pod{Spec: *spec}, helpers.PodResourcesOptions{}) {
			names[string(resource)] = true
		}
	}
	// A score may count ephemeral storage even where no pod asks for it.
	if slices.ContainsFunc(im.Nodes, func(n corev1.Node) bool { return !n.Status.Allocatable.StorageEphemeral().IsZero() }) {
		names[string(corev1.ResourceEphemeralStorage)] = true
	}
	for i := range im.Pods {
		add(&im.Pods[i].Spec)
	}
	for _, owner := range im.owners() {
		add(&owner.template.Spec)
	}
	return slices.Sorted(maps.Keys(names))
}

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
			Name: n.Name, Pool: Name, Labels: n.Labels, Taints: n.Spec.Taints, AttachLimits: limits[n.Name], Disks: im.disks(n, groups),
			Zone:   cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone]),
			Images: map[string]int64{}, Allocatable: make(cluster.Amounts, len(resources)),
		}
		for r, resource := range resources {
			amount := n.Status.Allocatable[corev1.ResourceName(resource)]
			node.Allocatable[r] = amount.Value()
		}
		node.Allocatable[cluster.CPU], node.Allocatable[cluster.GPU] = n.Status.Allocatable.Cpu().MilliValue(), 0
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
