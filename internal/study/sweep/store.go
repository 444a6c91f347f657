package sweep

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/record"
)

const (
	// format rises when the files of a store change their layout or meaning.
	format       = 1
	storeName    = "runs"
	identityName = "sweep.json"
	draftPrefix  = ".draft-"
	// rerunName is the store, inside another, of builds that disagree with those of the outer one.
	rerunName = "rerun"
)

// Store is the folder of a sweep's finished runs. Any number of processes may use
// it at once. It needs no lock, since every writer of a name writes the same results.
type Store struct {
	*Sweep
	// Dir is runs/ in the output folder, or a folder inside that.
	Dir string
	// stamp is in every run's file, and tells those of another sweep.
	stamp string
}

// Open makes or reopens the store in an output folder. It returns an *input.Error
// if that holds the runs of another sweep.
func (s *Sweep) Open(ctx context.Context, outDir string) (*Store, error) {
	for dir := filepath.Join(outDir, storeName); ; dir = filepath.Join(dir, rerunName) {
		st, err := s.open(dir)
		if err != nil {
			return nil, err
		}
		difference, err := st.join(ctx)
		if err != nil || difference == "" {
			return st, err
		}
		s.Say(fmt.Sprintf("The runs in %s are from %s. They stay as they are, and all runs are done again in %s.", dir, difference, filepath.Join(dir, rerunName)))
	}
}

// Kept returns the folder of a sweep's runs in an output folder, if there is one.
func Kept(outDir string) (dir string, exists bool) {
	dir = filepath.Join(outDir, storeName)
	_, err := os.Stat(filepath.Join(dir, identityName))
	return dir, err == nil
}

func (s *Sweep) open(dir string) (*Store, error) {
	st := &Store{Sweep: s, Dir: dir}
	if err := os.MkdirAll(st.Dir, 0o777); err != nil {
		return nil, input.Errorf("cannot make the folder for the runs: %v; choose another with --out", err)
	}
	// Listing comes first: another shard writes the identity before any other file.
	names, err := st.list()
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !isDraft(name) }) {
		if err := st.writeJSON(identityName, s.identity); err != nil {
			return nil, err
		}
	}
	var earlier identity
	if err := st.readJSON(identityName, &earlier); errors.Is(err, fs.ErrNotExist) {
		return nil, st.refuse("there is no " + identityName + " to say what they are")
	} else if err != nil {
		return nil, err
	}
	if change := s.identity.change(earlier); change != "" {
		return nil, st.refuse(change)
	}
	st.stamp = earlier.Stamp
	return st, nil
}

func (st *Store) refuse(why string) error {
	return &input.Error{File: st.Dir, Problem: "the results here cannot be mixed with this sweep's: " + why +
		"; remove this folder to start again, or choose another with --out"}
}

func (st *Store) list() ([]string, error) {
	dir, err := os.Open(st.Dir)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}

func isDraft(name string) bool { return strings.HasPrefix(name, draftPrefix) }

// WriteFile makes a file appear in the store whole or not at all.
func (st *Store) WriteFile(name string, data []byte) error {
	draft, path := filepath.Join(st.Dir, draftPrefix+rand.Text()), filepath.Join(st.Dir, name)
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err = os.Rename(draft, path); err != nil {
		// Another process may have written the same, finished the sweep, and removed the drafts.
		if there, _ := os.ReadFile(path); bytes.Equal(there, data) {
			return nil
		}
	}
	return err
}

func (st *Store) readJSON(name string, value any) error {
	data, err := os.ReadFile(filepath.Join(st.Dir, name))
	if err == nil && json.Unmarshal(data, value) != nil {
		return st.refuse(name + " is damaged")
	}
	return err
}

func (st *Store) writeJSON(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return st.WriteFile(name, append(data, '\n'))
}

// removeDrafts clears up after killed processes, as best it can.
func (st *Store) removeDrafts() {
	names, _ := st.list()
	for _, name := range names {
		if isDraft(name) {
			_ = os.Remove(filepath.Join(st.Dir, name))
		}
	}
}

// Run is a finished run.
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
		Format: format, Sweep: st.stamp, Build: st.build.ID, Number: number, Values: st.variant(number).Values, Seed: result.Seed,
		Numbers: map[string]float64{}, Texts: map[string]string{}, Warnings: result.Warnings,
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
