package record

// Load is how the replicas of one Deployment or StatefulSet kept up with its load.
type Load struct {
	Namespace, Name string
	// Workload is NAMESPACE/NAME for an imported controller.
	Workload string
	// ExcessSeconds is the measured time for which the load was above what the serving replicas request.
	// EndsInExcess is set if it still was at the end of the run.
	ExcessSeconds float64
	EndsInExcess  bool
	// PeakMilli has the highest load in each of some equal parts of the run, in thousandths of a core.
	PeakMilli []int64
	// Requested has a point for each change. Where those are very many, it keeps the least and the last of each stretch.
	Requested []RequestPoint
}

// RequestPoint is the CPU that a set's serving replicas request from some time on.
type RequestPoint struct {
	At       Time
	CPUMilli int64
}
