// Package allocation resolves the resources that a plugin is told to score.
//
// Follows pkg/scheduler/framework/plugins/noderesources/resource_allocation.go, v1.37.
package allocation

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Spec is a resource as arguments name it. A weight of 0 means 1.
type Spec struct {
	Name   string `key:"name" required:""`
	Weight int64  `key:"weight" min:"0" max:"100"`
}

// Resource is a Spec that the cluster knows.
type Resource struct {
	ID     cluster.Resource
	Weight int64
	// onRequest is set if the resource counts only for pods that request it.
	// That is so for all but CPU, memory and ephemeral storage.
	onRequest bool
}

// Counts reports whether the resource takes part in a node's score for a pod.
func (r Resource) Counts(pod *plugins.Pod, node cluster.Cell) bool {
	return node.Allocatable > 0 && (!r.onRequest || pod.Requests[r.ID] > 0)
}

// Resolve looks up the specs under an argument's key. None means CPU and memory.
func Resolve(env plugins.Env, key string, specs []Spec) []Resource {
	if len(specs) == 0 {
		specs = []Spec{{Name: "cpu"}, {Name: "memory"}}
	}
	var resources []Resource
	for i, spec := range specs {
		id, known := env.View.Resources().Find(spec.Name)
		if !known && spec.Name == "nvidia.com/gpu" {
			id, known = env.View.Resources().Find("gpu")
		}
		if !known || id == cluster.Pods {
			env.Args.Warnf(fmt.Sprintf("%s.%d.name", key, i),
				"%q is not a resource that these nodes are scored by, so it has no effect", spec.Name)
			continue
		}
		always := id == cluster.CPU || id == cluster.Memory || spec.Name == string(corev1.ResourceEphemeralStorage)
		resources = append(resources, Resource{ID: id, Weight: max(1, spec.Weight), onRequest: !always})
	}
	return resources
}

// IsDefault reports whether the resources are CPU and memory at weight 1, for which plugins have a faster loop.
func IsDefault(resources []Resource) bool {
	return slices.Equal(resources, []Resource{{ID: cluster.CPU, Weight: 1}, {ID: cluster.Memory, Weight: 1}})
}
