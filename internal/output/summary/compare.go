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
	"github.com/ksim/ksim/internal/study/experiment"
)

// mostRows and mostNames keep a variant with many workloads to about a screen.
const mostRows, mostNames = 16, 4

// Compare describes a comparison whose files are in dir. It leads with what differs.
func Compare(r *compare.Result, dir string) string {
	var b strings.Builder
	b.WriteString(wrap("", r.Scenario+": "+Varied(r)))
	for _, o := range Overviews(r) {
		b.WriteString("\n" + columns(slices.Insert(o.Rows, 0, append([]string{o.Title}, o.Columns...))))
	}
	for _, c := range r.Contrasts {
		b.WriteString("\n" + contrast(r, c))
	}
	b.WriteString("\n")
	if caveat := Caveat(r); caveat != "" {
		b.WriteString(wrap("", caveat))
	}
	for _, g := range r.Gates {
		b.WriteString(titled("Gate", Gate(g)))
	}
	return b.String() + titled("Files", dir)
}

// Varied names a comparison's key and seeds.
func Varied(r *compare.Result) string {
	varied := r.Key
	if r.Key == experiment.FileKey {
		varied = format.Plural(len(r.Compared), "file")
	}
	if r.At.Key != "" {
		varied += " at each " + r.At.Key
	}
	if r.Seeds == 1 {
		return fmt.Sprintf("%s, seed %d", varied, r.FirstSeed)
	}
	return fmt.Sprintf("%s, seeds %d to %d", varied, r.FirstSeed, r.FirstSeed+int64(r.Seeds-1))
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
	// Measured holds the metrics that differed, less the slight and the unclear ones.
	Measured []compare.Row
	// Unclear holds those that differed by 1% or more, but maybe by chance.
	Unclear []compare.Row
	// Remarks tell what a table of those leaves out.
	Remarks []Line
}

// DescribeContrast returns what Compare says of one variant.
func DescribeContrast(r *compare.Result, c compare.Contrast) ContrastWords {
	var measured, unclear, slight []compare.Row
	for _, row := range c.Differing() {
		switch {
		case row.IsSlight():
			slight = append(slight, row)
		case row.Verdict == compare.Unclear:
			unclear = append(unclear, row)
		default:
			measured = append(measured, row)
		}
	}
	brief := gist(measured, r.HasFill())
	slices.SortStableFunc(measured, func(a, b compare.Row) int { return weight(a.Metric) - weight(b.Metric) })
	lines := remarks(c, unclear, slight)
	if slices.ContainsFunc(measured, func(r compare.Row) bool { return isLowerBound(r.Metric) }) {
		lines = append(lines, Line{"Note", lowerBoundNote})
	}
	return ContrastWords{
		Headline: c.Title() + ": " + headline(slices.Concat(measured, unclear), len(slight), len(c.Texts)),
		Gist:     brief,
		Measured: measured,
		Unclear:  unclear,
		Remarks:  lines,
	}
}

func contrast(r *compare.Result, c compare.Contrast) string {
	words := DescribeContrast(r, c)
	text := wrap("", words.Headline+" "+words.Gist)
	if len(words.Measured) > 0 {
		text += "\n" + table(c.Baseline, c.Variant, words.Measured)
	}
	if len(words.Remarks) > 0 {
		text += "\n"
	}
	for _, line := range words.Remarks {
		text += titled(line.Title, line.Text)
	}
	return text
}

func remarks(c compare.Contrast, unclear, slight []compare.Row) []Line {
	var lines []Line
	for _, t := range c.Texts {
		if !t.Repeats {
			change := fmt.Sprintf("%s: %s with %s; %s with %s",
				t.Metric, tallied(t.Baseline), c.Baseline, tallied(t.Variant), c.Variant)
			lines = append(lines, Line{"Changed", change})
		}
	}
	lines = append(lines, notes(c.Rows)...)
	lines = append(lines, Line{"Unclear", listSome(unclear, metricName)}, Line{"More seeds", moreSeeds(unclear)})
	if len(c.Differing()) > 0 {
		lines = append(lines, Line{"Same", unchanged(c)})
	}
	if len(slight) > 0 {
		lines = append(lines, Line{"Under 1%", format.Plural(len(slight), "metric") + ", in the files"})
	}
	return slices.DeleteFunc(lines, func(line Line) bool { return line.Text == "" })
}

// unchanged gives the disruption and the bill where they did not differ, since a reader looks for them in the table.
func unchanged(c compare.Contrast) string {
	var same []compare.Row
	for _, metric := range []string{"outage_s", "pods_evicted", "billed_cost", "billed_node_hours"} {
		row, exists := c.Row(metric)
		isUnpriced := metric == "billed_cost" && row.BaselineMean == 0
		if exists && row.Identical && !math.IsNaN(row.BaselineMean) && !isUnpriced {
			same = append(same, row)
		}
	}
	return listSome(same, func(r compare.Row) string { return r.Metric + " is " + format.Amount(r.Metric, r.BaselineMean) })
}

// moreSeeds says how many seeds might settle the unclear differences.
func moreSeeds(unclear []compare.Row) string {
	promising := slices.DeleteFunc(slices.Clone(unclear), func(r compare.Row) bool { return r.SeedsNeeded == 0 })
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

func headline(differing []compare.Row, slight, texts int) string {
	switch {
	case len(differing) > 0:
	case slight > 0:
		return "no metric differs by 1% or more."
	case texts > 0:
		return "every numeric metric is identical in every seed."
	default:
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
	return strings.Join(parts, ", ") + " of the metrics that differ."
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
	return []string{
		Printable(r.Metric),
		format.Amount(r.Metric, r.BaselineMean),
		format.Amount(r.Metric, r.VariantMean),
		difference(r),
		verdictText(r.Verdict),
	}
}

// difference spells a row's difference with its sign and its interval.
func difference(r compare.Row) string {
	text := format.Amount(r.Metric, r.Difference)
	if r.Difference > 0 {
		text = "+" + text
	}
	if !math.IsNaN(r.High) {
		text += " ± " + format.Amount(r.Metric, (r.High-r.Low)/2)
	}
	return text
}

// Gate says whether a metric that must not get worse did, and why.
func Gate(g compare.Gate) string {
	row := g.Row
	change := fmt.Sprintf("%s from %s", difference(row), format.Amount(row.Metric, row.BaselineMean))
	switch {
	case g.Doubt != "":
		return fmt.Sprintf("%s passes for %s, but %s.", row.Metric, g.Contrast, g.Doubt)
	case g.Passed && row.Identical:
		return fmt.Sprintf("%s passes for %s: it is %s in both.", row.Metric, g.Contrast, format.Amount(row.Metric, row.BaselineMean))
	case g.Passed:
		return fmt.Sprintf("%s passes for %s: %s (%s).", row.Metric, g.Contrast, change, row.Verdict)
	case row.Verdict == compare.Worse:
		return fmt.Sprintf("%s fails for %s: %s (worse).", row.Metric, g.Contrast, change)
	}
	return fmt.Sprintf("%s fails for %s, since it cannot be judged: %s.", row.Metric, g.Contrast, row.Note)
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
		if row.Repeats || !row.Caution || row.IsSlight() {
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
