package source

import "time"

// Load is the contents of the file that a workload's load names. A run only reads it, so runs may share one.
type Load struct {
	// Steps is in the order of time, and no two have the same.
	Steps []LoadStep
	// Warnings name the rows that were skipped.
	Warnings []string
}

// LoadStep is the CPU in use from some time on.
type LoadStep struct {
	// At counts from the start of the run.
	At       time.Duration
	CPUMilli int64
}
