// Package apitest gives tests an API server with no actor on it.
package apitest

import (
	"errors"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

// Latency is that of every call, and WatchDelay that of every watch event.
const (
	Latency    = 10 * time.Millisecond
	WatchDelay = 3 * time.Millisecond
)

// Rig is an API server over two empty nodes, a and b, and a slot c that is absent.
type Rig struct {
	apiserver.Env
	Cluster *state.Cluster
	t       *testing.T
}

// New returns a rig at time 0.
func New(t *testing.T) *Rig { return WithCapacity(t, nil) }

// WithCapacity is New for a server that takes only so many calls a second, unless that is nil.
func WithCapacity(t *testing.T, capacity *float64) *Rig {
	has := cluster.Amounts{4000, 1 << 30, 110, 0}
	nodes := []cluster.Node{{Name: "a", Allocatable: has}, {Name: "b", Allocatable: has}, {Name: "c", Allocatable: has}}
	nodes[2].Initial = cluster.Absent
	r := &Rig{Cluster: state.New(cluster.NewResources(), nodes), t: t}
	r.Engine = engine.New()
	r.Columns = r.Cluster.Columns()
	r.Timeline = timeline.New(r.Engine, 10)
	r.Waits = waits.New(r.Engine, r.Timeline, r.Columns.Pods)
	config := scenario.API{Latency: scenario.Fixed(Latency), WatchDelay: scenario.Fixed(WatchDelay), Capacity: capacity}
	r.Measured = timeline.Window{To: engine.Forever}
	r.API = apiserver.New(r.Env, config, r.Cluster, noAudit{})
	return r
}

// Run plays every event, and then recounts the true state.
func (r *Rig) Run() {
	r.t.Helper()
	if err := errors.Join(r.Engine.Run(r.t.Context(), engine.Forever), r.Cluster.Check()); err != nil {
		r.t.Fatal(err)
	}
}

// At schedules something to do.
func (r *Rig) At(at time.Duration, do func()) {
	engine.NewAction(r.Engine, func(struct{}) { do() }).At(engine.Time(at), struct{}{})
}

// Now returns the time since the start.
func (r *Rig) Now() time.Duration { return r.Engine.Now().Sub(0) }

// CreatePod creates a pod that asks for nothing, and binds it unless node is cluster.NoNode.
func (r *Rig) CreatePod(node cluster.NodeID) state.PodRef {
	r.t.Helper()
	store := r.API.Direct()
	class := &cluster.Class{Template: &cluster.Template{}, Requests: make(cluster.Amounts, 4)}
	ref := store.WantPod(state.PodSpec{Class: class}, r.Engine.Now())
	err := store.CreatePod(ref)
	if err == nil && node != cluster.NoNode {
		err = store.BindPod(ref, node, 0)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return ref
}

type noAudit struct{}

func (noAudit) PodChanged(state.PodRef, *state.Pod, apiserver.PodChange) {}
func (noAudit) WorkLost(*state.Pod, time.Duration)                       {}
func (noAudit) ClaimChanged(*state.Claim, apiserver.ClaimChange)         {}
func (noAudit) JobChanged(state.JobRef, *state.Job, apiserver.JobChange) {}
