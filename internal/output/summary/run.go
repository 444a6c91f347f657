// Package summary puts a result into words, for one screen.
package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// run is a result that is being described.
type run struct {
	*record.Result
	scenario *scenario.Scenario
	lines    []Line
}

// Line is some figures under a title. One with no title continues the last.
type Line struct{ Title, Text string }

// RunWords is a run in words, yet to be laid out.
type RunWords struct {
	Heading string
	Lines   []Line
	// Answer says what limited the run, a paragraph an element.
	Answer []string
}

// Run describes a run whose files are in dir. It ends with the answer.
func Run(sc *scenario.Scenario, result *record.Result, dir string) string {
	r := newRun(sc, result)
	r.describeUnstarted()
	r.line("Files", dir)
	words := r.words()
	text := Printable(result.Scenario) + ", " + words.Heading + "\n\n"
	for _, line := range words.Lines {
		text += wrap(fmt.Sprintf("%-11s", line.Title), line.Text)
	}
	text += "\n"
	for _, paragraph := range words.Answer {
		text += wrap("", paragraph)
	}
	return text
}

// DescribeRun returns what Run says, less the files and the reasons for which pods never ran.
func DescribeRun(sc *scenario.Scenario, result *record.Result) RunWords {
	return newRun(sc, result).words()
}

func (r *run) words() RunWords {
	// What an operator must know first comes first.
	answer := []string{r.availabilityAnswer()}
	if r.isBareDump() {
		answer = append(answer, r.inventoryAnswer())
	}
	answer = append(answer, r.neverStarted(), r.answer(), r.unplacedAnswer(), r.cleanupAnswer(), r.cutShort())
	return RunWords{
		Heading: fmt.Sprintf("seed %d: %s, %s simulated",
			r.Seed, r.size(), format.Seconds(r.End.Seconds())),
		Lines:  r.lines,
		Answer: slices.DeleteFunc(answer, func(paragraph string) bool { return paragraph == "" }),
	}
}

// newRun describes the key figures.
func newRun(sc *scenario.Scenario, result *record.Result) *run {
	r := &run{Result: result, scenario: sc}
	r.describeReplicas()
	r.describeBill()
	r.describeHPAs()
	r.describeInventory()
	r.describeTraces()
	// A mean over pods weighs a Job by its size, so a run of Jobs leads with the Jobs.
	if r.isRunOfJobs() {
		r.describeJobs()
		r.describePods()
	} else {
		r.describePods()
		r.describeJobs()
	}
	r.describeTopologies()
	r.describeCluster()
	r.describeVolumes()
	r.describeAPI()
	r.describePluginMetrics()
	r.describeCauses()
	return r
}

func (r *run) describePods() {
	r.line("Pods", r.counts("pods_", "created", "started", "succeeded", "failed", "evicted", "preempted", "pending"))
	r.line("Start-up", r.times("startup_", "mean", "p50", "p90", "p99"))
}

func (r *run) describePluginMetrics() {
	var figures []string
	for _, m := range r.PluginMetrics {
		name := Printable(strings.TrimPrefix(m.Name, catalog.PluginPrefix))
		figures = append(figures, name+" "+r.Metrics.Get(m.Name).String())
	}
	r.line("Plugins", strings.Join(figures, ", "))
}

func (r *run) line(title, text string) {
	if text != "" {
		r.lines = append(r.lines, Line{title, text})
	}
}

// number returns a metric, or 0 if it is null.
func (r *run) number(name string) float64 {
	x, _ := r.Metrics.Get(name).Number()
	return x
}

// counts lists the metrics with a prefix, leaving out zeros after the first.
func (r *run) counts(prefix string, names ...string) string {
	var parts []string
	for i, name := range names {
		if n := r.number(prefix + name); i == 0 || n > 0 {
			parts = append(parts, format.Count(n)+" "+name)
		}
	}
	return strings.Join(parts, ", ")
}

// times lists the metrics in seconds with a prefix. It leaves out nulls before the first that has a value.
func (r *run) times(prefix string, names ...string) string {
	unreached := "never"
	if r.scenario.Until != nil {
		unreached = "not by the end"
	}
	var parts []string
	for _, name := range names {
		if s, ok := r.Metrics.Get(prefix + name + "_s").Number(); ok {
			parts = append(parts, name+" "+format.Seconds(s))
		} else if len(parts) > 0 {
			parts = append(parts, name+" "+unreached)
		}
	}
	return strings.Join(parts, ", ")
}

func (r *run) describeCluster() {
	if last, ok := r.Metrics.Get("last_bind_s").Number(); ok {
		r.line("Binding", fmt.Sprintf("%s a second on average, the last at %s",
			format.Number(r.number("binds_per_s")), format.Seconds(last)))
	}
	var shares []string
	for _, name := range []string{"CPU", "memory", "GPU", "disk"} {
		if share, ok := r.Metrics.Get(strings.ToLower(name) + "_utilization").Number(); ok {
			shares = append(shares, name+" "+format.Percent(share))
		}
	}
	r.line("Requested", strings.Join(shares, ", "))
}

func (r *run) describeVolumes() {
	largest, hasDisks := r.Metrics.Get("largest_volume_bytes").Number()
	// Karpenter may choose types with disks for pods that have no use for them.
	if !hasDisks || r.scenario.AutoscalerKind() == scenario.Karpenter && r.number("volumes_provisioned")+r.number("provision_failures") == 0 {
		return
	}
	r.line("Volumes", fmt.Sprintf("%s made, %s; at the end %s is stranded, and the largest new one could be %s",
		format.Count(r.number("volumes_provisioned")), format.Plural(r.number("provision_failures"), "failure"),
		format.Bytes(r.number("disk_stranded_bytes")), format.Bytes(largest)))
}

func (r *run) describeCauses() {
	const most = 4
	var parts []string
	for _, c := range r.Causes {
		if c.Flow == record.FlowStartup && c.Share >= 0.005 && len(parts) < most {
			parts = append(parts, c.Cause.String()+" "+format.Percent(c.Share))
		}
	}
	r.line("Waiting", strings.Join(parts, ", "))
}

func (r *run) describeUnstarted() {
	const most = 2
	title := "Never ran"
	if r.scenario.Until != nil {
		title = "Yet to run"
	}
	for i, group := range r.Unstarted {
		if i == most {
			r.line("", fmt.Sprintf("and %s, in the pods table", format.Plural(len(r.Unstarted)-most, "more reason")))
			break
		}
		reason := cmp.Or(group.Reason, "still on the way at the end")
		if group.Pods > 1 {
			reason = strings.Replace(reason, record.ClaimsFollow, ". For example, ", 1)
		}
		r.line(title, fmt.Sprintf("%s of %s: %s", format.Count(float64(group.Pods)), group.Workload, reason))
		title = ""
	}
}
