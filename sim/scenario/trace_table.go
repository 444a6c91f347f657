package scenario

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input/schema"
)

// TraceColumns names the columns of a table in the csv format. Those of swf and sacct leave a few choices too.
type TraceColumns struct {
	Name      string `key:"name" doc:"The column with the pod's name. Absent: name, or else pods are numbered."`
	Namespace string `key:"namespace" doc:"Its namespace. Absent: namespace."`
	Priority  string `key:"priority" doc:"Its priority. Absent: priority, and none for sacct. Empty: none."`
	Submitted string `key:"submitted" doc:"When it was submitted. Absent: submitted_s, and Submit for sacct."`
	Started   string `key:"started" doc:"When it started. Absent: running_s."`
	Finished  string `key:"finished" doc:"When it ended, for a table with no durations. Absent: finished_s."`
	Duration  string `key:"duration" doc:"How long it runs. Absent: duration_s."`
	CPU       string `key:"cpu" doc:"The CPU that it asks for. Absent: cpu_milli."`
	Memory    string `key:"memory" doc:"The memory that it asks for. Absent: memory_bytes."`
	GPU       string `key:"gpu" doc:"The GPU that it asks for, over all devices. Absent: gpu_milli."`
	Disk      string `key:"disk" doc:"The size of its local claim. Absent: disk_bytes."`

	Pods     string  `key:"pods" doc:"The number of pods in the row's gang, each of which asks for the above. Absent: one pod."`
	Queue    *string `key:"queue" doc:"The queue of the row's Job. Absent: queue for swf, Partition for sacct, and else none. Empty: none."`
	Estimate *string `key:"estimate" doc:"The run time that its user asked for. Absent: requested_time for swf, Timelimit for sacct, and else none. Empty: none."`

	// NoPriority is set by priority = "".
	NoPriority bool
}

// TraceUnits says what a plain number means in each of the TraceColumns.
type TraceUnits struct {
	Time     string `key:"time" enum:"ns,us,ms,s,m,h,d,unix_s,unix_ms,unix_us,unix_ns" doc:"The unit of submitted, started and finished. With unix_, the run begins at the first submission. Absent: s."`
	Duration string `key:"duration" enum:"ns,us,ms,s,m,h,d" doc:"The unit of duration. Absent: s."`
	Estimate string `key:"estimate" enum:"ns,us,ms,s,m,h,d" doc:"The unit of estimate. Absent: that of duration."`
	CPU      string `key:"cpu" enum:"cores,percent,milli" doc:"The unit of cpu. 100 percent are one core. Absent: cores."`
	Memory   string `key:"memory" enum:"B,k,M,G,T,Ki,Mi,Gi,Ti,kB,MB,GB,TB,KiB,MiB,GiB,TiB" doc:"The unit of memory. Absent: B."`
	GPU      string `key:"gpu" enum:"devices,percent,milli" doc:"The unit of gpu. Absent: devices."`
	Disk     string `key:"disk" enum:"B,k,M,G,T,Ki,Mi,Gi,Ti,kB,MB,GB,TB,KiB,MiB,GiB,TiB" doc:"The unit of disk. Absent: B."`
}

// TraceScale holds a factor for each column of numbers. It is 0 where there is none.
type TraceScale struct {
	Time     float64 `key:"time" above:"0" doc:"Multiplies submitted, started and finished."`
	Duration float64 `key:"duration" above:"0" doc:"Multiplies how long a pod runs."`
	Estimate float64 `key:"estimate" above:"0" doc:"Multiplies estimate."`
	CPU      float64 `key:"cpu" above:"0" doc:"Multiplies cpu, as for a table that gives shares of a machine."`
	Memory   float64 `key:"memory" above:"0" doc:"Multiplies memory."`
	GPU      float64 `key:"gpu" above:"0" doc:"Multiplies gpu."`
	Disk     float64 `key:"disk" above:"0" doc:"Multiplies disk."`
	Pods     float64 `key:"pods" above:"0" doc:"Multiplies pods. A row keeps at least one."`
	Priority float64 `key:"priority" doc:"Multiplies priority. Use -1 where the lowest number goes first."`
}

// TraceNodeColumns names the columns of a list of nodes.
type TraceNodeColumns struct {
	Name   string `key:"name" doc:"The column with the node's name. Absent: sn, or else nodes are numbered."`
	CPU    string `key:"cpu" doc:"Its allocatable CPU. Absent: cpu_milli."`
	Memory string `key:"memory" doc:"Its allocatable memory. Absent: memory_mib."`
	GPU    string `key:"gpu" doc:"Its number of GPUs. Absent: gpu, or else none."`
	Model  string `key:"model" doc:"Their model. Absent: model."`
}

// TraceNodeUnits says what a plain number means in each of the TraceNodeColumns.
type TraceNodeUnits struct {
	CPU    string `key:"cpu" enum:"cores,percent,milli" doc:"The unit of cpu. Absent: cores."`
	Memory string `key:"memory" enum:"B,k,M,G,T,Ki,Mi,Gi,Ti,kB,MB,GB,TB,KiB,MiB,GiB,TiB" doc:"The unit of memory. Absent: B."`
}

// TraceNodeScale holds a factor for each column of numbers in a list of nodes. It is 0 where there is none.
type TraceNodeScale struct {
	CPU    float64 `key:"cpu" above:"0" doc:"Multiplies a node's cpu."`
	Memory float64 `key:"memory" above:"0" doc:"Multiplies its memory."`
	GPU    float64 `key:"gpu" above:"0" doc:"Multiplies its GPUs."`
}

func noteEmptyColumns(c *TraceColumns, at schema.Cursor) { c.NoPriority = at.Is("priority", "") }

func checkTraceTable(t *Trace, at schema.Cursor) {
	checkNodeTable(t, at)
	if t.Header != nil && t.Format == FormatSWF {
		at.At("header").Errorf("does not apply to swf, whose fields have a fixed order")
	}
	for _, key := range []string{"header", "node_header"} {
		if at.Has(key) && at.At(key).Item(0).Node == nil {
			at.At(key).Errorf("names no column; list them all, in order")
		}
	}
	if t.Format == FormatCSV {
		checkCSVTable(t, at)
	} else {
		checkFixedTable(t, at)
	}
}

// choices lists the columns that may be mapped in the formats that have columns of their own.
var choices = map[TraceFormat][]string{
	FormatSWF:   {"queue", "estimate"},
	FormatSacct: {"queue", "estimate", "submitted", "priority"},
}

func checkFixedTable(t *Trace, at schema.Cursor) {
	const onlyCSV = `applies only to format = "csv"; %s has columns of its own`
	for _, key := range []string{"units", "scale"} {
		if at.Has(key) {
			at.At(key).Errorf(onlyCSV, t.Format)
		}
	}
	if at.Has("columns") && choices[t.Format] == nil {
		at.At("columns").Errorf(onlyCSV, t.Format)
		return
	}
	for _, field := range schema.Fields(reflect.TypeFor[TraceColumns]()) {
		columns := at.At("columns")
		if columns.Has(field.Key) && !columns.Is(field.Key, "") && !slices.Contains(choices[t.Format], field.Key) {
			columns.At(field.Key).Errorf("cannot be mapped in the %s format; only %s can",
				t.Format, strings.Join(choices[t.Format], ", "))
		}
	}
}

func checkNodeTable(t *Trace, at schema.Cursor) {
	for _, key := range []string{"node_header", "node_columns", "node_units", "node_scale"} {
		if at.Has(key) && t.Nodes == "" {
			at.At(key).Errorf("describes a list of nodes, and the trace has none; name its file in nodes")
		}
	}
	for _, key := range []string{"cpu", "memory"} {
		if at.At("node_units").Has(key) && !at.At("node_columns").Has(key) {
			at.At("node_units", key).Errorf("needs node_columns.%s, since openb's columns have their units in their names", key)
		}
	}
}

func checkCSVTable(t *Trace, at schema.Cursor) {
	columns := at.At("columns")
	for _, key := range []string{"time", "duration", "estimate", "cpu", "memory", "gpu", "disk"} {
		column := key
		if key == "time" {
			column = "submitted"
		}
		hasColumn := columns.Has(column) || key == "time" && columns.Has("started")
		if at.At("units").Has(key) && !hasColumn {
			at.At("units", key).Errorf("needs columns.%s, since ksim's own columns have their units in their names", column)
		}
	}
	for _, key := range []string{"estimate", "pods"} {
		if at.At("scale").Has(key) && !columns.Has(key) {
			at.At("scale", key).Errorf("needs columns.%s", key)
		}
	}
	if at.At("scale").Has("priority") && t.Scale.Priority == 0 {
		at.At("scale", "priority").Errorf(`must not be 0; for no priorities, set columns.priority = ""`)
	}
	if columns.Has("duration") && (columns.Has("started") || columns.Has("finished")) {
		columns.Warnf("started and finished have no effect beside duration")
	}
}
