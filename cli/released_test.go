package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/plugins/builtin"
	"github.com/ksim/ksim/sim/record"
)

var update = flag.Bool("update", false, "add the new names to "+releasedPath)

const releasedPath = "testdata/released.txt"

// Users' scripts, notebooks and plugins rely on these names, so -update only ever adds to them.
func TestNoReleasedNameIsMissing(t *testing.T) {
	text, err := os.ReadFile(releasedPath)
	if err != nil && (!*update || !errors.Is(err, fs.ErrNotExist)) {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	current := slices.Concat(commandNames(rootCommand()), exitCodes(), scenarioNames(), outputNames(), goNames(t))
	slices.Sort(current)
	for _, name := range released {
		if _, found := slices.BinarySearch(current, name); !found {
			t.Errorf("released, and now missing or changed: %s", name)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(append(released, current...))))
		if err := os.WriteFile(releasedPath, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if len(released) == 0 {
		t.Errorf("%s is empty; run this test with -update", releasedPath)
	}
}

func commandNames(command *cobra.Command) []string {
	if !command.HasParent() {
		command.InitDefaultCompletionCmd()
	}
	names := []string{"command " + command.CommandPath()}
	command.Flags().VisitAll(func(f *pflag.Flag) {
		names = append(names, fmt.Sprintf("flag %s --%s %s", command.CommandPath(), f.Name, f.Value.Type()))
		if f.Shorthand != "" {
			names = append(names, fmt.Sprintf("flag %s -%s is --%s", command.CommandPath(), f.Shorthand, f.Name))
		}
	})
	for _, inner := range command.Commands() {
		names = append(names, commandNames(inner)...)
	}
	return names
}

func exitCodes() (names []string) {
	for meaning, err := range map[string]error{
		"done": nil, "unmet": errUnmet, "bad input": input.Errorf("bad"), "failed": io.ErrShortWrite, "interrupted": context.Canceled,
	} {
		names = append(names, fmt.Sprintf("exit %d %s", report(io.Discard, err), meaning))
	}
	return names
}

func scenarioNames() (names []string) {
	for _, key := range simtest.ScenarioKeys() {
		names = append(names, "key "+key)
	}
	for plugin := range builtin.Registry() {
		names = append(names, "plugin "+plugin)
	}
	return names
}

func outputNames() (names []string) {
	for _, metric := range catalog.Names([]string{"*"}) {
		names = append(names, "metric "+metric.FullName)
	}
	for cause := range record.NumCauses {
		names = append(names, "cause "+cause.String())
	}
	// The tables' own tests hold what commands write to this reference.
	file := ""
	for line := range strings.Lines(tables.Reference()) {
		if title, ok := strings.CutPrefix(line, "## "); ok {
			file = strings.TrimSpace(title)
		} else if cells := strings.Split(line, " | "); strings.HasPrefix(line, "| `") {
			names = append(names, fmt.Sprintf("column %s %s %s", file, strings.Trim(cells[0], "| `"), cells[1]))
		}
	}
	return names
}
