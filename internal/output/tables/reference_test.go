package tables

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/reference/output.md")

func TestTheManualMatchesTheCode(t *testing.T) {
	const (
		path   = "../../../docs/reference/output.md"
		marker = "<!-- The rest is generated: go test ./internal/output/tables -update -->\n"
	)
	page, err := os.ReadFile(path)
	must(t, err)
	intro, got, found := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), marker)
	if !found {
		t.Fatalf("%s lacks the line %s", path, marker)
	}
	want := "\n" + Reference()
	if *update {
		must(t, os.WriteFile(path, []byte(intro+marker+want), 0o666))
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is stale; rerun with -update (-want +got):\n%s", path, diff)
	}
}

// TestWhatCommandsWrite checks that these are the tables and columns that commands write.
func TestEveryColumnIsDescribed(t *testing.T) {
	for line := range strings.Lines(Reference()) {
		if strings.HasSuffix(line, "|  |\n") {
			t.Errorf("no description: %s", line)
		}
	}
}
