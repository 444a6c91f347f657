package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/admit"
)

const quotaScopes = "Terminating NotTerminating BestEffort NotBestEffort PriorityClass CrossNamespacePodAffinity " +
	"VolumeAttributesClass"

// scopedKeys are the keys of Kubernetes' own that a scope of pods may have. quotaKeys adds the rest that have no slash.
var (
	scopedKeys = []string{"pods", "cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"}
	quotaKeys  = slices.Concat(scopedKeys, []string{
		"ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage", "requests.storage",
		"persistentvolumeclaims", "services", "services.nodeports", "services.loadbalancers",
		"replicationcontrollers", "resourcequotas", "secrets", "configmaps",
	})
)

// checkQuota is check for a ResourceQuota.
func checkQuota(spec *corev1.ResourceQuotaSpec) error {
	var own []string
	for _, name := range sortedKeys(spec.Hard) {
		switch key := string(name); {
		case len(content.IsLabelKey(key)) > 0:
			return fmt.Errorf("hard has a key that is not the name of a resource, as %s is", scopedKeys[3])
		case strings.Contains(key, "/"):
		case slices.Contains(quotaKeys, key), strings.HasPrefix(strings.TrimPrefix(key, "requests."), "hugepages-"):
			own = append(own, key)
		default:
			return fmt.Errorf("hard has the key %q, which Kubernetes does not know%s", key, input.Suggest(key, quotaKeys))
		}
	}
	for _, scope := range admit.QuotaScopes(spec) {
		if err := checkScope(scope, own); err != nil {
			return err
		}
	}
	return nil
}

func checkScope(scope corev1.ScopedResourceSelectorRequirement, keys []string) error {
	err := cmp.Or(
		required("scopeName", scope.ScopeName), oneOf("a scope", scope.ScopeName, quotaScopes),
		required("operator", scope.Operator), oneOf("operator", scope.Operator, "In NotIn Exists DoesNotExist"),
	)
	takesValues := scope.Operator == corev1.ScopeSelectorOpIn || scope.Operator == corev1.ScopeSelectorOpNotIn
	switch {
	case err != nil || scope.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass:
		return err
	case scope.ScopeName != corev1.ResourceQuotaScopePriorityClass && scope.Operator != corev1.ScopeSelectorOpExists:
		return fmt.Errorf("the scope %s takes only the operator Exists", scope.ScopeName)
	case takesValues != (len(scope.Values) > 0):
		return fmt.Errorf("the scope %s needs values with In and NotIn, and takes none otherwise", scope.ScopeName)
	}
	for _, key := range keys {
		if !slices.Contains(scopedKeys, key) || scope.ScopeName == corev1.ResourceQuotaScopeBestEffort && key != "pods" {
			return fmt.Errorf("a quota with the scope %s cannot bound %s", scope.ScopeName, key)
		}
	}
	return nil
}

// admitQuota names the keys that a run does not act on.
func (a *admission) admitQuota(o *object, spec *corev1.ResourceQuotaSpec) {
	var others []string
	for _, key := range sortedKeys(spec.Hard) {
		resource, _, boundsPods := admit.QuotaKey(key)
		amount := spec.Hard[key]
		_, _, needsPrefix := admit.QuotaKey(corev1.DefaultResourceRequestsPrefix + resource)
		switch {
		case boundsPods && resource == corev1.ResourceMemory:
			if slip := unitSlip("memory", amount.String(), amount.AsApproximateFloat64(), false); slip != "" {
				a.warnf(o.place, "%s: %s", key, slip)
			}
		case boundsPods:
		case needsPrefix && !strings.HasPrefix(string(key), "count/") && !strings.Contains(string(key), ".k8s.io/"):
			a.warnf(o.place, "%s bounds nothing, in Kubernetes too; write requests.%s", key, resource)
		default:
			others = append(others, string(key))
		}
	}
	if others != nil {
		a.warnf(o.place, "only pods are held to a ResourceQuota, so these have no effect: %s", strings.Join(others, ", "))
	}
}
