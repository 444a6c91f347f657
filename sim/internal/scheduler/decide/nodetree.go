// Follows pkg/scheduler/backend/cache/node_tree.go, v1.37.

package decide

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
)

const blockSize = 64

// blockNodes is the nodes of one block of the search order. Past the order's end, they are cluster.NoNode.
type blockNodes = [blockSize]cluster.NodeID

// nodeTree holds the search order. That takes a node from each zone in turn, so that a sample covers every zone.
type nodeTree struct {
	isPresent []bool             // by node
	present   int                // how many are
	zones     [][]cluster.NodeID // the nodes that are present in each zone, sorted
	zoneOf    []int              // by node

	// These are as the last reorder left them. isOutdated is set if nodes have joined or left since.
	order      []cluster.NodeID
	position   []int32       // by node: its index in order, or -1
	blocks     []*blockNodes // order's memory, with room for every node of the run
	isOutdated bool

	// Buffers for reorder.
	next  []cluster.NodeID
	moved []int
}

// zoneKey has the region too, since two regions may each have a zone of the same name.
type zoneKey struct{ region, zone string }

// zoneKeyOf prefers the old labels, as kube-scheduler does.
func zoneKeyOf(node *cluster.Node) zoneKey {
	return zoneKey{
		region: cmp.Or(node.Labels[corev1.LabelFailureDomainBetaRegion], node.Labels[corev1.LabelTopologyRegion]),
		zone:   cmp.Or(node.Labels[corev1.LabelFailureDomainBetaZone], node.Zone),
	}
}

// newNodeTree returns a tree in which no node is present yet.
func newNodeTree(nodes []cluster.Node) nodeTree {
	blocks := (len(nodes) + blockSize - 1) / blockSize
	padded := slices.Repeat([]cluster.NodeID{cluster.NoNode}, blocks*blockSize)
	t := nodeTree{
		isPresent: make([]bool, len(nodes)),
		order:     padded[:0],
		position:  slices.Repeat([]int32{-1}, len(nodes)),
		zoneOf:    make([]int, len(nodes)),
		next:      make([]cluster.NodeID, len(padded)),
	}
	for block := range slices.Chunk(padded, blockSize) {
		t.blocks = append(t.blocks, (*blockNodes)(block))
	}
	index := map[zoneKey]int{}
	for i := range nodes {
		key := zoneKeyOf(&nodes[i])
		zone, known := index[key]
		if !known {
			zone = len(t.zones)
			index[key] = zone
			t.zones = append(t.zones, nil)
		}
		t.zoneOf[i] = zone
	}
	return t
}

// reorder lays out the nodes that are present now. It returns, until its next call, the blocks that now differ.
func (t *nodeTree) reorder() (moved []int) {
	next, positions := t.next, t.position
	for _, node := range t.order {
		positions[node] = -1
	}
	present := 0
	for zones := t.occupiedZones(); len(zones) > 0; {
		// All the zones take turns until the smallest runs out.
		rounds := len(slices.MinFunc(zones, func(a, b []cluster.NodeID) int { return len(a) - len(b) }))
		for i, zone := range zones {
			position := present + i
			for _, node := range zone[:rounds] {
				next[position] = node
				positions[node] = int32(position)
				position += len(zones)
			}
			zones[i] = zone[rounds:]
		}
		present += rounds * len(zones)
		zones = slices.DeleteFunc(zones, func(zone []cluster.NodeID) bool { return len(zone) == 0 })
	}
	// An autoscaler has room for many more nodes than there are, and the blocks past both orders stay empty.
	inUse := (max(present, len(t.order)) + blockSize - 1) / blockSize
	for i := present; i < inUse*blockSize; i++ {
		next[i] = cluster.NoNode
	}

	t.order = t.order[:present]
	t.isOutdated = false
	t.moved = t.moved[:0]
	for i, block := range t.blocks[:inUse] {
		if now := (*blockNodes)(next[i*blockSize:]); *block != *now {
			*block = *now
			t.moved = append(t.moved, i)
		}
	}
	return t.moved
}

// update adds a node to its zone, or removes it. The order changes only with the next reorder.
func (t *nodeTree) update(node cluster.NodeID, present bool) {
	zone := &t.zones[t.zoneOf[node]]
	switch i, listed := slices.BinarySearch(*zone, node); {
	case present && !listed:
		*zone = slices.Insert(*zone, i, node)
		t.present++
	case !present && listed:
		*zone = slices.Delete(*zone, i, i+1)
		t.present--
	}
	t.isPresent[node] = present
	t.isOutdated = true
}

// occupiedZones returns the zones that have nodes, in the order of their first nodes.
func (t *nodeTree) occupiedZones() [][]cluster.NodeID {
	zones := slices.DeleteFunc(slices.Clone(t.zones), func(zone []cluster.NodeID) bool { return len(zone) == 0 })
	slices.SortFunc(zones, func(a, b []cluster.NodeID) int { return cmp.Compare(a[0], b[0]) })
	return zones
}
