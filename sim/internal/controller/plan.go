package controller

import (
	"errors"

	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Request is one call. Each function may be nil.
type Request struct {
	apiserver.Op
	// Client is nil unless the call takes its token from another bucket than the controller's.
	Client *apiserver.Client
	// Pod is set if a pod's start-up waits for this call.
	Pod state.PodRef
	// Sent runs once the call has its token.
	Sent  func()
	Serve func(*apiserver.Store) error
	// Done gets the answer, and returns the error, if any, that fails the plan.
	// Without it, every error but ErrNotFound does.
	Done func(error) error
	// NeedsNewPod is set for a call that is left out if a quota has refused all of its plan's pods.
	NeedsNewPod bool
	createsPod  bool
	succeeded   func()
}

// Plan is what a worker does for a key: batches of calls. A batch's calls go
// together, and the next batch follows if all succeed. If not, the key is retried.
// So it is if a ResourceQuota refuses a pod, but then only the later creations are left out.
type Plan struct {
	requests []Request
	ends     []int // of each batch
	// Next, if set, is called when all has succeeded, to plan what depends on the answers.
	Next func(*Plan)
	// Refused, if set, is called after the first batch with a refusal, to hold the pods that were not even tried.
	Refused func(apiserver.Refusal)
}

// IsEmpty reports whether the plan has no call.
func (p *Plan) IsEmpty() bool { return len(p.requests) == 0 }

// Then adds a batch, unless it is empty.
func (p *Plan) Then(batch ...Request) *Plan {
	if len(batch) > 0 {
		p.requests = append(p.requests, batch...)
		p.ends = append(p.ends, len(p.requests))
	}
	return p
}

// Repeat adds a batch of n equal requests, unless n is 0.
func (p *Plan) Repeat(request Request, n int) *Plan {
	for ; n > 1; n-- {
		p.requests = append(p.requests, request)
	}
	if n == 1 {
		p.Then(request)
	}
	return p
}

// SlowStart adds the requests in batches that double from 1, so that an attempt that must fail costs one call.
func (p *Plan) SlowStart(requests []Request) {
	for size := 1; len(requests) > 0; size *= 2 {
		size = min(size, len(requests))
		p.Then(requests[:size]...)
		requests = requests[size:]
	}
}

// MaxCreatesPerSync keeps one large object from holding a worker for long.
const MaxCreatesPerSync = 500

// Call returns a request that changes nothing that the model keeps, and so only costs a token and time.
func Call(verb scenario.Verb, resource scenario.APIResource) Request {
	return Request{Op: apiserver.Op{Verb: verb, Resource: resource}}
}

// Serving returns the request with a Serve function.
func (r Request) Serving(serve func(*apiserver.Store) error) Request {
	r.Serve = serve
	return r
}

// OnSuccess returns the request with something to do if it succeeds, or finds its object gone.
func (r Request) OnSuccess(then func()) Request {
	r.succeeded = then
	return r
}

func unlessGone(err error) error {
	if errors.Is(err, apiserver.ErrNotFound) {
		return nil
	}
	return err
}

// CreatePod returns the request that creates a wanted pod, and charges its waiting to cause.
func CreatePod(ledger *waits.Ledger, pod state.PodRef, claims []state.ClaimRef, cause record.Cause, created func()) Request {
	r := Call(apiserver.Create, apiserver.Pods).
		Serving(func(store *apiserver.Store) error { return store.CreatePod(pod, claims...) })
	r.Pod = pod
	r.Sent = func() { ledger.Work(pod, record.StageCreate, record.CauseAPILatency) }
	r.createsPod = true
	r.Done = func(err error) error {
		if err == nil {
			created()
			return nil
		}
		if refusal, isRefused := errors.AsType[apiserver.Refusal](err); isRefused {
			refusal.Hold(pod)
		} else {
			ledger.Wait(pod, record.StageCreate, cause)
		}
		return unlessGone(err)
	}
	return r
}

// DeletePod returns the request that deletes a pod, and gives the reason if it had not finished.
func DeletePod(pod state.PodRef, reason string) Request {
	return Call(apiserver.Delete, apiserver.Pods).
		Serving(func(store *apiserver.Store) error { return store.DeletePod(pod, reason) })
}
