package volumematch

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
)

func TestIndexOffersEveryVolumeThatANodeMightReachInOrder(t *testing.T) {
	type term = []corev1.NodeSelectorRequirement
	in := func(key string, values ...string) corev1.NodeSelectorRequirement {
		return corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
	}
	volume := func(terms ...term) *cluster.PersistentVolume {
		selector := &corev1.NodeSelector{}
		for _, requirements := range terms {
			selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: requirements})
		}
		return &cluster.PersistentVolume{Name: "v", Node: cluster.NoNode, Affinity: cluster.NewTopology(selector)}
	}
	const host, zone = corev1.LabelHostname, corev1.LabelTopologyZone
	x := newIndex(&cluster.VolumePool{Volumes: []*cluster.PersistentVolume{
		0: volume(term{in(zone, "a")}),
		1: volume(term{in(zone, "a"), in(host, "other")}),
		2: {Name: "v", Node: cluster.NoNode},
		3: volume(term{in(host, "this")}),
		4: volume(term{in(zone, "b", "a")}),
		5: volume(term{in(zone, "b")}, term{in(zone, "a")}),
		6: volume(term{{Key: zone, Operator: corev1.NodeSelectorOpNotIn, Values: []string{"b"}}}),
		7: {Name: "v", Node: 1},
		8: {Name: "v", Node: 2},
		9: volume(term{in(zone, "b")}),
	}})
	got, want := x.near(1, map[string]string{host: "this", zone: "a"}), []int{0, 2, 3, 4, 5, 6, 7}
	if !slices.Equal(got, want) {
		t.Errorf("got the volumes %v, want %v", got, want)
	}
}
