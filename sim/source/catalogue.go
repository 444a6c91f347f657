package source

// Catalogue is the contents of the file that autoscaler.catalogue names. A run only reads it, so runs may share one.
type Catalogue struct {
	// Types is in the order of the file. Names are unique, and are valid as the values of labels.
	Types []InstanceType
	// Warnings name the rows that were skipped, and what is doubtful.
	Warnings []string
}

// InstanceType is a kind of machine that a cloud offers.
type InstanceType struct {
	Name string
	// Arch is the value of the label kubernetes.io/arch.
	Arch string
	// CPUMilli and MemoryBytes are the machine's. The next two are what the system leaves of them for pods.
	CPUMilli, MemoryBytes                       int64
	AllocatableCPUMilli, AllocatableMemoryBytes int64
	Pods                                        int64
	// DiskBytes is the size of its local NVMe disks together.
	DiskBytes      int64
	GPUs           int
	GPUModel       string
	GPUMemoryBytes int64
	// Price is for an hour, on demand. It is above 0.
	Price float64
}
