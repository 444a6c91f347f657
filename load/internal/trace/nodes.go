package trace

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

const (
	// podsPerNode is not in the list. It is what the trace's authors simulate with.
	podsPerNode = 1001
	// maxNodes, times the most memory of a node, still fits in 64 bits.
	maxNodes = 100_000
)

// nodeReader is a list of nodes and its columns.
type nodeReader struct {
	*builder
	trace             string
	name, gpus, model sheet.Column
	// These have no unit where they are openb's, which hold whole numbers.
	cpu, memory measured
	// isMapped is set for any layout but openb's.
	isMapped bool
}

// ReadNodes reads a node list. What the trace does not map is as in Alibaba's 2023 GPU trace.
func ReadNodes(f sheet.File, spec *scenario.Trace) (List, error) {
	m := cmp.Or(spec.NodeColumns, &scenario.TraceNodeColumns{Name: "sn", GPU: "gpu"})
	units := cmp.Or(spec.NodeUnits, &scenario.TraceNodeUnits{})
	by := cmp.Or(spec.NodeScale, &scenario.TraceNodeScale{})
	cpu, memory := cmp.Or(m.CPU, "cpu_milli"), cmp.Or(m.Memory, "memory_mib")
	s, err := sheet.NewReader(f, named(m.Name, cpu, memory, m.GPU, m.Model)...)
	if err != nil {
		return List{}, err
	}
	r := nodeReader{
		builder:  newBuilder(s),
		trace:    spec.Name,
		name:     s.Column(cmp.Or(m.Name, "sn")),
		cpu:      measured{Column: s.Column(cpu).Scaled(by.CPU)},
		memory:   measured{Column: s.Column(memory).Scaled(by.Memory)},
		gpus:     s.Column(cmp.Or(m.GPU, "gpu")).Scaled(by.GPU),
		model:    s.Column(cmp.Or(m.Model, "model")),
		isMapped: spec.NodeColumns != nil,
	}
	if m.CPU != "" {
		r.cpu.unit = cpuUnits[cmp.Or(units.CPU, "cores")]
	}
	if m.Memory != "" {
		r.memory.unit = sheet.ByteUnits[cmp.Or(units.Memory, "B")]
	}
	r.List.Unused = s.Unused()
	for s.Next() {
		r.readNode()
		if len(r.Nodes) > maxNodes {
			s.Stop("the list has more than %d nodes, which is the most", maxNodes)
		}
	}
	return r.finish(f)
}

func (r *nodeReader) readNode() {
	const plausibleCPUMilli = 500
	const plausibleMiB = 256
	node := source.Node{Name: r.trace + "-" + strconv.Itoa(r.Tally().Rows-1), Pods: podsPerNode}
	if r.name.Exists() {
		node.Name = r.builder.name(r.name)
	}
	cpuAdvice, memoryAdvice := "check node_units.cpu", "check node_units.memory"
	if r.cpu.unit == 0 {
		node.CPUMilli = r.Whole(r.cpu.Column, 0, maxCPUMilli)
		cpuAdvice = "write 32 cores as 32000"
	} else {
		node.CPUMilli = r.Quantity(r.cpu.Column, r.cpu.unit, maxCPUMilli, cpuUnits)
	}
	if r.memory.unit == 0 {
		node.MemoryBytes = r.Whole(r.memory.Column, 0, maxMemoryBytes/mebibyte) * mebibyte
		memoryAdvice = "write 64 GiB as 65536"
	} else {
		node.MemoryBytes = r.Quantity(r.memory.Column, r.memory.unit, maxMemoryBytes, sheet.ByteUnits)
	}
	if !r.isMapped || !r.Empty(r.gpus) {
		node.GPUs = int(r.Whole(r.gpus, 0, maxGPUs))
	}
	if !r.Empty(r.model) {
		node.GPUModel = strings.Clone(r.Text(r.model))
	}
	r.reserveName(r.name, node.Name)
	if !r.Good() {
		return
	}
	if node.CPUMilli < plausibleCPUMilli {
		r.remark(r.cpu.Column, "the node has only %d thousandths of a core; %s", node.CPUMilli, cpuAdvice)
	}
	if node.MemoryBytes <= plausibleMiB*mebibyte {
		r.remark(r.memory.Column, "the node has only %d MiB; %s", node.MemoryBytes/mebibyte, memoryAdvice)
	}
	r.Nodes = append(r.Nodes, node)
}
