package engine

import (
	"time"

	"github.com/ksim/ksim/sim/internal/pqueue"
)

// RetryPolicy says how long a key waits after an error: the longer of its own
// backoff and, if there is one, the wait for a token of a bucket that all keys share.
type RetryPolicy struct {
	Backoff Backoff
	Shared  *Bucket
}

// WorkQueue hands keys to a fixed number of workers. It holds a key once, and
// never gives one key to two workers.
//
// Follows util/workqueue of k8s.io/client-go, v0.37.
type WorkQueue[K comparable] struct {
	engine      *Engine
	work        func(K)
	retry       RetryPolicy
	idle        int
	ready       pqueue.Ring[K]
	keys        map[K]keyState
	timer       *Action[K]
	dispatching bool
}

type keyState struct {
	// As in client-go, a key is dirty from its Add until a worker takes it, and then processing until Done or Retry.
	dirty, processing bool
	failures          int32
	timer             Event
}

// NewWorkQueue returns a queue whose workers call work. A worker is busy, in
// virtual time, until Done or Retry is called with its key.
func NewWorkQueue[K comparable](e *Engine, workers int, retry RetryPolicy, work func(K)) *WorkQueue[K] {
	q := &WorkQueue[K]{engine: e, work: work, retry: retry, idle: workers, keys: map[K]keyState{}}
	q.timer = NewAction(e, q.Add, Driving)
	return q
}

// Len returns the number of keys that wait for a worker.
func (q *WorkQueue[K]) Len() int { return q.ready.Len() }

// Add queues a key. One that is being worked on is queued again when that ends.
func (q *WorkQueue[K]) Add(key K) {
	state := q.keys[key]
	if state.dirty {
		return
	}
	state.dirty = true
	q.keys[key] = state
	if !state.processing {
		q.ready.Push(key)
		q.dispatch()
	}
}

// AddAfter queues a key later. Of several delays for one key, the earliest holds.
func (q *WorkQueue[K]) AddAfter(key K, delay time.Duration) {
	if delay <= 0 {
		q.Add(key)
		return
	}
	state := q.keys[key]
	at := q.engine.now.Add(delay)
	if q.timer.Pending(state.timer) && state.timer.Time() <= at {
		return
	}
	q.timer.Cancel(&state.timer)
	state.timer = q.timer.At(at, key)
	q.keys[key] = state
}

// CancelDelay drops a key's delayed add, which would otherwise prolong the run.
func (q *WorkQueue[K]) CancelDelay(key K) {
	state := q.keys[key]
	q.timer.Cancel(&state.timer)
	q.store(key, state)
}

// Done frees the key's worker after a success, which resets its backoff.
func (q *WorkQueue[K]) Done(key K) {
	state := q.keys[key]
	state.failures = 0
	q.release(key, state)
}

// Retry frees the key's worker after an error, and queues the key again later.
func (q *WorkQueue[K]) Retry(key K) {
	delay := q.retry.Backoff.After(int(q.keys[key].failures) + 1)
	if now := q.engine.now; q.retry.Shared != nil {
		delay = max(delay, q.retry.Shared.Reserve(now).Sub(now))
	}
	q.AddAfter(key, delay)
	state := q.keys[key]
	state.failures++
	q.release(key, state)
}

func (q *WorkQueue[K]) release(key K, state keyState) {
	state.processing = false
	q.store(key, state)
	if state.dirty {
		q.ready.Push(key)
	}
	q.idle++
	q.dispatch()
}

// store forgets a key that has nothing to remember, so memory follows the live keys.
func (q *WorkQueue[K]) store(key K, state keyState) {
	if state.dirty || state.processing || q.timer.Pending(state.timer) {
		q.keys[key] = state
	} else {
		delete(q.keys, key)
	}
}

// dispatch loops instead of recursing, since work may finish at once.
func (q *WorkQueue[K]) dispatch() {
	if q.dispatching {
		return
	}
	q.dispatching = true
	for q.idle > 0 && q.ready.Len() > 0 {
		key := q.ready.Pop()
		state := q.keys[key]
		state.dirty = false
		state.processing = true
		q.keys[key] = state
		q.idle--
		q.work(key)
	}
	q.dispatching = false
}
