package compile

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodelabel"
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

// listedValues returns the values that requirements list for a label, or nil.
func listedValues(requirements []corev1.NodeSelectorRequirement, label string) (values []string) {
	for _, r := range requirements {
		if r.Key == label && r.Operator == corev1.NodeSelectorOpIn {
			values = append(values, r.Values...)
		}
	}
	return values
}

// allows reports whether a NodePool lets a label have a value. An empty value stands for a label that is absent.
func allows(pool *workload.NodePool, label, value string) bool {
	return !slices.ContainsFunc(pool.Requirements, func(r corev1.NodeSelectorRequirement) bool {
		return r.Key == label && !meets(r, value)
	})
}

func meets(r corev1.NodeSelectorRequirement, value string) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return value != ""
	case corev1.NodeSelectorOpDoesNotExist:
		return value == ""
	}
	number, err := strconv.Atoi(value)
	bound, _ := strconv.Atoi(r.Values[0]) // The reader of manifests has checked it.
	switch {
	case err != nil:
		return false
	case number == bound:
		return r.Operator == "Gte" || r.Operator == "Lte"
	case number > bound:
		return r.Operator == "Gte" || r.Operator == corev1.NodeSelectorOpGt
	}
	return r.Operator == "Lte" || r.Operator == corev1.NodeSelectorOpLt
}

// mayLaunch reports whether a NodePool allows a type, in some zone and with some capacity type.
func mayLaunch(pool *workload.NodePool, t *workload.InstanceType) bool {
	for _, r := range pool.Requirements {
		// Any other label is one that the NodePool gives to its nodes itself.
		value, isTypes := t.Node.Labels[r.Key]
		if (isTypes || strings.HasPrefix(r.Key, awsLabel)) && !meets(r, value) {
			return false
		}
	}
	for label, value := range pool.Labels {
		if own, isTypes := t.Node.Labels[label]; isTypes && own != value {
			return false
		}
	}
	capacityTypes := []string{string(scenario.OnDemand), string(scenario.Spot)}
	if t.Own != nil {
		capacityTypes = []string{capacityType(t.Node.Spot)}
	}
	allowsOneOf := func(label string, values []string) bool {
		return slices.ContainsFunc(values, func(value string) bool { return allows(pool, label, value) })
	}
	return allowsOneOf(corev1.LabelTopologyZone, t.Zones) && allowsOneOf(nodelabel.CapacityType, capacityTypes)
}

func capacityType(isSpot bool) string {
	if isSpot {
		return string(scenario.Spot)
	}
	return string(scenario.OnDemand)
}
