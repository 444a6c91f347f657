package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/bounds"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// loadRow is a step, and the line that gave it.
type loadRow struct {
	source.LoadStep
	line int
}

// ReadLoad reads a table in which each row gives a load from some time on. The rows may come in any order.
func ReadLoad(f sheet.File, spec *scenario.CPULoad) (source.Load, error) {
	s, err := sheet.NewReader(f, spec.Time, spec.Value)
	if err != nil {
		return source.Load{}, err
	}
	times := s.Column(spec.Time)
	values := s.Column(spec.Value)
	if times == values {
		s.Failf(values, "time and value name the same column")
	}
	k := newClock(s, &packedDates{}, spec.TimeUnit)
	perUnit := spec.CPUPerUnit // Reading a Quantity may change its inner form, and the scenario is shared.
	nanosPerUnit := perUnit.AsApproximateFloat64() * 1e9
	var rows []loadRow
	for s.Next() {
		const parts = 1_000_000 // A value is read to a millionth.
		at := k.instant(times)
		value := s.Amount(values, parts, 1e12*parts)
		milli := math.Round(float64(value) / parts * nanosPerUnit / 1e6)
		if milli > bounds.LoadMilli {
			s.Failf(values, "%s times cpu_per_unit is more than %d cores", s.Text(values), bounds.LoadMilli/1000)
		}
		if s.Good() {
			rows = append(rows, loadRow{source.LoadStep{At: at, CPUMilli: int64(milli)}, s.Line()})
		}
	}
	if s.Err() != nil {
		return source.Load{}, s.Err()
	}
	slices.SortStableFunc(rows, func(a, b loadRow) int { return cmp.Compare(a.At, b.At) })
	steps, problem := loadSteps(rows, &k, spec.TimeUnit)
	if problem != nil {
		problem.Key = times.Name()
		return source.Load{}, problem.In(f.Name)
	}
	load := source.Load{Steps: steps, Warnings: k.packed.warnings()}
	if tally := s.Tally(); tally.Skipped > 0 {
		load.Warnings = append(load.Warnings, fmt.Sprintf(
			"skipped %d of the %d rows of a load, so the value before each holds longer; the first is %v",
			tally.Skipped, tally.Rows, tally.Mistakes[0]))
	}
	return load, nil
}

// loadSteps counts the times of sorted rows from the start of the run, and refuses those that are in doubt.
func loadSteps(rows []loadRow, k *clock, unit string) ([]source.LoadStep, *input.Error) {
	first := rows[0].At
	var origin time.Duration
	switch {
	case k.unix || *k.dates:
		origin = first
	case unit != "":
	case first >= 365*day:
		return nil, &input.Error{Line: rows[0].line, Problem: `the first time is over a year into the run; ` +
			`set time_unit = "unix_s" if the times count from 1970, or else "s"`}
	case mayBeDayNumber(first) && mayBeDayNumber(rows[len(rows)-1].At):
		return nil, &input.Error{Problem: `the times may be seconds, or a spreadsheet's numbers of days; ` +
			`set time_unit = "s", or save the column as dates, as in 2024-03-01 14:30:00`}
	}
	var steps []source.LoadStep
	for i, row := range rows {
		if i == 0 || row.At != rows[i-1].At {
			steps = append(steps, source.LoadStep{At: row.At - origin, CPUMilli: row.CPUMilli})
		} else if row.CPUMilli != rows[i-1].CPUMilli {
			const problem = "line %d has the same time and another value; keep one row for each time"
			return nil, &input.Error{Line: row.line, Problem: fmt.Sprintf(problem, rows[i-1].line)}
		}
	}
	return steps, nil
}
