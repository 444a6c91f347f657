package apiserver

import (
	"slices"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// Client is one user of the API, with its own token bucket.
type Client struct {
	bucket engine.Bucket
	sent   int64
}

// NewClient returns a client that the timeline does not show.
func NewClient(qps float64, burst int) Client { return Client{bucket: engine.NewBucket(qps, burst)} }

// Client returns a client whose calls and tokens the timeline shows.
func (s *Server) Client(limit record.Limit) *Client {
	c := new(NewClient(limit.QPS, limit.Burst))
	s.limits = append(s.limits, limit)
	s.timeline.Rate(record.Calls(limit.Name), &c.sent)
	s.timeline.Instant(record.Tokens(limit.Name), c.bucket.Tokens)
	return c
}

// Take spends a token on something other than a call, and returns when that may go ahead.
func (c *Client) Take(now engine.Time) engine.Time {
	c.sent++
	return c.bucket.Reserve(now)
}

// Route describes one kind of call, whose requests are of type T. Each function may be nil.
type Route[T any] struct {
	// Name keys the call's random latencies.
	Name string
	// Op is what the call does. OpOf replaces it where that depends on the request.
	Op   Op
	OpOf func(T) Op
	// Before lists the calls that go just before it, and change nothing that the model keeps. They take their
	// tokens and their time with it, so that they cost no events.
	Before func(T) []Op
	// Throttled runs on the caller's side if it has to wait for its token.
	Throttled func(T)
	// Sent runs on the caller's side once it has its token.
	Sent func(T)
	// Queued follows Sent if the server has a capacity. What it returns runs once the call has had its turn.
	Queued func(T) (resume func())
	// Serve runs in the server, after the latency.
	Serve func(*Store, T) error
	// Done runs on the caller's side with the answer.
	Done func(T, error)
}

// Call sends requests along a Route.
type Call[T any] struct {
	Route[T]
	server  *Server
	latency delay
	granted *engine.Action[throttled[T]]
	arrived *engine.Action[T]
}

type throttled[T any] struct {
	client  *Client
	calls   int
	request T
}

// NewCall prepares a Route for use.
func NewCall[T any](s *Server, route Route[T]) *Call[T] {
	c := &Call[T]{Route: route, server: s, latency: newDelay(&s.config.Latency, s.draws.Name(route.Name))}
	c.granted = engine.NewAction(s.engine, func(t throttled[T]) { c.transmit(t.client, t.calls, t.request) })
	c.arrived = engine.NewAction(s.engine, c.serve)
	return c
}

// Send starts a call, which first waits its turn for one of the client's tokens.
func (c *Call[T]) Send(client *Client, request T) {
	now := c.server.engine.Now()
	calls := 1
	if c.Before != nil {
		calls += len(c.Before(request))
	}
	token := now
	for range calls {
		token = client.bucket.Reserve(now)
	}
	if token > now && c.Throttled != nil {
		c.Throttled(request)
	}
	switch {
	case c.server.queue != nil:
		c.sendThroughQueue(token, client, calls, request)
	case token > now:
		c.granted.At(token, throttled[T]{client, calls, request})
	default:
		c.transmit(client, calls, request)
	}
}

func (c *Call[T]) transmit(client *Client, calls int, request T) {
	client.sent += int64(calls)
	c.server.meter.count(c.server.engine.Now(), calls)
	if c.Sent != nil {
		c.Sent(request)
	}
	c.arrived.At(c.server.arrival(&c.latency, calls), request)
}

// arrival returns when the last of some calls in a row reaches the store, if the first leaves now.
func (s *Server) arrival(latency *delay, calls int) engine.Time {
	at := s.engine.Now()
	for range calls {
		if latency.constant && len(s.store.faults) == 0 {
			at = at.Add(latency.fixed)
		} else {
			at = at.Add(s.latency(latency))
		}
	}
	return at
}

func (c *Call[T]) serve(request T) {
	var err error
	if len(c.server.store.faults) > 0 && (slices.ContainsFunc(c.before(request), c.server.fails) || c.server.fails(c.op(request))) {
		err = ErrUnavailable
	} else if c.Serve != nil {
		err = c.Serve(&c.server.store, request)
	}
	if c.server.transcript != nil {
		for _, op := range c.before(request) {
			c.server.transcribeCall(c.Name, op, nil)
		}
		c.server.transcribeCall(c.Name, c.op(request), err)
	}
	if c.Done != nil {
		c.Done(request, err)
	}
}

func (c *Call[T]) op(request T) Op {
	if c.OpOf != nil {
		return c.OpOf(request)
	}
	return c.Op
}

func (c *Call[T]) before(request T) []Op {
	if c.Before == nil {
		return nil
	}
	return c.Before(request)
}
