package kueue

import (
	"reflect"
	"slices"
	"testing"

	config "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/ksim/ksim/conformance/kueue/internal/realkueue"
)

// rule is something that the cases must meet, or agreement would say nothing of it.
type rule struct {
	name  string
	isMet func(*testing.T, *recording) bool
}

type (
	queueSpec  = kueue.ClusterQueueSpec
	cohortSpec = kueue.CohortSpec
	flavorSpec = kueue.ResourceFlavorSpec
)

var stepRules = []rule{
	{"priorities", withoutInJobs(func(j *realkueue.Job) { j.Priority = 0 })},
	{"partial admission", withoutInJobs(func(j *realkueue.Job) { j.MinPods = 0 })},
	{"node selectors", withoutInJobs(func(j *realkueue.Job) { j.NodeSelector = nil })},
	{"node affinity", withoutInJobs(func(j *realkueue.Job) { j.Affinity = nil })},
	{"a Job's tolerations", withoutInJobs(func(j *realkueue.Job) { j.Tolerations = nil })},
	{"a flavor's taints", withoutInFlavors(func(f *flavorSpec) { f.NodeTaints = nil })},
	{"a flavor's tolerations", withoutInFlavors(func(f *flavorSpec) { f.Tolerations = nil })},
	{"StrictFIFO", withoutInQueues(func(q *queueSpec) { q.QueueingStrategy = kueue.BestEffortFIFO })},
	{"BestEffortFIFO", withoutInQueues(func(q *queueSpec) { q.QueueingStrategy = kueue.StrictFIFO })},
	{"a queue's borrowingLimit", withoutInQueues(func(q *queueSpec) { eachQuota(q.ResourceGroups, noBorrowingLimit) })},
	{"a queue's lendingLimit", withoutInQueues(func(q *queueSpec) { eachQuota(q.ResourceGroups, noLendingLimit) })},
	{"a queue's weight", withoutInQueues(func(q *queueSpec) { q.FairSharing = nil })},
	{"a cohort's quota", withoutInCohorts(func(c *cohortSpec) { c.ResourceGroups = nil })},
	{"a cohort's borrowingLimit", withoutInCohorts(func(c *cohortSpec) { eachQuota(c.ResourceGroups, noBorrowingLimit) })},
	{"a cohort's lendingLimit", withoutInCohorts(func(c *cohortSpec) { eachQuota(c.ResourceGroups, noLendingLimit) })},
	{"a cohort's weight", withoutInCohorts(func(c *cohortSpec) { c.FairSharing = nil })},
	{"whenCanBorrow", withoutInFungibility(func(f *kueue.FlavorFungibility) {
		if f.Preference == nil {
			f.WhenCanBorrow = kueue.MayStopSearch
		}
	})},
	{"whenCanPreempt", withoutInFungibility(func(f *kueue.FlavorFungibility) { f.WhenCanPreempt = kueue.TryNextFlavor })},
	{"preference", withoutInFungibility(func(f *kueue.FlavorFungibility) { f.Preference = nil })},
	{"LowerOrNewerEqualPriority", withoutInQueues(func(q *queueSpec) {
		if q.Preemption.WithinClusterQueue != "" {
			q.Preemption.WithinClusterQueue = kueue.PreemptionPolicyLowerPriority
		}
	})},
	{"reclaiming from any priority", withoutInQueues(func(q *queueSpec) {
		if q.Preemption.ReclaimWithinCohort != "" {
			q.Preemption.ReclaimWithinCohort = kueue.PreemptionPolicyLowerPriority
		}
	})},
	{"maxPriorityThreshold", withoutInQueues(func(q *queueSpec) {
		if q.Preemption.BorrowWithinCohort != nil {
			q.Preemption.BorrowWithinCohort.MaxPriorityThreshold = nil
		}
	})},
	{"the second strategy of fair sharing", without(func(c *realkueue.Case) {
		if c.FairSharing != nil {
			c.FairSharing.PreemptionStrategies = c.FairSharing.PreemptionStrategies[:1]
		}
	})},
	{"LessThanInitialShare alone", without(func(c *realkueue.Case) {
		if c.FairSharing != nil && len(c.FairSharing.PreemptionStrategies) == 1 {
			c.FairSharing.PreemptionStrategies[0] = config.LessThanOrEqualToFinalShare
		}
	})},
	{"reclaimable pods", without(func(c *realkueue.Case) {
		for i := range c.Steps {
			c.Steps[i].Succeed = nil
		}
	})},
	{"blockAdmission", without(func(c *realkueue.Case) { c.BlockAdmission = false })},
	{"preemption within a queue", preempts(kueue.InClusterQueueReason)},
	{"reclaiming", preempts(kueue.InCohortReclamationReason)},
	{"preemption while borrowing", preempts(kueue.InCohortReclaimWhileBorrowingReason)},
	{"fair preemption", preempts(kueue.InCohortFairSharingReason)},
	{"parking Jobs of one shape", says("Bulk-moved equivalent workloads to inadmissible")},
}

var runRules = []rule{
	{"a return after preemption", happens(realkueue.Preempted, realkueue.Admitted)},
	{"a return after a timeout", happens(realkueue.TimedOut, realkueue.Admitted)},
	{"the limit on timeouts", happens(realkueue.TimedOut, realkueue.Deactivated)},
	{"the longest backoff", withoutInRequeuing(func(s *config.RequeuingStrategy) { s.BackoffMaxSeconds = nil })},
	{"an age that outlasts a timeout", withoutInRequeuing(func(s *config.RequeuingStrategy) { s.Timestamp = nil })},
	{"the default timeout", func(t *testing.T, r *recording) bool {
		return r.WaitForPodsReady == nil && happens(realkueue.TimedOut, realkueue.TimedOut, realkueue.Admitted)(t, r)
	}},
	{"preemption after a timeout", happens(realkueue.TimedOut, realkueue.Preempted)},
	{"the wake after a queue's status", without(func(c *realkueue.Case) { c.MutesQueues = len(c.Cohorts) > 1 })},
	{"waking what is parked", says("Moved inadmissible workloads in tree")},
	{"StrictFIFO", withoutInQueues(func(q *queueSpec) { q.QueueingStrategy = kueue.BestEffortFIFO })},
	{"partial admission", withoutInJobs(func(j *realkueue.Job) { j.MinPods = 0 })},
	{"fair sharing", without(func(c *realkueue.Case) { c.FairSharing = nil })},
	{"blockAdmission", without(func(c *realkueue.Case) { c.BlockAdmission = false })},
}

// without is met by a case that Kueue decides otherwise once a setting is taken out of it.
func without(remove func(*realkueue.Case)) func(*testing.T, *recording) bool {
	return func(t *testing.T, r *recording) bool {
		changed := r.drawn.Clone()
		remove(changed)
		if reflect.DeepEqual(changed, r.drawn.Clone()) {
			return false
		}
		return cutWhereTheyPart(r.Clone(), realkueue.Run(t, changed, idleCycles(0)).Case)
	}
}

func withoutInJobs(remove func(*realkueue.Job)) func(*testing.T, *recording) bool {
	return without(func(c *realkueue.Case) {
		for _, step := range c.Steps {
			for i := range step.Submit {
				remove(&step.Submit[i])
			}
		}
		for i := range c.Arrivals {
			remove(&c.Arrivals[i].Job)
		}
	})
}

func withoutInFlavors(remove func(*flavorSpec)) func(*testing.T, *recording) bool {
	return without(func(c *realkueue.Case) { eachSpec(c.Flavors, remove) })
}

func withoutInCohorts(remove func(*cohortSpec)) func(*testing.T, *recording) bool {
	return without(func(c *realkueue.Case) { eachSpec(c.Cohorts, remove) })
}

func withoutInQueues(remove func(*queueSpec)) func(*testing.T, *recording) bool {
	return without(func(c *realkueue.Case) { eachSpec(c.ClusterQueues, remove) })
}

func withoutInFungibility(remove func(*kueue.FlavorFungibility)) func(*testing.T, *recording) bool {
	return withoutInQueues(func(q *queueSpec) {
		if q.FlavorFungibility != nil {
			remove(q.FlavorFungibility)
		}
	})
}

func withoutInRequeuing(remove func(*config.RequeuingStrategy)) func(*testing.T, *recording) bool {
	return without(func(c *realkueue.Case) {
		if c.WaitForPodsReady != nil {
			remove(c.WaitForPodsReady.RequeuingStrategy)
		}
	})
}

func eachSpec[Spec any](objects []realkueue.Named[Spec], change func(*Spec)) {
	for i := range objects {
		change(&objects[i].Spec)
	}
}

func eachQuota(groups []kueue.ResourceGroup, change func(*kueue.ResourceQuota)) {
	for _, g := range groups {
		for _, flavor := range g.Flavors {
			for i := range flavor.Resources {
				change(&flavor.Resources[i])
			}
		}
	}
}

func noBorrowingLimit(q *kueue.ResourceQuota) { q.BorrowingLimit = nil }
func noLendingLimit(q *kueue.ResourceQuota)   { q.LendingLimit = nil }

func preempts(reason string) func(*testing.T, *recording) bool {
	return func(_ *testing.T, r *recording) bool {
		return slices.ContainsFunc(r.Steps, func(s realkueue.Step) bool {
			return slices.ContainsFunc(s.Outcome.Preempted, func(p realkueue.Preemption) bool { return p.Reason == reason })
		})
	}
}

func says(message string) func(*testing.T, *recording) bool {
	return func(_ *testing.T, r *recording) bool { return r.Said[message] }
}

// happens is met if one Job goes through these changes in order, whatever lies between them.
func happens(changes ...realkueue.What) func(*testing.T, *recording) bool {
	return func(_ *testing.T, r *recording) bool {
		return slices.ContainsFunc(r.Arrivals, func(a realkueue.Arrival) bool {
			left := changes
			for _, c := range a.History {
				if len(left) > 0 && c.What == left[0] {
					left = left[1:]
				}
			}
			return len(left) == 0
		})
	}
}
