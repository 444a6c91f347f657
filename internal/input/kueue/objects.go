// Package kueue has Kueue's objects as manifests spell them.
// One type serves v1beta1 and v1beta2, and Complete moves what has an older spelling to the newer one.
//
// Follows apis/kueue and apis/config of Kueue v0.19.2.
package kueue

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/document"
)

// The API groups.
const (
	Group       = "kueue.x-k8s.io"
	ConfigGroup = "config." + Group
)

// What Kueue reads of a Job.
const (
	QueueLabel               = Group + "/queue-name"
	PriorityClassLabel       = Group + "/priority-class"
	MinParallelismAnnotation = Group + "/job-min-parallelism"
)

// LocalQueueLabel is what Kueue gives the pods of a Job that it has admitted.
const LocalQueueLabel = Group + "/local-queue-name"

// DefaultLocalQueue takes the new Jobs of its namespace that name no queue.
const DefaultLocalQueue = "default"

// Unmodelled lists the labels and annotations by which a Job, or its pod template, asks for what ksim lacks.
var Unmodelled = []string{
	Group + "/max-exec-time-seconds", Group + "/prebuilt-workload-name", Group + "/elastic-job",
	Group + "/admission-gated-by", Group + "/job-completions-equal-parallelism",
	Group + "/podset-required-topology", Group + "/podset-preferred-topology",
	Group + "/podset-unconstrained-topology", Group + "/podset-slice-required-topology",
}

// Objects is all that an import has of Kueue. No cohort is its own ancestor.
type Objects struct {
	Flavors         []ResourceFlavor
	ClusterQueues   []ClusterQueue
	LocalQueues     []LocalQueue
	Cohorts         []Cohort
	PriorityClasses []WorkloadPriorityClass
	Workloads       []Workload
	// Configurations has at most one.
	Configurations []Configuration
}

// Meta is what every object starts with.
type Meta struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
}

type unread = document.Unread

// ResourceFlavor is a kind of node.
type ResourceFlavor struct {
	Meta `json:",inline"`
	Spec FlavorSpec `json:"spec"`
}

// FlavorSpec says which nodes a flavor stands for.
type FlavorSpec struct {
	NodeLabels   map[string]string   `json:"nodeLabels"`
	NodeTaints   []corev1.Taint      `json:"nodeTaints"`
	Tolerations  []corev1.Toleration `json:"tolerations"`
	TopologyName string              `json:"topologyName"`
}

// ClusterQueue is quota, and the policies by which Jobs get it.
type ClusterQueue struct {
	Meta   `json:",inline"`
	Spec   ClusterQueueSpec `json:"spec"`
	Status unread           `json:"status"`
}

// ClusterQueueSpec is the spec of a ClusterQueue. A policy that is empty has its default.
type ClusterQueueSpec struct {
	Share             `json:",inline"`
	CohortName        string                `json:"cohortName"`
	QueueingStrategy  string                `json:"queueingStrategy"`
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
	FlavorFungibility FlavorFungibility     `json:"flavorFungibility"`
	Preemption        Preemption            `json:"preemption"`
	StopPolicy        StopPolicy            `json:"stopPolicy"`

	AdmissionChecksStrategy   *unread `json:"admissionChecksStrategy"`
	ConcurrentAdmissionPolicy *unread `json:"concurrentAdmissionPolicy"`
	AdmissionScope            struct {
		AdmissionMode string `json:"admissionMode"`
	} `json:"admissionScope"`

	// These are v1beta1's.
	Cohort          string   `json:"cohort"`
	AdmissionChecks []string `json:"admissionChecks"`
}

// Complete gives the fields that v1beta2 has renamed their new names.
func (s *ClusterQueueSpec) Complete() {
	s.CohortName = cmp.Or(s.CohortName, s.Cohort)
	if s.FlavorFungibility.WhenCanBorrow == "Borrow" {
		s.FlavorFungibility.WhenCanBorrow = MayStopSearch
	}
	if s.FlavorFungibility.WhenCanPreempt == "Preempt" {
		s.FlavorFungibility.WhenCanPreempt = MayStopSearch
	}
}

// StopPolicy says whether a queue admits Jobs.
type StopPolicy string

// IsStopped reports whether the queue admits none.
func (p StopPolicy) IsStopped() bool { return p != "" && p != "None" }

// Share is what a ClusterQueue and a Cohort both have.
type Share struct {
	ResourceGroups []ResourceGroup `json:"resourceGroups"`
	FairSharing    FairSharing     `json:"fairSharing"`
}

// FairSharing holds a weight, which is 1 if it is absent.
type FairSharing struct {
	Weight *resource.Quantity `json:"weight"`
}

// ResourceGroup is resources that one flavor must serve together.
type ResourceGroup struct {
	CoveredResources []corev1.ResourceName `json:"coveredResources"`
	Flavors          []FlavorQuotas        `json:"flavors"`
}

// FlavorQuotas has a quota for each covered resource, in their order.
type FlavorQuotas struct {
	Name      string  `json:"name"`
	Resources []Quota `json:"resources"`
}

// Quota is that of one flavor and resource.
type Quota struct {
	Name           corev1.ResourceName `json:"name"`
	NominalQuota   *resource.Quantity  `json:"nominalQuota"`
	BorrowingLimit *resource.Quantity  `json:"borrowingLimit"`
	LendingLimit   *resource.Quantity  `json:"lendingLimit"`
}

// The choices at a flavor that needs borrowing or preemption.
const (
	MayStopSearch = "MayStopSearch"
	TryNextFlavor = "TryNextFlavor"
)

// FlavorFungibility says when the search for a flavor stops.
type FlavorFungibility struct {
	WhenCanBorrow  string `json:"whenCanBorrow"`
	WhenCanPreempt string `json:"whenCanPreempt"`
	Preference     string `json:"preference"`
}

// Preemption says which Jobs may be evicted.
type Preemption struct {
	ReclaimWithinCohort string             `json:"reclaimWithinCohort"`
	WithinClusterQueue  string             `json:"withinClusterQueue"`
	BorrowWithinCohort  BorrowWithinCohort `json:"borrowWithinCohort"`
}

// BorrowWithinCohort says which Jobs may be evicted for one that borrows.
type BorrowWithinCohort struct {
	Policy               string `json:"policy"`
	MaxPriorityThreshold *int32 `json:"maxPriorityThreshold"`
}

// LocalQueue is a namespace's name for a ClusterQueue.
type LocalQueue struct {
	Meta   `json:",inline"`
	Spec   LocalQueueSpec `json:"spec"`
	Status unread         `json:"status"`
}

// LocalQueueSpec is the spec of a LocalQueue.
type LocalQueueSpec struct {
	ClusterQueue string     `json:"clusterQueue"`
	StopPolicy   StopPolicy `json:"stopPolicy"`
	// FairSharing counts only where a ClusterQueue orders by past usage.
	FairSharing unread `json:"fairSharing"`
}

// Cohort is queues and cohorts that share quota.
type Cohort struct {
	Meta   `json:",inline"`
	Spec   CohortSpec `json:"spec"`
	Status unread     `json:"status"`
}

// CohortSpec is the spec of a Cohort.
type CohortSpec struct {
	Share      `json:",inline"`
	ParentName string `json:"parentName"`
	// Parent is v1alpha1's.
	Parent string `json:"parent"`
}

// Complete gives the parent its present name.
func (s *CohortSpec) Complete() { s.ParentName = cmp.Or(s.ParentName, s.Parent) }

// WorkloadPriorityClass is a priority in queues, which pods do not get.
type WorkloadPriorityClass struct {
	Meta        `json:",inline"`
	Value       *int32 `json:"value"`
	Description unread `json:"description"`
}

// Workload is Kueue's record of a Job.
type Workload struct {
	Meta   `json:",inline"`
	Spec   WorkloadSpec `json:"spec"`
	Status struct {
		Admission  *Admission `json:"admission"`
		Conditions []struct {
			Type   string `json:"type"`
			Status string `json:"status"`
		} `json:"conditions"`
	} `json:"status"`
}

// IsFinished reports whether its Job has ended.
func (w *Workload) IsFinished() bool {
	for _, c := range w.Status.Conditions {
		if c.Type == "Finished" && c.Status == string(metav1.ConditionTrue) {
			return true
		}
	}
	return false
}

// WorkloadSpec is a Job as it was before its admission.
type WorkloadSpec struct {
	PodSets   []PodSet `json:"podSets"`
	QueueName string   `json:"queueName"`
	Priority  *int32   `json:"priority"`
	// Active is false once someone has taken it out of its queue.
	Active *bool `json:"active"`

	PriorityClassRef            unread `json:"priorityClassRef"`
	PriorityClassName           unread `json:"priorityClassName"`
	PriorityClassSource         unread `json:"priorityClassSource"`
	MaximumExecutionTimeSeconds unread `json:"maximumExecutionTimeSeconds"`
	PreemptionGates             unread `json:"preemptionGates"`
}

// PodSet is pods of one template. A Job has one set.
type PodSet struct {
	Name            unread                 `json:"name"`
	Template        corev1.PodTemplateSpec `json:"template"`
	Count           int32                  `json:"count"`
	MinCount        *int32                 `json:"minCount"`
	TopologyRequest unread                 `json:"topologyRequest"`
}

// Admission is the quota that a Workload holds.
type Admission struct {
	PodSetAssignments []struct {
		Flavors map[corev1.ResourceName]string `json:"flavors"`
	} `json:"podSetAssignments"`
}
