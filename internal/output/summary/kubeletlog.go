package summary

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/startup/fit"
	"github.com/ksim/ksim/internal/study/startup/kubeletlog"
	"github.com/ksim/ksim/sim/record"
)

// KubeletLog describes what some logs held. Their result's files are in dir.
func KubeletLog(r *kubeletlog.Result, fitted fit.Table, dir string) string {
	var b strings.Builder
	line := func(title, text string) { b.WriteString(wrap(fmt.Sprintf("%-11s", title), text)) }
	d := r.Set.Digest()
	var lines, skipped int
	for _, f := range r.Files {
		lines += f.Lines
		skipped += f.Skipped.Total()
	}
	fmt.Fprintf(&b, "%s on %s, in %s\n\n",
		format.Plural(d.Pods, "pod"), format.Plural(d.Nodes, "node"), format.Plural(d.Tests, "test"))
	line("Read", fmt.Sprintf("%s in %s, %s skipped",
		format.Plural(lines, "line"), format.Plural(len(r.Files), "log"), format.Count(float64(skipped))))
	line("Year", years(r.Files))

	fmt.Fprintf(&b, "\n%-32s%9s\n", "Probe", "pods")
	for probe := range record.NumProbes {
		pods := "missing"
		if d.Passed[probe] > 0 {
			pods = format.Count(float64(d.Passed[probe]))
		}
		fmt.Fprintf(&b, "%-32s%9s\n", probe, pods)
	}
	const spanRow = "%-32s%9s%11s%11s%11s\n"
	if len(d.Spans) > 0 {
		fmt.Fprintf(&b, "\n"+spanRow, "Between probes", "pods", "p50", "p90", "p99")
	}
	for _, s := range d.Spans {
		fmt.Fprintf(&b, spanRow, s.Name, format.Count(float64(s.Pods)),
			format.Seconds(s.P50), format.Seconds(s.P90), format.Seconds(s.P99))
	}
	b.WriteString("\n")
	line("Fitted", figures(fitted))
	line("Files", dir)
	return b.String()
}

func years(files []kubeletlog.File) string {
	var parts []string
	for _, f := range files {
		part := fmt.Sprintf("%d, from %s", f.Year, f.YearFrom)
		if f.YearFrom == kubeletlog.FromFileDate {
			part += " (if that is wrong, give --year)"
		}
		if f.Year != 0 && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}

func figures(fitted fit.Table) string {
	var parts []string
	for _, f := range fitted {
		if f.Pods == 0 {
			continue
		}
		value := fmt.Sprint(f.Count)
		if f.Flag != nil {
			value = strconv.FormatBool(*f.Flag)
		}
		if len(f.Times) > 0 {
			value = format.Seconds(f.Mean().Seconds())
		}
		if len(f.Times) > 1 {
			value += " on average"
		}
		parts = append(parts, fmt.Sprintf("%s %s (%s)", f.Key, value, format.Plural(f.Pods, "pod")))
	}
	if len(parts) == 0 {
		return "nothing; kubelet.toml says why"
	}
	return strings.Join(parts, ", ")
}
