package compare

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
)

// luckySeeds is the largest number of seeds whose differences all have the same sign, by
// chance alone, more often than 1 time in 20.
const luckySeeds = 5

// pair follows one metric in the baseline and in one variant.
type pair struct {
	metric catalog.Named
	// unstarted names the pods_unstarted of the same workload.
	unstarted string
	// ownWork is what that workload got done, and allWork what the whole cluster did.
	ownWork, allWork *work
	// repeats holds while a workload's metric has equalled the overall one in every run.
	repeats bool

	seeds             int
	baseline, variant side
	// differences covers the seeds in which both sides had a number.
	differences moments
	// differed says that the metric differed in some seed.
	differed bool
}

// side is what one metric has been in the baseline, or in the variant.
type side struct {
	name    string
	numbers moments
	// texts counts the seeds that gave each text.
	texts map[string]int
	// absent says that this side has no such metric, since it lacks the workload or the plugin.
	absent bool
	// neverStarted says that a start-up metric was null because some pods never started.
	neverStarted bool
}

func (p *pair) add(baseline, variant figures) {
	p.seeds++
	a, hasA := p.read(&p.baseline, baseline)
	b, hasB := p.read(&p.variant, variant)
	if hasA && hasB {
		p.differences.add(roundMetric(b - a))
	}
	p.differed = p.differed || baseline[p.metric.FullName] != variant[p.metric.FullName]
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
		s.neverStarted = true
	}
	return x, isNumber
}

// mean is NaN if any seed was null. Those seeds are often the worst, so a mean of the rest would look too good.
func (p *pair) mean(s side) float64 {
	if s.numbers.n < p.seeds {
		return math.NaN()
	}
	return roundMetric(s.numbers.mean)
}

func (p *pair) judge() Row {
	row := Row{
		Metric:       p.metric.FullName,
		BaselineMean: p.mean(p.baseline),
		VariantMean:  p.mean(p.variant),
		Difference:   math.NaN(),
		Low:          math.NaN(),
		High:         math.NaN(),
		Identical:    !p.differed,
		Repeats:      p.repeats,
	}
	d := &p.differences
	if d.n < p.seeds {
		row.Note = p.describeNulls()
		row.Caution = p.differed || p.baseline.neverStarted || p.variant.neverStarted
		return row
	}
	row.Difference = roundMetric(d.mean)
	if d.n > 1 {
		margin := d.margin()
		row.Low = roundMetric(d.mean - margin)
		row.High = roundMetric(d.mean + margin)
	}
	switch bias := p.ownWork.bias(p.metric.Name, row); {
	case bias != "":
		row.Note = bias
		row.Caution = true
		row.isLopsided = true
	case d.n == 1:
		row.Note = "one seed gives no interval"
	case row.Identical:
		row.Verdict = Unclear
		row.Note = "identical in every seed"
	case row.Low <= 0 && row.High >= 0:
		row.Verdict = Unclear
		row.SeedsNeeded = d.seedsNeeded()
	default:
		row.Verdict = verdict(p.metric.Better, d.mean)
		if d.squares == 0 {
			row.Note = "the same difference in every seed"
			if d.n <= luckySeeds {
				row.Note += fmt.Sprintf(", but fewer than %d may agree by chance", luckySeeds+1)
				row.Caution = true
			}
		}
		p.weighWork(&row)
	}
	return row
}

// weighWork keeps a clear verdict from flattering the side that did less.
func (p *pair) weighWork(row *Row) {
	neutral := verdict(catalog.Neither, row.Difference)
	switch {
	case row.Verdict != Better && row.Verdict != Worse:
	case countsStarts(p.metric.Name):
		if p.ownWork.replacedMore(sideOf(row.Difference)) {
			row.Verdict = neutral
			row.Note = "the pods that replaced killed ones count too"
			row.Caution = true
		}
	case row.Verdict == Better:
		row.LessWork = p.shortfall(ofVariant)
		if row.LessWork != "" {
			row.Verdict = neutral
			row.Note = "not called better, since " + row.LessWork
			row.Caution = true
		}
	default:
		// The verdict stands, so that a gate on a budget still closes.
		if less := p.shortfall(ofBaseline); less != "" {
			row.Note = "worse, but in the baseline " + less
			row.Caution = true
		}
	}
}

// shortfall says what one side left undone, if that could be why it leads in the metric.
func (p *pair) shortfall(of direction) string {
	return cmp.Or(p.allWork.shortfall(p.metric.Definition, of), p.ownWork.shortfall(p.metric.Definition, of))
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
		case s.absent && strings.HasPrefix(p.metric.Name, catalog.PluginPrefix):
			return s.name + " does not run that plugin"
		case s.absent:
			return s.name + " has no such workload"
		case s.neverStarted:
			parts = append(parts, nulls+", where pods never started")
		case s.numbers.n < p.seeds:
			parts = append(parts, nulls)
		}
	}
	return strings.Join(parts, "; ")
}
