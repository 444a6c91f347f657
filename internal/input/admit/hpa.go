package admit

import (
	"errors"
	"fmt"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
)

// CheckScalingRules refuses one direction of an HPA's behavior if the API server would.
//
// Follows pkg/apis/autoscaling/validation, v1.37.
func CheckScalingRules(rules *autoscalingv2.HPAScalingRules) error {
	selections := []autoscalingv2.ScalingPolicySelect{"Max", "Min", "Disabled"}
	switch window := rules.StabilizationWindowSeconds; {
	case window != nil && (*window < 0 || *window > 3600):
		return fmt.Errorf("stabilizationWindowSeconds must be from 0 to 3600, not %d", *window)
	case rules.SelectPolicy != nil && !slices.Contains(selections, *rules.SelectPolicy):
		return errors.New("selectPolicy must be one of Max, Min, Disabled")
	case rules.Policies != nil && len(rules.Policies) == 0:
		return errors.New("policies must not be empty; leave it out for the default ones")
	}
	return nil
}

// CheckScalingPolicy is CheckScalingRules for one of the policies.
func CheckScalingPolicy(policy *autoscalingv2.HPAScalingPolicy) error {
	switch {
	case policy.Type != autoscalingv2.PodsScalingPolicy && policy.Type != autoscalingv2.PercentScalingPolicy:
		return errors.New("type must be Pods or Percent")
	case policy.Value < 1:
		return fmt.Errorf("value must be at least 1, not %d", policy.Value)
	case policy.PeriodSeconds < 1 || policy.PeriodSeconds > 1800:
		return fmt.Errorf("periodSeconds must be from 1 to 1800, not %d", policy.PeriodSeconds)
	}
	return nil
}
