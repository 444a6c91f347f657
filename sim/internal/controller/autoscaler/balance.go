package autoscaler

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
)

// Follows pkg/processors/nodegroupset.

// balance deals an order, a node at a time, to the smallest of the similar groups that suit the same pods.
func (a *autoscaler) balance(best option, prospects []prospect) []option {
	chosen := prospects[slices.IndexFunc(prospects, func(p prospect) bool { return p.group == best.group })]
	var plan []option
	for _, p := range prospects {
		if a.areSimilar(chosen, p) && suitsAll(p, chosen.pods) {
			plan = append(plan, option{group: p.group, pods: best.pods})
		}
	}
	dealt := map[*pool]int{}
	for range best.nodes {
		var smallest *option
		for i := range plan {
			o := &plan[i]
			hasRoom := o.group.pool.size+dealt[o.group.pool] < o.group.pool.Max
			if hasRoom && (smallest == nil || o.group.size+o.nodes < smallest.group.size+smallest.nodes) {
				smallest = o
			}
		}
		smallest.nodes++ // The best option's own group has room for them all.
		dealt[smallest.group.pool]++
	}
	return slices.DeleteFunc(plan, func(o option) bool { return o.nodes == 0 })
}

func suitsAll(p prospect, kinds []similarPods) bool {
	suits := map[*cluster.Class]bool{}
	for _, pods := range p.pods {
		suits[pods[0].Class] = true
	}
	return !slices.ContainsFunc(kinds, func(pods similarPods) bool { return !suits[pods[0].Class] })
}

func (a *autoscaler) areSimilar(p, q prospect) bool {
	const memoryTolerance, freeTolerance = 0.015, 0.05
	x, y := a.template(p.group), a.template(q.group)
	for r := range cluster.Resource(len(x.Allocatable)) {
		tolerance := 0.0
		if r == cluster.Memory {
			tolerance = memoryTolerance
		}
		if !within(x.Allocatable[r], y.Allocatable[r], tolerance) || !within(p.free[r], q.free[r], freeTolerance) {
			return false
		}
	}
	return maps.Equal(labelsThatCount(x), labelsThatCount(y))
}

func within(x, y int64, tolerance float64) bool {
	return float64(max(x, y)-min(x, y)) <= tolerance*float64(max(x, y))
}

// labelsThatCount leaves out those that say where a node is, or to which group it belongs.
func labelsThatCount(node *cluster.Node) map[string]string {
	labels := maps.Clone(node.Labels)
	maps.DeleteFunc(labels, func(key, value string) bool {
		return key == corev1.LabelHostname || slices.Contains(cluster.ZoneLabels(), key) ||
			value == node.Pool || value == node.Zone && value != ""
	})
	return labels
}
