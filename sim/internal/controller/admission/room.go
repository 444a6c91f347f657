package admission

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
)

// mostOfAResource bounds a Job's size, so that sums of sizes cannot overflow. No cluster is near it.
const mostOfAResource = 1 << 60

// room adds up what the cluster has for Jobs. Like quota, it knows no single node.
type room struct {
	resources      cluster.Resources
	capacity, free cluster.Amounts
	// hasChanged tells of the capacity, and so does a call of changed.
	hasChanged bool
	changed    func()

	nodes []node
	// others holds the placed pods that need no admission.
	others map[state.PodRef]placedPod
}

type node struct {
	status cluster.NodeStatus
	// left is what the node has, less what the other pods on it request.
	left cluster.Amounts
}

type placedPod struct {
	node     cluster.NodeID
	requests cluster.Amounts
}

func (n *node) works() bool {
	return n.status&(cluster.Absent|cluster.Cordoned|cluster.Unreachable) == 0
}

// newRoom counts an autoscaled cluster at its largest, since it grows only for Jobs that have been let in.
func newRoom(env apiserver.Env, c *state.Cluster, work *workload.Model, changed func()) *room {
	n := len(c.Resources())
	r := &room{
		resources: c.Resources(),
		capacity:  make(cluster.Amounts, n),
		free:      make(cluster.Amounts, n),
		changed:   changed,
		others:    map[state.PodRef]placedPod{},
	}
	if work.Pools != nil || work.Karpenter != nil {
		copy(r.capacity, work.Admission.WholeCluster)
		copy(r.free, r.capacity)
		return r
	}
	for id, spec := range c.Nodes() {
		r.nodes = append(r.nodes, node{status: spec.Initial, left: slices.Clone(work.Admission.WithOneGPU(spec.Allocatable))})
		r.countNode(cluster.NodeID(id), 1)
	}
	env.API.WatchNodes("admission", r.nodesChanged)
	return r
}

func (r *room) nodesChanged(ev apiserver.NodeEvent) {
	for _, id := range ev.Nodes {
		r.countNode(id, -1)
		r.nodes[id].status = ev.Apply(r.nodes[id].status)
		r.countNode(id, 1)
	}
	r.changed()
}

func (r *room) countNode(id cluster.NodeID, sign int64) {
	if n := &r.nodes[id]; n.works() {
		r.grow(n.left, sign)
	}
}

func (r *room) grow(by cluster.Amounts, sign int64) {
	for resource, amount := range by {
		r.capacity[resource] += sign * amount
		r.free[resource] += sign * amount
	}
	r.hasChanged = true
}

func (r *room) otherPlaced(ref state.PodRef, id cluster.NodeID, requests cluster.Amounts) {
	pod := placedPod{id, requests}
	r.others[ref] = pod
	r.countOther(pod, -1)
}

func (r *room) otherEnded(ref state.PodRef) {
	if pod, isPlaced := r.others[ref]; isPlaced {
		delete(r.others, ref)
		r.countOther(pod, 1)
	}
}

func (r *room) countOther(pod placedPod, sign int64) {
	if r.nodes == nil {
		r.grow(pod.requests, sign)
	} else {
		r.countNode(pod.node, -1)
		for resource, amount := range pod.requests {
			r.nodes[pod.node].left[resource] += sign * amount
		}
		r.countNode(pod.node, 1)
	}
	r.changed()
}

// noResource is what a Job lacks if it fits.
const noResource cluster.Resource = -1

// lacking returns a resource of which a size asks for more than there is.
func lacking(size, there cluster.Amounts) cluster.Resource {
	for r, amount := range there {
		if size[r] > 0 && size[r] > amount {
			return cluster.Resource(r)
		}
	}
	return noResource
}
