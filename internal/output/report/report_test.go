package report

import (
	"math"
	"strings"
	"testing"
)

func render(t *testing.T, p *Page) string {
	t.Helper()
	var b strings.Builder
	if err := Write(&b, p); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestTextStaysTextInEveryPart(t *testing.T) {
	const x = `"></pre></title><marquee>`
	table := Table{Title: x, Note: x, Columns: []Column{{Name: x}}, Rows: [][]string{{x}}, Remarks: []Fact{{x, x}}}
	page := render(t, &Page{
		Title: x, Subtitle: x, Answer: []string{x}, Warnings: []string{x}, Facts: []Fact{{x, x}},
		Results: []Table{table}, Figures: []Figure{{x, []byte(x)}}, Details: []Table{table}, Scenario: x, ScenarioNote: x,
		Map: &Map{Note: x, Times: []string{x}, Layers: []Layer{{x, []Cell{{x, []float64{1}}}}}},
	})
	if strings.Contains(page, "<marquee") || !strings.Contains(page, "&lt;marquee&gt;") {
		t.Errorf("markup was not escaped:\n%s", page)
	}
}

func TestEmptyPartsAreLeftOut(t *testing.T) {
	if page := render(t, &Page{Title: "t"}); strings.Contains(page, "<section") || strings.Contains(page, "<script") {
		t.Errorf("got:\n%s", page)
	}
}

func TestOnlyEmptyAndFullCellsLookSo(t *testing.T) {
	c := Cell{Shares: []float64{math.NaN(), 0, 0.001, 0.2, 0.21, 0.999, 1}}
	if got, want := c.Percents(), "- 0 1 20 21 99 100"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for step, want := range []int{0, 0, 1, 1, 2, 5, 5} {
		if got := c.Shade(step); got != want {
			t.Errorf("a share of %v has shade %d, want %d", c.Shares[step], got, want)
		}
	}
}
