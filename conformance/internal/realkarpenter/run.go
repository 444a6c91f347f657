package realkarpenter

import (
	"context"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/node/termination"
	"sigs.k8s.io/karpenter/pkg/controllers/node/termination/terminator"
	"sigs.k8s.io/karpenter/pkg/controllers/nodeclaim/podevents"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning"

	"github.com/ksim/ksim/conformance/internal/controlplane"
)

// Totals is what Karpenter did in a run.
type Totals struct {
	// Cost is that of every machine, from its order until its removal or the end of the run.
	Cost                float64
	Launches, Evictions int
}

// Run plays a case in a cluster whose nodes Karpenter launches and removes. Two runs may differ.
func Run(t *testing.T, c controlplane.Case, catalogue Catalogue, pool *v1.NodePool) (totals Totals, err error) {
	c.Leaks = true // Karpenter's caches have janitors that only the garbage collector can stop.
	c.Addons = append(c.Addons, func(cluster *controlplane.Cluster) error {
		cloud := newProvider(catalogue, cluster)
		s := newStore(clock.RealClock{}, cluster)
		s.commit(validated(pool))
		cluster.Watch(func(obj runtime.Object, gone bool) {
			switch obj.(type) {
			case *corev1.Pod, *corev1.Node:
				s.put(obj.(client.Object), gone)
			}
		})
		cluster.At(c.Until-1, func() error {
			totals = cloud.bill()
			totals.Evictions = int(s.evictions.Load())
			return nil
		})
		return startControllers(cluster, s, cloud)
	})
	_, err = controlplane.Run(t, &c)
	return totals, err
}

// started keeps the controllers from the garbage collector, whose word to a janitor in a bubble would be fatal.
var started sync.Map

// startControllers leaves out those for expiry, repair and metrics, and those that check a NodePool.
func startControllers(cluster *controlplane.Cluster, s *store, cloud *provider) error {
	ctx, err := withOptions(cluster.Context(), false)
	if err != nil {
		return err
	}
	clk := clock.RealClock{}
	c := newCore(ctx, clk, s, cloud)
	started.Store(c, true)
	evictions := terminator.NewQueue(s, noEvents{})
	m := &storeManager{ctx: ctx, store: s, fail: cluster.Fail}
	for _, controller := range []interface {
		Register(context.Context, manager.Manager) error
	}{
		c.nodePools, c.nodeClaims, c.nodes, c.pods, c.daemonSets,
		c.provisioner, c.lifecycle, c.conditions, c.disruption, c.queue, evictions,
		provisioning.NewPodController(s, c.provisioner, c.cluster),
		provisioning.NewNodeController(s, c.provisioner),
		podevents.NewController(clk, s, cloud),
		termination.NewController(clk, s, cloud, terminator.NewTerminator(clk, s, evictions, noEvents{}), noEvents{}),
	} {
		if err := controller.Register(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

func (p *provider) bill() (totals Totals) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.machines {
		end := m.removed
		if end.IsZero() {
			end = time.Now()
		}
		totals.Cost += m.price * end.Sub(m.ordered).Hours()
		totals.Launches++
	}
	return totals
}
