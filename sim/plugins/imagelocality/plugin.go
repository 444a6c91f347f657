// Package imagelocality prefers the nodes that already have a pod's images. Only
// imported nodes list any, since a simulated pull has no size.
//
// Follows pkg/scheduler/framework/plugins/imagelocality, v1.37.
package imagelocality

import (
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
)

// Name is the plugin's name.
const Name = "ImageLocality"

// A node scores 0 up to floorBytes of images, and full marks at ceilingBytes for each.
const floorBytes, ceilingBytes = 23 << 20, 1000 << 20

// imageState is an image's size, and how many nodes have it.
type imageState struct{ bytes, nodes int64 }

type scorer struct {
	view   *cluster.View
	images map[string]imageState
	names  static.PerTemplate[[]string]
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	s := &scorer{view: env.View, images: map[string]imageState{}}
	for _, node := range slices.Backward(env.View.Nodes()) { // the first node to list an image gives its size
		for name, bytes := range node.Images {
			s.images[name] = imageState{bytes, s.images[name].nodes + 1}
		}
	}
	s.names.Compile = imageNames
	return plugins.Plugin{Scorer: s}, nil
}

func imageNames(t *cluster.Template) *[]string {
	var names []string
	for _, container := range slices.Concat(t.Spec.InitContainers, t.Spec.Containers) {
		names = append(names, container.Image)
	}
	for _, volume := range t.Spec.Volumes {
		if volume.Image != nil {
			names = append(names, volume.Image.Reference)
		}
	}
	for i, name := range names {
		if !strings.Contains(name[strings.LastIndex(name, "/")+1:], ":") {
			names[i] += ":latest"
		}
	}
	return &names
}

// UsesNodeCount tells the scheduler to drop the cached scores whenever a node joins or leaves.
// That is what lets ScoreInputs promise OneNode.
func (*scorer) UsesNodeCount() {}

func (s *scorer) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	onSomeNode := func(name string) bool { return s.images[name].nodes > 0 }
	if slices.ContainsFunc(*s.names.For(pod.Template), onSomeNode) {
		return plugins.OneNode
	}
	return plugins.Nothing
}

func (s *scorer) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	names := *s.names.For(pod.Template)
	ceiling := ceilingBytes * int64(len(names))
	for i, node := range nodes {
		bytes := int64(0)
		for _, name := range names {
			if _, has := s.view.Nodes()[node].Images[name]; has {
				// An image on few nodes counts for less, so that its pods do not all crowd there.
				image := s.images[name]
				spread := float64(image.nodes) / float64(s.view.Present())
				bytes += int64(float64(image.bytes) * spread)
			}
		}
		scores[i] = plugins.MaxScore * (min(max(bytes, floorBytes), ceiling) - floorBytes) / (ceiling - floorBytes)
	}
}
