package hpa

import (
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// sync makes the calls of reconcileAutoscaler. One that fails is not retried before the next period.
func (c *autoscalers) sync(a *autoscaler, plan *controller.Plan) {
	call(plan, controller.Call(apiserver.Get, a.resource()), func(plan *controller.Plan, ok bool) {
		current := a.target.Replicas
		switch {
		case !ok || a.target.Deleted:
			c.finish(a, plan)
		case a.readsMetrics(current):
			c.readMetrics(a, plan, current)
		default:
			c.rescale(a, plan, current)
		}
	})
}

// call adds a request to a plan, and what to plan once it has succeeded or failed.
func call(plan *controller.Plan, request controller.Request, then func(plan *controller.Plan, ok bool)) {
	ok := false
	request.Done = func(err error) error {
		ok = err == nil
		return nil
	}
	plan.Then(request).Next = func(plan *controller.Plan) { then(plan, ok) }
}

func (a *autoscaler) resource() scenario.APIResource { return scenario.APIResource(a.Kind + "s") }

func (c *autoscalers) readMetrics(a *autoscaler, plan *controller.Plan, current int) {
	list := controller.Call(apiserver.Get, "podmetrics")
	list.Client = &c.metricsClient
	call(plan, list, func(plan *controller.Plan, ok bool) {
		if ok {
			c.rescale(a, plan, current)
			return
		}
		a.history.begin(a.lastSync, current)
		c.finish(a, plan)
	})
}

func (c *autoscalers) rescale(a *autoscaler, plan *controller.Plan, current int) {
	a.lastSync = a.latestSync(c.Engine.Now())
	d := a.decide(c.Engine.Now(), current)
	a.history.propose(a.lastSync, d.proposal, a.HPA)
	if d.replicas == current {
		c.finish(a, plan)
		return
	}
	row := record.Scaling{
		Actor:  record.ByHPA,
		Action: record.ScalingScale,
		Target: a.Label(),
		Count:  d.replicas,
		Reason: a.explain(d, current),
	}
	update := controller.Call(apiserver.Update, a.resource()).Serving(func(store *apiserver.Store) error {
		if !store.UpdateSet(a.ID, func(set *apiserver.SetEvent) { set.Replicas = d.replicas }) {
			return apiserver.ErrNotFound
		}
		return nil
	})
	call(plan, update, func(plan *controller.Plan, ok bool) {
		if ok {
			row.At = record.Time(c.Engine.Now())
			c.rows = append(c.rows, row)
			a.history.scaled(a.latestSync(c.Engine.Now()), d.replicas-current, a.HPA)
			c.noteTurn(a, d.replicas-current)
		}
		c.Events.Record()
		c.finish(a, plan)
	})
}

// finish writes the HPA's status, and books the next sync.
func (c *autoscalers) finish(a *autoscaler, plan *controller.Plan) {
	status := controller.Call(apiserver.Update, "horizontalpodautoscalers")
	status.Client = &c.statusClient
	call(plan, status, func(*controller.Plan, bool) {
		a.isSyncing = false
		c.wake(a)
	})
}
