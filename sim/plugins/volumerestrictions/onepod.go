package volumerestrictions

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// onePod adds to the check of disks that a ReadWriteOncePod claim has one user in the whole cluster.
type onePod struct {
	disks plugins.Plugin
	users map[string]int
}

func isOnePod(c cluster.Claim) bool { return c.Key != "" && c.Modes&cluster.ReadWriteOncePod != 0 }

func (p *onePod) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	p.disks.Tracker.Track(pod, node, delta)
	for i := range pod.Claims {
		if isOnePod(pod.Claims[i]) {
			p.users[pod.Claims[i].Key] += delta
		}
	}
}

func (p *onePod) Reasons() []plugins.Reason {
	return append(p.disks.Filter.Reasons(), plugins.Reason{
		Text: "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode " +
			"already in-use by another pod",
		Kind:  plugins.VolumeReach,
		Wakes: plugins.PodRemoved,
	})
}

func (p *onePod) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	if declares, ok := p.disks.Filter.(plugins.FilterInputs); ok && !slices.ContainsFunc(pod.Claims, isOnePod) {
		return declares.FilterInputs(pod)
	}
	return plugins.Anything
}

func (p *onePod) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	inUse := func(v cluster.Claim) bool { return isOnePod(v) && p.users[v.Key] > 0 }
	if slices.ContainsFunc(pod.Claims, inUse) {
		for i := range verdicts {
			verdicts[i] = plugins.Because(1)
		}
	}
	// This comes last so that, on a node with both, a conflict of disks is the reason given.
	p.disks.Filter.Filter(pod, nodes, verdicts)
}
