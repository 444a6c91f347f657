package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ksim/ksim/internal/input/admit"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/internal/input/document"
)

// autoscaling/v1 keeps in these annotations what it has no field for.
const (
	hpaMetrics  = "autoscaling.alpha.kubernetes.io/metrics"
	hpaBehavior = "autoscaling.alpha.kubernetes.io/behavior"
)

type unread = document.Unread

// horizontalPodAutoscaler has the fields of autoscaling/v1, v2beta1, v2beta2 and v2 together.
type horizontalPodAutoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   hpaSpec `json:"spec"`
	Status unread  `json:"status"`
}

type hpaSpec struct {
	ScaleTargetRef autoscalingv2.CrossVersionObjectReference      `json:"scaleTargetRef"`
	MinReplicas    *int32                                         `json:"minReplicas"`
	MaxReplicas    int32                                          `json:"maxReplicas"`
	Metrics        []metricSpec                                   `json:"metrics"`
	Behavior       *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior"`

	TargetCPUUtilizationPercentage *int32 `json:"targetCPUUtilizationPercentage"`
}

// metricSpec is one metric of an HPA. Of all but a resource, only the type matters.
type metricSpec struct {
	Type              autoscalingv2.MetricSourceType `json:"type"`
	Resource          *resourceMetric                `json:"resource"`
	ContainerResource unread                         `json:"containerResource"`
	Pods              unread                         `json:"pods"`
	Object            unread                         `json:"object"`
	External          unread                         `json:"external"`
}

// resourceMetric has a Target, or before v2beta2 one of the other two.
type resourceMetric struct {
	Name   corev1.ResourceName        `json:"name"`
	Target autoscalingv2.MetricTarget `json:"target"`

	TargetAverageUtilization *int32             `json:"targetAverageUtilization"`
	TargetAverageValue       *resource.Quantity `json:"targetAverageValue"`
}

func hpaKind() *kind {
	return &kind{
		name: "HorizontalPodAutoscaler", group: "autoscaling", short: "hpa", namespaced: true,
		create: func() metav1.Object { return new(horizontalPodAutoscaler) },
		collect: func(c *cluster, o metav1.Object) {
			c.HPAs = append(c.HPAs, o.(*horizontalPodAutoscaler).asV2())
		},
	}
}

// complete moves what v1 says in other ways to the fields of v2, fills in the defaults, and checks the result.
//
// Follows pkg/apis/autoscaling, v1.37.
func (h *horizontalPodAutoscaler) complete() error {
	spec := &h.Spec
	fill(&spec.MinReplicas, 1)
	// As the API server does, pass over an annotation that does not parse.
	var metrics []metricSpec
	if json.Unmarshal([]byte(h.Annotations[hpaMetrics]), &metrics) == nil && spec.Metrics == nil {
		spec.Metrics = metrics
	}
	var behavior autoscalingv2.HorizontalPodAutoscalerBehavior
	if json.Unmarshal([]byte(h.Annotations[hpaBehavior]), &behavior) == nil && cmp.Or(behavior.ScaleUp, behavior.ScaleDown) != nil {
		spec.Behavior = cmp.Or(spec.Behavior, &behavior)
	}
	if len(spec.Metrics) == 0 {
		fill(&spec.TargetCPUUtilizationPercentage, 80)
	}
	if percent := spec.TargetCPUUtilizationPercentage; percent != nil {
		cpu := &resourceMetric{Name: corev1.ResourceCPU, TargetAverageUtilization: percent}
		spec.Metrics = append(spec.Metrics, metricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: cpu})
	}
	return spec.check()
}

func (s *hpaSpec) check() error {
	fewest := int32(1)
	for i, metric := range s.Metrics {
		if err := metric.check(); err != nil {
			return fmt.Errorf("metric %d: %w", i, err)
		}
		if metric.Type == autoscalingv2.ObjectMetricSourceType || metric.Type == autoscalingv2.ExternalMetricSourceType {
			fewest = 0 // Only these can be read with no pod running.
		}
	}
	return cmp.Or(
		required("spec.scaleTargetRef.kind", s.ScaleTargetRef.Kind),
		required("spec.scaleTargetRef.name", s.ScaleTargetRef.Name),
		between("spec.maxReplicas", s.MaxReplicas, 1, math.MaxInt32),
		between("spec.minReplicas", *s.MinReplicas, fewest, min(s.MaxReplicas, bounds.PodsAtOnce)),
		checkBehavior(s.Behavior),
	)
}

func (m metricSpec) check() error {
	if m.Type != autoscalingv2.ResourceMetricSourceType {
		return cmp.Or(required("type", m.Type), oneOf("type", m.Type, "Resource ContainerResource Pods Object External"))
	}
	if m.Resource == nil {
		return errors.New("resource is required")
	}
	switch target := m.Resource.target(); {
	case (target.AverageUtilization == nil) == (target.AverageValue == nil):
		return errors.New("needs exactly one of averageUtilization and averageValue")
	case target.AverageValue == nil:
		return between("averageUtilization", *target.AverageUtilization, 1, math.MaxInt32)
	case target.AverageValue.Sign() <= 0:
		return errors.New("averageValue must be above 0")
	}
	return nil
}

func checkBehavior(behavior *autoscalingv2.HorizontalPodAutoscalerBehavior) error {
	if behavior == nil {
		return nil
	}
	return cmp.Or(checkScalingRules("scaleUp", behavior.ScaleUp), checkScalingRules("scaleDown", behavior.ScaleDown))
}

func checkScalingRules(direction string, rules *autoscalingv2.HPAScalingRules) error {
	if rules == nil {
		return nil
	}
	err := admit.CheckScalingRules(rules)
	for i := range rules.Policies {
		err = cmp.Or(err, admit.CheckScalingPolicy(&rules.Policies[i]))
	}
	if err != nil {
		return fmt.Errorf("spec.behavior.%s: %w", direction, err)
	}
	return nil
}

func (r *resourceMetric) target() autoscalingv2.MetricTarget {
	target := autoscalingv2.MetricTarget{
		Type:               autoscalingv2.UtilizationMetricType,
		AverageUtilization: cmp.Or(r.Target.AverageUtilization, r.TargetAverageUtilization),
		AverageValue:       cmp.Or(r.Target.AverageValue, r.TargetAverageValue),
	}
	if target.AverageValue != nil {
		target.Type = autoscalingv2.AverageValueMetricType
	}
	return target
}

func (h *horizontalPodAutoscaler) asV2() autoscalingv2.HorizontalPodAutoscaler {
	converted := autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: h.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: h.Spec.ScaleTargetRef,
			MinReplicas:    h.Spec.MinReplicas,
			MaxReplicas:    h.Spec.MaxReplicas,
			Behavior:       h.Spec.Behavior,
		},
	}
	converted.Annotations = nil
	for _, metric := range h.Spec.Metrics {
		spec := autoscalingv2.MetricSpec{Type: metric.Type}
		if metric.Type == autoscalingv2.ResourceMetricSourceType {
			spec.Resource = &autoscalingv2.ResourceMetricSource{Name: metric.Resource.Name, Target: metric.Resource.target()}
		}
		converted.Spec.Metrics = append(converted.Spec.Metrics, spec)
	}
	return converted
}
