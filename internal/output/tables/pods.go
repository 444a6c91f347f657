package tables

import (
	"time"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/record"
)

// Pods streams pods.csv. It allocates nothing for a row.
type Pods struct {
	rows encoder[*podRow]
	row  podRow
}

// podRow is a pod with its waits rounded for printing.
type podRow struct {
	*record.Pod
	waits  [record.NumStages]micros
	causes [record.NumStartupCauses]micros
}

// NewPods returns a writer of pods.csv.
func NewPods(d Dest) *Pods { return &Pods{rows: newEncoder(d, podColumns())} }

// Write adds a row. After an error, every call returns that error.
func (p *Pods) Write(pod *record.Pod) error {
	p.row.Pod = pod
	roundParts(p.row.waits[:], pod.Submitted, pod.Waits[:])
	roundParts(p.row.causes[:], pod.Submitted, pod.Causes[:])
	return p.rows.write(&p.row)
}

// Finish ends the table.
func (p *Pods) Finish() error { return p.rows.finish() }

// roundParts lays the parts end to end from start and rounds the joints, not the
// lengths, so that they add up to the printed end less the printed start.
func roundParts(rounded []micros, start record.Time, parts []time.Duration) {
	joint := max(start, 0)
	last := toMicros(joint)
	for i, part := range parts {
		rounded[i] = 0
		if part != 0 {
			joint += record.Time(part)
			next := toMicros(joint)
			rounded[i] = next - last
			last = next
		}
	}
}

func (p *podRow) largestCause() string {
	var largest record.Cause
	for cause, wait := range &p.Causes {
		if wait > p.Causes[largest] {
			largest = record.Cause(cause)
		}
	}
	if p.Causes[largest] == 0 {
		return ""
	}
	return largest.String()
}

func podColumns() []column[*podRow] {
	type row = *podRow
	columns := []column[row]{
		integer("uid", "A number that no other pod of the run has.", func(p row) int64 { return int64(p.UID) }),
		text("namespace", "The pod's namespace.", func(p row) string { return p.Namespace }),
		text("name", "The pod's name.", func(p row) string { return p.Name }),
		text("workload", "The workload or trace that the pod came from.", func(p row) string { return p.Workload }),
		text("job", "The Job that owns the pod, if any.", func(p row) string { return p.Job }),
		boolean("measured", "Whether the pod was submitted within `measure`.", func(p row) bool { return p.Measured }),
		text("node", "The node that the pod was bound to.", func(p row) string { return p.Node }),
		text("phase", "The last phase: Pending, Running, Succeeded, Failed, or Wanted if never created.",
			func(p row) string { return p.Phase.String() }),
		text("reason", "Why the pod is pending, or why it failed or was deleted before its end.",
			func(p row) string { return p.Reason }),
		integer("attempts", "How often the scheduler tried to place the pod.",
			func(p row) int64 { return int64(p.Attempts) }),
		integer("priority", "The pod's priority.", func(p row) int64 { return int64(p.Priority) }),
		integer("cpu_milli", "CPU requested, at 1,000 a core.", func(p row) int64 { return p.CPUMilli }),
		integer("memory_bytes", "Memory requested.", func(p row) int64 { return p.MemoryBytes }),
		integer("gpu_milli", "GPU requested over all devices, at 1,000 a device.",
			func(p row) int64 { return p.GPUMilli }),
		seconds("duration_s", "How long the pod was meant to run. Empty means for ever.",
			func(p row) micros { return toMicros(p.Duration) }),
		seconds("submitted_s", "When the pod was first wanted.", func(p row) micros { return toMicros(p.Submitted) }),
		seconds("created_s", "When the API server stored the pod.", func(p row) micros { return toMicros(p.Created) }),
		seconds("bound_s", "When the pod was bound to its node.", func(p row) micros { return toMicros(p.Bound) }),
		seconds("running_s", "When the pod began to run.", func(p row) micros { return toMicros(p.Running) }),
		seconds("finished_s", "When the pod succeeded or failed.", func(p row) micros { return toMicros(p.Finished) }),
		seconds("deleted_s", "When the pod was deleted or, if it was never created, no longer wanted.",
			func(p row) micros { return toMicros(p.Deleted) }),
	}
	for stage := range record.NumStages {
		columns = append(columns, seconds("wait_"+stage.String()+"_s", "Its wait in that stage.",
			func(p row) micros { return p.waits[stage] }))
	}
	columns = append(columns, text("cause",
		"The cause with the longest wait, the first below on a tie. Empty if the pod never waited.", row.largestCause))
	for cause := range record.NumStartupCauses {
		columns = append(columns, seconds("cause_"+cause.String()+"_s", causeDoc(cause),
			func(p row) micros { return p.causes[cause] }))
	}
	// Newer columns go last, so that a script which counts columns still works.
	return append(columns, seconds("ready_s", "When the pod was first Ready.", func(p row) micros { return toMicros(p.Ready) }))
}

// causeDoc describes a cause's column, which also takes the waits of any cause that folds into it.
func causeDoc(cause record.Cause) string {
	doc := "Its wait for that cause"
	for _, other := range causes.In(record.FlowStartup) {
		if other != cause && causes.Fold(other) == cause {
			doc += ", and for `" + other.String() + "`"
		}
	}
	return doc + "."
}
