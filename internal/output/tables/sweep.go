package tables

import (
	"encoding/json"
	"io"
	"math"

	"github.com/ksim/ksim/internal/study/sweep"
	"github.com/ksim/ksim/sim/record"
)

// WriteSweepRuns writes a sweep's runs.csv.
func WriteSweepRuns(d Dest, r *sweep.Result) error {
	t := newEncoder(d, sweepColumns(r))
	if err := r.Each(t.write); err != nil {
		return err
	}
	return t.finish()
}

func sweepColumns(r *sweep.Result) []column[*sweep.Run] {
	type row = *sweep.Run
	var columns []column[row]
	for i, vary := range r.Varies {
		columns = append(columns, text(vary.Key, "The key's value, as it was typed.",
			func(run row) string { return run.Values[i] }))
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
