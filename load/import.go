package load

import (
	"io/fs"
	"slices"

	"github.com/ksim/ksim/internal/input/manifest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Import reads the files and folders that an [import] table names.
func Import(spec *scenario.Import, open Opener) (*manifest.Dump, error) {
	var paths []string
	for _, path := range spec.Paths {
		paths = append(paths, string(path))
	}
	return manifest.Read(paths, func(path string) (fs.File, error) { return open(scenario.Path(path)) })
}

func cluster(spec *scenario.Import, open Opener, earlier []sim.Input) (*source.Cluster, error) {
	if spec == nil {
		return nil, nil
	}
	for _, e := range earlier {
		if e.Cluster != nil && slices.Equal(e.Scenario.Import.Paths, spec.Paths) {
			return e.Cluster, nil
		}
	}
	dump, err := Import(spec, open)
	if err != nil {
		return nil, err
	}
	return dump.Cluster, nil
}
