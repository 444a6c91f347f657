package kueue_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// recording is a case, with what the real Kueue made of each of its steps. Its objects have Kueue's own specs.
type recording struct {
	About   string
	Flavors []struct {
		Name string
		Spec struct {
			NodeLabels  map[string]string
			NodeTaints  []corev1.Taint
			Tolerations []corev1.Toleration
		}
	}
	Cohorts, ClusterQueues []struct {
		Name string
		Spec holderSpec
	}
	FairSharing    *struct{ PreemptionStrategies []workload.FairStrategy }
	BlockAdmission bool
	Steps          []step
	// Calls counts Kueue's writes and Events, by Job and kind.
	Calls map[string]map[string]int
}

type holderSpec struct {
	CohortName, ParentName, QueueingStrategy string
	ResourceGroups                           []struct {
		CoveredResources []string
		Flavors          []struct {
			Name      string
			Resources []quotaSpec
		}
	}
	FairSharing       struct{ Weight *resource.Quantity }
	FlavorFungibility struct{ WhenCanBorrow, WhenCanPreempt, Preference string }
	Preemption        struct {
		WithinClusterQueue, ReclaimWithinCohort string
		BorrowWithinCohort                      struct {
			Policy               string
			MaxPriorityThreshold *int32
		}
	}
}

type quotaSpec struct {
	Name                                       string
	NominalQuota, BorrowingLimit, LendingLimit *resource.Quantity
}

// step has Ready, Succeed and Finish first. Then its Jobs are created 1 s apart, and the scheduler runs for 4 s.
type step struct {
	Ready, Finish []string
	Succeed       map[string]int
	Submit        []submission
	Outcome       *outcome
}

type submission struct {
	Name, Queue   string
	Priority      int32
	Pods, MinPods int
	Requests      map[string]resource.Quantity
	NodeSelector  map[string]string
	Affinity      *corev1.Affinity
	Tolerations   []corev1.Toleration
	Unready       bool
}

type outcome struct {
	Admitted  map[string]admission
	Pending   []string
	Preempted []preempted
}

type admission struct {
	Pods    int
	Flavors map[string]string
}

type preempted struct{ Job, By, Reason string }

func readRecording(t *testing.T, path string) *recording {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var r recording
	if err := json.Unmarshal(text, &r); err != nil {
		t.Fatal(err)
	}
	return &r
}

func (r *recording) resources() cluster.Resources {
	var names []string
	for _, holder := range slices.Concat(r.Cohorts, r.ClusterQueues) {
		for _, group := range holder.Spec.ResourceGroups {
			names = append(names, group.CoveredResources...)
		}
	}
	for _, step := range r.Steps {
		for _, job := range step.Submit {
			names = slices.AppendSeq(names, maps.Keys(job.Requests))
		}
	}
	return cluster.NewResources(names...)
}

func amountOf(name string, quantity *resource.Quantity) int64 {
	switch {
	case quantity == nil:
		return workload.NoLimit
	case name == "cpu":
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func (s *submission) requests(resources cluster.Resources) cluster.Amounts {
	requests := make(cluster.Amounts, len(resources))
	for r, name := range resources {
		requests[r] = amountOf(name, new(s.Requests[name]))
	}
	requests[cluster.Pods] = 1
	return requests
}

// admission turns the case's objects into the model's.
func (r *recording) admission() *workload.Admission {
	a := &workload.Admission{Policy: scenario.Kueue, ByName: map[string]*workload.Queue{}}
	if r.FairSharing != nil {
		a.FairSharing = r.FairSharing.PreemptionStrategies
		if len(a.FairSharing) == 0 {
			a.FairSharing = []workload.FairStrategy{workload.LessThanOrEqualToFinalShare, workload.LessThanInitialShare}
		}
	}
	flavors := map[string]*workload.Flavor{}
	for _, f := range r.Flavors {
		flavors[f.Name] = &workload.Flavor{
			Name: f.Name, NodeLabels: f.Spec.NodeLabels, NodeTaints: f.Spec.NodeTaints, Tolerations: f.Spec.Tolerations,
		}
	}
	cohorts := map[string]*workload.Cohort{}
	cohort := func(name string) *workload.Cohort {
		if name != "" && cohorts[name] == nil {
			cohorts[name] = &workload.Cohort{Holder: workload.Holder{Name: name, Weight: 1}}
			a.Cohorts = append(a.Cohorts, cohorts[name])
		}
		return cohorts[name]
	}
	holder := func(name string, spec holderSpec) workload.Holder {
		return workload.Holder{
			Name: name, Groups: spec.groups(r.resources(), flavors), Parent: cohort(spec.CohortName + spec.ParentName),
			Weight: cmp.Or(spec.FairSharing.Weight, new(resource.MustParse("1"))).AsFloat64Slow(),
		}
	}
	for _, c := range r.Cohorts {
		cohort(c.Name).Holder = holder(c.Name, c.Spec)
	}
	for i, q := range r.ClusterQueues {
		queue := q.Spec.policies()
		queue.Holder = holder(q.Name, q.Spec)
		queue.Index = i
		a.Queues = append(a.Queues, queue)
		a.ByName[q.Name] = queue
	}
	return a
}

func (s *holderSpec) groups(resources cluster.Resources, flavors map[string]*workload.Flavor) (groups []workload.ResourceGroup) {
	for _, spec := range s.ResourceGroups {
		var group workload.ResourceGroup
		for _, name := range spec.CoveredResources {
			r, _ := resources.Find(name)
			group.Resources = append(group.Resources, r)
		}
		for _, flavor := range spec.Flavors {
			quotas := workload.FlavorQuotas{Flavor: flavors[flavor.Name]}
			for _, q := range flavor.Resources {
				quotas.Quotas = append(quotas.Quotas, workload.Quota{
					Nominal:        amountOf(q.Name, q.NominalQuota),
					BorrowingLimit: amountOf(q.Name, q.BorrowingLimit),
					LendingLimit:   amountOf(q.Name, q.LendingLimit),
				})
			}
			group.Flavors = append(group.Flavors, quotas)
		}
		groups = append(groups, group)
	}
	return groups
}

func (s *holderSpec) policies() *workload.Queue {
	victims := map[string]scenario.Victims{
		"": scenario.NoVictims, "Never": scenario.NoVictims, "Any": scenario.AnyPriority,
		"LowerPriority": scenario.LowerPriority, "LowerOrNewerEqualPriority": scenario.LowerOrNewerEqualPriority,
	}
	q := &workload.Queue{
		IsImported:               true,
		Order:                    scenario.BestEffort,
		PreemptWithin:            victims[s.Preemption.WithinClusterQueue],
		Reclaim:                  victims[s.Preemption.ReclaimWithinCohort],
		BorrowWithinCohort:       victims[s.Preemption.BorrowWithinCohort.Policy],
		MaxPriorityThreshold:     s.Preemption.BorrowWithinCohort.MaxPriorityThreshold,
		TriesNextBeforeBorrowing: s.FlavorFungibility.WhenCanBorrow == "TryNextFlavor",
		StopsToPreempt:           s.FlavorFungibility.WhenCanPreempt == "MayStopSearch",
		PrefersPreemption:        s.FlavorFungibility.Preference == "PreemptionOverBorrowing",
	}
	if s.QueueingStrategy == "StrictFIFO" {
		q.Order = scenario.Strict
	}
	return q
}
