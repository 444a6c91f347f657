package trace

import (
	"cmp"
	"strings"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/source"
)

// maxJobMemory and maxJobCount bound the totals of a job, before they are divided among its nodes.
const (
	maxJobMemory = 1 << 60
	maxJobCount  = 1 << 30
)

// Slurm's suffixes are powers of 1,024, even in a count of nodes.
var (
	slurmCounts = map[string]int64{"K": 1 << 10, "M": 1 << 20}
	slurmBytes  = map[string]int64{"K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40, "P": 1 << 50}
)

// sacctResources is the columns that say what a job held. What was allocated wins over what was requested.
type sacctResources struct {
	*builder
	allocTRES, allocNodes, nodes, cpus    sheet.Column
	reqTRES, reqNodes, reqCPUs, reqMemory sheet.Column
	// held is what the current row's job held.
	held tres
}

// tres is a job's trackable resources, over all its nodes.
type tres struct {
	nodes, cpus, memory, gpus int64
	// other names a resource that ksim does not model, if the job has one.
	other string
}

func findSacctResources(b *builder) sacctResources {
	r := sacctResources{
		builder:    b,
		allocTRES:  b.Column("AllocTRES"),
		allocNodes: b.Column("AllocNodes"),
		nodes:      firstOf(b.Reader, "AllocNodes", "NNodes"),
		cpus:       firstOf(b.Reader, "AllocCPUS", "NCPUS"),
		reqTRES:    b.Column("ReqTRES"),
		reqNodes:   b.Column("ReqNodes"),
		reqCPUs:    b.Column("ReqCPUS"),
		reqMemory:  b.Column("ReqMem"),
	}
	if r.allocTRES.Exists() || r.reqTRES.Exists() {
		return r
	}
	if !r.cpus.Exists() && !r.reqCPUs.Exists() {
		b.Failf(r.allocTRES, "the header needs this column, or else ncpus; %s", sacctAdvice)
	}
	lacks := "no job asks for a GPU"
	if !r.reqMemory.Exists() {
		lacks += " or for memory"
	}
	if !r.nodes.Exists() && !r.reqNodes.Exists() {
		lacks += ", and each is one pod"
	}
	b.Warnings = append(b.Warnings, b.Errorf(r.allocTRES, "there is no such column, so %s", lacks).Error())
	return r
}

func (r *sacctResources) wereNeverAllocated() bool {
	return !r.Empty(r.allocNodes) && r.count(r.allocNodes) == 0 ||
		r.allocTRES.Exists() && r.Empty(r.allocTRES) && r.count(r.cpus) == 0
}

// read divides what a job held evenly among its nodes.
func (r *sacctResources) read(pod *source.Pod) {
	got, asked := r.parse(r.allocTRES), r.parse(r.reqTRES)
	job := tres{
		nodes: cmp.Or(got.nodes, r.count(r.nodes), asked.nodes, r.count(r.reqNodes), 1),
		cpus:  cmp.Or(got.cpus, r.count(r.cpus), asked.cpus, r.count(r.reqCPUs)),
		gpus:  cmp.Or(got.gpus, asked.gpus),
		other: cmp.Or(got.other, asked.other),
	}
	job.memory = cmp.Or(got.memory, r.requestedMemory(job), asked.memory)
	r.held = job
	pod.CPUMilli = divideUp(job.cpus*core, job.nodes)
	pod.MemoryBytes = divideUp(job.memory, job.nodes)
	pod.GPUMilli = divideUp(job.gpus, job.nodes) * deviceGPU
	if job.nodes > 1 {
		pod.Gang = int(job.nodes)
	}
	fitsANode := pod.CPUMilli <= maxCPUMilli && pod.MemoryBytes <= maxMemoryBytes && pod.GPUMilli <= maxGPUs*deviceGPU
	if job.nodes > maxGang || !fitsANode {
		r.Failf(sheet.Column{}, "the job is too large; the most is %d nodes, each with %d CPUs, %d TiB and %d GPUs",
			maxGang, maxCPUMilli/core, maxMemoryBytes>>40, maxGPUs)
	}
}

// remarkOnRow warns of what the pods of a job that is taken do not get as it was.
func (r *sacctResources) remarkOnRow() {
	var row sheet.Column
	if r.held.gpus%r.held.nodes != 0 {
		r.remark(row, "the job's %d GPUs do not divide among its %d nodes, so they are rounded up", r.held.gpus, r.held.nodes)
	}
	if r.held.other != "" {
		r.remark(row, "the job has a resource that is not modelled, %.60q", r.held.other)
	}
	if r.held.memory == 0 && r.reqMemory.Exists() {
		r.remark(r.reqMemory, "the job names no memory, which in Slurm may mean all of a node's; its pods ask for none")
	}
}

// requestedMemory reads ReqMem, which is for each CPU if it ends in c, for each node with n, and else for the job.
func (r *sacctResources) requestedMemory(job tres) int64 {
	cell := wholeCell(r.Reader, r.reqMemory)
	if r.Empty(r.reqMemory) || cell == "0?" { // Some versions print that for no request.
		return 0
	}
	times := int64(1)
	if amount, ok := strings.CutSuffix(cell, "c"); ok {
		cell, times = amount, max(1, job.cpus)
	} else if amount, ok := strings.CutSuffix(cell, "n"); ok {
		cell, times = amount, job.nodes
	}
	return times * r.QuantityIn(r.reqMemory, cell, mebibyte, maxJobMemory/times, slurmBytes)
}

func (r *sacctResources) count(c sheet.Column) int64 {
	if r.Empty(c) {
		return 0
	}
	return r.Quantity(c, 1, maxJobCount, slurmCounts)
}

// parse reads a list such as "billing=8,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=62.50G,node=1".
func (r *sacctResources) parse(c sheet.Column) (t tres) {
	if r.Empty(c) {
		return t
	}
	// The GPUs are listed in all, by type, or both ways.
	var typedGPUs int64
	for item := range strings.SplitSeq(wholeCell(r.Reader, c), ",") {
		name, value, ok := strings.Cut(strings.TrimSpace(item), "=")
		count := func() int64 { return r.QuantityIn(c, value, 1, maxJobCount, slurmCounts) }
		switch name = strings.ToLower(name); {
		case !ok:
			r.Failf(c, "%.60q is not a resource and its amount, as in cpu=8", item)
		case name == "node":
			t.nodes = count()
		case name == "cpu":
			t.cpus = count()
		case name == "mem":
			t.memory = r.QuantityIn(c, value, mebibyte, maxJobMemory, slurmBytes)
		case name == "gres/gpu":
			t.gpus = count()
		case strings.HasPrefix(name, "gres/gpu:"):
			typedGPUs += count()
		case name != "billing" && name != "energy" && name != "gres/gpumem" && name != "gres/gpuutil":
			t.other = name
		}
	}
	t.gpus = cmp.Or(t.gpus, typedGPUs)
	return t
}
