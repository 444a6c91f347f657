package tables

import (
	"io"
	"math"

	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/sim/record"
)

// Runs streams runs.csv.
type Runs struct {
	dest       Dest
	experiment *experiment.Experiment
	// rows is made from the first round, which shows what metrics there are.
	rows encoder[runRow]
}

type runRow struct {
	values  []string
	seed    int64
	metrics map[string]record.Value
}

// NewRuns returns a writer of runs.csv.
func NewRuns(d Dest, e *experiment.Experiment) *Runs { return &Runs{dest: d, experiment: e} }

// Write adds a row for each run of a round.
func (r *Runs) Write(round *experiment.Round) error {
	if r.rows == nil {
		r.rows = newEncoder(r.dest, runColumns(r.experiment.Varies, *round))
	}
	for i, run := range *round {
		row := runRow{r.experiment.Variants[i].Values, run.Seed, map[string]record.Value{}}
		for _, metric := range run.Metrics {
			row.metrics[metric.Name] = metric.Value
		}
		if err := r.rows.write(row); err != nil {
			return err
		}
	}
	return nil
}

// Finish ends the table.
func (r *Runs) Finish() error {
	if r.rows == nil {
		return nil
	}
	return r.rows.finish()
}

func runColumns(varies []experiment.Vary, round experiment.Round) []column[runRow] {
	var columns []column[runRow]
	for i, vary := range varies {
		columns = append(columns, text(vary.Key, "The value of a varied key.", func(r runRow) string { return r.values[i] }))
	}
	columns = append(columns, integer("seed", "The run's seed.", func(r runRow) int64 { return r.seed }))
	for _, m := range compare.Metrics(round...) {
		if m.IsText {
			columns = append(columns, text(m.FullName, m.Doc, func(r runRow) string {
				s, _ := r.metrics[m.FullName].Text()
				return s
			}))
			continue
		}
		columns = append(columns, number(m.FullName, m.Doc, func(r runRow) float64 { return cellOf(r.metrics[m.FullName]) }))
	}
	return columns
}

type comparisonRow struct {
	compare.Row
	baseline, variant, at string
}

func comparisonRows(r *compare.Result) []comparisonRow {
	var rows []comparisonRow
	for _, c := range r.Contrasts {
		for _, row := range c.Rows {
			rows = append(rows, comparisonRow{row, c.Baseline, c.Variant, c.At})
		}
	}
	return rows
}

// WriteComparison writes comparison.csv.
func WriteComparison(d Dest, r *compare.Result) error {
	return writeTable(d, comparisonColumns(), comparisonRows(r))
}

func comparisonColumns() []column[comparisonRow] {
	type row = comparisonRow
	return []column[row]{
		text("metric", "The metric's name.", func(r row) string { return r.Metric }),
		text("baseline", "The first value of the varied key, or the first file.", func(r row) string { return r.baseline }),
		text("variant", "The value that is compared with it.", func(r row) string { return r.variant }),
		number("baseline_mean", "The mean over the seeds. Empty if the metric was null in any.",
			func(r row) float64 { return r.BaselineMean }),
		number("variant_mean", "The same for the variant.", func(r row) float64 { return r.VariantMean }),
		number("difference", "The variant's mean less the baseline's.", func(r row) float64 { return r.Difference }),
		number("ci_low", "The low end of the difference's 95% interval.", func(r row) float64 { return r.Low }),
		number("ci_high", "Its high end.", func(r row) float64 { return r.High }),
		text("verdict", "How the variant stands to the baseline. Empty if that cannot be judged.",
			func(r row) string { return string(r.Verdict) }),
		number("seeds_needed", "About how many seeds would settle an unclear difference of this size.", func(r row) float64 {
			if r.SeedsNeeded == 0 {
				return math.NaN()
			}
			return float64(r.SeedsNeeded)
		}),
		text("note", "Why there is no verdict, or what to know about it.", func(r row) string { return r.Note }),
		number("relative", "The difference over the baseline's mean, so that a doubling is 1. Empty if that mean is 0.",
			row.Relative),
		text("at", "The value of the second key at which the two are compared. Empty without one.",
			func(r row) string { return r.at }),
	}
}

// WriteComparisonSummary writes a comparison's summary.json.
func WriteComparisonSummary(w io.Writer, r *compare.Result) error {
	type textRow struct {
		Metric   string         `json:"metric"`
		Variant  string         `json:"variant"`
		At       string         `json:"at,omitempty"`
		Baseline map[string]int `json:"baseline_seeds"`
		Seeds    map[string]int `json:"variant_seeds"`
	}
	texts := []textRow{}
	for _, c := range r.Contrasts {
		for _, t := range c.Texts {
			texts = append(texts, textRow{t.Metric, c.Variant, c.At, t.Baseline, t.Variant})
		}
	}
	type gate struct {
		Metric   string `json:"metric"`
		Contrast string `json:"contrast"`
		Passed   bool   `json:"passed"`
		Doubt    string `json:"doubt,omitempty"`
	}
	var gates []gate
	for _, g := range r.Gates {
		gates = append(gates, gate{g.Row.Metric, g.Contrast, g.Passed, g.Doubt})
	}
	// The rows come from the table's columns, so that the two cannot drift apart.
	var rows []record.Metrics
	columns := comparisonColumns()
	for _, row := range comparisonRows(r) {
		fields := make(record.Metrics, len(columns))
		for i, c := range columns {
			fields[i].Name = c.name
			if c.kind == kindNumber {
				fields[i].Value = record.Number(c.number(row))
			} else if s := c.text(row); s != "" {
				fields[i].Value = record.Text(s)
			}
		}
		rows = append(rows, fields)
	}
	return WriteJSON(w, struct {
		Format     int              `json:"format"`
		Scenario   string           `json:"scenario"`
		Seed       int64            `json:"seed"`
		Seeds      int              `json:"seeds"`
		Key        string           `json:"key"`
		Values     []string         `json:"values"`
		AtKey      string           `json:"at_key,omitempty"`
		AtValues   []string         `json:"at_values,omitempty"`
		Gates      []gate           `json:"gates,omitempty"`
		Tests      int              `json:"tests"`
		Comparison []record.Metrics `json:"comparison"`
		Texts      []textRow        `json:"texts"`
		Warnings   []string         `json:"warnings"`
	}{
		summaryFormat, r.Scenario, r.FirstSeed, r.Seeds, r.Key, r.Compared, r.At.Key, r.At.Values,
		gates, r.Tests(), rows, texts, neverNull(r.Warnings),
	})
}
