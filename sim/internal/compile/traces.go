package compile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// prepareTraces settles which rows each trace submits, and as what. The queues must have been compiled.
func (c *compiler) prepareTraces() error {
	c.traceJobs = make([]*traceJobs, len(c.traces))
	for i := range c.traces {
		// All the rows are checked, so that a mistake does not show under some seeds only.
		jobs, err := c.planTraceJobs(&c.Scenario.Traces[i], c.traces[i].Pods)
		if err != nil {
			return err
		}
		c.traceJobs[i] = jobs
	}
	c.drawSamples()
	return c.drawFills()
}

// compileTrace adds the i-th trace to the model, as one stream of Jobs or of plain pods.
func (c *compiler) compileTrace(w *workload.Workload, i int) {
	spec := &c.Scenario.Traces[i]
	rows := c.traces[i].Pods
	c.expected = append(c.expected, expectedOfTrace(rows))
	if c.fills[i] != nil {
		rows = c.fills[i]
	}
	first := len(c.templates.Templates)
	makePod := c.templates.ForTrace(w.ID, rows, c.templates.StorageClasses[c.traceClass(spec)])
	for _, template := range c.templates.Templates[first:] {
		template.Fills = c.fills[i] != nil
	}
	draws := c.draws.Name("traces").Name(c.traces[i].Name)
	stream := workload.Stream{Due: func(i int) (engine.Time, bool) {
		if i >= len(rows) {
			return 0, false
		}
		return engine.Time(rows[i].Arrival), true
	}}
	if jobs := c.traceJobs[i]; jobs != nil {
		stream.Job = c.compileTraceJobs(w, jobs, rows, makePod, draws)
	} else {
		stream.Pods = plainRows(spec, rows, makePod, draws)
	}
	c.Work.Streams = append(c.Work.Streams, stream)
}

func plainRows(
	spec *scenario.Trace, rows []source.Pod, makePod blueprint.RowMaker, draws engine.Key,
) func(int, func(state.PodSpec)) {
	return func(i int, create func(state.PodSpec)) {
		row, key := &rows[i], draws.Index(i)
		if row.Gang == 0 {
			create(makePod(row, key))
			return
		}
		gang := &cluster.Gang{Timeout: spec.GangTimeout}
		for member := range row.Gang {
			pod := makePod(row, key.Index(member))
			pod.Name.Index = member
			pod.Gang = gang
			create(pod)
		}
	}
}

// drawSamples keeps each row of a trace that has a sample with that chance. A row's draw depends only on the seed
// and on its place in the whole list, so a larger sample or a longer period keeps all that a smaller one does.
func (c *compiler) drawSamples() {
	c.traces = slices.Clone(c.traces) // Other runs share the input's.
	c.unsampled = make([]int, len(c.traces))
	for i := range c.traces {
		trace, share := &c.traces[i], c.Scenario.Traces[i].Sample
		if share == nil {
			continue
		}
		draws := c.draws.Name("sample").Name(trace.Name)
		var kept []source.Pod
		for row, pod := range trace.Pods {
			if draws.Index(trace.Rows.Before+row).Uniform() < *share {
				kept = append(kept, pod)
			}
		}
		if kept == nil {
			c.warn([]string{"traces", trace.Name, "sample"}, "keeps none of the %d rows with this seed", len(trace.Pods))
		}
		c.unsampled[i] = len(trace.Pods) - len(kept)
		trace.Pods = kept
	}
}

// traceClass names the storage class of a trace's claims, or is empty if there is no one class to take.
func (c *compiler) traceClass(spec *scenario.Trace) string {
	if classes := c.Scenario.StorageClasses; spec.StorageClass == "" && len(classes) == 1 {
		return classes[0].Name
	}
	return spec.StorageClass
}

// checkTraces holds what the traces' pods ask for against what the cluster can give.
func (c *compiler) checkTraces() error {
	for i := range c.Scenario.Traces {
		spec := &c.Scenario.Traces[i]
		var disks, rdma, priorities bool
		for _, pod := range c.traces[i].Pods {
			disks = disks || pod.DiskBytes > 0
			rdma = rdma || pod.RDMA > 0
			priorities = priorities || pod.Priority != 0
		}
		if err := c.checkTraceDisks(spec, disks); err != nil {
			return err
		}
		at := []string{"traces", spec.Name}
		if _, known := c.Resources.Find(blueprint.RDMA); rdma && !known {
			c.warn(at, "its requests for RDMA have no effect; "+
				"to count them, give each pool resources = { rdma = 100 }, with 100 for each card")
		}
		if priorities && c.Scenario.Scheduler.Model == scenario.ModelLegacy {
			c.warn(at, "its priorities have no effect, since the v1.1 scheduler has none")
		}
	}
	return nil
}

func (c *compiler) checkTraceDisks(spec *scenario.Trace, asksForDisks bool) error {
	sc := c.Scenario
	at := []string{"traces", spec.Name}
	classes := c.classNames()
	switch class := c.traceClass(spec); {
	case class != "" && !slices.Contains(classes, class):
		return sc.Errorf(append(at, "storage_class"), "there is no storage class %q%s", class, input.Choices(class, classes))
	case !asksForDisks && spec.StorageClass != "":
		c.warn(at, "storage_class has no effect, since no pod asks for disk")
	case !asksForDisks:
	case len(classes) == 0:
		c.warn(at, "its requests for disk have no effect; "+
			`to make them local claims, give a pool disks = { ssd = "4Ti" } and add a [storage_classes.NAME]`)
	case class == "":
		return sc.Errorf(append(at, "storage_class"),
			"is required where there are several storage classes%s", input.Choices("", classes))
	case sc.Scheduler.Model == scenario.ModelLegacy:
		return sc.Errorf(at,
			`the v1.1 scheduler cannot place local volumes; remove the disks and storage classes, or use model = "v1.37"`)
	}
	return nil
}

func (c *compiler) traceRows(end record.Time) []record.TraceRows {
	var all []record.TraceRows
	for i, trace := range c.traces {
		rows := record.TraceRows{
			Trace:     trace.Name,
			Read:      trace.Rows.Read,
			LeftOut:   trace.Rows.LeftOut,
			Skipped:   trace.Rows.Skipped,
			Outside:   trace.Rows.Before + trace.Rows.After,
			Unsampled: c.unsampled[i],
		}
		for _, pod := range trace.Pods {
			if record.Time(pod.Arrival) > end && c.Scenario.Traces[i].Mode == scenario.Replay {
				rows.Late++
			} else {
				rows.Used++
				rows.Pods += cmp.Or(pod.Gang, 1)
			}
		}
		if c.fills[i] != nil {
			rows.Pods = 0
			for _, pod := range c.fills[i] {
				rows.Pods += cmp.Or(pod.Gang, 1)
			}
		}
		all = append(all, rows)
	}
	return all
}

// traceWarnings names the traces whose priorities nobody asked for, if the run had any preemption.
func (c *compiler) traceWarnings(result *record.Result) []string {
	preempted, _ := result.Metrics.Get("pods_preempted").Number()
	evicted, _ := result.Metrics.Get("jobs_evicted").Number()
	if preempted == 0 && evicted == 0 {
		return nil
	}
	hasPriority := func(pod source.Pod) bool { return pod.Priority != 0 }
	var warnings []string
	for _, trace := range c.traces {
		if trace.GuessedPriorities && slices.ContainsFunc(trace.Pods, hasPriority) {
			warnings = append(warnings, fmt.Sprintf(`traces.%s: its column "priority" was taken for pod priorities, `+
				`and the run preempted or evicted work; set columns.priority = "" to ignore it, `+
				`or = "priority" if that is meant`, trace.Name))
		}
	}
	return warnings
}
