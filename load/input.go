package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/policy"
	"github.com/ksim/ksim/load/internal/schedconfig"
	"github.com/ksim/ksim/scenarios"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Opener gives the files that a scenario names.
type Opener func(scenario.Path) (fs.File, error)

// Input reads every file that a scenario names. Traces and imports that one of
// the earlier inputs already holds are shared with it, and not read again.
func Input(sc *scenario.Scenario, open Opener, earlier ...sim.Input) (in sim.Input, err error) {
	in.Scenario = sc
	if i := slices.IndexFunc(earlier, func(e sim.Input) bool { return reflect.DeepEqual(e.Scenario.Traces, sc.Traces) }); i >= 0 {
		in.Traces = earlier[i].Traces
	} else if in.Traces, err = Traces(sc, open); err != nil {
		return in, err
	}
	if in.Cluster, err = cluster(sc.Import, open, earlier); err != nil {
		return in, err
	}
	if path := sc.Scheduler.Config; path != "" && sc.Scheduler.Model == scenario.ModelLegacy {
		in.Policy, err = readPolicy(open, path)
	} else if path != "" {
		in.SchedulerConfig, err = readFile(open, configKey, path, schedconfig.Read)
	}
	return in, err
}

const configKey = "scheduler.config"

func readPolicy(open Opener, path scenario.Path) (*source.Policy, error) {
	read, err := readFile(open, configKey, path, policy.Read)
	if err == nil {
		return read, nil
	}
	if current, again := readFile(open, configKey, path, schedconfig.Holds); again == nil && current {
		err = &input.Error{File: string(path), Problem: `is a KubeSchedulerConfiguration, which only scheduler.model = "v1.37" reads; model "v1.1" reads a Policy`}
	}
	return nil, err
}

// readFile reads the file that a scenario's key names.
func readFile[T any](open Opener, key string, path scenario.Path, read func(io.Reader, string) (T, error)) (T, error) {
	var none T
	if name, ok := path.Sample(); ok {
		sample, err := scenarios.Sample(name)
		if err != nil {
			return none, &input.Error{Key: key, Problem: err.Error()}
		}
		return read(bytes.NewReader(sample), string(path))
	}
	f, err := open(path)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return none, &input.Error{File: string(path), Key: key, Problem: fmt.Sprintf("cannot open the file: %v; a path is relative to the scenario that names it", err)}
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return none, &input.Error{File: string(path), Key: key, Problem: "this is a folder; name the file inside it"}
	}
	return read(f, string(path))
}
