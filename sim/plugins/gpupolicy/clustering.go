package gpupolicy

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// kind is the number of whole GPUs that a pod asks for, or 0 if it shares one.
type kind int64

// clustering keeps pods of one kind together.
type clustering struct {
	view    *cluster.View
	gpuPods []int          // by node
	ofKind  map[kind][]int // by kind, and then by node
}

func newClustering(env plugins.Env) (plugins.Plugin, error) {
	c := &clustering{view: env.View, gpuPods: make([]int, len(env.View.Nodes())), ofKind: map[kind][]int{}}
	return plugins.Plugin{Scorer: c, Tracker: c}, nil
}

// sameKind returns how many pods of this one's kind each node has.
func (c *clustering) sameKind(pod *plugins.Pod) []int {
	k := kind(pod.Requests[cluster.GPU] / cluster.WholeGPU)
	if c.ofKind[k] == nil {
		c.ofKind[k] = make([]int, len(c.gpuPods))
	}
	return c.ofKind[k]
}

func (c *clustering) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	if pod.Requests[cluster.GPU] > 0 {
		c.gpuPods[node] += delta
		c.sameKind(pod)[node] += delta
	}
}

func (*clustering) ScoreInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (c *clustering) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	if pod.Requests[cluster.GPU] == 0 {
		return
	}
	const quarter = plugins.MaxScore / 4
	sameKind := c.sameKind(pod)
	for i, node := range nodes {
		scores[i] = quarter * (largestGPU - c.view.Use(node, cluster.GPU).Free()) / largestGPU
		switch {
		case c.gpuPods[node] == 0:
			scores[i] += quarter
		case sameKind[node] == c.gpuPods[node]:
			scores[i] += 3 * quarter
		case sameKind[node] > 0:
			scores[i] += 2 * quarter
		}
	}
}
