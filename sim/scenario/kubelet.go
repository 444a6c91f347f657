package scenario

import (
	"math"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

// Kubelet configures every node's kubelet.
type Kubelet struct {
	SetupTime      Dist[time.Duration] `key:"setup_time" default:"0s" doc:"The time from admission until the pod's volumes are mounted."`
	ImagePullTime  Dist[time.Duration] `key:"image_pull_time" default:"0s" doc:"The time to pull an image, once for each node. 0 means that nodes have every image."`
	ParallelPulls  Parallelism         `key:"parallel_pulls" default:"1" doc:"Images that a node pulls at once. true means any number."`
	SandboxTime    Dist[time.Duration] `key:"sandbox_time" default:"690ms" doc:"The time to make a pod's sandbox."`
	ContainerTime  Dist[time.Duration] `key:"container_time" default:"300ms" doc:"The time to create and start each container."`
	RelistPeriod   time.Duration       `key:"relist_period" default:"1s" doc:"How often the kubelet looks for changed containers. 0 is at once."`
	RelistOnDemand *bool               `key:"relist_on_demand" doc:"Look at once after starting or stopping containers, as kubelets do since v1.36. Default: true, but false with the v1.1 scheduler."`
	RuntimeSlots   int                 `key:"runtime_slots" default:"4" min:"1" max:"1000000000" doc:"How many pods a node starts at a time."`
	QPS            float64             `key:"qps" default:"50" above:"0" min:"1e-9" doc:"API requests a second of each kubelet."`
	Burst          int                 `key:"burst" default:"100" min:"1" doc:"The size of that token bucket."`
}

var kubeletRules = []schema.Rule{schema.Decoder(decodeParallelism)}

// Parallelism is how many things may happen at once.
type Parallelism int

func decodeParallelism(at schema.Cursor) Parallelism {
	if at.Node.Kind == tree.Bool {
		if at.Node.Text == "true" {
			return math.MaxInt32
		}
		return 1
	}
	var n int
	ok := at.Bind(&n)
	if ok && n < 1 {
		at.Want("a number from 1, or true for no limit")
	}
	return Parallelism(n)
}
