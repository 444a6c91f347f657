package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

// Explanation describes one scheduling attempt: the best nodes with their scores,
// and the others grouped by why they failed. With all, it lists every node.
func Explanation(x *record.Explanation, all bool) string {
	var b strings.Builder
	headline := x.Pod + " has no node"
	if x.Node != nil {
		headline = x.Pod + " went to " + *x.Node
	}
	if len(x.Nodes) > 0 {
		headline += " at its last attempt, at " + format.Seconds(x.Seconds)
	}
	if x.Message != "" {
		headline += ": " + x.Message
	}
	b.WriteString(wrap("", headline+"."))

	feasible := slices.DeleteFunc(slices.Clone(x.Nodes), func(v record.NodeVerdict) bool { return !v.Feasible })
	if len(feasible) > 0 {
		writeScores(&b, x, feasible, all)
	}
	if len(feasible) < len(x.Nodes) {
		writeRejections(&b, x.Nodes, all)
	}
	return b.String()
}

func writeScores(b *strings.Builder, x *record.Explanation, feasible []record.NodeVerdict, all bool) {
	const most = 10
	// The chosen node comes first, and then the rest by their totals.
	slices.SortStableFunc(feasible, func(a, b record.NodeVerdict) int { return cmp.Compare(*b.Total, *a.Total) })
	isChosen := func(v record.NodeVerdict) bool { return x.Node != nil && v.Name == *x.Node }
	if i := slices.IndexFunc(feasible, isChosen); i > 0 {
		feasible = slices.Concat(feasible[i:i+1], feasible[:i], feasible[i+1:])
	}
	shown := feasible
	if !all {
		shown = feasible[:min(most, len(feasible))]
	}

	scored := map[string]int64{}
	for _, v := range feasible {
		maps.Copy(scored, v.Scores)
	}
	plugins := slices.Sorted(maps.Keys(scored))
	rows := [][]string{append([]string{"Feasible node", "Total"}, plugins...)}
	for _, v := range shown {
		row := []string{v.Name, fmt.Sprint(*v.Total)}
		if isChosen(v) {
			row[0] += " (chosen)"
		}
		for _, plugin := range plugins {
			row = append(row, fmt.Sprint(v.Scores[plugin]))
		}
		rows = append(rows, row)
	}
	b.WriteString("\n" + columns(rows))
	if more := len(feasible) - len(shown); more > 0 {
		fmt.Fprintf(b, "and %s; --all lists them\n", format.Plural(more, "more node"))
	}
	if len(feasible) > 1 && *feasible[1].Total > *feasible[0].Total {
		b.WriteString(wrap("", "Another node scores higher here, where all are scored together. "+
			"The scheduler scored only a sample, or went to the node that the pod was nominated to."))
	}
}

func writeRejections(b *strings.Builder, verdicts []record.NodeVerdict, all bool) {
	type rejection struct{ plugin, reasons string }
	var order []rejection
	nodes := map[rejection][]string{}
	for _, v := range verdicts {
		if v.Feasible {
			continue
		}
		why := rejection{v.Plugin, strings.Join(v.Reasons, ", ")}
		if nodes[why] == nil {
			order = append(order, why)
		}
		nodes[why] = append(nodes[why], v.Name)
	}
	rows := [][]string{{"Rejected node", "Plugin", "Reason"}}
	for _, why := range order {
		names := nodes[why]
		if len(names) > 3 && !all {
			names = []string{fmt.Sprintf("%s and %s more", names[0], format.Count(float64(len(names)-1)))}
		}
		for _, name := range names {
			rows = append(rows, []string{name, why.plugin, why.reasons})
		}
	}
	b.WriteString("\n" + columns(rows))
}
