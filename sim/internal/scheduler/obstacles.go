package scheduler

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/interpodaffinity"
	"github.com/ksim/ksim/sim/plugins/nodeports"
	"github.com/ksim/ksim/sim/plugins/nodevolumelimits"
	"github.com/ksim/ksim/sim/plugins/podtopologyspread"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// analyst finds what is really in the way of a pod that fits nowhere. That is only for the ledger:
// the real scheduler does none of it, and no decision depends on it.
type analyst struct {
	// Where an autoscaler adds nodes, it says why it added none.
	autoscaler scenario.AutoscalerKind
	// replicas counts the placed pods of sets.
	replicas int64
	// perUnit turns an amount of each resource into a size for the ledger.
	perUnit []float64
	// requested adds up the placed pods, but for those that wait for their gang. requesters counts those that ask for each resource.
	requested, requesters cluster.Amounts
	// atLastSmall is what was requested of each resource when a pod was last placed that asks for no more than the mean.
	atLastSmall cluster.Amounts
	// usedGangSize is the size of the gang if the last holdup depended on that, and otherwise 0.
	usedGangSize int

	// The rest is worked out when it is first needed, and dropped when a node changes.
	statusVersion int
	allocatable   cluster.Amounts
	reaches       map[*cluster.Template]*reach
}

// reach is the nodes that a template's pods could use if they were empty.
type reach struct {
	// largest has the most that one of them has of each resource. It is nil if there is none, and why then says why.
	largest cluster.Amounts
	why     holdup
	// isWholeCluster is set if they are all the nodes that work, so that what is free in all is free for these pods.
	isWholeCluster bool
}

// holdup is a cause with its obstacle.
type holdup struct {
	cause    record.Cause
	obstacle record.Obstacle
}

func (s *Scheduler) startAnalyst(autoscaler scenario.AutoscalerKind) {
	// A node's worth of any resource has this size.
	const wholeNode = 1 << 16
	n := len(s.cache.Resources())
	largest := make(cluster.Amounts, n)
	for _, node := range s.cache.Nodes() {
		raise(largest, node.Allocatable)
	}
	s.analyst = analyst{
		autoscaler:  autoscaler,
		requested:   make(cluster.Amounts, n),
		requesters:  make(cluster.Amounts, n),
		atLastSmall: make(cluster.Amounts, n),
	}
	for _, amount := range largest {
		perUnit := 0.0
		if amount > 0 {
			perUnit = wholeNode / float64(amount)
		}
		s.analyst.perUnit = append(s.analyst.perUnit, perUnit)
	}
}

func raise(amounts, to cluster.Amounts) {
	for r, amount := range to {
		amounts[r] = max(amounts[r], amount)
	}
}

// takeRoom notes that a pod is counted on a node. One that names its node may be larger than any.
func (s *Scheduler) takeRoom(p *podState) {
	const largestSize = 1 << 30
	a := &s.analyst
	a.count(p, 1)
	size := 1.0
	for r, request := range p.Requests {
		if request == 0 {
			continue
		}
		if scaled := float64(request) * a.perUnit[r]; scaled > size {
			size = scaled
		}
		if request*a.requesters[r] <= a.requested[r] {
			a.atLastSmall[r] = a.requested[r]
		}
	}
	s.Waits.TakeRoom(p.Ref, int32(min(size, largestSize)), s.API.PodSpec(p.Ref).Duration == state.RunsForever)
}

func (s *Scheduler) leaveRoom(p *podState) {
	s.analyst.count(p, -1)
	s.Waits.LeaveRoom(p.Ref)
}

func (a *analyst) count(p *podState, sign int64) {
	if p.Set != 0 {
		a.replicas += sign
	}
	for r, request := range p.Requests {
		if request > 0 {
			a.requested[r] += sign * request
			a.requesters[r] += sign
		}
	}
}

func (s *Scheduler) charge(p *podState, stage record.Stage, h holdup) {
	s.Waits.WaitOn(p.Ref, stage, h.cause, h.obstacle)
}

// holdupOf says what a failed decision is charged to.
func (s *Scheduler) holdupOf(p *podState, diagnosis *decide.Diagnosis) holdup {
	s.analyst.usedGangSize = 0
	found := holdup{cause: diagnosis.Cause}
	switch {
	case diagnosis.Cause == record.CauseConstraints:
		found.obstacle = brokenRule(diagnosis)
		if found.obstacle != record.NoObstacle || s.analyst.autoscaler == scenario.Karpenter { // Its nodes have no shape yet.
			break
		}
		if r := s.reachOf(p.Template); r.largest == nil {
			found = r.why
		}
	case diagnosis.Cause == record.CauseNodeCapacity && s.analyst.autoscaler == scenario.NoAutoscaler:
		found.obstacle = s.lackOfRoom(p, diagnosis)
	}
	return found
}

// brokenRule goes by the node that passed the most filters.
func brokenRule(diagnosis *decide.Diagnosis) record.Obstacle {
	switch filter, reason := diagnosis.LastConstraint(); {
	case filter == interpodaffinity.Name && reason.Wakes == plugins.PodRemoved: // Another pod is in the way.
		return record.ObstacleAntiAffinity
	case filter == interpodaffinity.Name:
		return record.ObstaclePodAffinity
	case filter == podtopologyspread.Name:
		return record.ObstacleSpread
	case filter == nodeports.Name:
		return record.ObstacleHostPort
	}
	return record.NoObstacle
}

func (s *Scheduler) lackOfRoom(p *podState, diagnosis *decide.Diagnosis) record.Obstacle {
	within := s.reachOf(p.Template)
	for r, amount := range within.largest {
		if p.Requests[r] > amount {
			return record.ObstacleTooLarge
		}
	}
	if diagnosis.Names(nodevolumelimits.Name) {
		return record.ObstacleAttachLimit
	}
	// The scarce resource is the one of which the fewest such pods would fit in what is free.
	a := &s.analyst
	scarce, fewest := cluster.Pods, int64(-1)
	for r, request := range p.Requests {
		if request == 0 {
			continue
		}
		if pods := max(0, a.allocatable[r]-a.requested[r]) / request; fewest < 0 || pods < fewest {
			scarce, fewest = cluster.Resource(r), pods
		}
	}
	// Every full cluster has scraps left, which add up. Packing helps only if a fifth is free between smaller
	// pods, and was so when they were placed: pods that filled the cluster had no choice of node.
	isMuchFree := max(a.requested[scarce], a.atLastSmall[scarce]) <= a.allocatable[scarce]/5*4
	areOthersSmaller := 3*a.requested[scarce] < 2*a.requesters[scarce]*p.Requests[scarce]
	if fewest <= 0 || !isMuchFree || !areOthersSmaller || !within.isWholeCluster {
		return record.NoObstacle
	}
	if p.group != nil {
		a.usedGangSize = len(p.group.members)
	}
	switch {
	// A gang gathers its nodes one by one, so it gains from room for some of its pods, provided that it can fit at all.
	case int64(a.usedGangSize) > a.allocatable[scarce]/p.Requests[scarce]:
		return record.NoObstacle
	case scarce == cluster.GPU:
		return record.ObstacleGPUFragmentation
	case 2*a.replicas > a.requesters[cluster.Pods]:
		return record.ObstacleFragmentationByReplicas
	}
	return record.ObstacleFragmentation
}

func (s *Scheduler) reachOf(t *cluster.Template) *reach {
	a := &s.analyst
	if a.reaches == nil || a.statusVersion != s.cache.StatusVersion() {
		a.statusVersion = s.cache.StatusVersion()
		a.reaches = map[*cluster.Template]*reach{}
		a.allocatable = make(cluster.Amounts, len(a.requested))
		for id, node := range s.cache.Nodes() {
			if s.cache.Status(cluster.NodeID(id)) == 0 {
				for r, amount := range node.Allocatable {
					a.allocatable[r] += amount
				}
			}
		}
	}
	if a.reaches[t] == nil {
		a.reaches[t] = s.findReach(t)
	}
	return a.reaches[t]
}

// findReach puts each node to a series of tests. If none passes them all, the one that got furthest gives the reason.
func (s *Scheduler) findReach(t *cluster.Template) *reach {
	failures := []holdup{
		{record.CauseConstraints, record.ObstacleSelector},
		{record.CauseConstraints, record.ObstacleGPUModel},
		{record.CauseConstraints, record.ObstacleTaint},
		{record.CauseNodeFailure, record.NoObstacle},
		{record.CauseConstraints, record.ObstacleCordon},
	}
	selects := nodematch.Selects(t.Spec)
	barred := nodematch.BarredStatuses(t.Spec)
	found := &reach{isWholeCluster: true}
	furthest := 0
	for id := range s.cache.Nodes() {
		node, status := &s.cache.Nodes()[id], s.cache.Status(cluster.NodeID(id))
		if status&cluster.Absent != 0 && s.analyst.autoscaler == scenario.NoAutoscaler {
			continue
		}
		failed := slices.Index([]bool{
			selects(node), nodematch.AcceptsModel(t, node), !nodematch.Repels(node.Taints, t.Spec),
			status&barred&cluster.Unreachable == 0, status&barred == 0,
		}, false)
		if failed >= 0 {
			furthest = max(furthest, failed)
			found.isWholeCluster = found.isWholeCluster && status != 0
			continue
		}
		if found.largest == nil {
			found.largest = make(cluster.Amounts, len(node.Allocatable))
		}
		raise(found.largest, node.Allocatable)
	}
	found.why = failures[furthest]
	return found
}
