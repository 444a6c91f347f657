package hpa

import (
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/workload"
)

// history is what an HPA remembers of its earlier syncs.
//
// Real syncs are a little more than a period apart, since each takes time. So an entry that is here exactly as old
// as a window has there just left it.
type history struct {
	// proposals is oldest first. Of equal ones, only the last is kept.
	proposals []entry
	// ups and downs hold the changes that it made, with their signs.
	ups, downs []entry
}

type entry struct {
	at       engine.Time
	replicas int
}

func (e entry) isWithin(now engine.Time, window time.Duration) bool { return now.Sub(e.at) < window }

// begin counts the replicas at the first sync as a proposal, so that a new HPA does not shrink its set at once.
func (h *history) begin(now engine.Time, replicas int) {
	if h.proposals == nil {
		h.proposals = []entry{{now, replicas}}
	}
}

func (h *history) propose(now engine.Time, proposal int, hpa *workload.HPA) {
	if proposal == noProposal {
		return
	}
	h.proposals = slices.DeleteFunc(h.proposals, func(e entry) bool {
		return e.replicas == proposal || !e.isWithin(now, max(hpa.Up.Window, hpa.Down.Window))
	})
	h.proposals = append(h.proposals, entry{now, proposal})
}

// repeatUntil notes that the latest proposal was made again at each sync up to a time.
func (h *history) repeatUntil(at engine.Time) { h.proposals[len(h.proposals)-1].at = at }

// extremes returns the highest proposal in the window for scaling down, and the lowest in that for scaling up.
func (h *history) extremes(now engine.Time, proposal int, hpa *workload.HPA) (highest, lowest int) {
	highest = proposal
	lowest = proposal
	for _, e := range h.proposals {
		if e.isWithin(now, hpa.Down.Window) {
			highest = max(highest, e.replicas)
		}
		if e.isWithin(now, hpa.Up.Window) {
			lowest = min(lowest, e.replicas)
		}
	}
	return highest, lowest
}

// scaled is storeScaleEvent. The new change overwrites just one that is too old for its own direction's policies.
// Which one matters, since the policies of the other direction may look further back.
func (h *history) scaled(now engine.Time, change int, hpa *workload.HPA) {
	changes := &h.ups
	rules := &hpa.Up
	if change < 0 {
		changes = &h.downs
		rules = &hpa.Down
	}
	var longest time.Duration
	for _, policy := range rules.Policies {
		longest = max(longest, periodOf(policy))
	}
	for i, old := range slices.Backward(*changes) {
		if !old.isWithin(now, longest) {
			(*changes)[i] = entry{now, change}
			return
		}
	}
	*changes = append(*changes, entry{now, change})
}

// changeWithin returns the replicas that were added in the last stretch of time, less those that were removed.
func (h *history) changeWithin(now engine.Time, stretch time.Duration) (change int) {
	for _, changes := range [][]entry{h.ups, h.downs} {
		for _, e := range changes {
			if e.isWithin(now, stretch) {
				change += e.replicas
			}
		}
	}
	return change
}

func periodOf(policy autoscalingv2.HPAScalingPolicy) time.Duration {
	return time.Duration(policy.PeriodSeconds) * time.Second
}
