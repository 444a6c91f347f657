package sweep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
)

const (
	buildPrefix = "build-"
	// replays is how many of another build's runs are done again to check it.
	replays = 5
)

// build is an executable that has written to a store.
type build struct {
	// ID is a digest. A version would miss a change to the model between releases, or to a plugin.
	ID      string `json:"id"`
	Version string `json:"version"`
	// Metrics lists those that the build knows, with * for a workload's name. A run's file cannot
	// say whether a metric that it lacks was null, or did not exist yet.
	Metrics []string `json:"metrics"`
}

func thisBuild(ofPlugins []catalog.Named) (build, error) {
	b := build{Version: "(devel)"}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		b.Version = info.Main.Version
	}
	for _, m := range append(catalog.Names([]string{"*"}), ofPlugins...) {
		b.Metrics = append(b.Metrics, m.FullName)
	}
	path, err := os.Executable()
	if err != nil {
		return b, err
	}
	program, err := os.Open(path)
	if err != nil {
		return b, err
	}
	defer program.Close()
	sum, err := digest(program)
	b.ID = sum[:16]
	return b, err
}

func (b build) String() string { return fmt.Sprintf("ksim %s (build %s)", b.Version, b.ID) }

func (b build) has(metric string) bool {
	if strings.HasPrefix(metric, "workloads.") {
		metric = "workloads.*" + metric[strings.LastIndex(metric, "."):]
	}
	return slices.Contains(b.Metrics, metric)
}

func buildFile(id string) string { return buildPrefix + id + ".json" }

// builds returns those that have joined the store, by ID.
func (st *Store) builds() (map[string]build, error) {
	names, err := st.list()
	if err != nil {
		return nil, err
	}
	builds := map[string]build{}
	for _, name := range names {
		if !strings.HasPrefix(name, buildPrefix) {
			continue
		}
		var b build
		if err := st.readJSON(name, &b); err != nil {
			return nil, err
		}
		if name != buildFile(b.ID) {
			return nil, st.refuse(name + " is damaged")
		}
		builds[b.ID] = b
	}
	return builds, nil
}

// verdict is what one build found when it repeated runs of another.
type verdict struct {
	Runs []int `json:"runs"`
	// Difference is the first that was found, or empty.
	Difference string `json:"difference"`
}

// join adds this build to the store. If its results differ from those there, it describes
// the difference and does not join.
func (st *Store) join(ctx context.Context) (difference string, err error) {
	builds, err := st.builds()
	if err != nil {
		return "", err
	}
	for _, id := range slices.Sorted(maps.Keys(builds)) {
		if id == st.build.ID {
			continue
		}
		v, err := st.verdictOn(ctx, builds[id])
		if err != nil {
			return "", err
		}
		if v.Difference != "" {
			return fmt.Sprintf("%s, whose results differ from this build's: %s", builds[id], v.Difference), nil
		}
	}
	if _, joined := builds[st.build.ID]; joined {
		return "", nil
	}
	return "", st.writeJSON(buildFile(st.build.ID), st.build)
}

// verdictOn repeats a sample of another build's runs. It saves the verdict in the store, so
// that later shards need not repeat them too.
func (st *Store) verdictOn(ctx context.Context, other build) (v verdict, err error) {
	name := fmt.Sprintf("check-%s-%s.json", st.build.ID, other.ID)
	if err := st.readJSON(name, &v); !errors.Is(err, fs.ErrNotExist) {
		return v, err
	}
	theirs, err := st.runsOf(other)
	if err != nil {
		return v, err
	}
	if len(theirs) == 0 || len(theirs) == st.Runs() { // Nothing would be mixed.
		return v, nil
	}
	n := min(replays, len(theirs))
	st.Say(fmt.Sprintf("%d finished runs are from %s. Repeating %d of them, to see whether this build agrees.",
		len(theirs), other, n))
	for i := 0; i < n && v.Difference == ""; i++ {
		// The sample is spread evenly from their first run to their last.
		number := theirs[i*(len(theirs)-1)/max(1, n-1)]
		v.Difference, err = st.replay(ctx, number, other)
		if err != nil {
			return v, err
		}
		v.Runs = append(v.Runs, number)
	}
	return v, st.writeJSON(name, v)
}

// runsOf returns the numbers of the runs that a build has finished.
func (st *Store) runsOf(b build) ([]int, error) {
	var numbers []int
	for number := range st.Runs() {
		run, err := st.read(number)
		if errors.Is(err, errNoResult) {
			continue
		}
		if err != nil {
			return nil, err
		}
		if run.Build == b.ID {
			numbers = append(numbers, number)
		}
	}
	return numbers, nil
}

// replay does one of another build's runs again, and describes the first difference, if there is any.
func (st *Store) replay(ctx context.Context, number int, other build) (difference string, err error) {
	was, err := st.read(number)
	if err != nil {
		return "", err
	}
	result, err := st.attempt(ctx, number)
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		return fmt.Sprintf("%s now fails: %v", st.Name(number), err), nil
	}
	for _, metric := range result.Metrics {
		if before := was.value(metric.Name); other.has(metric.Name) && before != metric.Value {
			return fmt.Sprintf("in %s, %s was %s and is now %s",
				st.Name(number), metric.Name, before, metric.Value), nil
		}
	}
	return "", nil
}

// noteOtherBuilds warns of each other build that made some runs, given the count of runs by build.
// It leaves out the metrics that one of them lacks, since an empty cell would be taken for a null.
func (r *Result) noteOtherBuilds(runs map[string]int) error {
	builds, err := r.builds()
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(runs)) {
		if id == r.build.ID {
			continue
		}
		other, known := builds[id]
		if !known {
			return r.refuse("some are from another build of ksim, and " + buildFile(id) + " is missing")
		}
		warning := fmt.Sprintf("%d of %d runs are from %s", runs[id], r.Runs(), other)
		if len(runs) > 1 {
			warning += "; the builds were compared on a sample of those runs only"
		}
		if lacks := slices.DeleteFunc(slices.Clone(r.build.Metrics), other.has); len(lacks) > 0 {
			warning += "; left out, since that build lacks them: " + strings.Join(lacks, ", ")
		}
		if i := slices.IndexFunc(r.wanted, func(name string) bool { return !other.has(name) }); i >= 0 {
			return r.refuse(fmt.Sprintf("--metric %s is newer than %s, which made some", r.wanted[i], other))
		}
		r.Warnings = append(r.Warnings, warning+"; to do every run with this build, remove runs/")
		r.Metrics = slices.DeleteFunc(r.Metrics, func(m catalog.Named) bool { return !other.has(m.FullName) })
	}
	return nil
}
