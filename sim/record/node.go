package record

// Node is a row of nodes.csv.
type Node struct {
	Name, Pool, Zone string
	// Use has an entry for each of Result.NodeResources, in that order.
	Use []Use
	// Hours is the time for which the node was in use, in the measured interval.
	Hours float64
	// InstanceType is empty unless a label tells it. Price is for an hour.
	InstanceType string
	Price        float64
	// It is billed from Ordered until Removed. A node that the run starts with is ordered and ready at 0.
	Ordered, Ready, Removed Time
	// KeptBy is empty for a node that no autoscaler looks after.
	KeptBy KeptBy
}

// Use describes one resource of one node, over the measured interval.
type Use struct {
	Capacity, Peak int64
	// Mean is weighted by time.
	Mean float64
}

// NodeResource names something that nodes have an amount of.
type NodeResource struct {
	// Name is such as "cpu", "memory", "pods", "gpu" or "example.com/fpga".
	Name string
	// Unit is "milli", "bytes", or empty for a plain count.
	Unit string
}
