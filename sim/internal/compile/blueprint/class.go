package blueprint

import (
	"encoding/binary"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/sim/cluster"
)

const (
	// unset is a request that is missing, which scores differently from one of 0.
	unset = -1
	// What NodeResourcesFit scores for a container with a missing request.
	scoredCPUMilli, scoredMemoryBytes = 100, 200 << 20
	// maxClasses bounds the memory of a workload whose sizes are continuous.
	maxClasses = 1 << 14
)

// oneWriter is the terms of a claim that a scenario or a trace asks for.
var oneWriter = &cluster.ClaimTerms{Modes: cluster.ReadWriteOnce}

// size is what a pod draws. It goes to the pod's first container.
type size struct {
	cpu, memory, gpu int64
	volumes          string // the bytes of each claim as varints, since a map's key cannot hold a slice
}

// classes gives the pods of one template and size the same Class.
type classes struct {
	resources cluster.Resources
	template  *cluster.Template
	storage   []*cluster.StorageClass // of each claim
	// admitted is set if the template's spec is final, and so gets no more defaults.
	admitted bool
	known    map[size]*cluster.Class
	others   map[cluster.Compute]*cluster.Class // by a first container's CPU and memory, each 0 or unset
}

func newClasses(resources cluster.Resources, template *cluster.Template) *classes {
	return &classes{
		resources: resources,
		template:  template,
		known:     map[size]*cluster.Class{},
		others:    map[cluster.Compute]*cluster.Class{},
	}
}

func (c *classes) get(s size) *cluster.Class {
	class := c.known[s]
	if class == nil {
		if len(c.known) == maxClasses {
			clear(c.known)
		}
		class = c.compile(s)
		c.known[s] = class
	}
	return class
}

func (c *classes) compile(s size) *cluster.Class {
	class := c.requests(s.cpu, s.memory)
	class.Requests[cluster.GPU] = s.gpu
	volumes := []byte(s.volumes)
	var claims []cluster.Claim
	for _, storage := range c.storage {
		bytes, n := binary.Varint(volumes)
		request := cluster.VolumeRequest{StorageClass: storage, Bytes: bytes}
		claims = append(claims, cluster.Claim{VolumeRequest: request, ClaimTerms: oneWriter})
		volumes = volumes[n:]
	}
	class.SetClaims(claims)
	return class
}

// requests is byKubernetes, which is slow for sizes that never repeat. Where the
// containers simply add up, it asks only once, with sizes of 0, and adds to that.
func (c *classes) requests(cpu, memory int64) *cluster.Class {
	if spec := c.template.Spec; len(spec.InitContainers) > 0 || spec.Resources != nil {
		return c.byKubernetes(cpu, memory)
	}
	others := cluster.Compute{CPU: min(cpu, 0), Memory: min(memory, 0)}
	if c.others[others] == nil {
		c.others[others] = c.byKubernetes(others.CPU, others.Memory)
	}
	class := new(*c.others[others])
	class.Requests = slices.Clone(class.Requests)
	class.Requests[cluster.CPU] += max(cpu, 0)
	class.Requests[cluster.Memory] += max(memory, 0)
	class.Running.Milli += max(cpu, 0)
	class.Scored.CPU += max(cpu, 0)
	class.Scored.Memory += max(memory, 0)
	return class
}

// byKubernetes leaves init containers, sidecars and overhead to Kubernetes' own arithmetic.
func (c *classes) byKubernetes(cpu, memory int64) *cluster.Class {
	pod := &corev1.Pod{Spec: *c.template.Spec}
	pod.Spec.Containers = slices.Clone(pod.Spec.Containers)
	first := corev1.ResourceList{}
	maps.Copy(first, pod.Spec.Containers[0].Resources.Requests)
	pod.Spec.Containers[0].Resources.Requests = first
	if cpu != unset {
		first[corev1.ResourceCPU] = *resource.NewMilliQuantity(cpu, resource.DecimalSI)
	}
	if memory != unset {
		first[corev1.ResourceMemory] = *resource.NewQuantity(memory, resource.BinarySI)
	}

	if pod.Spec.Resources != nil && !c.admitted {
		pod.Spec.Resources = pod.Spec.Resources.DeepCopy()
		admit.DefaultPodResources(&pod.Spec)
	}
	class := &cluster.Class{Template: c.template, Requests: make(cluster.Amounts, len(c.resources))}
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	for r, name := range c.resources {
		class.Requests[r] = requests.Name(corev1.ResourceName(name), resource.DecimalSI).Value()
	}
	class.Requests[cluster.CPU] = requests.Cpu().MilliValue()
	class.Requests[cluster.Pods] = 1

	class.Running = RunningCPU(&pod.Spec)
	class.Scored = scored(pod, false)
	if pod.Spec.Resources != nil {
		class.ByContainers = new(scored(pod, true))
	}
	return class
}

func scored(pod *corev1.Pod, containersOnly bool) cluster.Compute {
	requests := resourcehelper.PodRequests(
		pod,
		resourcehelper.PodResourcesOptions{SkipPodLevelResources: containersOnly, NonMissingContainerRequests: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(scoredCPUMilli, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(scoredMemoryBytes, resource.BinarySI),
		}},
	)
	return cluster.Compute{CPU: requests.Cpu().MilliValue(), Memory: requests.Memory().Value()}
}
