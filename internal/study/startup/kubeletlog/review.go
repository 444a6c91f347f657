package kubeletlog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/sim/record"
)

const verbosityAdvice = "the kubelet logs four probes at verbosity --v=2, and all eight at --v=4"

// review warns of all that was left out, and fails if nothing is left.
func (r *Result) review(n *nodes) error {
	for _, f := range r.Files {
		if f.trouble != "" {
			r.warn("%s: %s", f.Name, f.trouble)
		}
		if skipped := f.Skipped.describe(); skipped != "" {
			r.warn("%s: lines skipped: %s", f.Name, skipped)
		}
		if f.marks == 0 {
			r.warn("%s: no probe in %d lines, of which %d have a kubelet's header", f.Name, f.Lines, f.KubeletLines)
		}
	}
	r.reviewTests(n)
	if len(r.Set) == 0 {
		problem := "found no probes; " + verbosityAdvice
		if n.outside > 0 {
			problem = "found no probes within the tests; check their end times and their nodes"
		}
		return input.Errorf("%s", strings.Join(append([]string{problem}, r.Warnings...), "\n  "))
	}
	r.reviewHosts(n)
	r.reviewProbes()
	return nil
}

func (r *Result) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func (r *Result) reviewHosts(n *nodes) {
	if n.Node != "" {
		if len(n.hosts) > 1 {
			r.warn("--node makes one node of logs from %d hosts or folders", len(n.hosts))
		}
		return
	}
	for _, name := range slices.Sorted(maps.Keys(n.hosts)) {
		if node := n.hosts[name].node; node != name {
			r.warn("host %q is taken to be %q renamed, since the same kubelet process goes on there", name, node)
		}
	}
}

func (r *Result) reviewTests(n *nodes) {
	if n.outside > 0 {
		r.warn("lines about pods that lie in no test, and are left out: %d", n.outside)
	}
	for _, node := range n.names() {
		if len(n.tests[node]) == 0 {
			r.warn("no test ran on node %q; if the build log has another name for it, give that with --node", node)
		}
	}
	for _, t := range n.Tests {
		_, logged := n.tests[t.Node]
		found := slices.ContainsFunc(r.Set, func(g startup.Group) bool {
			return g.Test == t.Name && (t.Node == "" || t.Node == g.Node)
		})
		switch {
		case found:
		case t.Node == "":
			r.warn("test %q has no pod_config_change", t.Name)
		case logged:
			r.warn("test %q has no pod_config_change on node %q", t.Name, t.Node)
		}
	}
}

func (r *Result) reviewProbes() {
	digest := r.Set.Digest()
	if missing := digest.Missing(); len(missing) > 0 {
		r.warn("missing from the log: %s; %s", strings.Join(missing, ", "), verbosityAdvice)
	}
	earlier, backwards := 0, 0
	for p := range r.Set.Pods() {
		if goesBack(p) {
			backwards++
		}
		if p.At[record.ProbeRuntimeManager] == 0 && p.At[record.ProbeSandboxSync] != 0 {
			earlier++
		}
	}
	if earlier > 0 {
		r.warn("pods with a sandbox that the log never asks for: %d; "+
			"if they ran before the kubelet or the log began, their times are no start-up's", earlier)
	}
	if backwards > 0 {
		r.warn("pods whose steps go back in time: %d; the clock was set back, or lines are out of order, "+
			"so their times are too short", backwards)
	}
}

// goesBack looks only at the probes that cannot overtake each other.
func goesBack(p *startup.Pod) bool {
	times := []startup.Time{
		p.At[record.ProbeConfigChange], p.At[record.ProbeRuntimeManager],
		p.At[record.ProbeSandboxSync], p.At[record.ProbeContainerSync],
	}
	return !slices.IsSorted(slices.DeleteFunc(times, func(at startup.Time) bool { return at == 0 }))
}

// Total is the number of lines skipped for any reason.
func (s Skipped) Total() int { return s.TooLong + s.Binary + s.CutOff + s.BadTimestamp + s.Garbled }

func (s Skipped) describe() string {
	var parts []string
	add := func(n int, why string) {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", why))
		}
	}
	add(s.TooLong, "over 1 MiB long")
	add(s.Binary, "with binary junk")
	add(s.CutOff, "cut off at the end")
	add(s.BadTimestamp, "with a bad timestamp")
	add(s.Garbled, "with a garbled probe")
	return strings.Join(parts, ", ")
}
