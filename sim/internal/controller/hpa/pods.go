package hpa

import (
	"fmt"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// watchPods follows the pods twice: late for the controller's cache, and as they truly are for metrics-server.
func (c *autoscalers) watchPods() {
	const changes = apiserver.PodCreated | apiserver.PodBound | apiserver.PodRunning | apiserver.PodReadiness |
		apiserver.PodEnding
	c.API.WatchPods("hpa", changes, func(ev apiserver.PodEvent) {
		if ev.Set == 0 {
			return
		}
		if found := c.pods.Get(ev.Pod); found != nil {
			c.cache(*found, ev)
		}
	})
	c.API.FollowPods(func(ref state.PodRef, truth *state.Pod, change apiserver.PodChange) {
		if truth.Set == 0 || truth.Created == engine.Never {
			return
		}
		if a := c.byID[truth.Set]; a != nil && a.Load != nil {
			c.measure(a, ref, truth, change)
		}
	})
}

func (c *autoscalers) measure(a *autoscaler, ref state.PodRef, truth *state.Pod, change apiserver.PodChange) {
	slot := c.pods.Ensure(ref)
	if *slot == nil {
		*slot = &pod{owner: a, request: truth.Class.Running}
	}
	p := *slot
	if p.serves {
		a.pods.serving--
	}
	p.serves = truth.Serves()
	if p.serves {
		a.pods.serving++
	}
	p.hasSample = truth.Phase == record.PhaseRunning && truth.Exists() && !truth.Halted
	if change == apiserver.PodRestored {
		p.isBound = true
		p.isReady = truth.Ready
		p.started = engine.Time(-truth.Age)
		p.readinessChanged = min(p.started, engine.Time(-sampleWindow))
	}
	// Imported pods are in the list that precedes the watch.
	if c.Engine.Now() == 0 && truth.Exists() {
		c.cache(p, apiserver.PodEvent{Node: truth.Node, Change: change, Phase: truth.Phase, Ready: truth.Ready})
	}
	a.pods.regroup(p, c.Engine.Now())
	c.wake(a)
}

func (c *autoscalers) cache(p *pod, ev apiserver.PodEvent) {
	a := p.owner
	at := ev.At.Truncate(time.Second)
	a.setListed(p, ev.Change != apiserver.PodDeleted)
	p.isLeaving = p.isLeaving || ev.Change == apiserver.PodDeleting || ev.Phase.Finished()
	p.isRunning = ev.Phase == record.PhaseRunning
	if !p.isBound && ev.Node != cluster.NoNode {
		p.isBound = true
		p.started = at
		p.readinessChanged = at
	}
	if p.isReady != ev.Ready {
		p.isReady = ev.Ready
		p.readinessChanged = at
	}
	if !p.isListed {
		c.pods.Drop(ev.Pod)
	}
	a.pods.regroup(p, c.Engine.Now())
	c.wake(a)
}

func (a *autoscaler) setListed(p *pod, isListed bool) {
	wasListed := p.isListed
	p.isListed = isListed
	switch {
	case !p.request.IsPartial || isListed == wasListed:
	case isListed:
		a.pods.partial++
		a.pods.lackedRequest = a.HPA.HasPercentTarget() && !a.HPA.LacksRequests
	default:
		a.pods.partial--
	}
}

// check recounts the pods that serve.
func (c *autoscalers) check() error {
	serving := map[cluster.SetID]int64{}
	for _, p := range c.cluster.Pods.All() {
		if p.Serves() {
			serving[p.Set]++
		}
	}
	for _, a := range c.all {
		if a.Load != nil && a.pods.serving != serving[a.ID] {
			return fmt.Errorf("the HPA of %s counts %d pods that serve, and there are %d", a.Label(), a.pods.serving, serving[a.ID])
		}
	}
	return nil
}
