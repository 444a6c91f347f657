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
	ready       pqueue.Ring[*keyState[K]]
	keys        map[K]*keyState[K]
	spare       []*keyState[K] // so that a key need not allocate
	timer       *Action[*keyState[K]]
	dispatching bool
}

// keyState is shared by the queue and the timer, which spares each a look-up.
type keyState[K comparable] struct {
	key K
	// As in client-go, a key is dirty from its Add until a worker takes it, and then processing until Done or Retry.
	dirty, processing bool
	failures          int32
	timer             Event
}

// NewWorkQueue returns a queue whose workers call work. A worker is busy, in
// virtual time, until Done or Retry is called with its key.
func NewWorkQueue[K comparable](e *Engine, workers int, retry RetryPolicy, work func(K)) *WorkQueue[K] {
	q := &WorkQueue[K]{engine: e, work: work, retry: retry, idle: workers, keys: map[K]*keyState[K]{}}
	q.timer = NewAction(e, q.add, Driving)
	return q
}

// Len returns the number of keys that wait for a worker.
func (q *WorkQueue[K]) Len() int { return q.ready.Len() }

func (q *WorkQueue[K]) stateOf(key K) *keyState[K] {
	if state := q.keys[key]; state != nil {
		return state
	}
	if len(q.spare) == 0 {
		q.spare = append(q.spare, new(keyState[K]))
	}
	state := q.spare[len(q.spare)-1]
	q.spare = q.spare[:len(q.spare)-1]
	*state = keyState[K]{key: key}
	q.keys[key] = state
	return state
}

// Add queues a key. One that is being worked on is queued again when that ends.
func (q *WorkQueue[K]) Add(key K) { q.add(q.stateOf(key)) }

func (q *WorkQueue[K]) add(state *keyState[K]) {
	if state.dirty {
		return
	}
	state.dirty = true
	if !state.processing {
		q.ready.Push(state)
		q.dispatch()
	}
}

// AddAfter queues a key later. Of several delays for one key, the earliest holds.
func (q *WorkQueue[K]) AddAfter(key K, delay time.Duration) { q.addAfter(q.stateOf(key), delay) }

func (q *WorkQueue[K]) addAfter(state *keyState[K], delay time.Duration) {
	if delay <= 0 {
		q.add(state)
		return
	}
	at := q.engine.now.Add(delay)
	if q.timer.Pending(state.timer) && state.timer.Time() <= at {
		return
	}
	q.timer.Cancel(&state.timer)
	state.timer = q.timer.At(at, state)
}

// CancelDelay drops a key's delayed add, which would otherwise prolong the run.
func (q *WorkQueue[K]) CancelDelay(key K) {
	if state := q.keys[key]; state != nil {
		q.timer.Cancel(&state.timer)
		q.forgetIfIdle(state)
	}
}

// Done frees the key's worker after a success, which resets its backoff.
func (q *WorkQueue[K]) Done(key K) {
	state := q.stateOf(key)
	state.failures = 0
	q.release(state)
}

// Retry frees the key's worker after an error, and queues the key again later.
func (q *WorkQueue[K]) Retry(key K) {
	state := q.stateOf(key)
	state.failures++
	delay := q.retry.Backoff.After(int(state.failures))
	if now := q.engine.now; q.retry.Shared != nil {
		delay = max(delay, q.retry.Shared.Reserve(now).Sub(now))
	}
	q.addAfter(state, delay)
	q.release(state)
}

func (q *WorkQueue[K]) release(state *keyState[K]) {
	state.processing = false
	if state.dirty {
		q.ready.Push(state)
	}
	q.forgetIfIdle(state)
	q.idle++
	q.dispatch()
}

// forgetIfIdle drops a key that has nothing to remember, so memory follows the live keys.
func (q *WorkQueue[K]) forgetIfIdle(state *keyState[K]) {
	if !state.dirty && !state.processing && !q.timer.Pending(state.timer) {
		delete(q.keys, state.key)
		q.spare = append(q.spare, state)
	}
}

// dispatch loops instead of recursing, since work may finish at once.
func (q *WorkQueue[K]) dispatch() {
	if q.dispatching {
		return
	}
	q.dispatching = true
	for q.idle > 0 && q.ready.Len() > 0 {
		state := q.ready.Pop()
		state.dirty = false
		state.processing = true
		q.idle--
		q.work(state.key)
	}
	q.dispatching = false
}
