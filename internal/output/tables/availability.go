package tables

import "github.com/ksim/ksim/sim/record"

// WriteAvailability writes availability.csv.
func WriteAvailability(d Dest, r *record.Result) error {
	return writeTable(d, availabilityColumns(), r.Availability)
}

func availabilityColumns() []column[record.Availability] {
	type row = record.Availability
	return []column[row]{
		text("namespace", "The set's namespace.", func(a row) string { return a.Namespace }),
		text("name", "The set's name.", func(a row) string { return a.Name }),
		text("kind", "Deployment, StatefulSet or DaemonSet.", func(a row) string { return a.Kind }),
		text("workload", "The workload, as events and metrics name it.", func(a row) string { return a.Workload }),
		integer("wanted", "The replicas that it wants at the end.", func(a row) int64 { return int64(a.Wanted) }),
		number("available_min_pct", "The least percentage of its due replicas that served. Empty if none was ever due.",
			func(a row) float64 { return toSixDecimals(a.MinPct) }),
		number("unavailable_replica_s", "Due replicas that did not serve, times seconds.",
			func(a row) float64 { return toSixDecimals(a.UnavailableReplicaSeconds) }),
		number("outage_s", "Time with replicas due and none serving.",
			func(a row) float64 { return toSixDecimals(a.OutageSeconds) }),
		number("recovery_max_s", "The longest stretch with a due replica missing. Empty if one lasts to the end.",
			func(a row) float64 { return toSixDecimals(a.RecoveryMaxSeconds) }),
		integer("replicas_missing", "Replicas that are wanted and do not serve at the end.",
			func(a row) int64 { return int64(a.Missing) }),
	}
}
