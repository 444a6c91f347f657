package admit

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// CountOfPods is the key of a ResourceQuota that counts pods, even those that have ended.
const CountOfPods = "count/pods"

// QuotaKey reads a key of a ResourceQuota's spec.hard. It returns false for one that does not bound pods.
//
// Follows pkg/quota/v1/evaluator/core/pods.go, v1.37.
func QuotaKey(key corev1.ResourceName) (resource corev1.ResourceName, ofLimits, boundsPods bool) {
	compute := []string{"cpu", "memory", "ephemeral-storage"}
	if name, isLimit := strings.CutPrefix(string(key), "limits."); isLimit {
		return corev1.ResourceName(name), true, slices.Contains(compute, name)
	}
	name, isRequest := strings.CutPrefix(string(key), corev1.DefaultResourceRequestsPrefix)
	isExtended := strings.Contains(name, "/") && !strings.Contains(name, corev1.ResourceDefaultNamespacePrefix)
	boundsPods = slices.Contains(compute, name) || strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) ||
		isRequest && isExtended || key == corev1.ResourcePods || key == CountOfPods
	return corev1.ResourceName(name), false, boundsPods
}

// QuotaScopes lists what a pod must match for a ResourceQuota to count it.
func QuotaScopes(spec *corev1.ResourceQuotaSpec) []corev1.ScopedResourceSelectorRequirement {
	var all []corev1.ScopedResourceSelectorRequirement
	for _, scope := range spec.Scopes {
		all = append(all, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	if spec.ScopeSelector != nil {
		all = append(all, spec.ScopeSelector.MatchExpressions...)
	}
	return all
}
