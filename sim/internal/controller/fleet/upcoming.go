package fleet

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
)

// DaemonsFor returns stand-ins for the pods that DaemonSets would put on a new node.
func (v *View) DaemonsFor(node cluster.NodeID) (pods []*Pod) {
	for _, set := range v.daemons {
		revision, exists := v.revisions[set.ID]
		if !exists || !set.Revision(revision).Covers(node) {
			continue
		}
		spec := set.Draw(revision, int(node), 0)
		spec.Daemon = true
		if !v.listener.Ignores(&spec) {
			p := &Pod{}
			v.describe(p, &spec)
			pods = append(pods, p)
		}
	}
	return pods
}

// Daemons returns the class of each DaemonSet's pods.
func (v *View) Daemons() (classes []*cluster.Class) {
	for _, set := range v.daemons {
		if revision, exists := v.revisions[set.ID]; exists {
			classes = append(classes, set.Draw(revision, 0, 0).Class)
		}
	}
	return classes
}

// Open adds a new node to a trial, with those of its DaemonSets' pods that fit.
func (v *View) Open(trial *decide.Trial, node cluster.NodeID) {
	trial.AddNode(node)
	for _, p := range v.DaemonsFor(node) {
		if trial.Fits(p.Decider, &p.PodInfo, node) {
			v.Place(trial, p, node)
		}
	}
}

// Place puts a pod on a node in a trial, on the GPUs that the scheduler would pick by default.
func (v *View) Place(trial *decide.Trial, p *Pod, node cluster.NodeID) {
	var devices cluster.Devices
	if p.Requests[cluster.GPU] > 0 {
		devices, _ = v.PickGPUs(node, p.GPURequest())
	}
	trial.Place(&p.PodInfo, node, devices)
}

// Fits asks the filters whether a pod that has no node would fit on one.
func (v *View) Fits(trial *decide.Trial, p *Pod, node cluster.NodeID) bool {
	// Most nodes that are tried are simply full, which is quicker to see.
	for _, r := range [...]cluster.Resource{cluster.CPU, cluster.Memory} {
		if request := p.Requests[r]; request > 0 && request > v.Use(node, r).Free() {
			return false
		}
	}
	return trial.Fits(p.Decider, &p.PodInfo, node)
}

// IsUpcoming reports whether a node is in the view only because it is expected.
func (v *View) IsUpcoming(node cluster.NodeID) bool {
	_, is := v.upcoming[node]
	return is
}

// Expect counts on nodes that have been ordered, until they join or Forget is called. No trial may be open.
func (v *View) Expect(nodes []cluster.NodeID) {
	for _, node := range nodes {
		v.SetStatus(node, 0)
		v.NodeChanged(node)
	}
	v.NodeSetChanged(nodes...)
	for _, node := range nodes {
		v.upcoming[node] = nil
		for _, p := range v.DaemonsFor(node) {
			devices, fits := v.PickGPUs(node, p.GPURequest())
			if _, isShort := v.Shortage(node, p.Class, devices); fits && !isShort {
				v.AddPod(&p.PodInfo, node, devices, v.Engine.Now())
				v.upcoming[node] = append(v.upcoming[node], p)
			}
		}
	}
	v.Version++
}

// Forget stops counting on a node that was expected.
func (v *View) Forget(node cluster.NodeID) {
	if !v.IsUpcoming(node) {
		return
	}
	v.dropStandIns(node)
	v.SetStatus(node, cluster.Absent)
	v.NodeChanged(node)
	v.NodeSetChanged(node)
	v.Version++
}

func (v *View) dropStandIns(node cluster.NodeID) {
	for _, p := range v.upcoming[node] {
		v.RemovePod(&p.PodInfo)
	}
	delete(v.upcoming, node)
}
