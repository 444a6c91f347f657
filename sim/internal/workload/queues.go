package workload

import (
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// Admission is a run's policy and queues, whether they come from the scenario or from imported Kueue objects.
type Admission struct {
	Policy scenario.AdmissionPolicy
	// Queues has those that are declared, or else one that holds the whole cluster.
	Queues []*Queue
	// ByName is nil if no queue is declared. A Job's queue is then only a name to report it by.
	ByName  map[string]*Queue
	Cohorts []*Cohort
	// WholeCluster is what the nodes have at most. Under Karpenter it is more than any Jobs ask for.
	WholeCluster cluster.Amounts
	// FairSharing is nil while that is off. Its strategies are tried in order.
	FairSharing []FairStrategy
	// NamedGPU is nvidia.com/gpu if the run has that resource and declares queues, and otherwise 0. See Charge.
	NamedGPU  cluster.Resource
	PodsReady PodsReady
	// Flavored has the template that a Job's pods get from each choice of flavors that Steer them.
	Flavored map[Flavored]*cluster.Template
	// QPS and Burst are Kueue's clientConnection.
	QPS   float64
	Burst int
}

// PodsReady is Kueue's waitForPodsReady.
type PodsReady struct {
	// Timeout counts from an admission. At 0, all of this is off.
	Timeout time.Duration
	// RecoveryTimeout counts from the loss of a ready pod. At 0, a Job may take for ever to recover.
	RecoveryTimeout time.Duration
	BlocksAdmission bool
	Backoff         engine.Backoff
	// BackoffLimit is how often a Job may come back after a timeout, or nil for always.
	BackoffLimit *int
	// KeepsAge is set if such a Job is ordered by its creation, and not by its eviction.
	KeepsAge bool
}

// DefaultQueue is the name of the queue that all Jobs share where none is declared.
const DefaultQueue = "default"

// QueueName returns the name that the rows of a Job carry. It is empty for one that needs no admission, and names no queue.
func QueueName(job *state.JobTemplate) string {
	if job.Queue == "" && job.NeedsAdmission {
		return DefaultQueue
	}
	return job.Queue
}

// QueueOf returns the queue that counts the Jobs which give a name, or nil if there is none.
func (a *Admission) QueueOf(name string) *Queue {
	if a.ByName == nil {
		return a.Queues[0]
	}
	return a.ByName[name]
}

// Add declares a queue.
func (a *Admission) Add(queue *Queue) {
	if a.ByName == nil {
		a.ByName = map[string]*Queue{}
	}
	queue.Index = len(a.Queues)
	a.Queues = append(a.Queues, queue)
	a.ByName[queue.Name] = queue
}

// AddInactive declares a queue for Jobs that can reach no real one, unless it is there already.
func (a *Admission) AddInactive(name, why string) {
	if a.ByName[name] == nil {
		const never = scenario.NoVictims
		a.Add(&Queue{
			Holder: Holder{Name: name, Weight: 1}, IsImported: true, Inactive: why,
			Order: scenario.BestEffort, PreemptWithin: never, Reclaim: never, BorrowWithinCohort: never,
		})
	}
}

// CohortNamed returns nil for no name. Naming a cohort creates it.
func (a *Admission) CohortNamed(name string) *Cohort {
	if name == "" {
		return nil
	}
	i := slices.IndexFunc(a.Cohorts, func(cohort *Cohort) bool { return cohort.Name == name })
	if i >= 0 {
		return a.Cohorts[i]
	}
	cohort := &Cohort{Holder: Holder{Name: name, Weight: 1}}
	a.Cohorts = append(a.Cohorts, cohort)
	return cohort
}

// QuotaResource returns the resource under which quotas hold the one with a name.
func QuotaResource(resources cluster.Resources, name string) (cluster.Resource, bool) {
	if bounds.IsGPU(name) {
		return cluster.GPU, true
	}
	return resources.Find(name)
}

// MilliGPUs turns whole GPUs into the thousandths that a quota holds. It stops at bounds.Quantity.
func MilliGPUs(devices int64) int64 {
	return min(devices, bounds.Quantity/cluster.WholeGPU) * cluster.WholeGPU
}

// Charge returns what one pod of a class counts against a queue's quota. Quotas hold all GPUs under cluster.GPU,
// by whichever name a pod asks for them. The result must not be changed.
func (a *Admission) Charge(class *cluster.Class) cluster.Amounts { return a.WithOneGPU(class.Requests) }

// WithOneGPU is Charge for any amounts, such as a node's.
func (a *Admission) WithOneGPU(amounts cluster.Amounts) cluster.Amounts {
	if a.NamedGPU == 0 || amounts[a.NamedGPU] == 0 {
		return amounts
	}
	folded := slices.Clone(amounts)
	folded[cluster.GPU] += MilliGPUs(folded[a.NamedGPU])
	folded[a.NamedGPU] = 0
	return folded
}

// FairStrategy is a test of whether a preemption is fair.
type FairStrategy string

// The strategies, in Kueue's default order.
const (
	LessThanOrEqualToFinalShare FairStrategy = "LessThanOrEqualToFinalShare"
	LessThanInitialShare        FairStrategy = "LessThanInitialShare"
)

// Flavor is a ResourceFlavor: a kind of node. Queues share one by its pointer.
type Flavor struct {
	Name        string
	NodeLabels  map[string]string
	NodeTaints  []corev1.Taint
	Tolerations []corev1.Toleration
}

// Holder is what queues and cohorts have in common: quota, and a place in a tree.
type Holder struct {
	Name   string
	Groups []ResourceGroup
	// Parent is nil for a root, or for a queue that shares nothing.
	Parent *Cohort
	Weight float64
}

// Cohort is queues and cohorts that share quota.
type Cohort struct{ Holder }

// ResourceGroup is resources that one flavor must serve together, with its flavors in the order of their trial.
type ResourceGroup struct {
	Resources []cluster.Resource
	Flavors   []FlavorQuotas
}

// FlavorQuotas has a quota for each of its group's Resources.
type FlavorQuotas struct {
	Flavor *Flavor
	Quotas []Quota
}

// Quota is that of one flavor and resource. A limit that is not set is NoLimit.
type Quota struct{ Nominal, BorrowingLimit, LendingLimit int64 }

// NoLimit stands for a limit that is absent.
const NoLimit = math.MaxInt64

// Queue is a ClusterQueue.
type Queue struct {
	Holder
	// Index is its place in Admission.Queues.
	Index int
	// IsImported is set for one of Kueue's objects, in which a resource with no quota fits nowhere, but for pods.
	// The scenario's own queues do not count such a resource.
	IsImported bool
	// Inactive says why it admits nothing, if that is so.
	Inactive string
	Order    scenario.QueueOrder

	PreemptWithin, Reclaim, BorrowWithinCohort scenario.Victims
	// MaxPriorityThreshold bounds the victims of BorrowWithinCohort, unless it is nil.
	MaxPriorityThreshold *int32

	// These are its flavorFungibility. All are false by default.
	TriesNextBeforeBorrowing, StopsToPreempt, PrefersPreemption bool
}

// Nominal returns the queue's own quota of each of n resources, summed over flavors, or NoLimit if it has none.
func (q *Queue) Nominal(n int) cluster.Amounts {
	nominal := cluster.Amounts(slices.Repeat([]int64{NoLimit}, n))
	for _, group := range q.Groups {
		for i, r := range group.Resources {
			nominal[r] = 0
			for _, flavor := range group.Flavors {
				nominal[r] += flavor.Quotas[i].Nominal
			}
		}
	}
	return nominal
}
