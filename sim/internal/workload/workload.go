// Package workload is the one model of a run's work. The scenario's own workloads, its traces and its import
// are all compiled to it, so that no actor has to know where a pod came from.
package workload

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/packing"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// Model is all of a run's work.
type Model struct {
	// Workloads is indexed by cluster.WorkloadID.
	Workloads []*Workload
	// Streams is what users submit during the run.
	Streams []Stream

	// These are the objects that controllers look after, whether they are submitted or imported.
	Deployments, StatefulSets, DaemonSets []*Set
	CronJobs                              []*CronJob
	Topologies                            []*Topology
	Storage                               Storage
	// Pools is empty without Cluster Autoscaler, and Karpenter is nil without that.
	Pools     []*Pool
	Karpenter *Karpenter
	// Admission is nil if every Job may have its pods at once.
	Admission      *Admission
	ResourceQuotas []corev1.ResourceQuota
}

// Add adds a workload, which has no work yet.
func (m *Model) Add(name string) *Workload {
	w := &Workload{ID: cluster.WorkloadID(len(m.Workloads)), Name: name}
	m.Workloads = append(m.Workloads, w)
	return w
}

// AddSet adds a set to the list of its kind.
func (m *Model) AddSet(set *Set) {
	switch set.Kind {
	case scenario.KindDeployment:
		m.Deployments = append(m.Deployments, set)
	case scenario.KindStatefulSet:
		m.StatefulSets = append(m.StatefulSets, set)
	default:
		m.DaemonSets = append(m.DaemonSets, set)
	}
}

// Sets lists the Deployments, StatefulSets and DaemonSets.
func (m *Model) Sets() []*Set { return slices.Concat(m.Deployments, m.StatefulSets, m.DaemonSets) }

// Reported names the workloads whose metrics every result has, by their IDs. Imported controllers come after them.
func (m *Model) Reported() []string {
	var names []string
	for _, w := range m.Workloads {
		if w.Total == nil {
			names = append(names, w.Name)
		}
	}
	return names
}

// HasJobs reports whether any Job can exist in the run.
func (m *Model) HasJobs() bool {
	for _, w := range m.Workloads {
		if w.Jobs != nil {
			return true
		}
	}
	return false
}

// Workload is what an event targets and a metric covers: a [workloads.NAME] table, a trace,
// an imported controller, or the rest of the import.
type Workload struct {
	ID   cluster.WorkloadID
	Name string
	// Total is the workload whose metrics include this one's, and whose name its rows carry.
	// It is nil but for an imported controller.
	Total *Workload
	// Sets has an entry for each copy.
	Sets []cluster.SetID
	// Jobs is nil for a workload that makes none.
	Jobs      *state.JobTemplate
	IsCronJob bool
	// Sized lists the requests that its keys add to its pods' first container.
	Sized []corev1.ResourceName
}

// Reported returns the workload that rows name: the Total, if there is one.
func (w *Workload) Reported() *Workload { return cmp.Or(w.Total, w) }

// Asks says whether any pod of a workload requests CPU or memory, and whether any requests a GPU or the like.
type Asks struct {
	Workload         string
	Compute, Devices bool
}

// Stream is a sequence of submissions, which are made only as they come due.
type Stream struct {
	// Due returns when item i is submitted, or false past the last. It is called for i = 0, 1, ... in turn.
	Due func(i int) (engine.Time, bool)

	// Exactly one of the rest says what an item is. Pods calls create for each pod of item i.
	Pods     func(i int, create func(state.PodSpec))
	Job      func(i int) state.JobSpec
	Set      *Set
	CronJob  *CronJob
	Topology *Topology
}

// CronJob is what never changes about a CronJob.
type CronJob struct {
	ID       cluster.SetID
	Schedule cron.Schedule
	// MaxFirings is nil if it fires for as long as the run lasts.
	MaxFirings *int
	// Suspend is what it starts with.
	Suspend bool
	// StartingDeadline is how late a Job may be started, or nil for any time.
	StartingDeadline *time.Duration
	// With neither Forbid nor Replace, Jobs may overlap.
	Forbid, Replace                                    bool
	SuccessfulJobsHistoryLimit, FailedJobsHistoryLimit int
	// Job returns the Job for the i-th time on the schedule.
	Job func(i int) state.JobSpec
}

// Topology is what never changes about one of Apache Heron's stream topologies.
type Topology struct {
	ID              cluster.SetID
	Workload        *Workload
	Namespace, Name string
	Packer          *packing.Topology
	// First is the plan that it is submitted with.
	First         packing.Plan
	Rollback      bool
	RollbackAfter time.Duration
	// MakePod returns the pod of a container, of which there have been attempt before.
	MakePod func(index, attempt int, size packing.Resources) state.PodSpec
}
