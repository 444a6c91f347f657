// Package source holds what a run takes from files other than its scenario. The
// simulation reads no file, so package load reads them into these types.
package source

import "time"

// Trace is a recorded cluster and its work: the contents of one [traces.NAME].
// A run only reads it, so runs may share one.
type Trace struct {
	// Name is the table's name. It also names the pool of Nodes, and the workload of Pods.
	Name  string
	Nodes []Node
	// Pods is sorted by Arrival.
	Pods []Pod
	Rows Rows
	// GuessedPriorities is set if the priorities come from a column that the scenario does not map.
	GuessedPriorities bool
	// Warnings name what the files hold that ksim does not model.
	Warnings []string
}

// Rows counts the rows of a list of pods: all of them, those that describe no work, those skipped
// for a mistake, and those before and after the period that the scenario keeps. Each of the others is a Pod.
type Rows struct{ Read, LeftOut, Skipped, Before, After int }

// Node is a recorded node.
type Node struct {
	Name        string
	CPUMilli    int64
	MemoryBytes int64
	Pods        int64
	GPUs        int
	GPUModel    string
}

// Pod is a recorded pod, or a gang of like pods.
type Pod struct {
	Name string
	// Arrival counts from the start of the run.
	Arrival time.Duration
	// Duration is negative for a pod that runs for ever.
	Duration    time.Duration
	CPUMilli    int64
	MemoryBytes int64
	// GPUMilli is a share of one device if below 1,000, and else a multiple of 1,000.
	GPUMilli int64
	// GPUModels lists the models that the pod accepts. Empty means any.
	GPUModels []string
	// DiskBytes is the size of the pod's local claim, or 0 for none.
	DiskBytes int64
	// Gang is the number of pods that start together, named Name-0 and so on. It is 0 for a pod alone.
	Gang int
	// Queue and Estimate count only where the row becomes a Job. Estimate is the run time
	// that its user asked for. Each is zero if the row does not say.
	Queue    string
	Estimate time.Duration
	// Line is the row's line in its file, for messages.
	Line int
	Traits
}

// Traits is what many of a trace's pods have in common.
type Traits struct {
	// Namespace is empty for the default one.
	Namespace string
	// App names a group of pods. No node that holds this pod may hold more than
	// MaxPerNode of the group, unless that is 0.
	App        string
	MaxPerNode int32
	Priority   int32
	// RDMA is in percent of one card's bandwidth.
	RDMA int32
}

// Policy is a Policy file of the 2015 scheduler. A nil list or map leaves the defaults in place.
type Policy struct {
	File       string
	Predicates []string
	// Priorities holds weights by name.
	Priorities map[string]int
	// Extenders holds the URL of each extender, and Unmodelled names the fields that ksim does not read.
	Extenders, Unmodelled []string
}
