package summary

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/bottleneck"
)

var plainWord = regexp.MustCompile(`^[\w.=+/-]+$`)

// SetFlags spells overrides so that they can be pasted into a shell.
func SetFlags(sets []string) string {
	var flags []string
	for _, set := range sets {
		if !plainWord.MatchString(set) {
			set = "'" + strings.ReplaceAll(set, "'", `'\''`) + "'"
		}
		flags = append(flags, "--set "+set)
	}
	return strings.Join(flags, " ")
}

// LimitRows tabulates relaxed limits, under a header.
func LimitRows(metric string, steps []bottleneck.Step) [][]string {
	rows := [][]string{{"Relaxed alone", "Cause", metric, "Gain"}}
	for _, s := range steps {
		rows = append(rows, []string{s.Name, s.Cause, format.Value(metric, s.Value), format.Value(metric, s.Gain)})
	}
	return rows
}

// BottleneckAnswer says what to change first.
func BottleneckAnswer(r *bottleneck.Result) string {
	baseline := format.Value(r.Metric, r.Baseline)
	if len(r.Ladder) == 0 {
		return fmt.Sprintf("No limit that can be relaxed, alone or with one other, improves %s (%s) by more than 2%%. "+
			"What is left is the workloads' own rules, or nodes that come from a trace or an import.",
			r.Metric, baseline)
	}
	first := r.Ladder[0]
	answer := fmt.Sprintf("The bottleneck is the %s (%s): relaxing it takes %s from %s to %s.",
		first.Name, first.Cause, r.Metric, baseline, format.Value(r.Metric, first.Value))
	if strings.Contains(first.Cause, "+") {
		answer += " Neither of the two helps much alone."
	}
	if steps := len(r.Ladder); steps > 1 {
		answer += fmt.Sprintf(" Next comes the %s, and all %d steps reach %s.",
			r.Ladder[1].Name, steps, format.Value(r.Metric, r.Ladder[steps-1].Value))
	}
	return answer
}

// Bottleneck describes a search whose files are in dir.
func Bottleneck(r *bottleneck.Result, dir string) string {
	const most = 5
	var b strings.Builder
	fmt.Fprintf(&b, "%s, seed %d: %s is %s\n\n",
		Printable(r.Scenario), r.Seed, r.Metric, format.Value(r.Metric, r.Baseline))
	var helpful []bottleneck.Step
	for _, step := range r.Limits[:min(most, len(r.Limits))] {
		if step.Helps() {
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
		b.WriteString(wrap(indent, "in a cluster: "+step.Real))
	}
	return b.String() + wrap("Files   ", dir) + "\n" + wrap("", BottleneckAnswer(r))
}
