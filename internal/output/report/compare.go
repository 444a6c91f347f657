package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/study/compare"
	"github.com/ksim/ksim/internal/study/experiment"
)

// ForComparison returns the report of a comparison, less its figures.
func ForComparison(e *experiment.Experiment, r *compare.Result) *Page {
	baseline := r.Values[0]
	p := &Page{
		Title:    r.Scenario,
		Subtitle: "A comparison of " + summary.Varied(r),
		Warnings: warnings(len(e.Warnings()), r.Warnings),
		Scenario: string(e.Base.TOML()),
		ScenarioNote: fmt.Sprintf("Every default and override is filled in. The runs set %s to each of: %s.",
			r.Key, strings.Join(r.Values, "; ")),
	}
	if rows := summary.Overview(r); len(rows) > 0 {
		header := append([]string{"Metric"}, r.Values...)
		p.Results = append(p.Results, headed("Means", slices.Insert(rows, 0, header), 0))
	}
	for _, c := range r.Contrasts {
		words := summary.DescribeContrast(r, c)
		p.Answer = append(p.Answer, strings.TrimSpace(words.Headline+" "+words.Gist))
		t := Table{
			Title: c.Variant + " against " + baseline,
			Columns: []Column{
				{"Metric", false}, {baseline, true}, {c.Variant, true}, {"Difference (95%)", true}, {"Verdict", false},
			},
			Remarks: facts(words.Remarks),
		}
		for _, row := range words.Measured {
			t.Rows = append(t.Rows, summary.Cells(row))
		}
		t.cut("comparison")
		if len(t.Rows)+len(t.Remarks) > 0 {
			p.Results = append(p.Results, t)
		}
	}
	if caveat := summary.Caveat(r); caveat != "" {
		p.Answer = append(p.Answer, caveat)
	}
	return p
}
