package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output"
	"github.com/ksim/ksim/internal/output/origin"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/startup/kubeletlog"
)

// logFlags say what the user knows of some kubelet logs.
type logFlags struct {
	kubeletlog.Options
	tests    []string
	buildLog string
}

func kubeletLogCommand() *cobra.Command {
	var from logFlags
	var to outputFlags
	cmd := &cobra.Command{
		Use:   "kubelet-log LOG...",
		Short: "Read start-up probes from kubelet logs, and fit a [kubelet] table",
		Long: "Read the start-up probes of pods from kubelet logs, plain or gzipped. A LOG of - is standard input.\n" +
			"Writes the probes, their plots, and a kubelet.toml that a scenario can extend.",
		Example: "  ksim kubelet-log /var/log/kubelet.log\n  journalctl -u kubelet -o short-iso | ksim kubelet-log -",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := from.complete(cmd); err != nil {
				return err
			}
			from.noteInputs(originOf(cmd), args)
			to.defaultDir(cmd, "kubelet-log")
			return readLogs(cmd, args, from.Options, to)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&from.Year, "year", 0,
		"the `YEAR` of each log's first line (default: from the log, or else the file's date)")
	flags.StringVar(&from.Node, "node", "", "the `NAME` of the node (default: the log's host, or else its folder)")
	flags.StringArrayVar(&from.tests, "test", nil,
		"cut off a test with `NAME=END`, such as warm=2019-08-20T23:45:00Z (repeatable)")
	flags.StringVar(&from.buildLog, "build-log", "",
		"take the tests and their ends from a node benchmark's build log, `FILE`")
	to.register(cmd)
	return cmd
}

// complete checks the flags, and fills in the options that follow from them.
func (f *logFlags) complete(cmd *cobra.Command) (err error) {
	f.Stdin = cmd.InOrStdin()
	switch {
	case cmd.Flags().Changed("year") && (f.Year < kubeletlog.FirstYear || f.Year > kubeletlog.LastYear):
		err = input.Errorf("--year %d: want a year from %d to %d", f.Year, kubeletlog.FirstYear, kubeletlog.LastYear)
	case f.buildLog != "" && len(f.tests) > 0:
		err = input.Errorf("give --test or --build-log, not both")
	case f.buildLog != "":
		f.Tests, err = kubeletlog.ReadBuildLog(f.buildLog)
	default:
		f.Tests, err = kubeletlog.ParseTests(f.tests)
	}
	return err
}

func (f *logFlags) noteInputs(notes *origin.Notes, logs []string) {
	if f.buildLog != "" {
		notes.AddRead(f.buildLog)
	}
	for _, path := range logs {
		if path == "-" {
			notes.AddStdin()
		} else {
			notes.AddRead(path)
		}
	}
}

func readLogs(cmd *cobra.Command, paths []string, logs kubeletlog.Options, to outputFlags) error {
	// Nearly all of the heap is pods that are kept to the end. The collector's default would let
	// it grow to twice that size, and save little time.
	usual := debug.SetGCPercent(30)
	defer debug.SetGCPercent(usual)
	result, fitted, err := output.KubeletLog(cmd.Context(), paths, logs, to.Options)
	if err != nil {
		return err
	}
	warn(cmd, result.Warnings)
	if to.json {
		return tables.WriteLogSummary(cmd.OutOrStdout(), result, fitted)
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), summary.KubeletLog(result, fitted, to.Dir))
	return err
}
