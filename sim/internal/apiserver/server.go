// Package apiserver is the actors' only channel. They write with calls, which wait
// for a token and then for the server, and they learn of changes from watches, late.
package apiserver

import (
	"errors"
	"io"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// The errors that a call can meet.
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	// ErrUnavailable comes from an api_errors event.
	ErrUnavailable = errors.New("unavailable")
)

// Env is what every actor is given.
type Env struct {
	Engine   *engine.Engine
	API      *Server
	Waits    *waits.Ledger
	Timeline *timeline.Sampler
	// Draws is the run's root key. Each consumer derives its own from it by name.
	Draws engine.Key
	// Columns is where an actor makes the columns for its notes on objects.
	Columns state.AllColumns
	// Measured is the interval that metrics cover. CutOff is set if the run has an until, and so may end amid its work.
	Measured timeline.Window
	CutOff   bool
}

// Server is the API server.
type Server struct {
	engine   *engine.Engine
	timeline *timeline.Sampler
	config   scenario.API
	draws    engine.Key
	failures engine.Stream
	store    Store
	limits   []record.Limit
	waits    *waits.Ledger
	meter    meter
	// queue is nil unless the server has a capacity.
	queue *queue
	// transcript is nil unless a test asks for one.
	transcript io.Writer
}

// Store is the server's side of a call: the operations on the true state.
type Store struct {
	engine        *engine.Engine
	cluster       *state.Cluster
	auditor       Auditor
	quotas        Quotas // It is nil if the run has none.
	followers     []func(state.PodRef, *state.Pod, PodChange)
	jobFollowers  []func(state.JobRef, *state.Job, JobChange)
	setFollowers  []func(SetEvent)
	nodeFollowers []func(cluster.NodeID)
	pods          *feed[PodEvent]
	claims        *feed[ClaimEvent]
	disks         *feed[DiskReport]
	jobs          *feed[JobEvent]
	nodes         *feed[NodeEvent]
	sets          *feed[SetEvent]

	jobNames   map[state.JobKey]state.JobRef
	setObjects map[cluster.SetID]SetEvent
	writtenOff map[cluster.NodeID]bool
	cordons    Holds
	faults     []Fault
	// Outages counts the failures and reboots that keep each node down.
	Outages Holds
}

// Auditor sees each write as it happens. It is how a run is measured, and is not for actors.
type Auditor interface {
	PodChanged(state.PodRef, *state.Pod, PodChange)
	// WorkLost tells that a pod was stopped before its end, with so much work that no checkpoint keeps.
	WorkLost(*state.Pod, time.Duration)
	ClaimChanged(*state.Claim, ClaimChange)
	JobChanged(state.JobRef, *state.Job, JobChange)
}

// New returns a server over the true state.
func New(env Env, config scenario.API, c *state.Cluster, auditor Auditor) *Server {
	s := &Server{engine: env.Engine, timeline: env.Timeline, config: config, draws: env.Draws.Name("api")}
	s.failures = s.draws.Name("failures").Stream()
	s.waits = env.Waits
	s.meter.window = env.Measured
	env.Timeline.Rate(record.APICallRate, &s.meter.total)
	if config.Capacity != nil {
		s.queue = newQueue(env.Engine, *config.Capacity, &s.meter)
	}
	s.store = Store{
		engine:     env.Engine,
		cluster:    c,
		auditor:    auditor,
		jobNames:   map[state.JobKey]state.JobRef{},
		setObjects: map[cluster.SetID]SetEvent{},
		writtenOff: map[cluster.NodeID]bool{},
		cordons:    Holds{},
		Outages:    Holds{},
	}
	s.store.jobs = newFeed[JobEvent](s, "jobs")
	s.store.nodes = newFeed[NodeEvent](s, "nodes")
	s.store.sets = newFeed[SetEvent](s, "sets")
	s.store.pods = newFeed[PodEvent](s, "pods")
	s.store.claims = newFeed[ClaimEvent](s, "claims")
	s.store.disks = newFeed[DiskReport](s, "disks")
	return s
}

// Direct returns the store with no token or latency in the way. It is for the outside world, for actors whose
// calls are not modelled or are part of their own times, and for wanting a pod, which is no call at all.
func (s *Server) Direct() *Store { return &s.store }

// Limits lists the token buckets that have columns in the timeline.
func (s *Server) Limits() []record.Limit { return s.limits }

// delay draws from a configured latency.
type delay struct {
	dist     *scenario.Dist[time.Duration]
	fixed    time.Duration
	constant bool
	draws    engine.Stream
}

func newDelay(dist *scenario.Dist[time.Duration], key engine.Key) delay {
	fixed, constant := dist.Constant()
	return delay{dist, fixed, constant, key.Stream()}
}

func (d *delay) next() time.Duration {
	if d.constant {
		return d.fixed
	}
	return d.dist.Quantile(d.draws.Uniform())
}
