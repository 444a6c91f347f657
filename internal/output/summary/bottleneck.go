package summary

import (
	"fmt"
	"strings"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/record"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/bottleneck"
)

// LimitRows tabulates relaxed limits, under a header.
func LimitRows(metric string, steps []bottleneck.Step) [][]string {
	rows := [][]string{{"Relaxed alone", "Cause", metric, "Gain"}}
	for _, s := range steps {
		rows = append(rows, []string{s.Name, s.Cause, format.Value(metric, s.Value), format.Value(metric, s.Gain)})
	}
	return rows
}

// BottleneckAnswer says what to change first, what all the steps cost the API server, and whether they hold.
func BottleneckAnswer(r *bottleneck.Result) []string {
	answer := []string{firstStep(r)}
	if len(r.Ladder) > 0 {
		last := r.Ladder[len(r.Ladder)-1].API
		answer = append(answer, fmt.Sprintf("The API server goes from %s to %s calls a second, its peak from %s to %s, "+
			"and its stored objects from %s to %s. To see what a server of your size makes of that, set api.capacity.",
			format.Number(r.API.Calls), format.Number(last.Calls), format.Count(r.API.PeakCalls), format.Count(last.PeakCalls),
			format.Count(r.API.Objects), format.Count(last.Objects)))
	}
	if verdict := steadiness(r); verdict != "" {
		answer = append(answer, verdict)
	}
	return answer
}

func firstStep(r *bottleneck.Result) string {
	baseline := format.Value(r.Metric, r.Baseline)
	if len(r.Ladder) == 0 || r.Ladder[0].For != nil {
		answer := fmt.Sprintf("No limit that can be relaxed, alone or with one other, improves %s (%s) by enough to matter. ",
			r.Metric, baseline)
		switch {
		case len(r.Ladder) > 0:
			return answer + fmt.Sprintf("But relax the %s (%s), %s.", r.Ladder[0].Name, r.Ladder[0].Cause, reasonFor(r.Ladder[0].For))
		case len(r.Limits) > 0 && r.Limits[0].Helps() && r.Limits[0].Kind == causes.Speed:
			return answer + fmt.Sprintf("What is left is %s, which no setting changes.", r.Limits[0].Real)
		}
		return answer + "What is left is the workloads' own rules, or nodes that come from a trace or an import."
	}
	first := r.Ladder[0]
	answer := fmt.Sprintf("The bottleneck is the %s (%s): relaxing it takes %s from %s to %s.",
		first.Name, first.Cause, r.Metric, baseline, format.Value(r.Metric, first.Value))
	if first.IsPair {
		answer += " Neither of the two helps much alone."
	}
	if steps := len(r.Ladder); steps > 1 {
		answer += fmt.Sprintf(" Next comes the %s, and the last step reaches %s.",
			r.Ladder[1].Name, format.Value(r.Metric, r.Ladder[steps-1].Value))
	}
	return answer
}

func backlogOf(flow record.Flow) string {
	if flow == record.FlowCleanup {
		return "expired Jobs"
	}
	return "waiting pods"
}

func reasonFor(why *bottleneck.Reason) string {
	change := fmt.Sprintf("%s goes from %s to %s", why.Metric, format.Value(why.Metric, why.From), format.Value(why.Metric, why.To))
	if why.Backlog == "" {
		return "so that " + change
	}
	return fmt.Sprintf("since %s still piled up: in a run of %s, %s", backlogOf(why.Backlog), format.Seconds(why.Seconds), change)
}

// steadiness is empty for work that comes to an end, and leaves no backlog growing.
func steadiness(r *bottleneck.Result) string {
	when := "After the last step"
	if len(r.Ladder) == 0 {
		when = "As it is"
	}
	length := format.Seconds(r.Check.Seconds)
	var piles []string
	next := "No limit that can be relaxed stops that."
	for _, g := range r.Check.Growing {
		piles = append(piles, fmt.Sprintf("%s pile up from %s to %s", backlogOf(g.Flow), format.Count(g.First), format.Count(g.Last)))
	}
	switch {
	case len(piles) == 0 && !r.Check.IsFed:
		return ""
	case len(piles) == 0:
		return fmt.Sprintf("%s, the cluster is steady: in a run of %s, no backlog of start-up or clean-up grows.", when, length)
	case r.IsMetricGiven:
		next = "To search against that too, leave out --metric."
	case r.IsCutShort:
		next = "To go on, raise --steps."
	}
	return fmt.Sprintf("%s, the cluster is not steady: in a run of %s, %s. %s", when, length, strings.Join(piles, ", and "), next)
}

// StepNotes says why a step was taken if that is not plain, how to take it in a cluster, and what the API server then bears.
func StepNotes(step bottleneck.Step) []string {
	var notes []string
	if step.For != nil {
		notes = append(notes, reasonFor(step.For))
	}
	where := "in a cluster: "
	if step.Kind == causes.Speed {
		where = "in a cluster, more than a setting: "
	}
	return append(notes, where+step.Real, "API: "+APILoad(step.API))
}

// APILoad puts in words what a run asked of the API server.
func APILoad(load bottleneck.APILoad) string {
	return apiLoad(load.Calls, load.PeakCalls, load.Objects)
}

// Bottleneck describes a search whose files are in dir.
func Bottleneck(r *bottleneck.Result, dir string) string {
	const most = 5
	var b strings.Builder
	fmt.Fprintf(&b, "%s, seed %d: %s is %s\n", Printable(r.Scenario), r.Seed, r.Metric, format.Value(r.Metric, r.Baseline))
	b.WriteString("API: " + APILoad(r.API) + "\n\n")
	var helpful []bottleneck.Step
	for _, step := range r.Limits[:min(most, len(r.Limits))] {
		if step.Helps() && !step.IsSlightBeside(&r.Limits[0]) {
			helpful = append(helpful, step)
		}
	}
	if len(helpful) > 0 {
		b.WriteString(columns(LimitRows(r.Metric, helpful)) + "\n")
	}
	const indent = "        "
	for i, step := range r.Ladder {
		fmt.Fprintf(&b, "Step %d  %s: %s becomes %s\n", i+1, step.Name, r.Metric, format.Value(r.Metric, step.Value))
		b.WriteString(indent + SetFlags(step.Set) + "\n")
		for _, note := range StepNotes(step) {
			b.WriteString(wrap(indent, note))
		}
	}
	if len(r.Ladder) > 1 {
		b.WriteString("All     " + SetFlags(r.Overrides()) + "\n")
	}
	b.WriteString(wrap("Files   ", dir) + "\n")
	for _, paragraph := range BottleneckAnswer(r) {
		b.WriteString(wrap("", paragraph))
	}
	return b.String()
}
