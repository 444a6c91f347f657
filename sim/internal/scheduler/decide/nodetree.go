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
	order    []cluster.NodeID   // the nodes that are present
	position []int32            // by node: its index in order, or -1
	blocks   []*blockNodes      // order's memory, with room for every node of the run
	zones    [][]cluster.NodeID // every node of the run, by zone

	// Buffers for reorder.
	byZone []cluster.NodeID
	next   []cluster.NodeID
	moved  []int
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
		order:    padded[:0],
		position: make([]int32, len(nodes)),
		byZone:   make([]cluster.NodeID, 0, len(nodes)),
		next:     make([]cluster.NodeID, len(padded)),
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
		t.zones[zone] = append(t.zones[zone], cluster.NodeID(i))
	}
	return t
}

// reorder lays out the nodes that are present now. It returns, until its next call, the blocks that now differ.
func (t *nodeTree) reorder(view *cluster.View) (moved []int) {
	next, positions := t.next, t.position
	present := 0
	for zones := t.groupByZone(view); len(zones) > 0; {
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
	for i := present; i < len(next); i++ {
		next[i] = cluster.NoNode
	}

	t.order = t.order[:present]
	t.moved = t.moved[:0]
	for i, block := range t.blocks {
		if now := (*blockNodes)(next[i*blockSize:]); *block != *now {
			*block = *now
			t.moved = append(t.moved, i)
		}
	}
	return t.moved
}

// groupByZone returns the nodes that are present, with the zones in the order of their first such nodes.
// It takes the others' positions away.
func (t *nodeTree) groupByZone(view *cluster.View) [][]cluster.NodeID {
	var zones [][]cluster.NodeID
	present := t.byZone
	for _, zone := range t.zones {
		first := len(present)
		for _, node := range zone {
			if view.Status(node)&cluster.Absent == 0 {
				present = append(present, node)
			} else {
				t.position[node] = -1
			}
		}
		if len(present) > first {
			zones = append(zones, present[first:])
		}
	}
	slices.SortFunc(zones, func(a, b []cluster.NodeID) int { return cmp.Compare(a[0], b[0]) })
	return zones
}
