// Package gang holds a gang's pods on their nodes until every one of them has a node.
//
// It is ksim's own, and waits at the permit step as the Coscheduling plugin does.
package gang

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Name is the plugin's name.
const Name = "Gang"

// placed counts each gang's pods that have a node.
type placed map[*cluster.Gang]int

// New makes the plugin.
func New(plugins.Env) (plugins.Plugin, error) {
	p := placed{}
	return plugins.Plugin{Permit: p, Tracker: p}, nil
}

func (p placed) Track(pod *plugins.Pod, _ cluster.NodeID, delta int) {
	if pod.Gang == nil {
		return
	}
	p[pod.Gang] += delta
	if p[pod.Gang] == 0 {
		delete(p, pod.Gang)
	}
}

func (placed) Group(pod *plugins.Pod) plugins.GroupID {
	if pod.Gang == nil {
		return 0
	}
	return plugins.GroupID(pod.Gang.ID)
}

func (p placed) Permit(pod *plugins.Pod) time.Duration {
	if p[pod.Gang] >= pod.Gang.Size {
		return 0
	}
	return pod.Gang.Timeout
}
