package nodelifecycle

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/scenario"
)

// The pod garbage collector looks every gcPeriod for pods whose node has gone. It gives the node quarantine to come back.
const (
	gcPeriod   = 20 * time.Second
	quarantine = 40 * time.Second
)

type podCollector struct {
	collector *controller.Controller[cluster.NodeID]
}

func (c *lifecycle) startPodCollector(config scenario.Controller) {
	config.Workers = 1
	c.collector = controller.NewUnlisted(c.Env, "pod gc", config, controller.DefaultRetry(), c.collect)
}

func (c *lifecycle) collectSoon(id cluster.NodeID) {
	now := c.Engine.Now()
	c.collector.Queue.AddAfter(id, now.Truncate(gcPeriod).Add(gcPeriod+quarantine).Sub(now))
}

// noteOrphan follows a pod that names a node which has gone. A replica is left until it is deleted,
// since its replacement would name that node again, and the run would never end.
func (c *lifecycle) noteOrphan(ev apiserver.PodEvent) {
	if ev.Change == apiserver.PodDeleting || ev.Change == apiserver.PodBound && c.API.PodSpec(ev.Pod).Set == 0 {
		c.collectSoon(ev.Node)
	}
}

func (c *lifecycle) collect(id cluster.NodeID, plan *controller.Plan) {
	if !c.nodes[id].isGone { // Its slot was empty, and holds a new node by now.
		return
	}
	for _, ref := range c.nodes[id].pods {
		plan.Then(controller.Call(apiserver.Patch, apiserver.Pods))
		plan.Then(controller.Call(apiserver.Delete, apiserver.Pods).Serving(func(store *apiserver.Store) error {
			return store.ForceDeletePod(ref, "NodeRemoved")
		}))
	}
}
