// Package volumebinding holds a pod to the nodes that can reach its imported volumes.
// With storage.plugin = "csi-capacity" it is also stock Kubernetes' check of local
// disks, which takes each claim alone, so a pod can pass with room for only one.
//
// Follows pkg/scheduler/framework/plugins/volumebinding/volume_binding.go, v1.37.
package volumebinding

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/disks"
	"github.com/ksim/ksim/sim/plugins/internal/static"
	"github.com/ksim/ksim/sim/scenario"
)

// Name is the plugin's name.
const Name = "VolumeBinding"

type filter struct {
	local      disks.Filter
	checkLocal bool
	templates  static.PerTemplate[outOfReach]
}

// outOfReach is the nodes that cannot reach a bound volume, and those where an unbound claim could get none.
type outOfReach struct{ bound, unbound static.NodeSet }

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	texts := disks.StockTexts("node(s) did not have enough free storage")
	f := &filter{
		local:      disks.Filter{View: env.View, EachAlone: true, Texts: texts},
		checkLocal: env.Scenario.Storage.Plugin == scenario.CSICapacity,
	}
	f.templates.Compile = func(t *cluster.Template) *outOfReach {
		missing := func(bound bool) static.NodeSet {
			return static.Select(env.View.Nodes(), func(node *cluster.Node) bool {
				return slices.ContainsFunc(t.Attached, func(v cluster.AttachedVolume) bool {
					return v.Bound == bound && !nodematch.Matches(v.Nodes, node)
				})
			})
		}
		return &outOfReach{bound: missing(true), unbound: missing(false)}
	}
	scorer := &disks.Scorer{View: env.View, Rate: func(rooms []disks.Room) int64 {
		return disks.ScaleMean(rooms, plugins.MaxScore, true, disks.AskedOfFree)
	}}
	return plugins.Plugin{Filter: f, Scorer: scorer}, nil
}

// Reasons adds two to those for local disks.
func (f *filter) Reasons() []plugins.Reason {
	return append(f.local.Reasons(),
		plugins.Reason{Text: f.local.Texts.WrongNode, Wakes: plugins.NodeJoined},
		plugins.Reason{Text: "node(s) didn't find available persistent volumes to bind", Wakes: plugins.NodeJoined})
}

func (f *filter) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if f.checkLocal && len(pod.Attached) == 0 {
		return f.local.FilterInputs(pod)
	}
	return static.IfAttached(pod)
}

func (f *filter) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	if f.checkLocal {
		f.local.Filter(pod, nodes, verdicts)
	}
	if len(pod.Attached) == 0 {
		return
	}
	t := f.templates.For(pod.Template)
	for i, node := range nodes { // a node may fail on both counts
		if t.bound.Has(node) {
			verdicts[i] |= plugins.Because(disks.Reasons)
		}
		if t.unbound.Has(node) {
			verdicts[i] |= plugins.Because(disks.Reasons + 1)
		}
	}
}
