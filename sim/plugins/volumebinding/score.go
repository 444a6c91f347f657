package volumebinding

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/volumematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/disks"
)

// classUsage is the bytes that a pod asks of one storage class on a node, and what they would come out of.
type classUsage struct {
	class               *cluster.StorageClass
	requested, capacity int64
}

func (p *plugin) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	for i := range pod.Claims {
		if volumematch.Seeks(&pod.Claims[i]) {
			return plugins.Anything
		}
	}
	if p.checksDisks && len(pod.Volumes) > 0 {
		return plugins.OneNode
	}
	return plugins.Nothing
}

// Score has the default shape, which falls from 100 to 0 as the share that the pod takes rises.
func (p *plugin) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	n := p.needsOf(pod.Class)
	for i, node := range nodes {
		p.findUsage(n, node)
		sum := int64(0)
		for _, u := range p.usage {
			if u.requested <= u.capacity {
				sum += plugins.MaxScore - percent(u.requested, u.capacity)
			}
		}
		scores[i] = int64(math.Round(float64(sum) / float64(max(1, len(p.usage)))))
	}
}

// percent rounds down. It works in 128 bits, since a hundred times a large volume's bytes overflows.
func percent(part, whole int64) int64 {
	high, low := bits.Mul64(uint64(part), 100)
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}

// findUsage counts the static volumes that the pod would get on a node. Only if there are none, it counts the disks.
func (p *plugin) findUsage(n *needs, node cluster.NodeID) {
	p.usage = p.usage[:0]
	for i, volume := range p.matcher.Match(n.unbound, n.order, node) {
		if volume != nil {
			p.use(n.unbound[i].VolumeRequest).capacity += volume.Bytes
		}
	}
	if len(p.usage) > 0 || !p.checksDisks {
		return
	}
	for _, request := range n.class.Volumes {
		p.use(request).capacity = disks.RoomIn(p.view, node, request.Group, 0).Free * cluster.GiB
	}
}

// use adds a request to the usage of its class.
func (p *plugin) use(request cluster.VolumeRequest) *classUsage {
	i := slices.IndexFunc(p.usage, func(u classUsage) bool { return u.class == request.StorageClass })
	if i < 0 {
		i = len(p.usage)
		p.usage = append(p.usage, classUsage{class: request.StorageClass})
	}
	p.usage[i].requested += request.Bytes
	return &p.usage[i]
}
