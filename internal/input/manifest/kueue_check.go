package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/kueue"
)

// These bounds are Kueue's own.
const (
	maxResourceGroups = 16
	maxOfGroup        = 64
	maxOfFlavor       = 8
)

const stopPolicies = "None Hold HoldAndDrain"

// checkKueue is check for the parts of Kueue's objects.
//
// Follows the CustomResourceDefinitions, pkg/webhooks and pkg/config/validation.go of Kueue v0.19.2.
func checkKueue(value any) error {
	switch v := value.(type) {
	case *kueue.FlavorSpec:
		return checkFlavor(v)
	case *kueue.ClusterQueueSpec:
		v.Complete()
		return cmp.Or(
			oneOf("queueingStrategy", v.QueueingStrategy, "BestEffortFIFO StrictFIFO"),
			oneOf("stopPolicy", v.StopPolicy, stopPolicies),
			checkObjectName("cohortName", v.CohortName),
			checkFungibility(&v.FlavorFungibility),
			checkGroups(v.ResourceGroups, "cohortName", v.CohortName),
			checkLending(v.ResourceGroups),
		)
	case *kueue.CohortSpec:
		v.Complete()
		return cmp.Or(checkObjectName("parentName", v.ParentName), checkGroups(v.ResourceGroups, "parentName", v.ParentName))
	case *kueue.ResourceGroup:
		return checkGroup(v)
	case *kueue.Quota:
		if v.NominalQuota == nil {
			return errors.New("nominalQuota is required")
		}
	case *kueue.FairSharing:
		if w := v.Weight; w != nil && !w.IsZero() && w.Cmp(resource.MustParse("1n")) <= 0 {
			return errors.New("weight must be 0, or above 1n")
		}
	case *kueue.Preemption:
		return checkPreemption(v)
	case *kueue.LocalQueueSpec:
		return cmp.Or(checkObjectName("clusterQueue", v.ClusterQueue), oneOf("stopPolicy", v.StopPolicy, stopPolicies))
	case *kueue.WorkloadPriorityClass:
		if v.Value == nil {
			return errors.New("value is required")
		}
	case *kueue.RequeuingStrategy:
		return cmp.Or(
			oneOf("timestamp", v.Timestamp, "Eviction Creation"),
			between("backoffLimitCount", valueOr(v.BackoffLimitCount, 0), 0, math.MaxInt32),
			between("backoffBaseSeconds", valueOr(v.BackoffBaseSeconds, 0), 0, math.MaxInt32),
			between("backoffMaxSeconds", valueOr(v.BackoffMaxSeconds, 0), 0, math.MaxInt32),
		)
	}
	return nil
}

// checkObjectName accepts an empty name. Messages may repeat one that it has passed.
func checkObjectName(field, name string) error {
	if name != "" && len(content.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%s must be at most 253 lower-case letters, digits, dashes and dots", field)
	}
	return nil
}

func checkFlavor(f *kueue.FlavorSpec) error {
	for _, key := range sortedKeys(f.NodeLabels) {
		if len(content.IsLabelKey(key))+len(content.IsLabelValue(f.NodeLabels[key])) > 0 {
			return errors.New("nodeLabels has a key or a value that no label may have")
		}
	}
	return cmp.Or(
		atMost("nodeLabels", len(f.NodeLabels), maxOfFlavor),
		atMost("nodeTaints", len(f.NodeTaints), maxOfFlavor),
		atMost("tolerations", len(f.Tolerations), maxOfFlavor),
	)
}

func checkFungibility(f *kueue.FlavorFungibility) error {
	const choices = kueue.MayStopSearch + " " + kueue.TryNextFlavor
	err := cmp.Or(
		oneOf("flavorFungibility.whenCanBorrow", f.WhenCanBorrow, choices),
		oneOf("flavorFungibility.whenCanPreempt", f.WhenCanPreempt, choices),
		oneOf("flavorFungibility.preference", f.Preference, "BorrowingOverPreemption PreemptionOverBorrowing"),
	)
	if err == nil && f.Preference != "" && (f.WhenCanBorrow != kueue.TryNextFlavor || f.WhenCanPreempt == kueue.MayStopSearch) {
		return errors.New("flavorFungibility.preference needs both whenCanBorrow and whenCanPreempt to be TryNextFlavor")
	}
	return err
}

func checkPreemption(p *kueue.Preemption) error {
	if p.BorrowWithinCohort.Policy == "LowerPriority" && cmp.Or(p.ReclaimWithinCohort, "Never") == "Never" {
		return errors.New("borrowWithinCohort needs a reclaimWithinCohort of LowerPriority or Any")
	}
	return cmp.Or(
		oneOf("reclaimWithinCohort", p.ReclaimWithinCohort, "Never LowerPriority Any"),
		oneOf("withinClusterQueue", p.WithinClusterQueue, "Never LowerPriority LowerOrNewerEqualPriority"),
		oneOf("borrowWithinCohort.policy", p.BorrowWithinCohort.Policy, "Never LowerPriority"),
	)
}

func checkGroup(g *kueue.ResourceGroup) error {
	if len(g.CoveredResources) == 0 || len(g.Flavors) == 0 {
		return errors.New("needs at least one of coveredResources and one of flavors")
	}
	for _, name := range g.CoveredResources {
		if len(content.IsLabelKey(string(name))) > 0 {
			return errors.New("coveredResources must list names of resources, such as cpu or nvidia.com/gpu")
		}
	}
	isFor := func(q kueue.Quota, name corev1.ResourceName) bool { return q.Name == name }
	for _, flavor := range g.Flavors {
		if err := cmp.Or(required("a flavor's name", flavor.Name), checkObjectName("a flavor's name", flavor.Name)); err != nil {
			return err
		}
		if !slices.EqualFunc(flavor.Resources, g.CoveredResources, isFor) {
			return fmt.Errorf("the resources of the flavor %s must be the coveredResources %v, in that order",
				flavor.Name, g.CoveredResources)
		}
	}
	return cmp.Or(atMost("coveredResources", len(g.CoveredResources), maxOfGroup), atMost("flavors", len(g.Flavors), maxOfGroup))
}

func checkGroups(groups []kueue.ResourceGroup, parentField, parent string) error {
	resources := map[corev1.ResourceName]bool{}
	flavors := map[string]bool{}
	hasLimit := func(q kueue.Quota) bool { return q.BorrowingLimit != nil || q.LendingLimit != nil }
	for _, g := range groups {
		for _, name := range g.CoveredResources {
			if resources[name] {
				return fmt.Errorf("%s is covered twice; a resource belongs to one of the resourceGroups", name)
			}
			resources[name] = true
		}
		for _, flavor := range g.Flavors {
			if flavors[flavor.Name] {
				return fmt.Errorf("the flavor %s is listed twice; a flavor belongs to one of the resourceGroups", flavor.Name)
			}
			flavors[flavor.Name] = true
			if parent == "" && slices.ContainsFunc(flavor.Resources, hasLimit) {
				return fmt.Errorf("the flavor %s has a borrowingLimit or lendingLimit, which needs a %s", flavor.Name, parentField)
			}
		}
	}
	if resources["gpu"] && resources[bounds.NvidiaGPU] {
		return errors.New("covers both gpu and nvidia.com/gpu, which are one resource to a quota; keep one")
	}
	return atMost("resourceGroups", len(groups), maxResourceGroups)
}

// checkLending is for ClusterQueues alone, since a Cohort also lends what its members have.
func checkLending(groups []kueue.ResourceGroup) error {
	for _, g := range groups {
		for _, flavor := range g.Flavors {
			for _, q := range flavor.Resources {
				if q.LendingLimit != nil && q.LendingLimit.Cmp(*q.NominalQuota) > 0 {
					return fmt.Errorf("the lendingLimit of %s in the flavor %s must not be above its nominalQuota", q.Name, flavor.Name)
				}
			}
		}
	}
	return nil
}
