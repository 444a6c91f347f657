package tables

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/output.md")

func TestTheManualMatchesTheCode(t *testing.T) {
	const (
		path   = "../../../docs/output.md"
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

func TestEveryColumnIsDescribed(t *testing.T) {
	reference := Reference()
	for line := range strings.Lines(reference) {
		if strings.HasSuffix(line, "|  |\n") {
			t.Errorf("no description: %s", line)
		}
	}
	// Go cannot list constants, so read the timeline's from their source.
	code, err := os.ReadFile("../../../sim/record/timeline.go")
	must(t, err)
	names := regexp.MustCompile(`Column += "(\w+)"`).FindAllStringSubmatch(string(code), -1)
	if len(names) == 0 {
		t.Fatal("found no timeline column")
	}
	for _, name := range names {
		if !strings.Contains(reference, "| `"+name[1]+"` |") {
			t.Errorf("seriesDocs lacks %s", name[1])
		}
	}
}

// A new table fails here even if no test runs its command.
func TestEveryTableIsDescribed(t *testing.T) {
	for _, name := range findInCode(t, "../*.go", `(?:\b(?:writeTable|stream)\(f, [^"\n]*|[fF]ormat\.File\()"(\w+)"`) {
		if !strings.Contains(Reference(), "## "+name+".csv\n") {
			t.Errorf("Reference has no section for %s.csv", name)
		}
	}
}

// findInCode returns the first group of each match, outside tests.
func findInCode(t *testing.T, glob, pattern string) []string {
	files, err := filepath.Glob(glob)
	must(t, err)
	var found []string
	wanted := regexp.MustCompile(pattern)
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		code, err := os.ReadFile(file)
		must(t, err)
		for _, match := range wanted.FindAllSubmatch(code, -1) {
			found = append(found, string(match[1]))
		}
	}
	if len(found) == 0 {
		t.Fatalf("nothing in %s matches %s", glob, pattern)
	}
	return found
}
