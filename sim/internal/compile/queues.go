package compile

import (
	"errors"
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// compileAdmission adds the policy and its queues to the model. The nodes must have been listed.
func (c *compiler) compileAdmission() error {
	sc := c.Scenario
	a := &workload.Admission{Policy: sc.AdmissionPolicy()}
	if a.Policy == scenario.NoAdmission {
		if len(sc.Queues) > 0 {
			c.warn([]string{"queues"}, `have no effect, since admission.policy is "none"`)
		}
		c.warnOfIdleQueueKeys()
		return nil
	}
	if sc.Admission != nil && sc.Admission.FairSharing {
		a.FairSharing = []workload.FairStrategy{workload.LessThanOrEqualToFinalShare, workload.LessThanInitialShare}
	}
	a.WholeCluster = c.mostAllocatable()
	flavor := &workload.Flavor{Name: "default"}
	for i := range sc.Queues {
		queue, err := c.compileQueue(a, &sc.Queues[i], flavor)
		if err != nil {
			return err
		}
		addQueue(a, queue)
	}
	if a.ByName == nil {
		a.Queues = []*workload.Queue{wholeCluster(a, flavor)}
		if c.Work.Karpenter != nil {
			c.warn([]string{"admission"}, "holds no Job back, since there is no queue with a quota, and Karpenter adds nodes")
		}
	}
	c.Work.Admission = a
	c.warnOfKueueKeys()
	return c.checkQueueNames()
}

func addQueue(a *workload.Admission, queue *workload.Queue) {
	if a.ByName == nil {
		a.ByName = map[string]*workload.Queue{}
	}
	queue.Index = len(a.Queues)
	a.Queues = append(a.Queues, queue)
	a.ByName[queue.Name] = queue
}

func (c *compiler) compileQueue(a *workload.Admission, spec *scenario.Queue, flavor *workload.Flavor) (*workload.Queue, error) {
	limit := func(limits scenario.Quota, name string) int64 {
		if amount, isSet := limits[name]; isSet {
			return amount
		}
		return workload.NoLimit
	}
	quotas := map[cluster.Resource]workload.Quota{}
	for _, name := range slices.Sorted(maps.Keys(spec.Quota)) {
		r, known := c.Resources.Find(name)
		if !known {
			return nil, c.Scenario.Errorf([]string{"queues", spec.Name, "quota", name},
				"no node has this resource, and no pod asks for it%s", input.Choices(name, c.Resources))
		}
		quotas[r] = workload.Quota{
			Nominal:        spec.Quota[name],
			BorrowingLimit: limit(spec.BorrowingLimit, name),
			LendingLimit:   limit(spec.LendingLimit, name),
		}
	}
	return &workload.Queue{
		Holder: workload.Holder{
			Name: spec.Name, Groups: oneGroup(flavor, quotas), Parent: cohortNamed(a, spec.Cohort), Weight: spec.Weight,
		},
		Order:              spec.Order,
		PreemptWithin:      spec.PreemptWithin,
		Reclaim:            spec.Reclaim,
		BorrowWithinCohort: scenario.NoVictims,
	}, nil
}

func oneGroup(flavor *workload.Flavor, quotas map[cluster.Resource]workload.Quota) []workload.ResourceGroup {
	if len(quotas) == 0 {
		return nil
	}
	resources := slices.Sorted(maps.Keys(quotas))
	only := workload.FlavorQuotas{Flavor: flavor}
	for _, r := range resources {
		only.Quotas = append(only.Quotas, quotas[r])
	}
	return []workload.ResourceGroup{{Resources: resources, Flavors: []workload.FlavorQuotas{only}}}
}

// cohortNamed returns nil for no name. Naming a cohort creates it.
func cohortNamed(a *workload.Admission, name string) *workload.Cohort {
	if name == "" {
		return nil
	}
	i := slices.IndexFunc(a.Cohorts, func(cohort *workload.Cohort) bool { return cohort.Name == name })
	if i >= 0 {
		return a.Cohorts[i]
	}
	cohort := &workload.Cohort{Holder: workload.Holder{Name: name, Weight: 1}}
	a.Cohorts = append(a.Cohorts, cohort)
	return cohort
}

// mostAllocatable adds up every slot for a node.
func (c *compiler) mostAllocatable() cluster.Amounts {
	const plenty = 1 << 60
	if c.Work.Karpenter != nil {
		return slices.Repeat([]int64{plenty}, len(c.Resources))
	}
	total := make(cluster.Amounts, len(c.Resources))
	for i := range c.Nodes {
		for r, amount := range c.Nodes[i].Allocatable {
			total[r] = min(plenty, total[r]+amount)
		}
	}
	return total
}

// wholeCluster returns the queue that all Jobs share where none is declared.
func wholeCluster(a *workload.Admission, flavor *workload.Flavor) *workload.Queue {
	quotas := map[cluster.Resource]workload.Quota{}
	for r, amount := range a.WholeCluster {
		quotas[cluster.Resource(r)] = workload.Quota{Nominal: amount, BorrowingLimit: workload.NoLimit, LendingLimit: workload.NoLimit}
	}
	return &workload.Queue{
		Holder:             workload.Holder{Name: workload.DefaultQueue, Groups: oneGroup(flavor, quotas), Weight: 1},
		Order:              scenario.BestEffort,
		PreemptWithin:      scenario.NoVictims,
		Reclaim:            scenario.NoVictims,
		BorrowWithinCohort: scenario.NoVictims,
	}
}

// needsAdmission reports whether the Jobs that give a name for their queue, which may be empty, are held.
// As under Kueue, one that names no queue goes ahead where there are queues.
func (c *compiler) needsAdmission(queue string) bool {
	a := c.Work.Admission
	return a != nil && (a.ByName == nil || queue != "")
}

func (c *compiler) checkQueueNames() error {
	a := c.Work.Admission
	known := slices.Sorted(maps.Keys(a.ByName))
	var errs []error
	for i := range c.Scenario.Workloads {
		switch w := &c.Scenario.Workloads[i]; {
		case !w.Kind.MakesJobs():
		case !c.needsAdmission(w.Queue):
			c.warn([]string{"workloads", w.Name}, "names no queue, so its Jobs start without admission and use no quota")
		case a.QueueOf(w.Queue) == nil:
			errs = append(errs, c.Scenario.Errorf([]string{"workloads", w.Name, "queue"},
				"there is no queue %q%s", w.Queue, input.Choices(w.Queue, known)))
		}
	}
	return errors.Join(errs...)
}

// warnOfIdleQueueKeys is for a run with no admission, unless the scenario says that it is meant to have none.
func (c *compiler) warnOfIdleQueueKeys() {
	for i := range c.Scenario.Workloads {
		w := &c.Scenario.Workloads[i]
		if c.Scenario.Admission == nil && (w.Queue != "" || w.Estimate != 0) {
			c.warn([]string{"workloads", w.Name},
				"its Jobs wait in no queue, since there is no [queues.NAME] and no admission.policy")
		}
	}
}

// warnOfKueueKeys names what the policies of plugins do not see.
func (c *compiler) warnOfKueueKeys() {
	a := c.Work.Admission
	if a.Policy == scenario.Kueue {
		return
	}
	if a.FairSharing != nil {
		c.warn([]string{"admission", "fair_sharing"}, "has no effect under the policy %s", a.Policy)
	}
	for _, q := range a.Queues {
		if q.Parent != nil || q.Order != scenario.BestEffort || q.PreemptWithin != scenario.NoVictims || q.IsImported {
			c.warn([]string{"admission", "policy"}, "%s holds each queue to its own quota: "+
				"cohorts, flavors, order and preemption, as in the queue %s, act only under kueue", a.Policy, q.Name)
			return
		}
	}
}
