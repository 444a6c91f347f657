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
	switch u.Reason {
	case plan.Conflict:
		return []string{fmt.Sprintf("Two conditions conflict. %s meets %s on seed %d, but its %s is %s. "+
			"At %s that is %s, but %s fails. Relax one of them, or change another key too.",
			at, u.Against, u.Nearest.Telling.Seed, u.Metric, here, u.Other.Texts[0], figure(u.Other), u.Against)}
	case plan.NotListed:
		why = fmt.Sprintf("The nearest is %s, where %s is %s.", at, u.Metric, here)
	case plan.BeyondRange:
		why = stillHelps(r, here, figure(u.Other))
	default:
		why = fmt.Sprintf("%s cannot meet %s alone: that metric is %s at %s, and %s at %s.",
			r.Key, u.Want, here, u.Nearest.Texts[0], figure(u.Other), u.Other.Texts[0])
	}
	if cause := heldBack(u); cause != "" {
		return []string{why, fmt.Sprintf("With %s, on seed %d: %s", at, u.Run.Seed, cause)}
	}
	return []string{why}
}

// stillHelps takes the metric's figures at the end of the range, and just before it.
func stillHelps(r *plan.Result, last, before string) string {
	u := r.Unmet
	end, inner := u.Nearest.Texts[0], u.Other.Texts[0]
	change := fmt.Sprintf("goes from %s at %s to %s at %s", before, inner, last, end)
	switch last {
	case "null":
		change = fmt.Sprintf("is null, but fewer pods fail to start at %s than at %s", end, inner)
	case before:
		change = fmt.Sprintf("is %s at %s, and nearer to the goal than at %s", last, end, inner)
	}
	further := "larger"
	if u.Nearest.Place < u.Other.Place {
		further = "smaller"
	}
	return fmt.Sprintf("The range ends while %s still helps: %s %s. A %s value may meet the goal.",
		r.Key, u.Metric, change, further)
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
	answer = slices.DeleteFunc(answer, func(text string) bool { return strings.HasPrefix(text, allClear) })
	if len(u.Run.Unstarted) > 0 && u.Run.Unstarted[0].Reason != "" {
		group := u.Run.Unstarted[0]
		answer = append(answer, fmt.Sprintf("For %s of %s the reason was: %s", format.Plural(group.Pods, "pod"), group.Workload, group.Reason))
	}
	return strings.Join(answer, " ")
}
