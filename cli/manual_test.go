package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Every `go test` follows quickPages. The tutorial has the tag `property`. The other pages
// are slower still or need real data, and have the tag `shared`.
var quickPages = []string{"README.md", "docs/reference/commands.md"}

// notRun lists the commands of the manual that these tests pass over.
var notRun = []struct {
	command *regexp.Regexp
	why     string
}{
	{regexp.MustCompile(`^(kubectl|journalctl) `), "needs a real cluster; a recording stands in for its output"},
	{regexp.MustCompile(` --live\b`), "would read the cluster of whoever runs the test; .ci/live covers it"},
	{regexp.MustCompile(` --slurm\b`), "needs Slurm; .ci/slurm covers it"},
	{regexp.MustCompile(`^go install `), "would write outside the test's folder; .ci/install covers it"},
	{regexp.MustCompile(`\bgo test `), "is a test itself"},
}

func TestTheQuickPagesWork(t *testing.T) {
	for _, name := range quickPages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			follow(t, readPage(t, name), t.TempDir())
		})
	}
}

var fileName = regexp.MustCompile(`\A# (\S+\.toml)\n`)

// follow does in dir what a reader of the page would. It saves each block that opens with a
// comment that is a file's name, runs each sh block, and looks in its output for the text block after it.
func follow(t *testing.T, p page, dir string) {
	t.Helper()
	var output string
	for i, b := range p.blocks {
		switch name := fileName.FindStringSubmatch(b.text); {
		case b.language == "toml" && name != nil:
			if err := os.WriteFile(filepath.Join(dir, name[1]), []byte(b.text), 0o600); err != nil {
				t.Fatal(err)
			}
		case b.language == "sh":
			output = ""
			for command := range strings.Lines(strings.ReplaceAll(b.text, "\\\n", "")) {
				output += shell(t, dir, strings.TrimSpace(command))
			}
		case b.language == "text" && i > 0 && p.blocks[i-1].language == "sh":
			printed := strings.Split(output, "\n")
			for line := range strings.SplitSeq(strings.TrimSpace(b.text), "\n") {
				if line != "..." && !slices.Contains(printed, line) {
					t.Errorf("%s shows the line\n%s\nbut the output is\n%s", p.name, line, output)
				}
			}
		}
	}
	for _, command := range p.commandsInProse() {
		shell(t, dir, command)
	}
}

// shell runs a command, which must succeed, and returns what it printed. TestMain has put ksim on the PATH.
func shell(t *testing.T, dir, command string) string {
	t.Helper()
	for _, exception := range notRun {
		if exception.command.MatchString(command) {
			t.Logf("not run, since it %s: %s", exception.why, command)
			return ""
		}
	}
	command = strings.Replace(command, "go run ./cmd/ksim", "ksim", 1)
	if target, isMake := strings.CutPrefix(command, "make "); isMake {
		dir, command = repository, "make --dry-run "+target // `make test` would run this test again
	}
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", command)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}
