package cli

import (
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/spf13/cobra"

	"github.com/ksim/ksim/internal/input/live"
	"github.com/ksim/ksim/internal/input/manifest"
	"github.com/ksim/ksim/internal/output/summary"
)

// liveFlags make ksim import read a running cluster.
type liveFlags struct {
	live.Options
	isOn bool
}

func (f *liveFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.isOn, "live", false, "read a running cluster, in place of paths")
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "with --live, use this `FILE` (default $KUBECONFIG, or ~/.kube/config)")
	flags.StringVar(&f.Context, "context", "", "with --live, use the context of this `NAME` (default the current one)")
}

// checkArgs demands either paths or --live.
func (f *liveFlags) checkArgs(cmd *cobra.Command, paths []string) error {
	for _, name := range []string{"kubeconfig", "context"} {
		flag := cmd.Flag(name)
		switch {
		case flag.Changed && !f.isOn:
			return fmt.Errorf("--%s needs --live", name)
		case flag.Changed && flag.Value.String() == "":
			// A script's unset variable would otherwise read whichever cluster is the current one.
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	switch {
	case !f.isOn:
		return cobra.MinimumNArgs(1)(cmd, paths)
	case len(paths) > 0:
		return errors.New("--live takes no path; choose the cluster with --context, and add files to import.paths afterwards")
	}
	return nil
}

func importLive(cmd *cobra.Command, options live.Options, to outputFlags) error {
	options.UserAgent = "ksim/" + version()
	options.Delayed = func(reason string) { fmt.Fprintln(cmd.ErrOrStderr(), summary.Printable(reason)) }
	cluster, err := unlessInterrupted(cmd.Context(), func() (*live.Cluster, error) { return live.Open(options) })
	if err != nil {
		return err
	}
	name := path.Base(cluster.Context) // EKS names a context by an ARN, whose end is the cluster's name.
	return cluster.Read(cmd.Context(), func(pages io.Reader, lacks func() []string) error {
		return importFrom(cmd, name, []manifest.Source{{Path: "context " + name, Stream: pages, Lacks: lacks}}, to)
	})
}
