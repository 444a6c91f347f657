package output

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/ksim/ksim/internal/output/folder"
	"github.com/ksim/ksim/internal/output/plots"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/internal/study/startup/fit"
	"github.com/ksim/ksim/internal/study/startup/kubeletlog"
	"github.com/ksim/ksim/internal/study/startup/simlog"
)

// KubeletLog reads logs into a result folder, which changes only if all goes well.
func KubeletLog(
	ctx context.Context, paths []string, logs kubeletlog.Options, options Options,
) (*kubeletlog.Result, fit.Table, error) {
	f, err := open(options)
	if err != nil {
		return nil, nil, err
	}
	defer f.Abort()

	result, err := kubeletlog.Read(ctx, paths, logs)
	if err != nil {
		return nil, nil, err
	}
	fitted := fit.Kubelet(result.Set)
	if !options.SummaryOnly {
		if err := f.WriteFile("kubelet.toml", fitted.TOML()); err != nil {
			return nil, nil, err
		}
		f.writeProbes(result.Set, options)
	}
	write(f, "summary.json", result, func(w io.Writer, r *kubeletlog.Result) error {
		return tables.WriteLogSummary(w, r, fitted)
	})
	return result, fitted, f.commit()
}

func (f *resultFolder) writeProbes(set startup.Set, options Options) {
	writeTable(f, "probes", set, tables.WriteProbes)
	write(f, "timeseries.txt", set, tables.WriteTimeSeries)
	if !options.NoPlots {
		f.draw(plots.ForProbes(set), options.Plots)
	}
}

// writeKubeletLogs gives each node a folder. Their names differ by more than case, which some file systems ignore.
func (f *resultFolder) writeKubeletLogs(set startup.Set) {
	taken := map[string]bool{}
	for _, node := range set {
		name := folder.SafeName(node.Node)
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprint(folder.SafeName(node.Node), "~", n)
		}
		taken[strings.ToLower(name)] = true
		write(f, "kubelet-logs/"+name+"/kubelet.log", node, simlog.Write)
	}
}
