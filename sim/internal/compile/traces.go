package compile

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// compileTrace adds the i-th trace to the model, as one stream of plain pods.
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
	c.Work.Streams = append(c.Work.Streams, workload.Stream{
		Due: func(i int) (engine.Time, bool) {
			if i >= len(rows) {
				return 0, false
			}
			return engine.Time(rows[i].Arrival), true
		},
		Pods: func(i int, create func(state.PodSpec)) {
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
		},
	})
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
			Trace:   trace.Name,
			Read:    trace.Rows.Read,
			LeftOut: trace.Rows.LeftOut,
			Skipped: trace.Rows.Skipped,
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
			rows.Pods = len(c.fills[i])
		}
		all = append(all, rows)
	}
	return all
}
