package apiserver

import (
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/pqueue"
	"github.com/ksim/ksim/sim/record"
)

// queue holds a server to its capacity. It takes one call in each 1/capacity seconds, from the clients that wait, in turn.
// So a client that asks for less than an equal share gets it all, and the others share the rest equally.
//
// That is the aim of API Priority and Fairness, and not its mechanism: there are no priority levels, seats or rejections.
type queue struct {
	engine *engine.Engine
	meter  *meter
	pace   engine.Bucket
	// later runs the steps of calls.
	later *engine.Action[func()]
	flows map[*Client]*flow
	// turns has the flows with a call that waits. While there is one, the next turn is scheduled.
	turns pqueue.Ring[*flow]
	turn  *engine.Action[struct{}]
}

// flow is one client's side of the queue.
type flow struct {
	waiting pqueue.Ring[waitingCall]
	// stall is nil unless pods or Jobs wait for the client's workers.
	stall *waits.Stall
}

type waitingCall struct {
	// turns is how many it still needs: one for itself, and one for each call of Route.Before.
	turns   int
	proceed func()
}

func newQueue(e *engine.Engine, capacity float64, m *meter) *queue {
	q := &queue{engine: e, meter: m, pace: engine.NewBucket(capacity, 1), flows: map[*Client]*flow{}}
	q.later = engine.NewAction(e, func(step func()) { step() })
	q.turn = engine.NewAction(e, q.takeTurn)
	return q
}

// HoldsUp notes that what waits for a cause waits for a client's workers, and so for the server while those do.
// Workers that also work between their calls are given by their number, and others as 0.
func (s *Server) HoldsUp(client *Client, cause record.Cause, workers int) {
	if s.queue != nil {
		s.queue.flowOf(client).stall = s.waits.StallOf(cause, workers)
	}
}

func (q *queue) flowOf(client *Client) *flow {
	f := q.flows[client]
	if f == nil {
		f = &flow{}
		q.flows[client] = f
	}
	return f
}

func (q *queue) join(f *flow, call waitingCall) {
	f.waiting.Push(call)
	if f.waiting.Len() > 1 {
		return
	}
	q.turns.Push(f)
	if q.turns.Len() == 1 {
		q.scheduleTurn()
	}
}

func (q *queue) scheduleTurn() { q.turn.At(q.pace.Reserve(q.engine.Now()), struct{}{}) }

func (q *queue) takeTurn(struct{}) {
	q.meter.count(q.engine.Now(), 1)
	f := q.turns.Pop()
	call := f.waiting.At(0)
	call.turns--
	if call.turns == 0 {
		f.waiting.Pop().proceed()
	}
	if f.waiting.Len() > 0 {
		q.turns.Push(f)
	}
	if q.turns.Len() > 0 {
		q.scheduleTurn()
	}
}

// sendThroughQueue is the rest of Send, for a server that has a capacity. The call gets its token at a time.
func (c *Call[T]) sendThroughQueue(token engine.Time, client *Client, calls int, request T) {
	q := c.server.queue
	f := q.flowOf(client)
	f.stall.Add(1, 0)
	q.later.At(token, func() {
		client.sent += int64(calls)
		if c.Sent != nil {
			c.Sent(request)
		}
		resume := func() {}
		if c.Queued != nil {
			resume = c.Queued(request)
		}
		f.stall.Add(0, 1)
		q.join(f, waitingCall{calls, func() {
			f.stall.Add(0, -1)
			resume()
			q.later.At(c.server.arrival(&c.latency, calls), func() {
				f.stall.Add(-1, 0)
				c.serve(request)
			})
		}})
	})
}
