package hpa

import (
	"fmt"
	"math"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/workload"
)

// noProposal is the proposal of a sync whose metrics were not read, or were of no use.
const noProposal = -1

// decision is the replicas that a sync arrives at, step by step.
type decision struct {
	// load is the sample that it went by.
	load int64
	// proposal is what the metrics ask for, stabilized what recent proposals leave of that, and replicas what the
	// limits on speed and size leave in turn.
	proposal, stabilized, replicas int
}

// isWithinBounds holds for 0 too, since that turns an HPA off.
func (a *autoscaler) isWithinBounds(replicas int) bool {
	return replicas == 0 || replicas == a.bounded(replicas)
}

func (a *autoscaler) bounded(replicas int) int { return min(max(replicas, a.HPA.Min), a.HPA.Max) }

func (a *autoscaler) readsMetrics(current int) bool {
	return a.Load != nil && current != 0 && a.isWithinBounds(current)
}

// decide works out the sync of a.lastSync. Doing so twice gives the same as once.
func (a *autoscaler) decide(now engine.Time, current int) decision {
	a.history.begin(a.lastSync, current)
	a.pods.warmUp(now)
	d := decision{proposal: noProposal, replicas: current}
	if !a.isWithinBounds(current) {
		d.replicas = a.bounded(current)
	}
	if !a.readsMetrics(current) {
		return d
	}
	d.load = a.Load.At(a.lastSync)
	d.proposal = a.propose(d.load, current)
	if d.proposal == noProposal {
		return d
	}
	highest, lowest := a.history.extremes(a.lastSync, d.proposal, a.HPA)
	if a.HPA.HasBehavior {
		d.stabilized = min(max(current, lowest), highest)
		d.replicas = a.bounded(a.limitRate(current, d.stabilized))
	} else {
		d.stabilized = highest
		d.replicas = a.bounded(min(d.stabilized, max(2*current, 4)))
	}
	return d
}

// isSettled reports whether the replicas, which a sync has just left alone, stay while the proposal does.
// Otherwise only a window or a policy's period holds them, or some pods are about to count.
func (a *autoscaler) isSettled(proposal int) bool {
	current := a.target.Replicas
	switch wanted := a.bounded(proposal); {
	case len(a.pods.warming) > 0:
		return false
	case proposal == noProposal || wanted == current:
		return true
	case wanted > current:
		return a.HPA.Up.Select == autoscalingv2.DisabledPolicySelect
	default:
		return a.HPA.Down.Select == autoscalingv2.DisabledPolicySelect
	}
}

// propose is computeReplicasForMetrics: the largest proposal wins, and a metric that fails prevents shrinking.
func (a *autoscaler) propose(load int64, current int) int {
	most := noProposal
	hasFailed := a.HPA.HasOtherMetric
	for _, target := range a.HPA.Targets {
		proposal := a.proposeFor(target, load, current)
		hasFailed = hasFailed || proposal == noProposal
		most = max(most, proposal)
	}
	if hasFailed && most < current {
		return noProposal
	}
	return most
}

// proposeFor is GetResourceReplicas for a percentage, and calcPlainMetricReplicas for an amount.
func (a *autoscaler) proposeFor(target workload.CPUTarget, load int64, current int) int {
	s := a.pods.sample(load)
	if s.pods == 0 || target.Percent > 0 && (a.pods.partial > 0 || s.requests <= 0) {
		return noProposal
	}
	first := s.ratio(target)
	missing := a.pods.totals[missing]
	unready := a.pods.totals[unready]
	isRedone := missing.pods > 0 || unready.pods > 0 && first > 1
	// The pods that were left out now count so as to damp the change.
	if first > 1 {
		s.add(missing, 0)
		s.add(unready, 0)
	} else if first < 1 {
		s.add(missing, a.pods.assumedOfMissing(target))
	}
	ratio := s.ratio(target)
	proposal := int(min(math.Ceil(ratio*float64(s.pods)), math.MaxInt32))
	isTolerated := 1-a.HPA.Down.Tolerance <= ratio && ratio <= 1+a.HPA.Up.Tolerance
	hasCrossed := first < 1 && ratio > 1 || first > 1 && ratio < 1
	isWrongWay := ratio < 1 && proposal > current || ratio > 1 && proposal < current
	if isTolerated || isRedone && (hasCrossed || isWrongWay) {
		return current
	}
	return proposal
}

// limitRate is convertDesiredReplicasWithBehaviorRate, less the bounds.
func (a *autoscaler) limitRate(current, desired int) int {
	rules := &a.HPA.Up
	sign := 1
	if desired < current {
		rules = &a.HPA.Down
		sign = -1
	}
	if desired == current || rules.Select == autoscalingv2.DisabledPolicySelect {
		return current
	}
	var steps []int
	for _, policy := range rules.Policies {
		start := current - a.history.changeWithin(a.lastSync, periodOf(policy))
		steps = append(steps, sign*(furthest(policy, start, sign)-current))
	}
	step := slices.Max(steps)
	if rules.Select == autoscalingv2.MinChangePolicySelect {
		step = slices.Min(steps)
	}
	return current + sign*min(max(step, 0), sign*(desired-current))
}

// furthest returns the replicas that a policy allows, up or down, in a period that began with start.
func furthest(policy autoscalingv2.HPAScalingPolicy, start, sign int) int {
	switch share := float64(policy.Value) / 100; {
	case policy.Type == autoscalingv2.PodsScalingPolicy:
		return start + sign*int(policy.Value)
	case sign > 0:
		return int(math.Ceil(float64(start) * (1 + share)))
	default:
		return int(float64(start) * (1 - share))
	}
}

// explain gives the reason for a row of scaling.csv.
func (a *autoscaler) explain(d decision, current int) string {
	switch {
	case d.proposal == noProposal && current > d.replicas:
		return fmt.Sprintf("%d replicas are above max", current)
	case d.proposal == noProposal:
		return fmt.Sprintf("%d replicas are below min", current)
	}
	s := a.pods.sample(d.load)
	text := fmt.Sprintf("CPU at %dm a pod", s.usage/s.pods)
	if a.HPA.Targets[0].Percent > 0 && s.requests > 0 {
		text = fmt.Sprintf("CPU at %d%% of requests", s.percent())
	}
	text += fmt.Sprintf(" asks for %d", d.proposal)
	if d.stabilized != d.proposal {
		text += fmt.Sprintf("; stabilized at %d", d.stabilized)
	}
	switch {
	case d.replicas == d.stabilized:
		return text
	case d.replicas != a.bounded(d.stabilized):
		return text + "; limited by the rate of scaling"
	case d.replicas < d.stabilized:
		return text + "; limited by max"
	}
	return text + "; limited by min"
}
