package volumematch

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
)

// index files a pool's volumes, by their places in it, under the nodes that might reach them.
// A fleet with local disks has some volumes on each node, and no node should be asked about them all.
type index struct {
	byNode   map[cluster.NodeID][]int
	byLabel  map[label][]int
	anywhere []int
}

type label struct{ key, value string }

func newIndex(pool *cluster.VolumePool) *index {
	x := &index{byNode: map[cluster.NodeID][]int{}, byLabel: map[label][]int{}}
	for i, volume := range pool.Volumes {
		switch needed, found := neededLabel(volume); {
		case volume.Node != cluster.NoNode:
			x.byNode[volume.Node] = append(x.byNode[volume.Node], i)
		case found:
			x.byLabel[needed] = append(x.byLabel[needed], i)
		default:
			x.anywhere = append(x.anywhere, i)
		}
	}
	return x
}

// neededLabel finds a label that every node has that reaches a volume.
func neededLabel(volume *cluster.PersistentVolume) (needed label, found bool) {
	if volume.Name == "" || volume.Affinity == nil || len(volume.Affinity.Selector.NodeSelectorTerms) != 1 {
		return label{}, false
	}
	for _, r := range volume.Affinity.Selector.NodeSelectorTerms[0].MatchExpressions {
		if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 && (!found || r.Key == corev1.LabelHostname) {
			needed, found = label{r.Key, r.Values[0]}, true
		}
	}
	return needed, found
}

// near lists, in the pool's order, the volumes that a node might reach.
func (x *index) near(node cluster.NodeID, labels map[string]string) []int {
	places := slices.Concat(x.byNode[node], x.anywhere)
	for key, value := range labels {
		places = append(places, x.byLabel[label{key, value}]...)
	}
	slices.Sort(places)
	return places
}
