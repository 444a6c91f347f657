package compare

import (
	"errors"
	"fmt"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/experiment"
)

// Gate is the outcome, in one contrast, of a metric that must not get worse.
type Gate struct {
	// Contrast is the contrast's Title.
	Contrast string
	Row      Row
	Passed   bool
	// Doubt says why a pass may not mean that all is well.
	Doubt string
}

// CheckGates refuses, before any run, a gate that could never close.
func CheckGates(e *experiment.Experiment, metrics []string) error {
	if len(metrics) > 0 && e.Seeds == 1 {
		return input.Errorf("--fail-if-worse needs a verdict, and one seed gives none; use --seeds 10")
	}
	for _, metric := range metrics {
		for i := range e.Variants {
			if err := checkGate(&e.Variants[i], metric); err != nil {
				return &input.Error{File: "--fail-if-worse " + metric, Problem: err.Error()}
			}
		}
	}
	return nil
}

func checkGate(v *experiment.Variant, metric string) error {
	if err := v.CheckMetric(metric); err != nil {
		return fmt.Errorf("in %s, %w", v.Value, err)
	}
	if catalog.Lookup(metric, v.PluginMetrics...).Better == catalog.Neither {
		return errors.New("this metric has no better direction, so it is never worse; name one such as startup_p99_s")
	}
	return nil
}

// gate passes only what has been judged. A metric is often null, or unfit to judge, because the variant broke something.
func (p *pair) gate(contrast string, row Row) Gate {
	g := Gate{Contrast: contrast, Row: row, Passed: row.Verdict != Worse}
	seemsWorse := !row.IsSlight() && verdict(p.metric.Better, row.Difference) == Worse
	switch {
	case row.Verdict == NoVerdict:
		// A figure where the baseline had none is no harm.
		g.Passed = p.baseline.numbers.n < p.seeds && p.variant.numbers.n == p.seeds
		if g.Passed {
			g.Doubt = "there is nothing to hold it against: it is " + row.Note
		}
	case row.LessWork != "":
		g.Doubt = row.LessWork
	case row.Verdict == Unclear && seemsWorse:
		g.Doubt = "its mean is worse, and more --seeds may show that this is no chance"
	case g.Passed && seemsWorse:
		g.Doubt = row.Note
	}
	return g
}
