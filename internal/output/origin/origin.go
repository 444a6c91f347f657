// Package origin says where a result came from: the version of ksim, the files that it read, what was
// expected of it, and its warnings. Nothing in that depends on the time, or on the folder that the files are in.
package origin

import (
	"cmp"
	"io/fs"
	"slices"
	"sync"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Origin is what every summary.json has beside its result.
type Origin struct {
	Version string  `json:"version"`
	Inputs  []Input `json:"inputs"`
	// Overrides holds the values of --set.
	Overrides []string `json:"overrides,omitempty"`
	// Expect is nil for a study, which does not judge by it.
	Expect []Condition `json:"expect,omitzero"`
}

// Input is a file that was read.
type Input struct {
	Name   string `json:"name"`
	SHA256 string `json:"sha256"`
}

// Condition is one of a scenario's expectations, with the value of its metric.
type Condition struct {
	Condition string       `json:"condition"`
	Held      bool         `json:"held"`
	Value     record.Value `json:"value"`
}

// Notes gathers an Origin while a command works. Open is safe for concurrent use, and the rest comes before or after that.
type Notes struct {
	// Version is that of the program.
	Version string

	mu sync.Mutex
	// checksums is by path. scenarios lists the paths of those that are scenarios, in the order of reading.
	checksums map[string]string
	scenarios []string
	// read is by path too, and also has the files that get no checksum.
	read map[string]fs.FileInfo
	// imports holds the paths that [import] names, which may be folders.
	imports       []string
	overrides     []string
	expect        []Condition
	inputWarnings []string
}

// AddScenario notes the files of a scenario, and the overrides that the user gave.
func (n *Notes) AddScenario(sc *scenario.Scenario, overrides []string) {
	for path, checksum := range sc.Files() {
		n.AddFile(path, checksum)
		if !slices.Contains(n.scenarios, path) {
			n.scenarios = append(n.scenarios, path)
		}
	}
	if sc.Import != nil {
		for _, path := range sc.Import.Paths {
			n.imports = append(n.imports, string(path))
		}
	}
	n.overrides = overrides
}

// Judge notes whether a run met each expectation.
func (n *Notes) Judge(expect []scenario.Expectation, metrics record.Metrics) {
	n.expect = []Condition{}
	for _, e := range expect {
		value := metrics.Get(e.Metric)
		n.expect = append(n.expect, Condition{e.String(), e.Met(value), value})
	}
}

// Origin returns what has been noted. The scenarios come first among its inputs, and then the rest by name.
func (n *Notes) Origin() Origin {
	names := n.names()
	o := Origin{Version: n.Version, Inputs: []Input{}, Expect: n.expect}
	for _, path := range n.scenarios {
		o.Inputs = append(o.Inputs, Input{names[path], n.checksums[path]})
	}
	for path, checksum := range n.checksums {
		if !slices.Contains(n.scenarios, path) {
			o.Inputs = append(o.Inputs, Input{names[path], checksum})
		}
	}
	slices.SortFunc(o.Inputs[len(n.scenarios):], func(a, b Input) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.SHA256, b.SHA256))
	})
	o.Overrides = n.withNames(n.overrides)
	return o
}
