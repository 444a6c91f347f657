package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ksim/ksim/sim/record"
)

// Run is a finished run, as its file in the store holds it.
type Run struct {
	Format    int      `json:"format"`
	Sweep     string   `json:"sweep"`
	Build     string   `json:"build"`
	Number    int      `json:"run"`
	Values    []string `json:"values"`
	Seed      int64    `json:"seed"`
	Workloads []string `json:"workloads"`
	// A metric that is in neither map is null.
	Numbers  map[string]float64 `json:"numbers"`
	Texts    map[string]string  `json:"texts"`
	Warnings []string           `json:"warnings"`
}

func (r *Run) value(metric string) record.Value {
	if x, ok := r.Numbers[metric]; ok {
		return record.Number(x)
	}
	if text, ok := r.Texts[metric]; ok {
		return record.Text(text)
	}
	return record.Value{}
}

func fileName(run int) string { return fmt.Sprintf("%05d.json", run) }

func (st *Store) save(number int, result *record.Result) error {
	run := Run{
		Format:   format,
		Sweep:    st.stamp,
		Build:    st.build.ID,
		Number:   number,
		Values:   st.variant(number).Values,
		Seed:     result.Seed,
		Numbers:  map[string]float64{},
		Texts:    map[string]string{},
		Warnings: result.Warnings,
	}
	for _, latency := range result.Startup[1:] {
		run.Workloads = append(run.Workloads, latency.Workload)
	}
	for _, metric := range result.Metrics {
		if x, ok := metric.Value.Number(); ok {
			run.Numbers[metric.Name] = x
		} else if text, ok := metric.Value.Text(); ok {
			run.Texts[metric.Name] = text
		}
	}
	return st.writeJSON(fileName(number), run)
}

// errNoResult stands for a damaged file too, since running again mends that.
var errNoResult = errors.New("the run has no result")

func (st *Store) read(number int) (*Run, error) {
	data, err := os.ReadFile(filepath.Join(st.Dir, fileName(number)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var run Run
	if json.Unmarshal(data, &run) != nil {
		return nil, errNoResult
	}
	if run.Format != format || run.Sweep != st.stamp || run.Number != number {
		return nil, st.refuse(fileName(number) + " is the result of another sweep or run")
	}
	return &run, nil
}

// Unfinished returns the runs of a shard that have no result, and counts those that have.
func (st *Store) Unfinished(shard Shard) (runs []int, finished int, err error) {
	for run := range st.Runs() {
		if run%shard.Count != shard.Index {
			continue
		}
		switch _, err := st.read(run); {
		case err == nil:
			finished++
		case errors.Is(err, errNoResult):
			runs = append(runs, run)
		default:
			return nil, 0, err
		}
	}
	return runs, finished, nil
}

// Awaited returns those of some runs that still have no result. It opens only the
// files that have appeared, so it suits polling.
func (st *Store) Awaited(runs []int) ([]int, error) {
	names, err := st.list()
	slices.Sort(names)
	return slices.DeleteFunc(slices.Clone(runs), func(run int) bool {
		if _, listed := slices.BinarySearch(names, fileName(run)); !listed {
			return false
		}
		_, err := st.read(run)
		return !errors.Is(err, errNoResult)
	}), err
}
