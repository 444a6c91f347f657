package trace

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unique"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/sheet"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// The units that a mapping or a cell may name, in what a source.Pod counts.
var (
	cpuUnits = map[string]int64{"cores": core, "percent": core / 100, "milli": 1, "m": 1}
	gpuUnits = map[string]int64{"devices": deviceGPU, "percent": deviceGPU / 100, "milli": 1}
)

// measured is a column of amounts, and the size of its unit.
type measured struct {
	sheet.Column
	unit int64
}

// csvReader is a table and its columns.
type csvReader struct {
	*builder
	trace                     string
	name, namespace, priority sheet.Column
	cpu, memory, gpu, disk    measured
	length, estimate          measured
	gang, queue               sheet.Column
	// stretch scales a duration that is worked out from a start and an end.
	stretch sheet.Column
	times   life
	clock   clock
	run     *pastRun // nil unless ksim wrote the table
	// isSplit is set if rows with many GPUs will be split into pods.
	isSplit bool
}

// ReadCSV reads any table of pods. What the trace does not map is sought under its name in pods.csv.
func ReadCSV(f sheet.File, spec *scenario.Trace) (List, error) {
	m := cmp.Or(spec.Columns, &scenario.TraceColumns{})
	units := cmp.Or(spec.Units, &scenario.TraceUnits{})
	required := named(m.Name, m.Namespace, m.Priority, m.Submitted, m.Started, m.Finished, m.Duration,
		m.CPU, m.Memory, m.GPU, m.Disk, m.Pods, chosen(m.Queue, ""), chosen(m.Estimate, ""))
	if len(required) == 0 {
		required = []string{"cpu_milli", "memory_bytes"}
	}
	s, err := sheet.NewReader(f, required...)
	if err != nil {
		return List{}, err
	}
	r := csvReader{builder: newBuilder(s), trace: spec.Name, isSplit: spec.GPUsPerPod > 0}
	r.findColumns(m, units)
	r.scaleColumns(cmp.Or(spec.Scale, &scenario.TraceScale{}))
	for s.Next() {
		r.readPod()
	}
	if r.run != nil {
		r.run.finish(r.builder, f)
	}
	hasNoUnit := m.Submitted != "" && units.Time == "" && !r.times.submitted.IsScaled()
	if r.Err() == nil && hasNoUnit && r.clock.mayBeDayNumbers(r.Pods) {
		const problem = `the times may be seconds, or a spreadsheet's numbers of days; ` +
			`set units.time = "s", or save the column as dates, as in 2024-03-01 14:30:00`
		return List{}, &input.Error{File: f.Name, Key: r.times.submitted.Name(), Problem: problem}
	}
	r.clock.rebase(r.Pods)
	return r.finish(f)
}

func (r *csvReader) findColumns(m *scenario.TraceColumns, units *scenario.TraceUnits) {
	find := func(mapped, own string) sheet.Column { return r.Column(cmp.Or(mapped, own)) }
	measure := func(mapped string, unit int64, own string, ownUnit int64) measured {
		if mapped == "" {
			unit = ownUnit
		}
		return measured{find(mapped, own), unit}
	}
	r.name = find(m.Name, "name")
	r.namespace = find(m.Namespace, "namespace")
	r.priority = r.Column("")
	if !m.NoPriority {
		r.priority = find(m.Priority, "priority")
	}
	r.gang = r.Column(m.Pods)
	r.queue = r.Column(chosen(m.Queue, ""))
	r.estimate = measured{r.Column(chosen(m.Estimate, "")), timeUnits[cmp.Or(units.Estimate, units.Duration, "s")]}
	r.cpu = measure(m.CPU, cpuUnits[cmp.Or(units.CPU, "cores")], "cpu_milli", 1)
	r.gpu = measure(m.GPU, gpuUnits[cmp.Or(units.GPU, "devices")], "gpu_milli", 1)
	r.memory = measure(m.Memory, sheet.ByteUnits[cmp.Or(units.Memory, "B")], "memory_bytes", 1)
	r.disk = measure(m.Disk, sheet.ByteUnits[cmp.Or(units.Disk, "B")], "disk_bytes", 1)
	r.length = measure(m.Duration, timeUnits[cmp.Or(units.Duration, "s")], "duration_s", second)
	r.times = life{find(m.Submitted, "submitted_s"), find(m.Started, "running_s"), find(m.Finished, "finished_s")}
	r.clock = newClock(r.Reader, &r.packed, units.Time)
	if m.Finished != "" && m.Duration == "" {
		r.length.Column = r.times.ended // The user's mapping wins over a column that happens to be there.
	}

	r.NoArrivals = lacking(r.times.submitted)
	if !r.times.ended.Exists() {
		r.NoDurations = lacking(r.length.Column)
	} else if r.NoArrivals != "" && !r.times.started.Exists() && !r.hasLengths() {
		r.Failf(r.times.ended, "an end needs a start to count from; map columns.submitted or columns.started")
	}
	for _, c := range []measured{r.cpu, r.memory} {
		if !c.Exists() {
			warning := r.Errorf(c.Column, "there is no such column, and columns names no other, so the pods ask for none")
			r.Warnings = append(r.Warnings, warning.Error())
		}
	}
	r.run = findPastRun(r.Reader)
	if r.run == nil {
		r.List.Unused = r.Reader.Unused()
		r.GuessedPriorities = m.Priority == "" && r.priority.Exists()
	}
}

func (r *csvReader) scaleColumns(by *scenario.TraceScale) {
	r.stretch = r.times.ended.Scaled(by.Duration)
	r.times = life{r.times.submitted.Scaled(by.Time), r.times.started.Scaled(by.Time), r.times.ended.Scaled(by.Time)}
	r.length.Column = r.length.Scaled(by.Duration)
	r.estimate.Column = r.estimate.Scaled(by.Estimate)
	r.cpu.Column = r.cpu.Scaled(by.CPU)
	r.memory.Column = r.memory.Scaled(by.Memory)
	r.gpu.Column = r.gpu.Scaled(by.GPU)
	r.disk.Column = r.disk.Scaled(by.Disk)
	r.gang = r.gang.Scaled(by.Pods)
	r.priority = r.priority.Scaled(by.Priority)
}

// hasLengths reports whether the durations have a column of their own, and need not be worked out from an end.
func (r *csvReader) hasLengths() bool {
	return r.length.Exists() && r.length.Name() != r.times.ended.Name()
}

func (r *csvReader) readPod() {
	pod := source.Pod{
		Name:        r.trace + "-" + strconv.Itoa(r.Tally().Rows-1),
		CPUMilli:    r.request(r.cpu, maxCPUMilli, cpuUnits),
		MemoryBytes: r.request(r.memory, maxMemoryBytes, sheet.ByteUnits),
	}
	if r.name.Exists() {
		pod.Name = unescape(r.builder.name(r.name))
	}
	if !r.Empty(r.disk.Column) {
		pod.DiskBytes = r.request(r.disk, maxDiskBytes, sheet.ByteUnits)
	}
	if !r.Empty(r.gpu.Column) {
		pod.GPUMilli = r.devices(r.gpu.Column, r.gpu.unit, maxGang)
	}
	if pod.GPUMilli > maxGPUs*deviceGPU && !r.isSplit {
		r.Failf(r.gpu.Column, "%d GPUs are more than the %d of one pod; check the column's unit, or set gpus_per_pod",
			pod.GPUMilli/deviceGPU, maxGPUs)
	}
	pod.Priority = r.builder.priority(r.priority)
	pod.Queue = r.label(r.queue)
	if !r.Empty(r.estimate.Column) {
		pod.Estimate = span(r.Reader, r.estimate)
	}
	if r.gang.Exists() {
		pod.Gang = r.gangSize()
	}
	pod.Namespace = unique.Make(unescape(r.Text(r.namespace))).Value()
	if r.times.submitted.Exists() {
		pod.Arrival = r.clock.instant(r.times.submitted)
	}
	pod.Duration = r.podDuration(pod.Arrival)
	if r.run != nil {
		r.run.read(r, &pod)
	}
	if !r.Good() {
		return
	}
	if pod.Duration == forEver && r.run == nil && r.length.Exists() {
		r.remark(r.length.Column, "the cell is empty, so the pod runs for ever")
	}
	// An empty cell usually means a pod with no GPU, but not in a table that has nothing else to ask for.
	if r.gpu.Exists() && r.Empty(r.gpu.Column) && !r.cpu.Exists() && !r.memory.Exists() {
		r.remark(r.gpu.Column, "the cell is empty, so the pod asks for nothing at all")
	}
	r.add(pod, sizes{r.cpu.Column, r.memory.Column, r.disk.Column, r.gang})
}

func (r *csvReader) gangSize() int {
	if r.gang.IsScaled() {
		return int(max(1, r.Whole(r.gang, 0, maxGang)))
	}
	return int(r.Whole(r.gang, 1, maxGang))
}

func (r *csvReader) request(c measured, limit int64, units map[string]int64) int64 {
	if !c.Exists() {
		return 0
	}
	return r.Quantity(c.Column, c.unit, limit, units)
}

func (r *csvReader) podDuration(arrival time.Duration) time.Duration {
	switch {
	case !r.hasLengths():
		if r.NoArrivals != "" && r.Empty(r.times.started) && !r.Empty(r.times.ended) {
			r.Failf(r.times.started, "the cell is empty, so the pod's end has no start to count from")
		}
		lived := r.duration(r.times, arrival, r.clock.instant)
		if lived < 0 {
			return lived
		}
		return time.Duration(r.Scale(r.stretch, int64(lived), int64(MaxTime)))
	case r.Empty(r.length.Column):
		return forEver
	}
	return span(r.Reader, r.length)
}

// unescape removes the apostrophe that keeps a spreadsheet from taking a text for a formula.
func unescape(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && strings.IndexAny(strings.TrimLeft(rest, " \t\r\n"), "=+-@") == 0 {
		return rest
	}
	return text
}
