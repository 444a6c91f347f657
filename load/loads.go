package load

import (
	"io"
	"reflect"
	"strings"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/load/internal/trace"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// loadsOf reads each load that is a file. It returns nil if there is none.
func loadsOf(sc *scenario.Scenario, open Opener, earlier []sim.Input) (map[string]source.Load, error) {
	var loads map[string]source.Load
	for name, spec := range sc.Loads() {
		if spec.File == "" {
			continue
		}
		load, err := loadOf(name, spec, open, earlier)
		if err != nil {
			return nil, err
		}
		if loads == nil {
			loads = map[string]source.Load{}
		}
		loads[name] = load
	}
	return loads, nil
}

func loadOf(name string, spec *scenario.CPULoad, open Opener, earlier []sim.Input) (source.Load, error) {
	for _, other := range earlier {
		for otherName, otherSpec := range other.Scenario.Loads() {
			if load, isRead := other.Loads[name]; isRead && otherName == name && reflect.DeepEqual(otherSpec, spec) {
				return load, nil
			}
		}
	}
	key := "workloads." + name + ".load.file"
	if strings.Contains(name, "/") {
		key = `import.workloads."` + name + `".load.file`
	}
	return readFile(open, key, spec.File, func(r io.Reader, file string) (source.Load, error) {
		return trace.ReadLoad(sheet.File{Reader: r, Name: file, SkipBadRows: spec.SkipBadRows}, spec)
	})
}
