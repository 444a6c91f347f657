package tables

import (
	"encoding/json"
	"io"
	"math"
	"strconv"

	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/internal/study/experiment"
	"github.com/ksim/ksim/internal/study/sweep"
	"github.com/ksim/ksim/sim/record"
)

// WriteSweepRuns writes a sweep's runs.csv.
func WriteSweepRuns(d Dest, r *sweep.Result) error {
	t := newEncoder(d, sweepColumns(r, d.Format))
	if err := r.Each(t.write); err != nil {
		return err
	}
	return t.finish()
}

func sweepColumns(r *sweep.Result, format Format) []column[*sweep.Run] {
	type row = *sweep.Run
	var columns []column[row]
	for i, vary := range r.Varies {
		columns = append(columns, keyColumn(vary, format, func(run row) string { return run.Values[i] }))
	}
	columns = append(columns, integer("seed", "The run's seed.", func(run row) int64 { return run.Seed }))
	for _, m := range r.Metrics {
		if m.IsText {
			columns = append(columns, text(m.FullName, m.Doc, func(run row) string {
				return run.Texts[m.FullName]
			}))
			continue
		}
		columns = append(columns, number(m.FullName, m.Doc, func(run row) float64 {
			if x, ok := run.Numbers[m.FullName]; ok {
				return x
			}
			return math.NaN()
		}))
	}
	return columns
}

// keyColumn has a key's value as it was typed. Parquet has types, so there it is a number if all the key's values are.
func keyColumn[R any](vary experiment.Vary, format Format, typed func(R) string) column[R] {
	const doc = "The key's value."
	integers, numbers := map[string]int64{}, map[string]float64{}
	for _, value := range vary.Values {
		// Go spells numbers as TOML does, but takes more: 010 is a text in TOML.
		kind := tree.ParseValue(value, tree.Pos{}).Kind
		if n, err := strconv.ParseInt(value, 0, 64); kind == tree.Integer && err == nil {
			integers[value] = n
			numbers[value] = float64(n)
		} else if x, err := strconv.ParseFloat(value, 64); kind == tree.Float && err == nil && math.Abs(x) <= math.MaxFloat64 {
			numbers[value] = x
		}
	}
	switch {
	case format == Parquet && len(integers) == len(vary.Values):
		return integer(vary.Key, doc, func(row R) int64 { return integers[typed(row)] })
	case format == Parquet && len(numbers) == len(vary.Values):
		return number(vary.Key, doc, func(row R) float64 { return numbers[typed(row)] })
	}
	return text(vary.Key, doc, typed)
}

type sweepPoint struct {
	Values []string       `json:"values"`
	Runs   int            `json:"runs"`
	Mean   record.Metrics `json:"mean"`
	Low    record.Metrics `json:"ci_low"`
	High   record.Metrics `json:"ci_high"`
}

// WriteSweepSummary writes a sweep's summary.json.
func WriteSweepSummary(w io.Writer, r *sweep.Result) error {
	keys, missing := []string{}, []string{}
	for _, vary := range r.Varies {
		keys = append(keys, vary.Key)
	}
	for _, run := range r.Missing {
		missing = append(missing, r.Name(run))
	}
	var points []sweepPoint
	for i, p := range r.Points {
		point := sweepPoint{Values: r.Variants[i].Values, Runs: p.Runs}
		for _, m := range r.Metrics {
			if !m.IsText {
				e := p.Estimate(m.FullName)
				point.Mean = append(point.Mean, record.Metric{Name: m.FullName, Value: record.Number(e.Mean)})
				point.Low = append(point.Low, record.Metric{Name: m.FullName, Value: record.Number(e.Low)})
				point.High = append(point.High, record.Metric{Name: m.FullName, Value: record.Number(e.High)})
			}
		}
		points = append(points, point)
	}
	return WriteJSON(w, struct {
		Format   int          `json:"format"`
		Scenario string       `json:"scenario"`
		Seed     int64        `json:"seed"`
		Seeds    int          `json:"seeds"`
		Keys     []string     `json:"keys"`
		Points   []sweepPoint `json:"points"`
		Missing  []string     `json:"missing"`
		Warnings []string     `json:"warnings"`
	}{summaryFormat, r.Base.Name, r.Base.Seed, r.Seeds, keys, points, missing, neverNull(r.Warnings)})
}

// WriteShardSummary says how many runs a shard has, and how many of them have a result.
func WriteShardSummary(w io.Writer, shard sweep.Shard, runs, finished int) error {
	return json.NewEncoder(w).Encode(map[string]int{
		"format": summaryFormat, "shard": shard.Index, "shards": shard.Count, "runs": runs, "finished": finished,
	})
}
