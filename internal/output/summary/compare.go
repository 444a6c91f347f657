package summary

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/compare"
)

const (
	// mostRows and mostNames keep a variant with many workloads to about a screen.
	mostRows, mostNames = 16, 4
	// slight is the size below which a difference is not worth more seeds, or a place in the gist.
	slight = 0.01
)

// Compare describes a comparison whose files are in dir. It leads with what differs.
func Compare(r *compare.Result, dir string) string {
	var b strings.Builder
	b.WriteString(wrap("", r.Scenario+": "+Varied(r)))
	b.WriteString(overview(r))
	for _, c := range r.Contrasts {
		b.WriteString("\n" + contrast(r, c))
	}
	b.WriteString("\n")
	if caveat := Caveat(r); caveat != "" {
		b.WriteString(wrap("", caveat))
	}
	return b.String() + titled("Files", dir)
}

// Varied names a comparison's key and seeds.
func Varied(r *compare.Result) string {
	if r.Seeds == 1 {
		return fmt.Sprintf("%s, seed %d", r.Key, r.FirstSeed)
	}
	return fmt.Sprintf("%s, seeds %d to %d", r.Key, r.FirstSeed, r.FirstSeed+int64(r.Seeds-1))
}

// Caveat says how far chance may explain a comparison's differences, if it has any.
func Caveat(r *compare.Result) string {
	switch tests := r.Tests(); {
	case r.Seeds == 1:
		return "One seed cannot tell a difference from chance, so there are no verdicts. Use --seeds 10."
	case tests > 0:
		return fmt.Sprintf("Tested %s at 95%%. Where nothing really differs, 1 test in 20 still claims that it does.",
			format.Plural(tests, "difference"))
	}
	return ""
}

// ContrastWords is one variant against the baseline in words, yet to be laid out.
type ContrastWords struct {
	// Headline counts the verdicts. Gist gives the clear ones that a choice usually turns on.
	Headline, Gist string
	// Measured holds the metrics that differed, less the unclear ones.
	Measured []compare.Row
	// Remarks tell what a table of those leaves out.
	Remarks []Line
}

// DescribeContrast returns what Compare says of one variant.
func DescribeContrast(r *compare.Result, c compare.Contrast) ContrastWords {
	baseline := r.Values[0]
	var measured, unclear []compare.Row
	differing := c.Differing()
	for _, row := range differing {
		if row.Verdict == compare.Unclear {
			unclear = append(unclear, row)
		} else {
			measured = append(measured, row)
		}
	}
	// The bill leads, and what only bounds it comes last.
	rank := func(r compare.Row) int {
		switch {
		case isBill(r.Metric):
			return -1
		case isLowerBound(r.Metric):
			return 1
		}
		return 0
	}
	slices.SortStableFunc(measured, func(a, b compare.Row) int { return rank(a) - rank(b) })
	lines := remarks(baseline, c, unclear)
	if slices.ContainsFunc(differing, func(r compare.Row) bool { return isLowerBound(r.Metric) }) {
		lines = append(lines, Line{"Note", lowerBoundNote})
	}
	return ContrastWords{
		Headline: c.Variant + " against " + baseline + ": " + headline(differing, len(c.Texts)),
		Gist:     gist(measured, r.HasFill()),
		Measured: measured,
		Remarks:  lines,
	}
}

func contrast(r *compare.Result, c compare.Contrast) string {
	words := DescribeContrast(r, c)
	text := wrap("", words.Headline+" "+words.Gist)
	if len(words.Measured) > 0 {
		text += "\n" + table(r.Values[0], c.Variant, words.Measured)
	}
	if len(words.Remarks) > 0 {
		text += "\n"
	}
	for _, line := range words.Remarks {
		text += titled(line.Title, line.Text)
	}
	return text
}

func remarks(baseline string, c compare.Contrast, unclear []compare.Row) []Line {
	var lines []Line
	for _, t := range c.Texts {
		if !t.Repeats {
			change := fmt.Sprintf("%s: %s with %s; %s with %s",
				t.Metric, tallied(t.Baseline), baseline, tallied(t.Variant), c.Variant)
			lines = append(lines, Line{"Changed", change})
		}
	}
	lines = append(lines, notes(c.Rows)...)
	lines = append(lines, Line{"Unclear", listSome(unclear, metricName)}, Line{"More seeds", moreSeeds(unclear)})
	return slices.DeleteFunc(lines, func(line Line) bool { return line.Text == "" })
}

// moreSeeds says how many seeds might settle the unclear differences that are large enough to matter.
func moreSeeds(unclear []compare.Row) string {
	promising := slices.DeleteFunc(slices.Clone(unclear), func(r compare.Row) bool {
		return r.SeedsNeeded == 0 || r.Size() < slight
	})
	slices.SortStableFunc(promising, func(a, b compare.Row) int { return a.SeedsNeeded - b.SeedsNeeded })
	return listSome(promising, func(r compare.Row) string {
		return fmt.Sprintf("about %s may settle %s", format.Count(float64(r.SeedsNeeded)), r.Metric)
	})
}

func metricName(r compare.Row) string { return r.Metric }

// isBetterOrWorse reports whether a row's difference is clear, in a metric that has a better direction.
func isBetterOrWorse(r compare.Row) bool {
	return r.Verdict == compare.Better || r.Verdict == compare.Worse
}

func headline(differing []compare.Row, texts int) string {
	if len(differing)+texts == 0 {
		return "every metric is identical in every seed."
	}
	counts := map[compare.Verdict]int{}
	for _, row := range differing {
		counts[row.Verdict]++
	}
	var parts []string
	for _, v := range []compare.Verdict{
		compare.Better, compare.Worse, compare.Higher, compare.Lower, compare.Unclear, compare.NoVerdict,
	} {
		if counts[v] > 0 {
			parts = append(parts, fmt.Sprintf("%s in %d", verdictText(v), counts[v]))
		}
	}
	if len(parts) == 0 {
		return "every numeric metric is identical in every seed."
	}
	return strings.Join(parts, ", ") + " of the metrics that were not identical."
}

func verdictText(v compare.Verdict) string { return cmp.Or(string(v), "no verdict") }

func table(baseline, variant string, rows []compare.Row) string {
	cells := [][]string{
		{"metric", heading(baseline, "baseline"), heading(variant, "variant"), "difference (95%)", "verdict"},
	}
	for _, r := range rows[:min(len(rows), mostRows)] {
		cells = append(cells, Cells(r))
	}
	if len(rows) > mostRows {
		return columns(cells) + fmt.Sprintf("and %d more, in the files\n", len(rows)-mostRows)
	}
	return columns(cells)
}

// Cells spells a row: its metric, the two means, the difference and the verdict.
func Cells(r compare.Row) []string {
	difference := format.Amount(r.Metric, r.Difference)
	if r.Difference > 0 {
		difference = "+" + difference
	}
	if !math.IsNaN(r.High) {
		difference += " ± " + format.Amount(r.Metric, (r.High-r.Low)/2)
	}
	return []string{
		Printable(r.Metric),
		format.Amount(r.Metric, r.BaselineMean),
		format.Amount(r.Metric, r.VariantMean),
		difference,
		verdictText(r.Verdict),
	}
}

// heading is a value, or its role if it is too long for a column.
func heading(value, role string) string {
	if len(value) > 12 {
		return role
	}
	return Printable(value)
}

// notes explains the missing verdicts, and the weak ones. Metrics that share a note share a line.
func notes(rows []compare.Row) []Line {
	var order []string
	byNote := map[string][]compare.Row{}
	for _, row := range rows {
		if row.Repeats || !row.Caution {
			continue
		}
		if byNote[row.Note] == nil {
			order = append(order, row.Note)
		}
		byNote[row.Note] = append(byNote[row.Note], row)
	}
	var lines []Line
	for _, note := range order {
		lines = append(lines, Line{"Note", listSome(byNote[note], metricName) + ": " + note})
	}
	return lines
}

// listSome lists the first few rows, and counts the rest.
func listSome(rows []compare.Row, spell func(compare.Row) string) string {
	var parts []string
	for _, row := range rows[:min(len(rows), mostNames)] {
		parts = append(parts, spell(row))
	}
	if len(rows) > mostNames {
		parts = append(parts, fmt.Sprintf("and %d more", len(rows)-mostNames))
	}
	return strings.Join(parts, ", ")
}

// tallied lists the values of a text metric, each with the number of seeds that gave it.
func tallied(seeds map[string]int) string {
	var parts []string
	for _, text := range slices.Sorted(maps.Keys(seeds)) {
		parts = append(parts, fmt.Sprintf("%s (%s)", text, format.Plural(seeds[text], "seed")))
	}
	return cmp.Or(strings.Join(parts, ", "), "null")
}
