package report

import (
	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/internal/output/summary"
)

// AddOrigin adds the warnings about the input, the expectations, and what the result was made from.
func (p *Page) AddOrigin(notes *origin.Notes) {
	p.Warnings = notes.Warnings(p.Warnings)
	o := notes.Origin()
	expect := [][]string{{"Condition", "Value", "Verdict"}}
	for _, c := range o.Expect {
		verdict := "did not hold"
		if c.Held {
			verdict = "held"
		}
		expect = append(expect, []string{c.Condition, c.Value.String(), verdict})
	}
	if len(o.Expect) > 0 {
		p.Results = append([]Table{headed("Expectations", expect, 0, 2)}, p.Results...)
	}

	files := [][]string{{"File", "SHA-256"}}
	for _, input := range o.Inputs[:min(len(o.Inputs), mostRows)] {
		files = append(files, []string{input.Name, input.SHA256})
	}
	sources := headed("Where this came from", files, 0, 1)
	if len(o.Inputs) > mostRows {
		sources.Note = "These are the first files. summary.json has them all."
	}
	sources.Remarks = []Fact{{"Version", "ksim " + o.Version}}
	if len(o.Overrides) > 0 {
		sources.Remarks = append(sources.Remarks, Fact{"Overrides", summary.SetFlags(o.Overrides)})
	}
	p.Details = append(p.Details, sources)
}
