// Package controller is what every controller is built from: workers on a work
// queue, and a token bucket that all their calls share.
package controller

import (
	"cmp"
	"errors"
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
	retry  engine.RetryPolicy
	// refusals is nil until a ResourceQuota has refused a pod.
	refusals *refusals[K]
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
	hasCreated        bool
	// refusal is the first that it met, and releases is Server.QuotaReleases as of then.
	refusal  apiserver.Refusal
	releases int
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
	c := &Controller[K]{Env: env, client: client, retry: retry}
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
		Queued: func(s sent[K]) func() { return env.Waits.AwaitServer(s.Pod) },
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

// HoldsUp notes that the waits of a cause are for this controller's workers.
func (c *Controller[K]) HoldsUp(cause record.Cause) { c.API.HoldsUp(c.client, cause, 0) }

func (c *Controller[K]) advance(t *task[K]) {
	if next := t.plan.Next; next != nil && t.batches == len(t.plan.ends) && !t.failed {
		t.restart()
		next(&t.plan)
	}
	for t.refusal != nil && t.batches < len(t.plan.ends) && t.skips(&t.plan.requests[t.requests]) {
		t.requests = t.plan.ends[t.batches]
		t.batches++
	}
	if t.failed || t.batches == len(t.plan.ends) {
		c.finish(t)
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

// skips reports whether a task that has met a refusal leaves out the batch that begins with a request.
func (t *task[K]) skips(first *Request) bool {
	return first.createsPod || first.NeedsNewPod && !t.hasCreated
}

func (c *Controller[K]) finish(t *task[K]) {
	if t.refusal != nil && c.refusals == nil {
		c.refusals = newRefusals(c.Env, c.retry, c.Queue)
	}
	if t.refusal != nil && !t.failed {
		c.refusals.backOff(t.key, t.releases)
	} else if c.refusals != nil {
		c.refusals.forget(t.key)
	}
	c.spare = append(c.spare, t)
	if t.failed {
		c.Queue.Retry(t.key)
	} else {
		c.Queue.Done(t.key)
	}
}

func (c *Controller[K]) answered(s sent[K], err error) {
	judge := s.Done
	if judge == nil {
		judge = unlessGone
	}
	t := s.task
	if err := judge(err); err != nil {
		c.noteError(t, err)
	} else {
		t.hasCreated = t.hasCreated || s.createsPod
		if s.succeeded != nil {
			s.succeeded()
		}
	}
	t.inFlight--
	if t.inFlight > 0 {
		return
	}
	if refused := t.plan.Refused; refused != nil && t.refusal != nil {
		t.plan.Refused = nil
		refused(t.refusal)
	}
	c.advance(t)
}

func (c *Controller[K]) noteError(t *task[K], err error) {
	switch refusal, isRefused := errors.AsType[apiserver.Refusal](err); {
	case !isRefused:
		t.failed = true
	case t.refusal == nil:
		t.refusal = refusal
		t.releases = c.API.QuotaReleases()
	}
}
