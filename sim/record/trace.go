package record

// TraceRows accounts for a trace's list of pods. Read is the sum of the six counts that follow it.
type TraceRows struct {
	Trace string
	Read  int
	// Late rows were due after the run's end. LeftOut rows describe no work, and Skipped rows have mistakes.
	Used, Late, LeftOut, Skipped int
	// Outside rows lie outside the trace's from and to, and Unsampled rows were not drawn for its sample.
	Outside, Unsampled int
	// Pods counts those that the Used rows describe.
	Pods int
}
