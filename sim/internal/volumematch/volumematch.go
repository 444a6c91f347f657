// Package volumematch finds the static volumes that a pod's claims would get on a node.
//
// Follows findMatchingVolumes in pkg/scheduler/framework/plugins/volumebinding/binder.go, v1.37.
package volumematch

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
)

// Matcher answers from a view, which says which volumes are taken.
type Matcher struct {
	view    *cluster.View
	reached map[poolOnNode][]*cluster.PersistentVolume
	indexes map[*cluster.VolumePool]*index
	chosen  []*cluster.PersistentVolume
}

type poolOnNode struct {
	pool *cluster.VolumePool
	node cluster.NodeID
}

// New returns a Matcher.
func New(view *cluster.View) *Matcher {
	return &Matcher{view: view, reached: map[poolOnNode][]*cluster.PersistentVolume{}, indexes: map[*cluster.VolumePool]*index{}}
}

// Seeks reports whether it is for the scheduler to find a static volume for a claim.
func Seeks(claim *cluster.Claim) bool {
	return claim.Pool != nil && claim.Volume == nil && !claim.Selected && !claim.OnDisks()
}

// SmallestFirst appends the indexes of some claims to order, in the order in which the scheduler deals with them.
func SmallestFirst(order []int, claims []cluster.Claim) []int {
	for i := range claims {
		order = append(order, i)
	}
	if len(order) > 1 {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(claims[a].Bytes, claims[b].Bytes) })
	}
	return order
}

// Match gives each claim in turn the smallest free volume that would do. It returns the volume of each claim,
// or nil where it found or sought none. The list is valid until the next call.
func (m *Matcher) Match(claims []cluster.Claim, order []int, node cluster.NodeID) []*cluster.PersistentVolume {
	m.chosen = append(m.chosen[:0], make([]*cluster.PersistentVolume, len(claims))...)
	for _, i := range order {
		if !Seeks(&claims[i]) {
			continue
		}
		for _, volume := range m.within(claims[i].Pool, node) {
			if !m.view.IsTaken(volume) && claims[i].Accepts(volume) && !slices.Contains(m.chosen, volume) {
				m.chosen[i] = volume
				break
			}
		}
	}
	return m.chosen
}

// within lists a pool's volumes that a node reaches.
func (m *Matcher) within(pool *cluster.VolumePool, node cluster.NodeID) []*cluster.PersistentVolume {
	volumes, known := m.reached[poolOnNode{pool, node}]
	if known {
		return volumes
	}
	if m.indexes[pool] == nil {
		m.indexes[pool] = newIndex(pool)
	}
	for _, i := range m.indexes[pool].near(node, m.view.Nodes()[node].Labels) {
		if volume := pool.Volumes[i]; volume.Node == node || m.view.Reaches(node, volume) {
			volumes = append(volumes, volume)
		}
	}
	m.reached[poolOnNode{pool, node}] = volumes
	return volumes
}
