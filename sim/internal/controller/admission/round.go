package admission

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
)

const (
	// A policy may poll for a day and more. After this many calls in vain, it no longer keeps a run going by itself.
	mostIdleCalls = 1_000_000
	// A policy that evicts one Job this often in one instant will never let time pass.
	mostEvictionsAtOnce = 100
)

// rounds is when the policy is called.
type rounds struct {
	afterChange, onRequest *engine.Action[struct{}]
	requested              engine.Event
	// idleCalls counts the calls on request since the last change.
	idleCalls int
}

func (g *gate) startRounds() {
	g.afterChange = engine.NewAction(g.Engine, func(struct{}) {
		g.idleCalls = 0
		g.runRound()
	}, engine.Late)
	g.onRequest = engine.NewAction(g.Engine, func(struct{}) {
		g.idleCalls++
		g.runRound()
	}, engine.Late, engine.Background)
	g.Engine.KeepAlive(func() bool {
		return g.onRequest.HasPending() && g.waiting.waiting > 0 && g.idleCalls < mostIdleCalls
	})
}

// bookRound waits for the end of the instant, so that the policy sees all of its changes together.
func (g *gate) bookRound() {
	if !g.afterChange.HasPending() {
		g.afterChange.After(0, struct{}{})
	}
}

func (g *gate) runRound() {
	g.followCapacity()
	g.arrived = slices.DeleteFunc(g.arrived, func(job *plugins.Job) bool { return !job.IsWaiting })
	g.policy.Admit(round{g})
	g.arrived = nil
	g.noteShortages()
}

// round is the gate as the policy may use it.
type round struct{ g *gate }

func (r round) Now() time.Duration              { return time.Duration(r.g.Engine.Now()) }
func (r round) Arrived() []*plugins.Job         { return r.g.arrived }
func (r round) Waiting() iter.Seq[*plugins.Job] { return r.g.waiting.all() }
func (r round) Running() []*plugins.Job         { return r.g.running }
func (r round) Capacity() cluster.Amounts       { return r.g.capacity }
func (r round) Free() cluster.Amounts           { return r.g.free }

func (r round) Admit(shown *plugins.Job) {
	if !shown.IsWaiting {
		r.g.blame("admitted the Job %s, which was not waiting", shown.Name)
		return
	}
	j := r.g.byUID[shown.UID]
	r.g.hold(j)
	// This can only fail if the Job has been suspended or deleted, of which a watch is about to tell.
	_ = r.g.API.Direct().AdmitJob(j.ref, state.Grant{Pods: j.Parallelism})
}

func (r round) Evict(shown *plugins.Job) {
	j := r.g.byUID[shown.UID]
	if j == nil || j.shown != shown || !j.isRunning {
		r.g.blame("evicted the Job %s, which was not running", shown.Name)
		return
	}
	if now := r.g.Engine.Now(); j.lastEvicted != now {
		j.lastEvicted = now
		j.evictionsThen = 0
	}
	j.evictionsThen++
	if j.evictionsThen > mostEvictionsAtOnce {
		r.g.blame("evicted the Job %s %d times while no time passed", shown.Name, mostEvictionsAtOnce)
	}
	r.g.release(j)
	_ = r.g.API.Direct().EvictJob(j.ref) // It can only fail as AdmitJob can, or if the Job has just finished.
}

func (r round) Explain(shown *plugins.Job, reason string) {
	if shown.IsWaiting {
		r.g.byUID[shown.UID].reason = reason
	}
}

func (r round) CallAt(at time.Duration) {
	r.g.onRequest.Cancel(&r.g.requested)
	switch {
	case at <= r.Now():
		r.g.blame("asked to be called at %v, which is not later", at)
	case at != plugins.Forever:
		r.g.requested = r.g.onRequest.At(engine.Time(at), struct{}{})
	}
}

// blame stops the run for a fault of the plugin's.
func (g *gate) blame(format string, args ...any) {
	g.Engine.Fail(fmt.Errorf("plugin %s %s, at %v", g.config.Policy, fmt.Sprintf(format, args...), time.Duration(g.Engine.Now())))
}
