package workload

import (
	"cmp"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/sim/scenario"
)

// HPASyncPeriod is the default of --horizontal-pod-autoscaler-sync-period.
const HPASyncPeriod = 15 * time.Second

// HPA is what never changes about a HorizontalPodAutoscaler, with its defaults.
type HPA struct {
	Min, Max int
	// Targets has its metrics on CPU. HasOtherMetric is set if it has any more, which can never be read.
	Targets        []CPUTarget
	HasOtherMetric bool
	// LacksRequests is set if the input has a warning that the pods lack CPU requests, so that the run adds none.
	LacksRequests bool
	// HasBehavior selects the newer rules. Without it, Up and Down give only the tolerances and the windows.
	HasBehavior bool
	Up, Down    ScalingRules
}

// HasPercentTarget reports whether the HPA needs its pods to request CPU.
func (h *HPA) HasPercentTarget() bool {
	return slices.ContainsFunc(h.Targets, func(target CPUTarget) bool { return target.Percent > 0 })
}

// CPUTarget is the use of CPU to aim for. One of its fields is 0.
type CPUTarget struct {
	// Percent is of the pods' requests, and Milli is for each pod.
	Percent, Milli int64
}

// ScalingRules is one direction of an HPA's behavior.
type ScalingRules struct {
	Window    time.Duration
	Tolerance float64
	Select    autoscalingv2.ScalingPolicySelect
	Policies  []autoscalingv2.HPAScalingPolicy
}

// NewHPA returns an HPA that has no metric yet.
//
// The defaults follow pkg/apis/autoscaling/v2, and the flags of kube-controller-manager, v1.37.
func NewHPA(fewest, most int, behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) *HPA {
	all := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	four := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	given := cmp.Or(behavior, &autoscalingv2.HorizontalPodAutoscalerBehavior{})
	return &HPA{
		Min:         fewest,
		Max:         most,
		HasBehavior: behavior != nil,
		Up:          scalingRules(given.ScaleUp, 0, four, all),
		Down:        scalingRules(given.ScaleDown, 5*time.Minute, all),
	}
}

// HPAOf returns the HPA that a scenario describes, or nil for none.
func HPAOf(spec *scenario.HPA) *HPA {
	if spec == nil {
		return nil
	}
	hpa := NewHPA(spec.Min, spec.Max, spec.Behavior)
	hpa.Targets = []CPUTarget{{Percent: int64(spec.TargetCPUPercent)}}
	return hpa
}

func scalingRules(
	given *autoscalingv2.HPAScalingRules, window time.Duration, policies ...autoscalingv2.HPAScalingPolicy,
) ScalingRules {
	rules := ScalingRules{Window: window, Tolerance: 0.1, Select: autoscalingv2.MaxChangePolicySelect, Policies: policies}
	if given == nil {
		return rules
	}
	if given.StabilizationWindowSeconds != nil {
		rules.Window = time.Duration(*given.StabilizationWindowSeconds) * time.Second
	}
	if given.Tolerance != nil {
		// The last bit of the number depends on its spelling, and the controller gets the API server's.
		stored := resource.MustParse(new(given.Tolerance.DeepCopy()).String())
		rules.Tolerance = stored.AsApproximateFloat64()
	}
	if given.SelectPolicy != nil {
		rules.Select = *given.SelectPolicy
	}
	if given.Policies != nil {
		rules.Policies = given.Policies
	}
	return rules
}

// Autoscaled lists the sets that have an HPA.
func (m *Model) Autoscaled() []*Set {
	return slices.DeleteFunc(m.Sets(), func(set *Set) bool { return set.HPA == nil })
}

// Loaded lists the sets that have a load.
func (m *Model) Loaded() []*Set {
	return slices.DeleteFunc(m.Sets(), func(set *Set) bool { return set.Load == nil })
}

// Label names a set as a user would: an imported one with its namespace, and a copy with its number.
func (s *Set) Label() string {
	if s.Workload.Total != nil {
		return s.Workload.Name
	}
	return s.Name
}
