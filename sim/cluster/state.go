// Package cluster is what a scheduling plugin sees: nodes with their disks and GPU
// devices, classes of pod, and a View of what each node holds.
package cluster

import "slices"

// View is a read-only account of what each node holds: the true one, or the
// scheduler's belief. It is flat arrays of integers, for the scheduler's sake.
type View struct {
	resources     Resources
	nodes         []Node
	status        []NodeStatus
	statusVersion int
	impaired      int // nodes that are cordoned or unreachable
	present       int // nodes that are not Absent
	// cells has a row for each node, and a column for each resource. One more column holds the node's Scored,
	// as CPU and memory, so that it comes from main memory with the rest.
	cells []Cell
	// The devices and disks of all nodes lie end to end. Those of a node begin at its start, and end at the next one's.
	gpuFree   []int16
	gpuStart  []int32
	disks     []Disk
	diskFree  []int64
	diskStart []int32
	taken     map[*PersistentVolume]bool
}

// Cell is one resource of one node.
type Cell struct{ Allocatable, Requested int64 }

// Free returns what is not requested. It is negative on an overbooked node.
func (c Cell) Free() int64 { return c.Allocatable - c.Requested }

// Resources names the cluster's resources.
func (v *View) Resources() Resources { return v.resources }

// Nodes returns every slot that the run has for a node, by NodeID.
func (v *View) Nodes() []Node { return v.nodes }

// Status returns a node's status.
func (v *View) Status(node NodeID) NodeStatus { return v.status[node] }

// AnyImpaired reports whether some node is cordoned, unreachable or to be deleted.
func (v *View) AnyImpaired() bool { return v.impaired > 0 }

// Present counts the nodes that have joined, and not left.
func (v *View) Present() int { return v.present }

// StatusVersion rises whenever a node's status changes.
func (v *View) StatusVersion() int { return v.statusVersion }

// Use returns one resource of a node.
func (v *View) Use(node NodeID, r Resource) Cell {
	return v.cells[int(node)*(len(v.resources)+1)+int(r)]
}

// Cells is every node's resources. A loop over many nodes that takes it first keeps it in registers.
type Cells struct {
	all   []Cell
	width int
}

// Cells returns the view's cells, which go on following its changes.
func (v *View) Cells() Cells { return Cells{v.cells, len(v.resources)} }

// Of returns a node's cells, by Resource. Do not change them.
func (c Cells) Of(node NodeID) []Cell { return c.all[int(node)*(c.width+1):][:c.width] }

// Scored returns the sum of Class.Scored over a node's pods.
func (v *View) Scored(node NodeID) Compute {
	sums := v.Use(node, Resource(len(v.resources)))
	return Compute{CPU: sums.Allocatable, Memory: sums.Requested}
}

// Shortage returns a resource that a node has too little of for a pod on the given devices.
func (v *View) Shortage(node NodeID, class *Class, devices Devices) (Resource, bool) {
	for r, cell := range v.Cells().Of(node) {
		if request := class.Requests[r]; request > 0 && request > cell.Free() {
			return Resource(r), true
		}
	}
	return GPU, devices != 0 && !v.devicesFit(node, devices, class.GPURequest().Milli)
}

// State is a View that its owner can change.
type State struct{ View }

// NewState returns the state of empty nodes.
func NewState(resources Resources, nodes []Node) *State {
	s := &State{View{
		resources: resources,
		nodes:     nodes,
		present:   len(nodes),
		status:    make([]NodeStatus, len(nodes)),
		cells:     make([]Cell, 0, len(nodes)*(len(resources)+1)),
		gpuStart:  make([]int32, 1, len(nodes)+1),
		diskStart: make([]int32, 1, len(nodes)+1),
	}}
	for i := range nodes {
		for _, amount := range nodes[i].Allocatable {
			s.cells = append(s.cells, Cell{Allocatable: amount})
		}
		s.cells = append(s.cells, Cell{})
		for range nodes[i].GPUs() {
			s.gpuFree = append(s.gpuFree, WholeGPU)
		}
		s.gpuStart = append(s.gpuStart, int32(len(s.gpuFree)))
		for _, disk := range nodes[i].Disks {
			s.diskFree = append(s.diskFree, disk.Capacity)
		}
		s.disks = append(s.disks, nodes[i].Disks...)
		s.diskStart = append(s.diskStart, int32(len(s.diskFree)))
		s.SetStatus(NodeID(i), nodes[i].Initial)
	}
	return s
}

// SetStatus changes a node's status.
func (s *State) SetStatus(node NodeID, status NodeStatus) {
	if s.status[node]&^(Absent|DeletionCandidate) != 0 {
		s.impaired--
	}
	if status&^(Absent|DeletionCandidate) != 0 {
		s.impaired++
	}
	if s.status[node]&Absent == 0 {
		s.present--
	}
	if status&Absent == 0 {
		s.present++
	}
	s.status[node] = status
	s.statusVersion++
}

// Add counts a pod on a node.
func (s *State) Add(node NodeID, class *Class, devices Devices) { s.count(node, class, devices, 1) }

// Remove undoes Add.
func (s *State) Remove(node NodeID, class *Class, devices Devices) { s.count(node, class, devices, -1) }

func (s *State) count(node NodeID, class *Class, devices Devices, sign int64) {
	requests := class.Requests[:len(s.resources)]
	row := s.cells[int(node)*(len(requests)+1):][:len(requests)+1]
	for r, request := range requests {
		row[r].Requested += sign * request
	}
	sums := &row[len(requests)]
	sums.Allocatable += sign * class.Scored.CPU
	sums.Requested += sign * class.Scored.Memory
	if devices != 0 {
		s.takeDevices(node, devices, int(sign)*class.GPURequest().Milli)
	}
}

// Reshape takes in new descriptions of some nodes, which must hold nothing. Their disks are then empty.
func (s *State) Reshape(nodes ...NodeID) {
	for _, id := range nodes {
		node := &s.nodes[id]
		for r, amount := range node.Allocatable {
			s.Cells().Of(id)[r].Allocatable = amount
		}
		gpus := slices.Repeat([]int16{WholeGPU}, node.GPUs())
		s.gpuFree = slices.Replace(s.gpuFree, int(s.gpuStart[id]), int(s.gpuStart[id+1]), gpus...)
		resize(s.gpuStart, id, len(gpus))

		var free []int64
		for _, disk := range node.Disks {
			free = append(free, disk.Capacity)
		}
		s.diskFree = slices.Replace(s.diskFree, int(s.diskStart[id]), int(s.diskStart[id+1]), free...)
		s.disks = slices.Replace(s.disks, int(s.diskStart[id]), int(s.diskStart[id+1]), node.Disks...)
		resize(s.diskStart, id, len(free))
	}
}

// resize gives a node's stretch a new length, and moves the starts of those after it.
func resize(starts []int32, node NodeID, length int) {
	growth := int32(length) - (starts[node+1] - starts[node])
	for i := int(node) + 1; growth != 0 && i < len(starts); i++ {
		starts[i] += growth
	}
}
