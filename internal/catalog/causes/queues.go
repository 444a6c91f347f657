package causes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// adviseQueues names the queue whose Jobs waited longest, and what it lacked.
func adviseQueues(r Run) Advice {
	if advice, isMost := adviseResourceQuota(r); isMost {
		return advice
	}
	if advice, isStuck := adviseOnHeldJobs(r); isStuck {
		return advice
	}
	limited := slices.DeleteFunc(slices.Clone(r.Result.Queues), func(q record.Queue) bool { return q.Limit == "" })
	if len(limited) == 0 {
		return Advice{Limit: "admission"}
	}
	q := slices.MaxFunc(limited, func(a, b record.Queue) int { return cmp.Compare(a.Held, b.Held) })
	switch q.Limit {
	case record.LimitedByCluster:
		return Advice{
			Limit: fmt.Sprintf("the wait for admission, as the cluster was short of %s", q.ShortOf),
			Remedy: fmt.Sprintf("Summed over its Jobs, the queue %s waited most. "+
				"To change it, use more nodes (%s), or try another admission.policy.",
				q.Name, r.poolKey("count")),
		}
	case record.LimitedByPolicy:
		return Advice{
			Limit:  "the admission policy",
			Remedy: fmt.Sprintf("The Jobs of the queue %s waited though they had quota and room, so see [admission].", q.Name),
		}
	}
	return Advice{Limit: fmt.Sprintf("the quota of %s in the queue %s", q.ShortOf, q.Name), Remedy: r.quotaRemedy(q)}
}

// adviseOnHeldJobs is for pods whose Jobs were never admitted. Their queue need not be the one that waited longest.
func adviseOnHeldJobs(r Run) (Advice, bool) {
	for _, group := range r.Result.Unstarted {
		if r.about.Stuck > 0 && group.Workload == r.about.Workload && group.AwaitsAdmission {
			return Advice{
				Limit:  "admission: " + group.Reason,
				Remedy: "Waiting does not help, so change the Job's size or its queue, or what the queue and the cluster have.",
			}, true
		}
	}
	return Advice{}, false
}

// adviseResourceQuota names the ResourceQuota and key that held the most waiting. It returns false if pods waited
// longer for their Jobs' admission than for all such quotas.
func adviseResourceQuota(r Run) (Advice, bool) {
	var held, all float64
	for _, refusal := range r.Result.QuotaRefusals {
		held += refusal.Held
	}
	for _, cause := range r.Result.Causes {
		if cause.Cause == record.CauseQuota {
			all = cause.WaitSeconds
		}
	}
	if len(r.Result.QuotaRefusals) == 0 || r.Result.Queues != nil && held < all/2 {
		return Advice{}, false
	}
	most := slices.MaxFunc(r.Result.QuotaRefusals, func(a, b record.QuotaRefusal) int { return cmp.Compare(a.Held, b.Held) })
	advice := Advice{
		Limit:  fmt.Sprintf("%s in the ResourceQuota %s", most.Resource, most.Quota),
		Remedy: fmt.Sprintf("To change it, raise that in its spec.hard (now %s).", most.Hard),
	}
	if most.IsUnstated {
		advice.Remedy = fmt.Sprintf("It refuses pods that do not specify %s, so set that in every container, "+
			"or import a LimitRange with a default.", most.Resource)
	}
	return advice, true
}

func (r Run) quotaRemedy(row record.Queue) string {
	i := slices.IndexFunc(r.Scenario.Queues, func(q scenario.Queue) bool { return q.Name == row.Name })
	if i < 0 {
		return "To change it, raise that nominalQuota in its ClusterQueue, or let it borrow more."
	}
	queue := &r.Scenario.Queues[i]
	raise := fmt.Sprintf("To change it, raise %s (now %s)",
		quotaKey(queue, row.ShortOf), spellQuota(row.ShortOf, queue.Quota[row.ShortOf]))
	switch _, isLimited := queue.BorrowingLimit[row.ShortOf]; {
	case r.Scenario.AdmissionPolicy() != scenario.Kueue || len(r.Result.Queues) < 2:
		return raise + "."
	case queue.Cohort == "":
		return raise + ", or let it borrow what other queues do not use, by giving them one cohort."
	case isLimited:
		return raise + ", or its borrowing_limit."
	}
	return raise + "."
}

func quotaKey(queue *scenario.Queue, resource string) string {
	return tree.JoinPath([]string{"queues", queue.Name, "quota", resource})
}

func spellQuota(resource string, amount int64) string {
	switch resource {
	case "cpu", "gpu":
		return strconv.FormatFloat(float64(amount)/1000, 'f', -1, 64)
	case "memory":
		return quantity(scenario.Bytes(amount))
	}
	return strconv.FormatInt(amount, 10)
}

// relaxQuotas doubles them, as it would the hardware that they stand for.
func relaxQuotas(r Run) []Relaxation {
	found := Relaxation{Name: "quota of the queues", Real: "each ClusterQueue's nominalQuota"}
	for i := range r.Scenario.Queues {
		queue := &r.Scenario.Queues[i]
		for _, resource := range slices.Sorted(maps.Keys(queue.Quota)) {
			found.Set = append(found.Set, quotaKey(queue, resource)+"="+spellQuota(resource, hardwareFactor*queue.Quota[resource]))
		}
	}
	return []Relaxation{found}
}
