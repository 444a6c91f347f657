package gpupolicy

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/plugins"
)

// random holds a lottery among the nodes. Tickets come from the pod's own draws, so
// asking twice, as ksim explain does, changes nothing.
type random struct{ view *cluster.View }

func newRandom(env plugins.Env) (plugins.Plugin, error) {
	return plugins.Plugin{Scorer: random{env.View}}, nil
}

// Score gives all to one node. Scores drawn from 0 to 100 would tie, and ties need not be broken at random.
func (random) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	lottery := pod.Draws.Name("node")
	winner, highest := 0, engine.Key(0)
	for i, node := range nodes {
		if ticket := lottery.Index(int(node)); ticket > highest {
			winner, highest = i, ticket
		}
	}
	scores[winner] = plugins.MaxScore
}

func (r random) PickDevice(pod *plugins.Pod, node cluster.NodeID) int {
	lottery := pod.Draws.Name("device")
	winner, highest := 0, engine.Key(0)
	for i, free := range r.view.FreeGPUs(node) {
		if ticket := lottery.Index(i); int64(free) >= pod.Requests[cluster.GPU] && ticket >= highest {
			winner, highest = i, ticket
		}
	}
	return winner
}
