package trace

import (
	"math"
	"unique"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// ReadDLRM reads Alibaba's 2025 trace of inference instances.
func ReadDLRM(f sheet.File, _ *scenario.Trace) (List, error) {
	const noLimit = -1
	const wholeCard = 100 // RDMA is in percent.
	s, err := sheet.NewReader(f, "instance_sn", "app_name", "cpu_request", "gpu_request", "memory_request",
		"disk_request", "max_instance_per_node", "creation_time", "deletion_time")
	if err != nil {
		return List{}, err
	}
	name := s.Column("instance_sn")
	app := s.Column("app_name")
	limit := s.Column("max_instance_per_node")
	size := sizes{cpu: s.Column("cpu_request"), memory: s.Column("memory_request"), disk: s.Column("disk_request")}
	gpu := s.Column("gpu_request")
	rdma := s.Column("rdma_request")
	times := life{s.Column("creation_time"), s.Column("scheduled_time"), s.Column("deletion_time")}
	b := newBuilder(s)
	b.List.Unused = s.Unused()
	for s.Next() {
		pod := source.Pod{
			Name:        b.name(name),
			CPUMilli:    s.Amount(size.cpu, core, maxCPUMilli),
			MemoryBytes: s.Amount(size.memory, gibibyte, maxMemoryBytes),
			DiskBytes:   s.Amount(size.disk, gibibyte, maxDiskBytes),
			GPUMilli:    b.devices(gpu, deviceGPU, maxGPUs),
			Traits:      source.Traits{App: unique.Make(b.name(app)).Value()},
		}
		if rdma.Exists() {
			pod.RDMA = int32(s.Whole(rdma, 0, wholeCard))
		}
		if most := s.Whole(limit, noLimit, math.MaxInt32); most == 0 {
			s.Failf(limit, "no node may hold this instance; write %d for no limit", noLimit)
		} else if most != noLimit {
			pod.MaxPerNode = int32(most)
		}
		if !s.Empty(times.submitted) { // An instance with no creation time was there before the trace began.
			pod.Arrival = b.seconds(times.submitted)
		}
		pod.Duration = b.duration(times, pod.Arrival, b.seconds)
		b.reserveName(name, pod.Name)
		if s.Good() {
			b.add(pod, size)
		}
	}
	return b.finish(f)
}
