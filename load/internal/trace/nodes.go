package trace

import (
	"strings"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

const (
	// podsPerNode is not in the list. It is what the trace's authors simulate with.
	podsPerNode = 1001
	// maxNodes, times the most memory of a node, still fits in 64 bits.
	maxNodes = 100_000
)

// ReadNodes reads a node list, in the layout of Alibaba's 2023 GPU trace.
func ReadNodes(f sheet.File) (List, error) {
	const plausibleCPUMilli = 500
	const plausibleMiB = 256
	s, err := sheet.NewReader(f, "sn", "cpu_milli", "memory_mib", "gpu")
	if err != nil {
		return List{}, err
	}
	name := s.Column("sn")
	cpu := s.Column("cpu_milli")
	memory := s.Column("memory_mib")
	gpus := s.Column("gpu")
	model := s.Column("model")
	b := newBuilder(s)
	b.List.Unused = s.Unused()
	for s.Next() {
		node := source.Node{
			Name:        b.name(name),
			CPUMilli:    s.Whole(cpu, 0, maxCPUMilli),
			MemoryBytes: s.Whole(memory, 0, maxMemoryBytes/mebibyte) * mebibyte,
			Pods:        podsPerNode,
			GPUs:        int(s.Whole(gpus, 0, maxGPUs)),
		}
		if !s.Empty(model) {
			node.GPUModel = strings.Clone(s.Text(model))
		}
		b.reserveName(name, node.Name)
		if !s.Good() {
			continue
		}
		if node.CPUMilli < plausibleCPUMilli {
			b.remark(cpu, "the node has only %d thousandths of a core; write 32 cores as 32000", node.CPUMilli)
		}
		if node.MemoryBytes <= plausibleMiB*mebibyte {
			b.remark(memory, "the node has only %d MiB; write 64 GiB as 65536", node.MemoryBytes/mebibyte)
		}
		b.Nodes = append(b.Nodes, node)
		if len(b.Nodes) > maxNodes {
			s.Stop("the list has more than %d nodes, which is the most", maxNodes)
		}
	}
	return b.finish(f)
}
