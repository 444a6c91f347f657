// Package gpushare checks GPUs device by device: a share must fit on one device,
// and whole GPUs need devices that nobody shares. NodeResourcesFit checks only the sum.
//
// Kubernetes has no such plugin. Pods share GPUs as in Weng et al., "Beware of Fragmentation" (USENIX ATC 2023).
package gpushare

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/static"
)

// Name is the plugin's name.
const Name = "GPUShare"

const (
	wrongModel = iota
	fragmented
)

type filter struct {
	view        *cluster.View
	otherModels static.PerTemplate[static.NodeSet]
}

// New makes the plugin.
func New(env plugins.Env) (plugins.Plugin, error) {
	f := &filter{view: env.View}
	f.otherModels.Compile = func(template *cluster.Template) *static.NodeSet {
		return new(static.Select(env.View.Nodes(), func(node *cluster.Node) bool {
			return !nodematch.AcceptsModel(template, node)
		}))
	}
	return plugins.Plugin{Filter: f}, nil
}

func (*filter) Reasons() []plugins.Reason {
	return []plugins.Reason{
		wrongModel: {Text: "node(s) didn't have an accepted GPU model", Wakes: plugins.NodeJoined},
		fragmented: {
			Text:  "node(s) had their free GPU split across devices",
			Kind:  plugins.NodeCapacity,
			Wakes: plugins.PodRemoved,
		},
	}
}

func (*filter) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if pod.Requests[cluster.GPU] == 0 {
		return plugins.Nothing
	}
	return plugins.OneNode
}

func (f *filter) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	request := pod.GPURequest()
	if request.Count == 0 {
		return
	}
	f.otherModels.For(pod.Template).Reject(nodes, verdicts, plugins.Because(wrongModel))
	for i, node := range nodes {
		if _, fits := f.view.PickGPUs(node, request); !fits && verdicts[i] == plugins.Fits {
			verdicts[i] = plugins.Because(fragmented)
		}
	}
}
