package tables

import "github.com/ksim/ksim/sim/record"

// WriteScaling writes scaling.csv.
func WriteScaling(d Dest, r *record.Result) error { return writeTable(d, scalingColumns(), r.Scaling) }

func scalingColumns() []column[record.Scaling] {
	type row = record.Scaling
	return []column[row]{
		seconds("time_s", "When the decision took effect.", func(s row) micros { return toMicros(s.At) }),
		text("actor", "`cluster-autoscaler`, `karpenter`, `hpa`, or `cloud` for a spot node that was taken back.", func(s row) string { return string(s.Actor) }),
		text("target", "The pool or workload.", func(s row) string { return s.Target }),
		text("action", "`add` is an order for nodes, and `refused` one that was not filled. "+
			"`remove` deletes nodes, and `scale` sets replicas.", func(s row) string { return string(s.Action) }),
		integer("count", "The nodes, or the new number of replicas.", func(s row) int64 { return int64(s.Count) }),
		text("reason", "Why.", func(s row) string { return s.Reason }),
	}
}
