package load

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

func TestInputsShareAnImportOfTheSamePaths(t *testing.T) {
	files := fstest.MapFS{"a": {Data: []byte("{kind: Node, metadata: {name: a}}")}, "b": {Data: []byte("{kind: Node, metadata: {name: b}}")}}
	read := func(path scenario.Path, earlier ...sim.Input) sim.Input {
		sc := &scenario.Scenario{Import: &scenario.Import{Paths: []scenario.Path{path}}}
		in, err := Input(sc, func(p scenario.Path) (fs.File, error) { return files.Open(string(p)) }, earlier...)
		if err != nil {
			t.Fatal(err)
		}
		return in
	}
	first := read("a")
	if read("a", first).Cluster != first.Cluster {
		t.Error("the same paths were read again")
	}
	if name := read("b", first).Cluster.Nodes[0].Name; name != "b" {
		t.Errorf("other paths gave the node %q", name)
	}
}
