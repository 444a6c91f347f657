package startup

import (
	"golang.org/x/exp/stats"

	"github.com/ksim/ksim/sim/record"
)

// Digest sums up a Set in counts and percentiles.
type Digest struct {
	Nodes, Tests, Pods int
	// Passed counts the pods that passed each probe.
	Passed [record.NumProbes]int
	// Spans has only those spans that some pod passed both ends of.
	Spans []Span
}

// Span sums up the time that each pod took from one probe to another.
type Span struct {
	Name     string
	From, To record.Probe
	// Pods passed both probes, and Unfinished pods only the first.
	Pods, Unfinished int
	// P50, P90 and P99 are seconds.
	P50, P90, P99 float64
}

var spans = []Span{
	{Name: "heard to runtime", From: record.ProbeConfigChange, To: record.ProbeRuntimeManager},
	{Name: "runtime to sandbox", From: record.ProbeRuntimeManager, To: record.ProbeSandboxSync},
	{Name: "runtime to running", From: record.ProbeRuntimeManager, To: record.ProbeRunning},
	{Name: "running to relist", From: record.ProbeRunning, To: record.ProbeContainerPLEG},
	{Name: "relist to synced", From: record.ProbeContainerPLEG, To: record.ProbeContainerSync},
	{Name: "synced to status", From: record.ProbeContainerSync, To: record.ProbeStatusRunning},
	{Name: "heard to synced", From: record.ProbeConfigChange, To: record.ProbeContainerSync},
	{Name: "heard to status", From: record.ProbeConfigChange, To: record.ProbeStatusRunning},
}

// Digest counts the pods, and measures their spans.
func (s Set) Digest() Digest {
	var d Digest
	nodes, tests := map[string]bool{}, map[string]bool{}
	for _, g := range s {
		nodes[g.Node] = true
		tests[g.Test] = true
		d.Pods += len(g.Pods)
	}
	d.Nodes = len(nodes)
	d.Tests = len(tests)
	for p := range s.Pods() {
		for probe, at := range p.At {
			if at != 0 {
				d.Passed[probe]++
			}
		}
	}
	seconds := make([]float64, 0, d.Pods)
	for _, span := range spans {
		seconds = seconds[:0]
		for p := range s.Pods() {
			if took, ok := p.Between(span.From, span.To); ok {
				// A probe may be logged just before the one that it follows, and has then cost no time.
				seconds = append(seconds, max(0, took.Seconds()))
			}
		}
		if len(seconds) == 0 {
			continue
		}
		q := stats.Quantiles(seconds, 0.5, 0.9, 0.99)
		span.P50, span.P90, span.P99 = q[0], q[1], q[2]
		span.Pods = len(seconds)
		span.Unfinished = d.Passed[span.From] - span.Pods
		d.Spans = append(d.Spans, span)
	}
	return d
}

// Missing names the probes that no pod passed.
func (d Digest) Missing() []string {
	missing := []string{}
	for probe := range record.NumProbes {
		if d.Passed[probe] == 0 {
			missing = append(missing, probe.String())
		}
	}
	return missing
}
