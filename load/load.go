// Package load reads a scenario and every file that it names: traces, loads, instance types, imported Kubernetes
// objects and the scheduler's configuration. The result is the whole input of [sim.Run], which reads no file.
//
// [File] is enough for most programs. [Input] is for a scenario that is already parsed, for files
// that are not on disk, and for variants of a scenario that should share their traces and imports.
//
// An error names the file, line and key of a mistake, as far as they are known, in the words that
// the ksim command prints. Input that has no effect is no error: [sim.Validate] returns the warnings.
package load

import (
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/manifest"
	"github.com/ksim/ksim/load/internal/policy"
	"github.com/ksim/ksim/load/internal/schedconfig"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// File reads the scenario at path, and all that it extends or names, from disk. Each of sets overrides
// a key, and has the form KEY=VALUE that the --set flag takes, such as "nodes.worker.count=50".
func File(path string, sets ...string) (sim.Input, error) {
	sc, err := scenario.Load(path, sets...)
	if err != nil {
		return sim.Input{}, err
	}
	return Input(sc, FromDisk)
}

// Input reads every file that a scenario names, through open. It leaves the result's Plugins empty.
//
// Each of earlier is a result of File or Input. If one of them has the same [traces] tables as sc,
// or imports the same paths, the result shares that data with it, and those files are not read again.
// Runs only read their input, so those that share data may still go in parallel.
func Input(sc *scenario.Scenario, open Opener, earlier ...sim.Input) (in sim.Input, err error) {
	in.Scenario = sc
	in.Traces, err = tracesOf(sc, open, earlier)
	if err != nil {
		return in, err
	}
	in.Loads, err = loadsOf(sc, open, earlier)
	if err != nil {
		return in, err
	}
	in.Catalogue, err = catalogueOf(sc, open, earlier)
	if err != nil {
		return in, err
	}
	in.Cluster, err = clusterOf(sc, open, earlier)
	if err != nil {
		return in, err
	}
	switch path := sc.Scheduler.Config; {
	case path == "":
	case sc.Scheduler.Model == scenario.ModelLegacy:
		in.Policy, err = readPolicy(open, path)
	default:
		in.SchedulerConfig, err = readFile(open, configKey, path, schedconfig.Read)
	}
	return in, err
}

// An Opener opens a file that a scenario names. It may be asked for a path more than once, and is
// not asked for the samples that are built into ksim. The caller closes the file.
//
// The path is absolute. One that was relative starts from the folder of the scenario file that gave it,
// or from the working directory if it came from an override or through [scenario.LoadFS].
// An import may name a folder, which must open as an [fs.ReadDirFile].
type Opener func(scenario.Path) (fs.File, error)

// FromDisk is the [Opener] of the operating system's files.
func FromDisk(path scenario.Path) (fs.File, error) { return os.Open(string(path)) }

func tracesOf(sc *scenario.Scenario, open Opener, earlier []sim.Input) ([]source.Trace, error) {
	for _, other := range earlier {
		if reflect.DeepEqual(other.Scenario.Traces, sc.Traces) {
			return other.Traces, nil
		}
	}
	return readTraces(sc, open)
}

func clusterOf(sc *scenario.Scenario, open Opener, earlier []sim.Input) (*source.Cluster, error) {
	if sc.Import == nil {
		return nil, nil
	}
	for _, other := range earlier {
		if other.Cluster != nil && slices.Equal(other.Scenario.Import.Paths, sc.Import.Paths) {
			return other.Cluster, nil
		}
	}
	dump, err := manifest.ReadImport(sc.Import, open)
	if err != nil {
		return nil, err
	}
	return dump.Cluster, nil
}

const configKey = "scheduler.config"

// readPolicy reads the legacy model's configuration. If the file is one for the current model, it says so.
func readPolicy(open Opener, path scenario.Path) (*source.Policy, error) {
	read, err := readFile(open, configKey, path, policy.Read)
	if err == nil {
		return read, nil
	}
	if isCurrent, againErr := readFile(open, configKey, path, schedconfig.Holds); againErr == nil && isCurrent {
		const problem = `is a KubeSchedulerConfiguration, which only scheduler.model = "v1.37" reads; ` +
			`model "v1.1" reads a Policy`
		return nil, &input.Error{File: string(path), Problem: problem}
	}
	return nil, err
}
