package scenario

import "github.com/ksim/ksim/internal/input/schema"

// TraceColumns names the columns of a table in the csv format.
type TraceColumns struct {
	Name      string `key:"name" doc:"The column with the pod's name. Absent: name, or else pods are numbered."`
	Namespace string `key:"namespace" doc:"Its namespace. Absent: namespace."`
	Priority  string `key:"priority" doc:"Its priority. Absent: priority."`
	Submitted string `key:"submitted" doc:"When it was submitted. Absent: submitted_s."`
	Started   string `key:"started" doc:"When it started. Absent: running_s."`
	Finished  string `key:"finished" doc:"When it ended, for a table with no durations. Absent: finished_s."`
	Duration  string `key:"duration" doc:"How long it runs. Absent: duration_s."`
	CPU       string `key:"cpu" doc:"The CPU that it asks for. Absent: cpu_milli."`
	Memory    string `key:"memory" doc:"The memory that it asks for. Absent: memory_bytes."`
	GPU       string `key:"gpu" doc:"The GPU that it asks for, over all devices. Absent: gpu_milli."`
	Disk      string `key:"disk" doc:"The size of its local claim. Absent: disk_bytes."`
}

// TraceUnits says what a plain number means in each of the TraceColumns.
type TraceUnits struct {
	Time     string `key:"time" enum:"ns,us,ms,s,m,h,d,unix_s,unix_ms,unix_us,unix_ns" doc:"The unit of submitted, started and finished. With unix_, the run begins at the first submission. Absent: s."`
	Duration string `key:"duration" enum:"ns,us,ms,s,m,h,d" doc:"The unit of duration. Absent: s."`
	CPU      string `key:"cpu" enum:"cores,milli" doc:"The unit of cpu. Absent: cores."`
	Memory   string `key:"memory" enum:"B,k,M,G,T,Ki,Mi,Gi,Ti,kB,MB,GB,TB,KiB,MiB,GiB,TiB" doc:"The unit of memory. Absent: B."`
	GPU      string `key:"gpu" enum:"devices,percent,milli" doc:"The unit of gpu. Absent: devices."`
	Disk     string `key:"disk" enum:"B,k,M,G,T,Ki,Mi,Gi,Ti,kB,MB,GB,TB,KiB,MiB,GiB,TiB" doc:"The unit of disk. Absent: B."`
}

func checkTraceTable(t *Trace, at schema.Cursor) {
	if t.Format != FormatCSV {
		for _, key := range []string{"columns", "units"} {
			if at.Has(key) {
				at.At(key).Errorf(`applies only to format = "csv"; %s has columns of its own`, t.Format)
			}
		}
		return
	}
	columns := at.At("columns")
	for _, key := range []string{"time", "duration", "cpu", "memory", "gpu", "disk"} {
		column := key
		if key == "time" {
			column = "submitted"
		}
		hasColumn := columns.Has(column) || key == "time" && columns.Has("started")
		if at.At("units").Has(key) && !hasColumn {
			at.At("units", key).Errorf("needs columns.%s, since ksim's own columns have their units in their names", column)
		}
	}
	if columns.Has("duration") && (columns.Has("started") || columns.Has("finished")) {
		columns.Warnf("started and finished have no effect beside duration")
	}
}
