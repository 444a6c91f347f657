// Package nodeunschedulable keeps pods off cordoned nodes.
//
// Follows pkg/scheduler/framework/plugins/nodeunschedulable, v1.37.
package nodeunschedulable

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
)

// Name is the plugin's name.
const Name = "NodeUnschedulable"

type filter struct {
	view   *cluster.View
	barred static.PerTemplate[cluster.NodeStatus]
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	f := &filter{view: env.View}
	f.barred.Compile = func(template *cluster.Template) *cluster.NodeStatus {
		return new(nodematch.BarredStatuses(template.Spec) & cluster.Cordoned)
	}
	return plugins.Plugin{Filter: f}, nil
}

func (*filter) Reasons() []plugins.Reason {
	return []plugins.Reason{{Text: "node(s) were unschedulable", Wakes: plugins.NodeChanged}}
}

func (*filter) FilterInputs(*plugins.Pod) plugins.Inputs { return plugins.OneNode }

func (f *filter) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	static.RejectStatus(f.view, *f.barred.For(pod.Template), nodes, verdicts)
}
