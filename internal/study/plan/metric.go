package plan

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// anyNumber makes a condition of a metric's name. The condition is checked as input, and never judged.
const anyNumber = " >= 0"

// expectWith returns an override that names the metric beside the goal. The simulation then checks
// that the metric exists, and reports it even if it is one of an imported controller.
func expectWith(goal []scenario.Expectation, metric string) string {
	conditions := []string{metric + anyNumber}
	for _, want := range goal {
		conditions = append(conditions, want.String())
	}
	return Expect(conditions)
}

// Expect returns the override that replaces a scenario's expectations.
func Expect(conditions []string) string {
	var quoted []string
	for _, condition := range conditions {
		quoted = append(quoted, strconv.Quote(condition))
	}
	return "expect=[" + strings.Join(quoted, ", ") + "]"
}

// checkIsNumeric refuses what cannot be a numeric metric in any scenario. An empty name asks for none.
func checkIsNumeric(metric string) error {
	if metric == "" {
		return nil
	}
	if parsed, err := scenario.ParseExpectation(metric + anyNumber); err != nil || parsed.Metric != metric {
		return refuseMetric(metric, "must be the name of one metric, such as billed_cost")
	}
	if catalog.Lookup(metric).IsText {
		return refuseMetric(metric, "is a text, and only a number can be minimized, such as billed_cost")
	}
	return nil
}

// blameMetric makes an error in the override of expectWith name the flag that the user typed.
func blameMetric(metric string, err error) error {
	if bad, isBadInput := errors.AsType[*input.Error](err); isBadInput {
		return refuseMetric(metric, bad.Problem)
	}
	return err
}

func refuseMetric(metric, problem string) error {
	return &input.Error{File: "--minimize " + metric, Problem: problem}
}

// doubts warns of a metric whose least value may not be what the user is after.
func (r *Ranking) doubts(sc *scenario.Scenario, added []record.PluginMetric) []string {
	var doubts []string
	switch d := catalog.Lookup(r.Minimize, added...); {
	case d.Better == catalog.Higher:
		doubts = append(doubts, fmt.Sprintf("more of %s is better, and --minimize looks for the least", r.Minimize))
	case d.IsLowerBound:
		doubts = append(doubts, fmt.Sprintf("%s takes empty nodes to be free; billed_%[1]s counts them", r.Minimize))
	}
	if r.Best == nil {
		return doubts
	}
	isMoney := r.Minimize == "billed_cost" || r.Minimize == "cost"
	if isMoney && r.Best.Mean == record.Number(0) {
		doubts = append(doubts, r.Minimize+" is 0; give every pool a price, or use --minimize billed_node_hours")
	}
	growsWithTime := isMoney || strings.HasSuffix(r.Minimize, "node_hours")
	if growsWithTime && sc.Measure.To == nil && r.lengthsDiffer() {
		doubts = append(doubts, "the runs differ in length, and each is billed until its own end; "+
			"to compare them over the same time, give the scenario one `until`")
	}
	return doubts
}

// lengthsDiffer reports whether some runner-up ran for more than 1% longer or shorter than the best, on one seed.
func (r *Ranking) lengthsDiffer() bool {
	return slices.ContainsFunc(r.RunnersUp, func(p *Point) bool {
		return !slices.EqualFunc(p.runs, r.Best.runs, func(a, b Run) bool {
			return max(a.seconds, b.seconds) <= 1.01*min(a.seconds, b.seconds)
		})
	})
}
