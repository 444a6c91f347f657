// Package controller is what every controller is built from: workers on a work
// queue, and a token bucket that all their calls share.
package controller

import (
	"cmp"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Controller works on objects with keys of type K.
type Controller[K comparable] struct {
	apiserver.Env
	Queue  *engine.WorkQueue[K]
	Events *apiserver.EventSender
	client *apiserver.Client
	call   *apiserver.Call[sent[K]]
	spare  []*task[K] // so that a sync need not allocate
}

// DefaultRetry is client-go's rate limiter for work queues.
func DefaultRetry() engine.RetryPolicy {
	return engine.RetryPolicy{
		Backoff: engine.Backoff{First: 5 * time.Millisecond, Max: 1000 * time.Second},
		Shared:  new(engine.NewBucket(10, 100)),
	}
}

// task is a worker's progress through a plan.
type task[K comparable] struct {
	key  K
	plan Plan
	// batches and requests count those that have been sent.
	batches, requests int
	inFlight          int
	failed            bool
}

// restart empties the plan, and keeps its storage.
func (t *task[K]) restart() {
	*t = task[K]{key: t.key, plan: Plan{requests: t.plan.requests[:0], ends: t.plan.ends[:0]}}
}

type sent[K comparable] struct {
	*Request
	task *task[K]
}

// New returns a controller whose workers call sync, which reads the controller's
// cache and fills an empty plan with what to do.
func New[K comparable](
	env apiserver.Env,
	name string,
	config scenario.Controller,
	retry engine.RetryPolicy,
	sync func(K, *Plan),
) *Controller[K] {
	client := env.API.Client(record.Limit{Name: name, QPS: config.QPS, Burst: config.Burst})
	return newController(env, name, client, config.Workers, retry, sync)
}

// NewUnlisted is New for a controller that takes its limits from another's table, and has no columns in the timeline.
func NewUnlisted[K comparable](
	env apiserver.Env, name string, config scenario.Controller, retry engine.RetryPolicy, sync func(K, *Plan),
) *Controller[K] {
	return newController(env, name, new(apiserver.NewClient(config.QPS, config.Burst)), config.Workers, retry, sync)
}

// Client returns the bucket, for calls that the controller makes beside its workers.
func (c *Controller[K]) Client() *apiserver.Client { return c.client }

// AtStart runs the list that precedes a controller's watches. By then the imported objects are in place.
func AtStart(env apiserver.Env, list func()) {
	engine.NewAction(env.Engine, func(struct{}) { list() }).At(0, struct{}{})
}

func newController[K comparable](
	env apiserver.Env, name string, client *apiserver.Client, workers int, retry engine.RetryPolicy, sync func(K, *Plan),
) *Controller[K] {
	c := &Controller[K]{Env: env, client: client}
	c.Events = apiserver.NewEventSender(env.API, name, c.client)
	c.Queue = engine.NewWorkQueue(env.Engine, workers, retry, func(key K) {
		if len(c.spare) == 0 {
			c.spare = append(c.spare, &task[K]{})
		}
		t := c.spare[len(c.spare)-1]
		c.spare = c.spare[:len(c.spare)-1]
		t.key = key
		t.restart()
		sync(key, &t.plan)
		c.advance(t)
	})
	c.call = apiserver.NewCall(env.API, apiserver.Route[sent[K]]{
		Name: name,
		OpOf: func(s sent[K]) apiserver.Op { return s.Op },
		Sent: func(s sent[K]) {
			if s.Sent != nil {
				s.Sent()
			}
		},
		Serve: func(store *apiserver.Store, s sent[K]) error {
			if s.Serve == nil {
				return nil
			}
			return s.Serve(store)
		},
		Done: c.answered,
	})
	return c
}

func (c *Controller[K]) advance(t *task[K]) {
	if next := t.plan.Next; next != nil && t.batches == len(t.plan.ends) && !t.failed {
		t.restart()
		next(&t.plan)
	}
	if t.failed || t.batches == len(t.plan.ends) {
		c.spare = append(c.spare, t)
		if t.failed {
			c.Queue.Retry(t.key)
		} else {
			c.Queue.Done(t.key)
		}
		return
	}
	batch := t.plan.requests[t.requests:t.plan.ends[t.batches]]
	t.batches++
	t.requests += len(batch)
	t.inFlight = len(batch)
	for i := range batch {
		c.call.Send(cmp.Or(batch[i].Client, c.client), sent[K]{&batch[i], t})
	}
}

func (c *Controller[K]) answered(s sent[K], err error) {
	judge := s.Done
	if judge == nil {
		judge = unlessGone
	}
	if judge(err) != nil {
		s.task.failed = true
	} else if s.succeeded != nil {
		s.succeeded()
	}
	s.task.inFlight--
	if s.task.inFlight == 0 {
		c.advance(s.task)
	}
}
