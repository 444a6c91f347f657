package resourcequota

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
)

// template is what quotas read of a pod's spec. A scenario's workload or a trace adds to the first container's
// requests for CPU and memory, which only the pod's class shows.
type template struct {
	spec             *corev1.PodSpec
	requests, limits corev1.ResourceList
	// sized lists the resources that every pod is given a request for, even one of 0.
	sized []corev1.ResourceName
	// hasOwnResources is set for requests or limits of the whole pod, which spare its containers from stating any.
	hasOwnResources bool
	// isBestEffort holds for the pods that are given no more than the spec has.
	isBestEffort bool
	// quotas lists those that count its pods, first if they are BestEffort and then if they are not.
	quotas [2][]*quota
}

func newTemplate(spec *corev1.PodSpec, sized []corev1.ResourceName, quotas []*quota) *template {
	pod := &corev1.Pod{Spec: *spec}
	t := &template{
		spec:            spec,
		requests:        resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}),
		limits:          resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}),
		sized:           sized,
		hasOwnResources: resourcehelper.IsPodLevelResourcesSet(pod),
	}
	if t.hasOwnResources {
		t.isBestEffort = !asksForCompute(spec.Resources)
		t.raiseLimit(corev1.ResourceCPU)
		t.raiseLimit(corev1.ResourceMemory)
	} else {
		t.isBestEffort = !slices.ContainsFunc(admit.Containers(spec), func(c *corev1.Container) bool {
			return asksForCompute(&c.Resources)
		})
	}
	for _, q := range quotas {
		for i, isBestEffort := range []bool{true, false} {
			if q.covers(spec, isBestEffort) {
				t.quotas[i] = append(t.quotas[i], q)
			}
		}
	}
	return t
}

// raiseLimit applies a default of the API server: where every container has a limit, the whole pod's is
// at least its request.
func (t *template) raiseLimit(resource corev1.ResourceName) {
	isUnlimited := func(c *corev1.Container) bool {
		_, isLimited := c.Resources.Limits[resource]
		return !isLimited
	}
	if request := t.requests[resource]; request.Cmp(t.limits[resource]) > 0 && !slices.ContainsFunc(admit.Containers(t.spec), isUnlimited) {
		t.limits[resource] = request
	}
}

func asksForCompute(r *corev1.ResourceRequirements) bool {
	return !r.Requests.Cpu().IsZero() || !r.Requests.Memory().IsZero() || !r.Limits.Cpu().IsZero() || !r.Limits.Memory().IsZero()
}

// isGivenMore reports whether the pods of a class request more CPU, or else memory, than the spec says.
func (t *template) isGivenMore(class *cluster.Class, resource corev1.ResourceName) bool {
	if resource == corev1.ResourceCPU {
		return class.Requests[cluster.CPU] > t.requests.Cpu().MilliValue()
	}
	return class.Requests[cluster.Memory] > t.requests.Memory().Value()
}

func (t *template) quotasOf(class *cluster.Class) []*quota {
	if t.isBestEffort && !t.isGivenMore(class, corev1.ResourceCPU) && !t.isGivenMore(class, corev1.ResourceMemory) {
		return t.quotas[0]
	}
	return t.quotas[1]
}

// omits reports whether a container fails to state what a bound needs it to. Only CPU and memory are needed.
func (t *template) omits(class *cluster.Class, b *bound) bool {
	if t.hasOwnResources || b.resource != corev1.ResourceCPU && b.resource != corev1.ResourceMemory {
		return false
	}
	for _, c := range admit.Containers(t.spec) {
		stated := c.Resources.Requests
		if b.ofLimits {
			stated = c.Resources.Limits
		}
		_, isStated := stated[b.resource]
		if !b.ofLimits && c == &t.spec.Containers[0] {
			isStated = isStated || slices.Contains(t.sized, b.resource) || t.isGivenMore(class, b.resource)
		}
		if !isStated {
			return true
		}
	}
	return false
}

// usage returns what a pod that has not ended counts against a bound, in the units of bounds.Quota.
func (t *template) usage(class *cluster.Class, b *bound) (amount int64) {
	switch {
	case b.resource == admit.CountOfPods:
		return 1
	case b.ofLimits:
		return bounds.Quota(b.resource, t.limits[b.resource])
	case b.isAsked:
		amount = class.Requests[b.index]
	}
	if b.resource == bounds.NvidiaGPU {
		return workload.MilliGPUs(amount) + class.Requests[cluster.GPU]
	}
	return amount
}

// covers reports whether a pod is within all of the quota's scopes.
func (q *quota) covers(spec *corev1.PodSpec, isBestEffort bool) bool {
	within := map[corev1.ResourceQuotaScope]bool{
		corev1.ResourceQuotaScopeTerminating:               spec.ActiveDeadlineSeconds != nil,
		corev1.ResourceQuotaScopeNotTerminating:            spec.ActiveDeadlineSeconds == nil,
		corev1.ResourceQuotaScopeBestEffort:                isBestEffort,
		corev1.ResourceQuotaScopeNotBestEffort:             !isBestEffort,
		corev1.ResourceQuotaScopeCrossNamespacePodAffinity: looksAcrossNamespaces(spec.Affinity),
	}
	for _, scope := range q.scopes {
		within[corev1.ResourceQuotaScopePriorityClass] = selectsClass(scope, spec.PriorityClassName)
		if !within[scope.ScopeName] {
			return false
		}
	}
	return true
}

func selectsClass(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	isListed := class != "" && slices.Contains(scope.Values, class)
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return isListed
	case corev1.ScopeSelectorOpNotIn:
		return !isListed
	case corev1.ScopeSelectorOpExists:
		return class != ""
	}
	return class == ""
}

func looksAcrossNamespaces(affinity *corev1.Affinity) bool {
	return slices.ContainsFunc(admit.PodAffinityTerms(affinity), func(term corev1.PodAffinityTerm) bool {
		return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
	})
}
