// Package scheduler is kube-scheduler's use of time: its queue, its loop, and
// the bindings and patches that spend its tokens. Package decide picks the nodes.
//
// Follows pkg/scheduler, v1.37.
package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/progress"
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
	pods    *state.Column[state.Pod, podState]

	cache *decide.Cache
	// cacheVersion counts the changes to the cache. A pod that has failed against one
	// version would fail against it again.
	cacheVersion int
	claims       claimCache

	queue         queue
	unschedulable unschedulablePods
	cohorts       cohorts
	cycle         schedulingCycle
	permits       permits
	volumes       volumeBinder
	preemptor     preemptor
	retries       retries
	explainer     explainer
	analyst       analyst
	renewal       renewal
	legacy        *legacy      // nil in the current model
	rescheduler   *rescheduler // nil unless a plugin is one
	// owners has the kind of each Deployment, StatefulSet and DaemonSet.
	owners map[cluster.SetID]scenario.Kind

	bind *apiserver.Call[binding]
	// asyncPatch is a status patch that nothing waits for.
	asyncPatch *apiserver.Call[struct{}]
}

// podState is what the scheduler knows of a pod.
type podState struct {
	decide.PodInfo
	decider *decide.Decider
	// created is the pod's class before any of its claims has a node or a volume.
	created  *cluster.Class
	claims   []state.ClaimRef
	location location
	// confirmed is set once the watch has shown the pod bound.
	confirmed bool
	// evicted is set once the rescheduler has asked for the pod's eviction.
	evicted bool
	// awaitsProtection is set if its last search for victims met a protection that will end.
	awaitsProtection bool
	// generation rises with each move to another location. See podHandle.
	generation uint32

	arrival             uint64 // its turn in the queue, among pods of its priority
	failures            int    // the decisions that found no node
	consecutiveErrors   int
	createdAt, failedAt engine.Time
	// triedVersion is the cache's version at the last decision.
	triedVersion       int
	diagnosis          *decide.Diagnosis
	patched            *decide.Diagnosis // the message in the pod's status
	unschedulableIndex int               // in its eventGroup

	// While a pod is in a cohort, its member has the news of it, and its location is that in which it joined.
	cohort *podCohort
	member *member

	retryStreak      progress.Streak // of retries.anyChange
	preemptionStreak progress.Streak // of retries.lastingChange
	preemptedAt      engine.Time     // when it last took victims
	group            *permitGroup
	indexInGroup     int

	// These serve the binding of its volumes.
	nextClaim    int // how many of its claims have had their turn
	pollingSince engine.Time
	volumePoll   engine.Event
}

// Start adds the scheduler to a run. The state, which the profiles' plugins read, holds no pods yet.
func Start(
	env apiserver.Env, sc *scenario.Scenario, pace profile.Pace,
	nodes *cluster.State, profiles []profile.Profile, templates []*cluster.Template,
) *Scheduler {
	s := &Scheduler{Env: env, config: sc.Scheduler, backoff: pace.Backoff, pods: state.NewColumn[podState](env.Columns.Pods)}
	s.client = env.API.Client(record.Limit{Name: record.SchedulerLimit, QPS: pace.QPS, Burst: pace.Burst})
	search := decide.Config{Ties: s.config.Ties, Draws: env.Draws.Name("ties")}
	if percentage := s.config.PercentageOfNodesToScore; percentage != nil {
		search.Percentage = *percentage
	}
	if s.config.Model == scenario.ModelLegacy {
		search.Percentage = 100
		s.startLegacy()
	}
	prioritiesDiffer := slices.ContainsFunc(templates, func(t *cluster.Template) bool {
		return t.Priority != templates[0].Priority
	})
	s.cache = decide.NewCache(nodes, profiles, search, prioritiesDiffer)

	s.startAnalyst(sc.AutoscalerKind())
	s.startPreemptor()
	s.startQueue()
	s.startUnschedulablePods()
	s.startCohorts()
	s.startCycle()
	s.startBinding()
	s.startClaims(sc.Storage.Reserve)
	s.startVolumeBinder()
	s.startRetries()
	s.startPermits(profiles[0].Permits)
	s.startExtensions(profiles)

	const podChanges = apiserver.PodCreated | apiserver.PodBound | apiserver.PodFinished |
		apiserver.PodDeleting | apiserver.PodDeleted
	env.API.WatchPods("scheduler", podChanges, s.podChanged)
	env.Columns.Nodes.AddView(&nodes.View)
	env.API.WatchNodes("scheduler", s.nodesChanged)
	return s
}

// assume counts a pod on its node at once, long before its binding is through.
func (s *Scheduler) assume(p *podState, node cluster.NodeID, devices cluster.Devices) {
	if p.Nominated != node {
		s.nominate(p, cluster.NoNode)
	}
	s.cache.AddPod(&p.PodInfo, node, devices, s.Engine.Now())
	s.takeRoom(p)
	s.reserveVolumes(p)
	s.cacheChanged()
}

// forget takes a pod off its node, if it has one.
func (s *Scheduler) forget(p *podState) {
	if p.Node == cluster.NoNode {
		return
	}
	s.cache.RemovePod(&p.PodInfo)
	s.leaveRoom(p)
	s.releaseClaims(p)
	s.cacheChanged()
	s.requeueOn(plugins.PodRemoved)
}

func (s *Scheduler) nodeChanged(node cluster.NodeID) {
	s.cache.NodeChanged(node)
	s.cacheChanged()
}

// cacheChanged notes that a pod that failed before might not fail now.
func (s *Scheduler) cacheChanged() {
	s.circumstancesChanged()
	s.cacheVersion++
	s.resumeFlushes()
	if s.rescheduler != nil {
		s.rescheduler.wake()
	}
}

// Warnings names what did not go as the scenario meant it to.
func (s *Scheduler) Warnings(*record.Result) []string {
	return append(s.rescheduler.warnings(), s.permits.warnings()...)
}

// Check recounts the cache from the pods that the scheduler knows.
func (s *Scheduler) Check() error {
	recount := cluster.NewState(s.cache.Resources(), s.cache.Nodes())
	for _, p := range s.pods.All() {
		if p.Node != cluster.NoNode {
			recount.Add(p.Node, p.Class, p.Devices)
		}
	}
	return state.Matches(&s.cache.View, &recount.View)
}
