// Package scheduler is kube-scheduler's use of time: its queue, its loop, and
// the bindings and patches that spend its tokens. Package decide picks the nodes.
package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/prefetch"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Scheduler is the actor.
type Scheduler struct {
	apiserver.Env
	config  scenario.Scheduler
	backoff engine.Backoff
	client  *apiserver.Client
	cache   *decide.Cache
	pods    state.Column[state.Pod, entry]
	queue   queue
	parking parking
	depths  depths

	// version counts the changes to the cache. A pod that has failed against one
	// version would fail against it again.
	version int

	loop
	bind   *apiserver.Call[binding]
	claims claims
	pinned pinned
	volumeBinder
	setbacks
	permits
	preemptor
	explainer
	ungate *engine.Action[ticket]
	legacy *legacy // nil in the current model
}

// entry is what the scheduler knows of a pod.
type entry struct {
	decide.Resident
	decider *decide.Decider
	// template is the pod's class before any of its claims has a node.
	template *cluster.Class
	claims   []state.ClaimRef
	place    place
	// confirmed is set once the watch has shown the pod bound.
	confirmed bool
	// ticket changes with each move, which voids what the queues and timers still hold.
	ticket uint32

	arrival  uint64 // its turn in the queue, among pods of its priority
	failures int
	errors   int // in a row
	failedAt engine.Time
	// failedVersion is the cache's version at the last failure.
	failedVersion int
	diagnosis     *decide.Diagnosis
	patched       *decide.Diagnosis // the message in the pod's status
	parkedIndex   int

	strikes, evictions strikes
	evictedAt          engine.Time // when it last took victims
	group              *group
	// In binding: how many claims are handed over, and the poll of their volumes.
	selected     int
	pollingSince engine.Time
	timer        engine.Event
}

// Start adds the scheduler to a run. The state, which the profiles' plugins read, holds no pods yet.
func Start(env apiserver.Env, sc *scenario.Scenario, pace profile.Pace, state *cluster.State, profiles []profile.Profile, templates []*cluster.Template) *Scheduler {
	config := sc.Scheduler
	s := &Scheduler{Env: env, config: config, backoff: pace.Backoff}
	s.client = env.API.Client(record.Limit{Name: record.SchedulerLimit, QPS: pace.QPS, Burst: pace.Burst})
	percentage := *cmp.Or(config.PercentageOfNodesToScore, new(0))
	if config.Model == scenario.ModelLegacy {
		percentage = 100
		s.startLegacy()
	}
	unequal := slices.ContainsFunc(templates, func(t *cluster.Template) bool { return t.Priority != templates[0].Priority })
	s.cache = decide.NewCache(state, profiles, decide.Config{
		Percentage: percentage, Ties: config.Ties, Draws: env.Draws.Name("ties"),
	}, unequal)
	// Not Driving: the gates of victims' replacements would keep a hopeless preemptor going for ever.
	s.ungate = engine.NewAction(env.Engine, func(t ticket) {
		if e := s.redeem(t); e != nil {
			s.Waits.Explain(e.Ref, nil)
			s.enqueue(e)
		}
	})
	s.startPreemptor()
	s.depths.register(env.Timeline)
	s.startParking()
	s.startLoop()
	s.startBinding()
	s.startClaims(sc.Storage.Reserve)
	s.startVolumeBinder()
	s.startSetbacks()
	s.startPermits(profiles[0].Permits)
	env.API.WatchPods("scheduler", apiserver.PodCreated|apiserver.PodBound|apiserver.PodFinished|apiserver.PodDeleting|apiserver.PodDeleted, s.podChanged)
	env.API.OnPodPrefetch(s.pods.Prefetch)
	env.API.OnNodePrefetch(func(node cluster.NodeID) { prefetch.Slice(state.Cells().Of(node)) })
	env.API.WatchNodes("scheduler", s.nodesChanged)
	return s
}

func (s *Scheduler) nodesChanged(ev apiserver.NodeEvent) {
	for _, node := range ev.Nodes {
		s.cache.SetStatus(node, ev.Apply(s.cache.Status(node)))
		s.nodeChanged(node)
	}
	s.opened()
	switch {
	case ev.Status == cluster.Absent:
		s.cache.NodesJoined()
		s.wake(plugins.NodeJoined)
	case !ev.On:
		s.wake(plugins.NodeChanged)
	}
}

func (s *Scheduler) podChanged(ev apiserver.PodEvent) {
	switch e := s.pods.Get(ev.Pod); {
	case ev.Change == apiserver.PodCreated:
		s.podCreated(ev)
	case e == nil: // it finished, and so was dropped before its deletion
	case ev.Change == apiserver.PodBound:
		if e.confirmed = true; e.Node == cluster.NoNode {
			s.assume(e, ev.Node, ev.Devices)
			e.Started = e.Started.Add(-s.API.PodSpec(ev.Pod).Age)
		}
		s.progressed()
		s.wake(plugins.PodPlaced)
	case ev.Change == apiserver.PodDeleting:
		s.cache.SetTerminating(&e.Resident)
		s.changed()
	default:
		if e.Preempted {
			s.progressed()
		} else if e.Node != cluster.NoNode {
			s.opened()
		}
		for _, claim := range e.claims {
			s.claims.edit(claim, func(v *claimView) { v.users = slices.DeleteFunc(v.users, func(user *entry) bool { return user == e }) })
		}
		s.move(e, elsewhere)
		s.pods.Drop(ev.Pod)
		s.renominate(e, cluster.NoNode)
		s.forget(e)
		s.leaveGroup(e)
	}
}

func (s *Scheduler) podCreated(ev apiserver.PodEvent) {
	e, spec := s.pods.Reset(ev.Pod), s.API.PodSpec(ev.Pod)
	e.Resident = decide.Resident{
		Pod: plugins.Pod{Class: spec.Class, Draws: spec.Draws, Set: ev.Set, Gang: spec.Gang}, Ref: ev.Pod, Node: cluster.NoNode, Nominated: cluster.NoNode,
	}
	e.template, e.claims, e.decider = spec.Class, s.API.PodClaims(ev.Pod), s.cache.DeciderFor(&e.Pod)
	if spec.Daemon {
		e.Only = &spec.Home
	}
	for _, claim := range e.claims {
		s.claims.edit(claim, func(v *claimView) { v.users = append(v.users, e) })
	}
	switch {
	case ev.Phase.Finished():
	case e.NamedNode != nil || ev.Node != cluster.NoNode: // its binding is the next thing that the watch shows
	case e.decider == nil:
		s.Waits.Wait(e.Ref, record.StageQueue, record.CauseConstraints)
		s.Waits.Explain(e.Ref, setback(fmt.Sprintf("there is no scheduler named %q", e.Spec.SchedulerName)))
	case e.decider.Gates && len(e.Spec.SchedulingGates) > 0:
		s.Waits.Wait(e.Ref, record.StageQueue, record.CauseWorkloadPolicy)
		if s.Waits.Explain(e.Ref, setback("SchedulingGated")); e.GatedFor >= 0 {
			s.ungate.At(max(s.Engine.Now(), ev.At.Add(e.GatedFor)), s.move(e, elsewhere))
		}
	default:
		s.enqueue(e)
	}
}

// assume counts a pod on its node at once, long before its binding is through.
func (s *Scheduler) assume(e *entry, node cluster.NodeID, devices cluster.Devices) {
	if e.Nominated != node {
		s.renominate(e, cluster.NoNode)
	}
	s.cache.Place(&e.Resident, node, devices, s.Engine.Now())
	s.reserveVolumes(e)
	s.changed()
}

// forget takes a pod off its node, if it has one.
func (s *Scheduler) forget(e *entry) {
	if e.Node == cluster.NoNode {
		return
	}
	s.cache.Unplace(&e.Resident)
	s.unreserveUnsent(e)
	s.changed()
	s.wake(plugins.PodRemoved)
}

func (s *Scheduler) nodeChanged(node cluster.NodeID) {
	s.cache.NodeChanged(node)
	s.changed()
}

// changed notes that a pod that failed before might not fail now.
func (s *Scheduler) changed() {
	s.version++
	s.rouseDormant()
}

// Check recounts the cache from the pods that the scheduler knows.
func (s *Scheduler) Check() error {
	recount := cluster.NewState(s.cache.Resources(), s.cache.Nodes())
	for _, e := range s.pods.All() {
		if e.Node != cluster.NoNode {
			recount.Add(e.Node, e.Class, e.Devices)
		}
	}
	return state.Matches(&s.cache.View, &recount.View)
}
