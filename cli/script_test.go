package cli_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ksim/ksim/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"ksim":             func() { os.Exit(cli.Main(os.Args[1:])) },
		"myksim":           mainWithQuota,
		"ksim-with-metric": mainWithMetric,
		"ksim-then-smaps":  mainThenSmaps,
	})
}

func TestScripts(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("testdata", "*", "*.txtar"))
	if err != nil || len(files) == 0 {
		t.Fatalf("found no script (error: %v)", err)
	}
	testscript.Run(t, testscript.Params{
		Files: files,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cmpdir": cmpdir},
	})
}

// exits CODE PROGRAM ARGS... is exec, for a program that must end with that code.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, want %s", code, args[0])
	}
}

// cmpdir A B passes if two folders hold the same files, with the same bytes.
// With -rerun before them, the two results may name different inputs.
func cmpdir(ts *testscript.TestScript, negated bool, args []string) {
	read := readFolder
	if len(args) > 0 && args[0] == "-rerun" {
		read = readLessInputs
		args = args[1:]
	}
	if len(args) != 2 {
		ts.Fatalf("usage: cmpdir A B")
	}
	switch diff := cmp.Diff(read(ts, args[0]), read(ts, args[1])); {
	case negated && diff == "":
		ts.Fatalf("the folders are the same")
	case !negated && diff != "":
		ts.Fatalf("the folders differ:\n%s", diff)
	}
}

var namedInputs = regexp.MustCompile(`(?s)"(inputs|overrides)": \[.*?\n  \],?\s*|<h2>Where this came from.*?</section>`)

func readLessInputs(ts *testscript.TestScript, dir string) map[string]string {
	files := readFolder(ts, dir)
	delete(files, ".ksim-files")
	for _, name := range []string{"summary.json", "report.html"} {
		files[name] = namedInputs.ReplaceAllString(files[name], "")
	}
	return files
}

func readFolder(ts *testscript.TestScript, dir string) map[string]string {
	files := map[string]string{}
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(dir)), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = ts.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	if len(files) == 0 {
		ts.Fatalf("%s is empty", dir)
	}
	return files
}
