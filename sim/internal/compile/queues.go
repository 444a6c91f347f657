package compile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// compileAdmission adds the policy and its queues to the model. The nodes must have been listed.
func (c *compiler) compileAdmission() error {
	sc := c.Scenario
	a := &workload.Admission{Policy: sc.AdmissionPolicy()}
	if sc.Admission == nil && c.imports != nil && c.imports.HasQueues() {
		a.Policy = scenario.Kueue
	}
	if a.Policy == scenario.NoAdmission {
		if len(sc.Queues) > 0 {
			c.warn([]string{"queues"}, `have no effect, since admission.policy is "none"`)
		}
		c.warnOfIdleQueueKeys()
		return nil
	}
	configureKueue(a, sc.Admission)
	a.WholeCluster = c.mostAllocatable()
	flavor := &workload.Flavor{Name: "default"}
	if c.imports != nil {
		c.imports.ConfigureKueue(a, changedKueueKeys(cmp.Or(sc.Admission, kueueDefaults())))
		c.imports.AddQueues(a, c.Resources)
		flavor = cmp.Or(c.imports.Flavor(flavor.Name), flavor)
	}
	for i := range sc.Queues {
		queue, err := c.compileQueue(a, &sc.Queues[i], flavor)
		if err != nil {
			return err
		}
		a.Add(queue)
	}
	if a.ByName == nil {
		a.Queues = []*workload.Queue{wholeCluster(a, flavor)}
		if c.Work.Karpenter != nil {
			c.warn([]string{"admission"}, "holds no Job back, since there is no queue with a quota, and Karpenter adds nodes")
		}
	} else if r, isAsked := c.Resources.Find(bounds.NvidiaGPU); isAsked {
		a.NamedGPU = r
		a.WholeCluster = a.WithOneGPU(a.WholeCluster)
	}
	c.Work.Admission = a
	c.warnOfKueueKeys()
	return c.checkQueueNames()
}

func (c *compiler) compileQueue(a *workload.Admission, spec *scenario.Queue, flavor *workload.Flavor) (*workload.Queue, error) {
	if err := c.checkBesideImported(a, spec, flavor); err != nil {
		return nil, err
	}
	limit := func(limits scenario.Quota, name string) int64 {
		if amount, isSet := limits[name]; isSet {
			return inQuotaUnits(name, amount)
		}
		return workload.NoLimit
	}
	quotas := map[cluster.Resource]workload.Quota{}
	for _, name := range slices.Sorted(maps.Keys(spec.Quota)) {
		r, known := workload.QuotaResource(c.Resources, name)
		if !known {
			return nil, c.Scenario.Errorf([]string{"queues", spec.Name, "quota", name},
				"no node has this resource, and no pod asks for it%s", input.Choices(name, c.Resources))
		}
		if _, isTaken := quotas[r]; isTaken {
			return nil, c.Scenario.Errorf([]string{"queues", spec.Name, "quota", name},
				"is the same resource as gpu to a quota; keep one of the two")
		}
		quotas[r] = workload.Quota{
			Nominal:        inQuotaUnits(name, spec.Quota[name]),
			BorrowingLimit: limit(spec.BorrowingLimit, name),
			LendingLimit:   limit(spec.LendingLimit, name),
		}
	}
	return &workload.Queue{
		Holder: workload.Holder{
			Name: spec.Name, Groups: oneGroup(flavor, quotas), Parent: a.CohortNamed(spec.Cohort), Weight: spec.Weight,
		},
		Order:              spec.Order,
		PreemptWithin:      spec.PreemptWithin,
		Reclaim:            spec.Reclaim,
		BorrowWithinCohort: scenario.NoVictims,
	}, nil
}

// inQuotaUnits turns whole GPUs into the thousandths that a quota holds.
func inQuotaUnits(name string, amount int64) int64 {
	if name == bounds.NvidiaGPU {
		return workload.MilliGPUs(amount)
	}
	return amount
}

// checkBesideImported holds one of the scenario's own queues against the ClusterQueues.
func (c *compiler) checkBesideImported(a *workload.Admission, spec *scenario.Queue, flavor *workload.Flavor) error {
	if a.ByName[spec.Name] != nil {
		return c.Scenario.Errorf([]string{"queues", spec.Name}, "the import has a ClusterQueue of this name; choose another")
	}
	hasFlavor := func(g workload.ResourceGroup) bool {
		return slices.ContainsFunc(g.Flavors, func(f workload.FlavorQuotas) bool { return f.Flavor == flavor })
	}
	for _, q := range a.Queues {
		if q.Parent != nil && q.Parent.Name == spec.Cohort && q.IsImported && !slices.ContainsFunc(q.Groups, hasFlavor) {
			c.warn([]string{"queues", spec.Name, "cohort"}, "its quota is in the flavor %s, which the ClusterQueue %s lacks, "+
				"so the two lend each other nothing", flavor.Name, q.Name)
			break
		}
	}
	return nil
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

// queueFor returns the queue in which the scenario's own Jobs wait if they give a name, which may be empty.
// That name is a LocalQueue of their namespace, or else a queue. The error says why they could never be admitted.
func (c *compiler) queueFor(namespace, given string) (string, error) {
	a := c.Work.Admission
	if a == nil || a.ByName == nil {
		return given, nil
	}
	if c.imports != nil {
		route, isKueues := c.imports.RouteOf(namespace, given)
		switch {
		case route.Blocked != "":
			return given, errors.New(route.Blocked)
		case isKueues:
			return route.Queue, nil
		}
	}
	if given != "" && a.QueueOf(given) == nil {
		return given, fmt.Errorf("there is no queue %q%s", given, input.Choices(given, c.queueNames(namespace)))
	}
	return given, nil
}

// isQueue reports whether a name stands for a queue in a namespace. Some queue must be declared.
func (c *compiler) isQueue(namespace, name string) bool {
	return c.Work.Admission.QueueOf(name) != nil || c.imports != nil && c.imports.HasLocalQueue(namespace, name)
}

// queueNames lists the names that pass isQueue.
func (c *compiler) queueNames(namespace string) []string {
	names := slices.Collect(maps.Keys(c.Work.Admission.ByName))
	if c.imports != nil {
		names = append(names, c.imports.LocalQueues(namespace)...)
	}
	return distinct(names)
}

func (c *compiler) checkQueueNames() error {
	var errs []error
	for i := range c.Scenario.Workloads {
		w := &c.Scenario.Workloads[i]
		if !w.Kind.MakesJobs() {
			continue
		}
		queue, err := c.queueFor(w.Namespace, w.Queue)
		if err != nil {
			errs = append(errs, c.Scenario.Errorf([]string{"workloads", w.Name, "queue"}, "%v", err))
		} else if !c.needsAdmission(queue) {
			c.warn([]string{"workloads", w.Name}, "names no queue, so its Jobs start without admission and use no quota")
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
	for _, key := range changedKueueKeys(c.Scenario.Admission) {
		c.warn([]string{"admission", key}, "has no effect under the policy %s", a.Policy)
	}
	for _, q := range a.Queues {
		if q.Parent != nil || q.Order != scenario.BestEffort || q.PreemptWithin != scenario.NoVictims || q.IsImported {
			c.warn([]string{"admission", "policy"}, "%s holds each queue to its own quota: "+
				"cohorts, flavors, order and preemption, as in the queue %s, act only under kueue", a.Policy, q.Name)
			return
		}
	}
}
