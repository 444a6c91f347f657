package trace

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// ReadOpenB reads a pod list of Alibaba's 2023 GPU trace.
func ReadOpenB(f sheet.File, _ *scenario.Trace) (List, error) {
	s, err := sheet.NewReader(f, "name", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli")
	if err != nil {
		return List{}, err
	}
	name := s.Column("name")
	size := sizes{cpu: s.Column("cpu_milli"), memory: s.Column("memory_mib")}
	devices := s.Column("num_gpu")
	share := s.Column("gpu_milli")
	spec := s.Column("gpu_spec")
	times := life{s.Column("creation_time"), s.Column("scheduled_time"), s.Column("deletion_time")}
	if !times.submitted.Exists() && (times.started.Exists() || times.ended.Exists()) {
		s.Failf(times.submitted, "the header has other times, but lacks this column; add it, or remove them")
	}
	b := newBuilder(s)
	b.NoArrivals = lacking(times.submitted)
	b.NoDurations = lacking(times.ended)
	b.List.Unused = s.Unused()
	for s.Next() {
		pod := source.Pod{
			Name:        b.name(name),
			CPUMilli:    s.Whole(size.cpu, 0, maxCPUMilli),
			MemoryBytes: s.Whole(size.memory, 0, maxMemoryBytes/mebibyte) * mebibyte,
			GPUMilli:    gpuMilli(s, devices, share),
			GPUModels:   gpuModels(s, spec),
		}
		if times.submitted.Exists() {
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

func gpuMilli(s *sheet.Reader, count, each sheet.Column) int64 {
	devices := s.Whole(count, 0, maxGPUs)
	share := s.Whole(each, 0, deviceGPU)
	switch {
	case (devices == 0) != (share == 0):
		s.Failf(each, "%d does not go with num_gpu %d; make both 0, or neither", share, devices)
	case devices > 1 && share < deviceGPU:
		s.Failf(each, "%d is a share of one device, but num_gpu is %d; ask for 1 device, or for %d of each",
			share, devices, deviceGPU)
	}
	return devices * share
}

// gpuModels sorts the list and drops repeats, which the published lists have, so
// that pods which accept the same models look the same.
func gpuModels(s *sheet.Reader, spec sheet.Column) []string {
	if s.Empty(spec) {
		return nil
	}
	var models []string
	for model := range strings.SplitSeq(s.Text(spec), "|") {
		model = strings.TrimSpace(model)
		if model != "" {
			models = append(models, strings.Clone(model))
		}
	}
	slices.Sort(models)
	return slices.Compact(models)
}
