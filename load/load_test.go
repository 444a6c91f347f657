package load

import (
	"path/filepath"
	"testing"
)

func TestFileNamesThePlaceOfAMistake(t *testing.T) {
	_, err := File("testdata/absent.toml")
	wantInputError(t, err, "testdata/absent.toml: ")

	_, err = File("testdata/builds.toml", "nodes.worker.cuont=2")
	wantInputError(t, err, "--set nodes.worker.cuont=2: nodes.worker.cuont: unknown key")

	trace, err := filepath.Abs("testdata/builds.csv")
	if err != nil {
		t.Fatal(err)
	}
	_, err = File("testdata/builds.toml", "traces.builds.columns.cpu=cores")
	wantInputError(t, err, trace+":1: the header lacks cores")
}
