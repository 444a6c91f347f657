package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/plan"
)

// whyUnmet says why nothing meets a plan's goal, in paragraphs.
func whyUnmet(r *plan.Result) []string {
	u := r.Unmet
	at := pointName(u.Nearest)
	figure := func(p *plan.Point) string { return format.Value(u.Metric, p.Telling.Metrics.Get(u.Metric)) }
	here := figure(u.Nearest)
	var why string
	switch {
	case u.Reason == plan.Conflict:
		return []string{fmt.Sprintf("Two conditions conflict. %s meets %s on seed %d, but its %s is %s. At %s that is %s, but %s fails. "+
			"Relax one of them, or change another key too.",
			at, u.Against, u.Nearest.Telling.Seed, u.Metric, here, u.Other.Texts[0], figure(u.Other), u.Against)}
	case u.Reason == plan.NotListed:
		why = fmt.Sprintf("The nearest is %s, where %s is %s.", at, u.Metric, here)
	case u.Reason == plan.BeyondRange:
		further := "larger"
		if u.Nearest.Place < u.Other.Place {
			further = "smaller"
		}
		change := fmt.Sprintf("%s goes from %s at %s to %s at %s", u.Metric, figure(u.Other), u.Other.Texts[0], here, u.Nearest.Texts[0])
		if here == figure(u.Other) {
			change = fmt.Sprintf("%s is %s at %s, and nearer to the goal than at %s", u.Metric, here, u.Nearest.Texts[0], u.Other.Texts[0])
		}
		if here == "null" {
			change = fmt.Sprintf("%s is null, but fewer pods fail to start at %s than at %s", u.Metric, u.Nearest.Texts[0], u.Other.Texts[0])
		}
		why = fmt.Sprintf("The range ends while %s still helps: %s. A %s value may meet the goal.", r.Key, change, further)
	default:
		why = fmt.Sprintf("%s cannot meet %s alone: that metric is %s at %s, and %s at %s.",
			r.Key, u.Want, here, u.Nearest.Texts[0], figure(u.Other), u.Other.Texts[0])
	}
	if cause := heldBack(u); cause != "" {
		return []string{why, fmt.Sprintf("With %s, on seed %d: %s", at, u.Run.Seed, cause)}
	}
	return []string{why}
}

// heldBack says what else is in the way of the nearest run, if the metric is one that waiting can explain.
func heldBack(u *plan.Unmet) string {
	metric := catalog.Lookup(u.Metric)
	_, isNumber := u.Run.Metrics.Get(u.Metric).Number()
	switch {
	case u.IsAsWhenIdle() && len(u.Run.Causes) > 0:
		largest := u.Run.Causes[0]
		text := "Even an idle cluster takes about that long to start a pod."
		if keys := causes.Of(largest.Cause).IdleKeys; keys != "" {
			text += fmt.Sprintf(" %s of it comes from %s.", format.Percent(largest.Share), keys)
		}
		return text
	case !isNumber && !metric.IsText && len(u.Run.Unstarted) == 0 && len(TroubledSets(u.Run)) == 0:
		return "A null misses every condition. The manual's page on metrics says when this one is null."
	}
	// The bill and the like have no cause in the waits.
	if !metric.PerWorkload && metric.Name != "upgrade_s" && metric.Name != "drains_blocked" {
		return ""
	}
	answer := DescribeRun(u.Scenario, u.Run).Answer
	answer = slices.DeleteFunc(answer, func(text string) bool { return strings.HasPrefix(text, "Nothing held") })
	if len(u.Run.Unstarted) > 0 && u.Run.Unstarted[0].Reason != "" {
		group := u.Run.Unstarted[0]
		answer = append(answer, fmt.Sprintf("For %s of %s the reason was: %s", format.Plural(group.Pods, "pod"), group.Workload, group.Reason))
	}
	return strings.Join(answer, " ")
}
