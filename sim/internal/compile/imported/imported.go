// Package imported turns imported Kubernetes objects into a run's nodes, templates,
// controllers and state at time 0.
package imported

import (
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
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Name is the workload of everything imported, and the pool of its nodes.
const Name = "imported"

// Import is one run's reading of a cluster.
type Import struct {
	*source.Cluster
	storage
	selectors
	queues
	scenario *scenario.Scenario
	owners   []*owner
	ownerOf  map[*corev1.Pod]*owner
	// total is the workload that all others of the import add up to. It also has the pods with no controller.
	total *workload.Workload
	// doubts lists the objects that each warning concerns.
	doubts map[string]*concerned
	// doubted numbers those objects, so that a warning about every pod takes little memory.
	doubted map[name]int32
	// latestSpec is by owner. The next pod of one is most often like the last.
	latestSpec map[*owner]*compiledSpec

	// The rest is set by CompileStorage and Compile.
	templates *blueprint.Compiler
	draws     engine.Key
	nodeIDs   map[string]cluster.NodeID
	classes   map[string]*cluster.Class
	// isImported has the nodes that are, once something has asked.
	isImported map[cluster.NodeID]bool
	// running lists the owners that the run has, and pods the pods.
	running []*owner
	pods    []pod
}

// concerned is the objects that a warning is about.
type concerned struct {
	first name
	// numbers are those of doubted. One may stand twice.
	numbers []int32
}

// New begins an import.
func New(objects *source.Cluster, sc *scenario.Scenario) *Import {
	im := &Import{Cluster: objects, scenario: sc, doubts: map[string]*concerned{}, classes: map[string]*cluster.Class{}}
	im.doubted = map[name]int32{}
	im.latestSpec = map[*owner]*compiledSpec{}
	im.indexStorage()
	im.indexSelectors()
	im.indexQueues()
	im.listOwners()
	im.ownerOf = map[*corev1.Pod]*owner{}
	im.findOwners()
	im.findCronJobs()
	im.warnOfLostRecords()
	return im
}

// name tells objects of one kind apart.
type name struct{ namespace, name string }

func nameOf(meta *metav1.ObjectMeta) name { return name{meta.Namespace, meta.Name} }

func (n name) String() string { return strings.TrimPrefix(n.namespace+"/"+n.name, "/") }

func (im *Import) warn(about name, problem string) {
	objects := im.doubts[problem]
	if objects == nil {
		objects = &concerned{first: about}
		im.doubts[problem] = objects
	}
	number, known := im.doubted[about]
	if !known {
		number = int32(len(im.doubted))
		im.doubted[about] = number
	}
	objects.numbers = append(objects.numbers, number)
}

// Warn adds a warning about an object that has no namespace. Objects with the same problem share one line.
func (im *Import) Warn(object, problem string) { im.warn(name{name: object}, problem) }

// warnOfUnmodelled gives each field a warning of its own, so that a thousand pods with one field make one line.
func (im *Import) warnOfUnmodelled(about name, spec *compiledSpec) {
	for _, problem := range spec.unmodelled {
		im.warn(about, problem)
	}
}

// Warnings names what the import holds that a run does not model.
func (im *Import) Warnings() []string {
	warnings := slices.Clone(im.Cluster.Warnings)
	for _, problem := range slices.Sorted(maps.Keys(im.doubts)) {
		objects := im.doubts[problem]
		which := objects.first.String()
		if count := len(slices.Compact(slices.Sorted(slices.Values(objects.numbers)))); count > 1 {
			which += fmt.Sprintf(" and %d more", count-1)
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
	for _, owner := range im.owners {
		add(&owner.template.Spec)
	}
	return slices.Sorted(maps.Keys(names))
}
