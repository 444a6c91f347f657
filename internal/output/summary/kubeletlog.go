package summary

import (
	"fmt"
	"strings"

	"github.com/ksim/ksim/internal/study/startup/fit"
	"github.com/ksim/ksim/internal/study/startup/kubeletlog"
	"github.com/ksim/ksim/sim/record"
)

// KubeletLog describes what some logs held. Their result's files are in dir.
func KubeletLog(r *kubeletlog.Result, fitted fit.Table, dir string) string {
	var b strings.Builder
	line := func(title, text string) { b.WriteString(wrap(fmt.Sprintf("%-11s", title), text)) }
	count := func(n int, noun string) string { return plural(float64(n), noun) }
	d := r.Set.Digest()
	lines, skipped := 0, 0
	for _, f := range r.Files {
		lines, skipped = lines+f.Lines, skipped+f.Skipped.Total()
	}
	fmt.Fprintf(&b, "%s on %s, in %s\n\n", count(d.Pods, "pod"), count(d.Nodes, "node"), count(d.Tests, "test"))
	line("Read", fmt.Sprintf("%s in %s, %s skipped", count(lines, "line"), count(len(r.Files), "log"), Count(float64(skipped))))
	line("Year", years(r.Files))

	fmt.Fprintf(&b, "\n%-32s%9s\n", "Probe", "pods")
	for probe := range record.NumProbes {
		pods := "missing"
		if d.Passed[probe] > 0 {
			pods = Count(float64(d.Passed[probe]))
		}
		fmt.Fprintf(&b, "%-32s%9s\n", probe, pods)
	}
	const spanRow = "%-32s%9s%11s%11s%11s\n"
	if len(d.Spans) > 0 {
		fmt.Fprintf(&b, "\n"+spanRow, "Between probes", "pods", "p50", "p90", "p99")
	}
	for _, s := range d.Spans {
		fmt.Fprintf(&b, spanRow, s.Name, Count(float64(s.Pods)), signedSeconds(s.P50), signedSeconds(s.P90), signedSeconds(s.P99))
	}
	b.WriteString("\n")
	line("Fitted", figures(fitted))
	line("Files", dir)
	return b.String()
}

// signedSeconds allows for two lines being logged in either order.
func signedSeconds(s float64) string {
	if s < 0 {
		return "-" + Seconds(-s)
	}
	return Seconds(s)
}

func years(files []kubeletlog.File) string {
	var parts []string
	seen := map[string]bool{}
	for _, f := range files {
		part := fmt.Sprintf("%d, from %s", f.Year, f.YearFrom)
		if f.YearFrom == kubeletlog.FromFileDate {
			part += " (if that is wrong, give --year)"
		}
		if f.Year != 0 && !seen[part] {
			seen[part], parts = true, append(parts, part)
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
		if len(f.Times) > 0 {
			value = Seconds(f.Mean().Seconds())
		}
		if len(f.Times) > 1 {
			value += " on average"
		}
		parts = append(parts, fmt.Sprintf("%s %s (%s)", f.Key, value, plural(float64(f.Pods), "pod")))
	}
	if len(parts) == 0 {
		return "nothing; kubelet.toml says why"
	}
	return strings.Join(parts, ", ")
}
