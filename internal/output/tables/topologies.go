package tables

import "github.com/ksim/ksim/sim/record"

type topologyRow struct {
	*record.Topology
	*record.TopologyAction
}

// WriteTopologies writes topologies.csv.
func WriteTopologies(d Dest, r *record.Result) error {
	var rows []topologyRow
	for i := range r.Topologies {
		t := &r.Topologies[i]
		for a := range t.Actions {
			rows = append(rows, topologyRow{t, &t.Actions[a]})
		}
	}
	return writeTable(d, topologyColumns(), rows)
}

func topologyColumns() []column[topologyRow] {
	type row = topologyRow
	return []column[row]{
		text("namespace", "The topology's namespace.", func(t row) string { return t.Namespace }),
		text("name", "The topology's name.", func(t row) string { return t.Name }),
		text("workload", "The workload that it came from.", func(t row) string { return t.Workload }),
		text("action", "submit, update, restart or kill.", func(t row) string { return t.Action }),
		text("outcome", "Done, NotUp, Failed, RolledBack, Refused, Interrupted or Unfinished.",
			func(t row) string { return string(t.Outcome) }),
		text("reason", "Why the outcome is not Done.", func(t row) string { return t.Reason }),
		integer("deployed", "The pods that the action created, even if it then rolled back.",
			func(t row) int64 { return int64(t.Deployed) }),
		integer("to_deploy", "The pods that it set out to create.", func(t row) int64 { return int64(t.ToDeploy) }),
		integer("removed", "The pods that it deleted.", func(t row) int64 { return int64(t.Removed) }),
		integer("to_remove", "The pods that it had to delete, if it came that far.",
			func(t row) int64 { return int64(t.ToRemove) }),
		seconds("requested_s", "When the action was asked for.", func(t row) micros { return toMicros(t.Requested) }),
		seconds("finished_s", "When it had nothing more to do.", func(t row) micros { return toMicros(t.Finished) }),
		seconds("time_to_up_s", "From `requested_s` until the topology came up, if it did before the next action.",
			func(t row) micros {
				if !t.Up.Happened() {
					return -1
				}
				return toMicros(t.Up) - toMicros(t.Requested)
			}),
		seconds("downtime_s", "Time down, for any cause, until the next action or the end. "+
			"Empty if the topology had never been up, or stayed down in a run with no `until`.",
			func(t row) micros { return toMicros(t.Downtime) }),
		integer("containers", "The containers of the plan that the action left, without the master.",
			func(t row) int64 { return int64(t.Containers) }),
		integer("instances", "The instances in them.", func(t row) int64 { return int64(t.Instances) }),
		integer("disk_bytes", "The disk that they require.", func(t row) int64 { return t.DiskBytes }),
		integer("wasted_cpu_milli", "CPU that their pods ask for beyond what they require.",
			func(t row) int64 { return t.WastedCPUMilli }),
		integer("wasted_memory_bytes", "The same for memory.", func(t row) int64 { return t.WastedMemoryBytes }),
		integer("overfull", "Those that require more than their pods ask for, since an update resizes no pod.",
			func(t row) int64 { return int64(t.Overfull) }),
	}
}
