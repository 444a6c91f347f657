// Package cli is ksim's command line: flags and printing.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/hugepages"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/sim/plugins"
)

// The exit codes.
const (
	exitDone        = 0
	exitUnmet       = 1
	exitBadInput    = 2
	exitFailed      = 3
	exitInterrupted = 130
)

// errUnmet ends a command whose run did not meet an expectation.
var errUnmet = errors.New("not every expectation was met")

// Main runs the command line on args, which leave out the program's name, and returns the exit code.
// Scenarios can name the extra plugins as they do the built-in ones, whose names those must not take.
func Main(args []string, extra ...plugins.Registry) int {
	ctx, err := withPlugins(context.Background(), extra)
	if err != nil {
		return report(os.Stderr, err)
	}
	ctx = context.WithValue(ctx, originKey{}, &origin.Notes{Version: version()})
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C kills

	root := rootCommand()
	// cobra refuses a bad command, flag or argument before this hook runs, so an error
	// without it is one of usage.
	began := false
	root.PersistentPreRun = func(*cobra.Command, []string) { began = true }
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.

	command, err := root.ExecuteContextC(ctx)
	if err != nil && !began {
		err = input.Errorf("%v\nRun '%s --help' for usage.", err, command.CommandPath())
	}
	return report(root.ErrOrStderr(), err)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "ksim",
		Short:         "Simulate Kubernetes scheduling, and find what holds it back",
		Example:       "  ksim examples\n  ksim run burst --set scheduler.qps=200",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		simulating(runCommand()),
		simulating(bottleneckCommand()),
		simulating(planCommand()),
		simulating(explainCommand()),
		simulating(compareCommand()),
		simulating(sweepCommand()),
		kubeletLogCommand(),
		importCommand(),
		validateCommand(),
		examplesCommand(),
		schemaCommand(),
		versionCommand(),
	)
	return root
}

// simulating makes a command ask for huge pages before it loads anything. They speed up a
// large run, but would only cost the other commands time and memory.
func simulating(cmd *cobra.Command) *cobra.Command {
	cmd.PreRun = func(*cobra.Command, []string) { hugepages.Prefer() }
	return cmd
}

// report prints an error, if there is one, and returns the exit code.
func report(stderr io.Writer, err error) int {
	_, isBadInput := errors.AsType[*input.Error](err)
	code := exitFailed
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, context.Canceled):
		code = exitInterrupted
		err = errors.New("interrupted")
	case errors.Is(err, errUnmet):
		code = exitUnmet
	case isBadInput:
		code = exitBadInput
	}
	fmt.Fprintln(stderr, "ksim:", printableLines(err.Error()))
	return code
}

func printableLines(text string) string {
	// Repeated lines are dropped, since a failed write and its Close give the same error.
	lines := slices.Compact(strings.Split(text, "\n"))
	for i, line := range lines {
		lines[i] = summary.Printable(line)
	}
	return strings.Join(lines, "\n")
}
