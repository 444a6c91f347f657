// Package compile turns a scenario, its traces and its import into what a run is made of: nodes, one model of
// the work, and events with their targets. It finds the mistakes that show only when those files are put together.
package compile

import (
	"errors"
	"iter"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// Input is a scenario, with the contents of the files that describe nodes and work.
type Input struct {
	Scenario  *scenario.Scenario
	Traces    []source.Trace
	Loads     map[string]source.Load
	Cluster   *source.Cluster
	Catalogue *source.Catalogue
}

// Run is a compiled Input. A run changes it, so each has its own.
type Run struct {
	// Scenario is the Input's, with the imported classes that lie on disks, and their storage plugin.
	Scenario  *scenario.Scenario
	Resources cluster.Resources
	// Nodes has a slot for each node that can exist during the run.
	Nodes []cluster.Node
	// Groups names each cluster.Group of disks.
	Groups []string
	Work   workload.Model
	// Events is in the order in which they happen.
	Events []actor.Event
	// Templates lists that of every pod that can exist. Plugins need them all before the run starts.
	Templates []*cluster.Template
	// Shapes groups the expected pods by size. It is slow, and few runs need it.
	Shapes func() []plugins.Shape
	// Asks says what the workloads' pods request. It reads every row of every trace.
	Asks func() []workload.Asks
	// SmallestWithVolume is the least CPU and the least memory that a pod with a volume can ask for.
	SmallestWithVolume cluster.Compute
	// NamedMetrics lists the metrics of imported controllers that the scenario asks for.
	NamedMetrics []catalog.Named
	// Restore writes the imported state at time 0. It is nil without an import.
	Restore func(*apiserver.Store) error
	// TraceRows accounts for the rows of each trace, in a run that stopped at end.
	TraceRows func(end record.Time) []record.TraceRows
	// TraceWarnings names what a finished run shows to be doubtful in the traces.
	TraceWarnings func(*record.Result) []string
	Warnings      []string
}

type compiler struct {
	Run
	traces    []source.Trace
	imports   *imported.Import  // It is nil without an import.
	catalogue *source.Catalogue // It is nil unless Karpenter takes its types from one.
	draws     engine.Key
	templates *blueprint.Compiler
	// joining holds the slots that each add_nodes fills, by the index of the event.
	joining map[int][]cluster.NodeID
	// surge holds the slots that each upgrade adds.
	surge map[*scenario.Event][]cluster.NodeID
	// rollouts holds the events of that kind in the order in which they happen, by the name of their workload.
	rollouts map[string][]*scenario.Event
	// slots is nil until an event needs it.
	slots       *slotIndex
	limitRanges []corev1.LimitRange
	// traceJobs says how each trace's rows become Jobs, or is nil for one whose rows are plain pods.
	traceJobs []*traceJobs
	// unsampled counts the rows of each trace that its sample does not keep.
	unsampled []int
	// fills holds the pods of each trace's packing experiment, or nil.
	fills [][]source.Pod
	// expected holds each workload's pods, or a sample of them.
	expected []iter.Seq[plugins.Shape]
}

// Compile compiles an input. Its random draws derive from the given key.
func Compile(in Input, draws engine.Key) (*Run, error) {
	c := &compiler{Run: Run{Scenario: in.Scenario}, traces: in.Traces, draws: draws}
	if in.Scenario.HasCatalogue() {
		if in.Catalogue == nil {
			return nil, errors.New("the scenario names a catalogue, but the Catalogue of the input is nil")
		}
		c.catalogue = in.Catalogue
	}
	c.Warnings = c.Scenario.Warnings()
	if err := c.beginImport(in.Cluster); err != nil {
		return nil, err
	}
	c.listWorkloads()
	c.Resources = c.resources()
	c.Groups = c.diskGroups()
	if err := errors.Join(c.checkMetrics(), c.listNodes()); err != nil {
		return nil, err
	}
	c.warnOfUnmodelled()
	if err := errors.Join(c.checkNodeNames(), c.checkImport(), c.checkTraces(), c.checkCloudEvents()); err != nil {
		return nil, err
	}
	if err := c.compileAdmission(); err != nil {
		return nil, err
	}
	if err := c.prepareTraces(); err != nil {
		return nil, err
	}
	if c.imports != nil {
		if err := c.imports.AttachHPAs(in.Loads); err != nil {
			return nil, err
		}
	}
	c.compileWork()
	if err := errors.Join(c.compileFlavors(), c.compileLoads(in.Loads)); err != nil {
		return nil, err
	}
	c.Shapes = sync.OnceValue(c.shapes)
	c.Asks = c.asks
	c.SmallestWithVolume = c.smallestWithVolume()
	c.TraceRows = c.traceRows
	c.TraceWarnings = c.traceWarnings
	return &c.Run, c.resolveEvents()
}

// listWorkloads numbers the scenario's own workloads, then its traces, and then what it imports.
func (c *compiler) listWorkloads() {
	for i := range c.Scenario.Workloads {
		c.Work.Add(c.Scenario.Workloads[i].Name)
	}
	for _, trace := range c.Scenario.Traces {
		c.Work.Add(trace.Name)
	}
	if c.imports != nil {
		c.imports.ListWorkloads(&c.Work)
	}
}

func (c *compiler) compileWork() {
	c.templates = &blueprint.Compiler{Resources: c.Resources, Nodes: c.Nodes}
	c.compileClasses()
	c.templates.LimitRanges = c.limitRanges
	c.templates.SelectsIdentity = c.selectsIdentity()
	if c.imports != nil {
		c.templates.Select = c.imports.Select
	}
	for i := range c.Scenario.Workloads {
		c.compileWorkload(c.Work.Workloads[i], &c.Scenario.Workloads[i])
	}
	for i := range c.traces {
		c.compileTrace(c.Work.Workloads[len(c.Scenario.Workloads)+i], i)
	}
	c.compileImport()
	c.listStorage()
	c.Templates = c.templates.Templates
}

// warn adds a warning about a key of the scenario.
func (c *compiler) warn(path []string, format string, args ...any) {
	c.Warnings = append(c.Warnings, c.Scenario.Errorf(path, format, args...).Error())
}
