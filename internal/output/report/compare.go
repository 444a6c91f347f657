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
	p := &Page{
		Title:    r.Scenario,
		Subtitle: "A comparison of " + summary.Varied(r),
		Warnings: r.Warnings,
		Scenario: string(e.Base.TOML()),
		ScenarioNote: fmt.Sprintf("Every default and override is filled in. The runs set %s to each of: %s.",
			r.Key, strings.Join(r.Compared, "; ")),
	}
	if e.Files != nil {
		p.ScenarioNote = "Every default and override is filled in."
		p.Scenario = ""
		for _, file := range e.Files {
			p.Scenario += fmt.Sprintf("# %s\n%s\n", summary.Printable(file.Name), file.Input.Scenario.TOML())
		}
	}
	if r.At.Key != "" {
		p.ScenarioNote += fmt.Sprintf(" Each was run with %s set to each of: %s.", r.At.Key, strings.Join(r.At.Values, "; "))
	}
	for _, g := range r.Gates {
		p.Answer = append(p.Answer, summary.Gate(g))
	}
	for _, o := range summary.Overviews(r) {
		p.Results = append(p.Results, headed(o.Title, slices.Insert(o.Rows, 0, append([]string{"Metric"}, o.Columns...)), 0))
	}
	for _, c := range r.Contrasts {
		words := summary.DescribeContrast(r, c)
		p.Answer = append(p.Answer, strings.TrimSpace(words.Headline+" "+words.Gist))
		t := Table{
			Title: c.Title(),
			Columns: []Column{
				{"Metric", false}, {c.Baseline, true}, {c.Variant, true}, {"Difference (95%)", true}, {"Verdict", false},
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
