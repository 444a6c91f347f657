package compare

import (
	"fmt"
	"math"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
)

// luckySeeds is the most seeds that agree in sign by chance more than 1 time in 20.
const luckySeeds = 5

// pair follows one metric in the baseline and in one variant.
type pair struct {
	metric catalog.Named
	// unstarted names the pods_unstarted of the same workload.
	unstarted string
	// repeats holds while a workload's metric has equalled the overall one in every run.
	repeats bool

	seeds                       int
	baseline, variant           side
	differences                 moments
	differed, unstartedDiffered bool
}

type side struct {
	name             string
	numbers          moments
	texts            map[string]int
	absent, stranded bool
}

func (p *pair) add(baseline, variant figures) {
	p.seeds++
	a, hasA := p.read(&p.baseline, baseline)
	b, hasB := p.read(&p.variant, variant)
	if hasA && hasB {
		p.differences.add(tidy(b - a))
	}
	p.differed = p.differed || baseline[p.metric.FullName] != variant[p.metric.FullName]
	p.unstartedDiffered = p.unstartedDiffered || baseline[p.unstarted] != variant[p.unstarted]
}

// read adds a run to one side, and returns its number if it has one.
func (p *pair) read(s *side, run figures) (float64, bool) {
	value, present := run[p.metric.FullName]
	s.absent = !present
	p.repeats = p.repeats && value == run[p.metric.Name]
	x, isNumber := value.Number()
	unstarted, _ := run[p.unstarted].Number()
	switch text, isText := value.Text(); {
	case isNumber:
		s.numbers.add(x)
	case isText:
		s.texts[text]++
	case unstarted > 0 && strings.HasPrefix(p.metric.Name, "startup_"):
		s.stranded = true
	}
	return x, isNumber
}

// mean is NaN if any seed was null: those are often the worst, and a mean of the rest would flatter.
func (p *pair) mean(s side) float64 {
	if s.numbers.n < p.seeds {
		return math.NaN()
	}
	return tidy(s.numbers.mean)
}

func (p *pair) judge() Row {
	row := Row{
		Metric: p.metric.FullName, BaselineMean: p.mean(p.baseline), VariantMean: p.mean(p.variant),
		Difference: math.NaN(), Low: math.NaN(), High: math.NaN(),
		Identical: !p.differed, Repeats: p.repeats,
	}
	d := &p.differences
	if d.n < p.seeds {
		row.Note, row.Caution = p.describeNulls(), p.differed || p.baseline.stranded || p.variant.stranded
		return row
	}
	row.Difference = tidy(d.mean)
	if d.n > 1 {
		margin := d.margin()
		row.Low, row.High = tidy(d.mean-margin), tidy(d.mean+margin)
	}
	switch {
	case p.metric.Name == "startup_mean_s" && p.unstartedDiffered:
		row.Note, row.Caution = "covers only the pods that started, and pods_unstarted differs", true
	case d.n == 1:
		row.Note = "one seed gives no interval"
	case row.Identical:
		row.Verdict, row.Note = Unclear, "identical in every seed"
	case row.Low <= 0 && row.High >= 0:
		row.Verdict, row.SeedsNeeded = Unclear, d.seedsNeeded()
	default:
		row.Verdict = verdict(p.metric.Better, d.mean)
		if d.squares == 0 {
			row.Note = "the same difference in every seed"
			if d.n <= luckySeeds {
				row.Note, row.Caution = fmt.Sprintf("%s, but fewer than %d may agree by chance", row.Note, luckySeeds+1), true
			}
		}
	}
	return row
}

func verdict(better catalog.Direction, difference float64) Verdict {
	switch {
	case better == catalog.Neither && difference > 0:
		return Higher
	case better == catalog.Neither:
		return Lower
	case (better == catalog.Higher) == (difference > 0):
		return Better
	}
	return Worse
}

func (p *pair) describeNulls() string {
	var parts []string
	for _, s := range []side{p.baseline, p.variant} {
		nulls := fmt.Sprintf("null in %d of %d seeds of %s", p.seeds-s.numbers.n, p.seeds, s.name)
		switch {
		case s.absent:
			return s.name + " has no such workload"
		case s.stranded:
			parts = append(parts, nulls+", where pods never started")
		case s.numbers.n < p.seeds:
			parts = append(parts, nulls)
		}
	}
	return strings.Join(parts, "; ")
}
