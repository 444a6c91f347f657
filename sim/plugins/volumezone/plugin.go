// Package volumezone keeps a pod in the zones and regions that its volumes are labelled with.
//
// Follows pkg/scheduler/framework/plugins/volumezone/volume_zone.go, v1.37.
package volumezone

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Name is the plugin's name.
const Name = "VolumeZone"

type filter struct{ nodes []cluster.Node }

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	return plugins.Plugin{Filter: &filter{env.View.Nodes()}}, nil
}

func hasZoneLabels(claim cluster.Claim) bool {
	return claim.Volume != nil && len(claim.Volume.Zones) > 0
}

// isOutside reports whether a node's zone or region is not among those allowed.
// A node with no such label at all is never outside, as in a cluster of one zone.
func isOutside(node *cluster.Node, allowed map[string][]string) bool {
	var labelled, outside bool
	labels := cluster.ZoneLabels()
	for i, label := range labels {
		value, has := node.Labels[label]
		if has {
			labelled = true
		} else {
			// The labels come in pairs, and a deprecated one falls back on its successor, the second of the pair.
			value, has = node.Labels[labels[i|1]]
		}
		if allowed[label] != nil && (!has || !slices.Contains(allowed[label], value)) {
			outside = true
		}
	}
	return labelled && outside
}

func (*filter) Reasons() []plugins.Reason {
	return []plugins.Reason{{Text: "node(s) had no available volume zone", Kind: plugins.VolumeReach, Wakes: plugins.NodeJoined}}
}

func (*filter) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if slices.ContainsFunc(pod.Claims, hasZoneLabels) {
		return plugins.OneNode
	}
	return plugins.Nothing
}

func (f *filter) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	for _, claim := range pod.Claims {
		if !hasZoneLabels(claim) {
			continue
		}
		for i, node := range nodes {
			if isOutside(&f.nodes[node], claim.Volume.Zones) {
				verdicts[i] = plugins.Because(0)
			}
		}
	}
}
