package compile

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/internal/requirement"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// require replaces what a NodePool requires of a label with a list of values.
func require(pool *workload.NodePool, label string, values []string) {
	pool.Requirements = slices.DeleteFunc(pool.Requirements, func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == label
	})
	pool.Requirements = append(pool.Requirements, oneOf(label, values))
}

func oneOf(label string, values []string) corev1.NodeSelectorRequirement {
	return corev1.NodeSelectorRequirement{Key: label, Operator: corev1.NodeSelectorOpIn, Values: values}
}

func allowsSpot(pool *workload.NodePool) bool {
	return pool.Wanted().Get(nodelabel.CapacityType).Has(string(scenario.Spot))
}

// launchableTypes returns the types that a NodePool allows, in some zone and with some capacity type.
func (c *compiler) launchableTypes(pool *workload.NodePool) []*workload.InstanceType {
	wanted := pool.Wanted()
	return slices.DeleteFunc(slices.Clone(c.Work.Karpenter.Types), func(t *workload.InstanceType) bool {
		return !admitsType(wanted, t)
	})
}

func admitsType(wanted requirement.Set, t *workload.InstanceType) bool {
	for _, r := range wanted {
		// Any other label is one that the NodePool gives to its nodes itself.
		_, isTypes := t.Node.Labels[r.Key]
		if (isTypes || strings.HasPrefix(r.Key, awsLabel)) && !r.IsMetBy(t.Node.Labels) {
			return false
		}
	}
	capacityTypes := []string{string(scenario.OnDemand), string(scenario.Spot)}
	if t.Own != nil {
		capacityTypes = []string{nodelabel.CapacityTypeOf(t.Node.Spot)}
	}
	return slices.ContainsFunc(t.Zones, wanted.Get(corev1.LabelTopologyZone).Has) &&
		slices.ContainsFunc(capacityTypes, wanted.Get(nodelabel.CapacityType).Has)
}
