package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// WorkloadID indexes a run's workloads, traces included.
type WorkloadID int32

// TemplateID numbers a run's pod specs from 0. Templates that differ only in their labels may share one.
type TemplateID int32

// Template is what the pods of one workload share, whatever their sizes.
type Template struct {
	ID              TemplateID
	Workload        WorkloadID
	Namespace       string
	Labels          map[string]string
	Spec            *corev1.PodSpec
	Priority        int32
	NamespaceLabels map[string]string
	// Annotations has only those that an autoscaler acts on.
	Annotations map[string]string
	// Peers selects the pods of the same Services and controller, for the default spread. It may be nil.
	Peers   labels.Selector
	Budgets []*Budget
	// GatedFor is how long the pods keep their scheduling gates. Negative is for ever.
	GatedFor time.Duration
	// Attached is the imported claims that are not on disks, as they were at the start. Class.Claims follows the run.
	Attached []AttachedVolume
	// Blocked says why a claim keeps the pods from being scheduled at all, if one does.
	Blocked string
	// App names a group of a trace's pods. No node that holds one of these pods may
	// hold more than MaxPerNode of the group, unless that is 0.
	App        string
	MaxPerNode int
	// NamedNode is set if the pods name their node, and so bypass the scheduler.
	NamedNode *NodeID
	// GPUModels lists the models that the pods accept. Empty means any.
	GPUModels []string
	// Fills marks the pods of a packing experiment. One that fits nowhere is not tried again.
	Fills bool
}

// Class is a Template with sizes. The scheduler cannot tell its pods apart, so
// what it works out for one of them holds for the next.
type Class struct {
	*Template
	Requests Amounts
	// Scored is what NodeResourcesFit scores: it gives a container that asks for no
	// CPU or memory a default amount.
	Scored Compute
	// ByContainers is Scored without spec.resources. It is nil if the pods have none.
	ByContainers *Compute
	// Running is the CPU request that an HPA goes by.
	Running RunningCPU
	// Claims lists all of a pod's claims.
	Claims []Claim
	// Of those OnDisks, Volumes lists the ones that still need room. Pins lists the nodes that the
	// others have: a pod with one must go there, and a pod with more can go nowhere.
	Volumes []VolumeRequest
	Pins    []NodeID
}

// RunningCPU is what the containers that keep running request. Overhead and plain init containers do not count.
type RunningCPU struct {
	Milli int64
	// IsPartial is set if one of those containers has no request for CPU.
	IsPartial bool
}

// Arriving returns what NodeResourcesFit scores for a pod that has no node yet.
// Until then, kube-scheduler leaves the requests of the whole pod out of it.
func (c *Class) Arriving() Compute {
	if c.ByContainers != nil {
		return *c.ByContainers
	}
	return c.Scored
}

// Compute is an amount of CPU and of memory.
type Compute struct{ CPU, Memory int64 }
