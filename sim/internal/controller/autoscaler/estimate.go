package autoscaler

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
)

// Follows pkg/estimator/binpacking_estimator.go.

// estimation packs pods onto new nodes of one group.
type estimation struct {
	*fleet.View
	option
	trial *decide.Trial
	// opened lists the new nodes, and slots those that are left to open.
	opened, slots []cluster.NodeID
	// isLastEmpty is set while the node that was opened last has no pod.
	isLastEmpty bool
	// next is where the search of the opened nodes goes on.
	next int
}

// estimate counts the nodes that a group needs for those of its pods that are old enough, taking the largest first.
func (a *autoscaler) estimate(p prospect, old []*fleet.Pod) option {
	isOld := map[*fleet.Pod]bool{}
	for _, pod := range old {
		isOld[pod] = true
	}
	capacity := a.template(p.group).Allocatable
	size := func(pods similarPods) float64 {
		asked := pods[0].Requests
		return share(asked[cluster.CPU], capacity[cluster.CPU]) + share(asked[cluster.Memory], capacity[cluster.Memory])
	}
	kinds := slices.Clone(p.pods)
	slices.SortStableFunc(kinds, func(x, y similarPods) int { return cmp.Compare(size(y), size(x)) })

	e := estimation{
		View:   a.View,
		option: option{group: p.group},
		trial:  a.BeginTrial(),
		slots:  a.freeSlots(p.group, min(a.roomIn(p.group), a.config.MaxNodesPerScaleUp, len(old)+1)),
	}
	defer e.trial.Undo()
	for _, pods := range kinds {
		pods = slices.DeleteFunc(slices.Clone(pods), func(pod *fleet.Pod) bool { return !isOld[pod] })
		for len(pods) > 0 && e.placeOnOpened(pods[0]) {
			pods = pods[1:]
		}
		for len(pods) > 0 && e.placeOnLastOrNew(pods[0]) {
			pods = pods[1:]
		}
	}
	return e.option
}

func share(part, whole int64) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

func (e *estimation) placeOnOpened(p *fleet.Pod) bool {
	for range e.opened {
		e.next %= len(e.opened)
		id := e.opened[e.next]
		e.next++
		if e.tryOn(p, id) {
			return true
		}
	}
	return false
}

func (e *estimation) placeOnLastOrNew(p *fleet.Pod) bool {
	if n := len(e.opened); n > 0 && e.tryOn(p, e.opened[n-1]) {
		return true
	}
	// Each pod that is placed raises the least count of a spread over hosts, which may let an earlier node take more.
	if len(p.Spec.TopologySpreadConstraints) > 0 && e.placeOnOpened(p) {
		return true
	}
	if e.isLastEmpty || len(e.slots) == 0 {
		return false
	}
	id := e.slots[0]
	e.slots = e.slots[1:]
	e.opened = append(e.opened, id)
	e.isLastEmpty = true
	e.Open(e.trial, id)
	return e.tryOn(p, id)
}

func (e *estimation) tryOn(p *fleet.Pod, id cluster.NodeID) bool {
	if !e.Fits(e.trial, p, id) {
		return false
	}
	e.Place(e.trial, p, id)
	e.pods = append(e.pods, p)
	if e.isLastEmpty && id == e.opened[len(e.opened)-1] {
		e.isLastEmpty = false
		e.nodes++
	}
	return true
}
