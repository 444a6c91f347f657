package daemonset

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/workload"
)

// node is what one DaemonSet has on one node.
type node struct {
	// pods holds those that exist, oldest first.
	pods   []*pod
	wanted *pod
	made   int
	// surges is set once a rollout has chosen the node, until its new pod exists.
	surges bool

	// These say what the next sync does here.
	surplus   []*pod
	creatable bool

	// A pod that has failed is deleted no sooner than deleteFailedAt.
	failures       int
	deleteFailedAt engine.Time
}

// sort returns the active pods of a revision, and those of others.
func (n *node) sort(revision int) (current, old []*pod) {
	for _, p := range n.pods {
		switch {
		case !p.IsActive():
		case p.Revision == revision:
			current = append(current, p)
		default:
			old = append(old, p)
		}
	}
	return current, old
}

// refresh works out what is to be done on a node, and brings the set's indexes up to date.
func (c *daemonSets) refresh(s *set, id cluster.NodeID, at engine.Time) {
	n := &s.nodes[id]
	template := s.Revision(s.Spec.Revision)
	isPresent := c.status[id]&cluster.Absent == 0
	// A NoSchedule taint, such as that of an unreachable node, stops new pods and leaves the others.
	shouldRun := s.Exists && isPresent && template.Covers(id) && c.status[id]&template.Barred == 0
	mayStay := s.Exists && (shouldRun || !isPresent || template.Keeps(id))

	n.surplus = n.surplus[:0]
	for _, p := range n.pods {
		isOver := p.Finished && (!p.Failed || c.Engine.Now() >= n.deleteFailedAt)
		// On a node that has gone, the pod garbage collector deletes those that were bound.
		if !p.IsLeaving() && (isOver || !mayStay || !isPresent && p.Node == cluster.NoNode) {
			n.surplus = append(n.surplus, p)
		}
	}
	var step rolloutStep
	if mayStay && isPresent {
		step = n.nextStep(s, shouldRun)
		n.surplus = append(n.surplus, step.surplus...)
	}
	c.refreshWanted(s, id, shouldRun && step.needsPod, at)

	current, old := n.sort(s.Spec.Revision)
	active := slices.Concat(current, old)
	isUp := len(active) == 1 && active[0].IsAvailable()
	s.desired.Put(int(id), shouldRun)
	s.unavailable.Put(int(id), (shouldRun || len(n.pods) > 0) && !isUp)
	s.surging.Put(int(id), step.isSurging)
	s.candidates.Put(int(id), step.isCandidate)
	s.warming.Put(int(id), shouldRun && len(n.pods) > 0 && n.pods[0].Ready && !n.pods[0].PastMinReady)
	s.pending.Put(int(id), n.creatable || len(n.surplus) > 0)
}

// rolloutStep is what a node that may have a pod needs next.
type rolloutStep struct {
	surplus                          []*pod
	needsPod, isSurging, isCandidate bool
}

func (n *node) nextStep(s *set, shouldRun bool) (step rolloutStep) {
	current, old := n.sort(s.Spec.Revision)
	if len(current)+len(old) == 0 {
		// A deletion that is only on its way may still fail.
		step.needsPod = !slices.ContainsFunc(n.pods, func(p *pod) bool { return !p.Terminating && !p.Finished })
		return step
	}
	for _, duplicates := range [][]*pod{current, old} {
		step.surplus = append(step.surplus, duplicates[min(1, len(duplicates)):]...)
	}
	switch {
	case len(old) == 0:
	case len(current) > 0:
		if !s.surges() || !old[0].Ready || current[0].IsAvailable() {
			step.surplus = append(step.surplus, old[0])
		}
		step.isSurging = !current[0].IsAvailable()
	case s.Strategy == workload.OnDelete:
	case s.surges() && shouldRun:
		step.needsPod = n.surges || !old[0].IsAvailable()
		step.isSurging = step.needsPod
		step.isCandidate = !step.needsPod
	case s.surges() || !old[0].IsAvailable():
		step.surplus = append(step.surplus, old[0])
	default:
		step.isCandidate = len(old) == 1
	}
	return step
}

func (c *daemonSets) refreshWanted(s *set, id cluster.NodeID, needed bool, at engine.Time) {
	n := &s.nodes[id]
	n.creatable = needed && (s.surges() || len(n.pods) == 0)
	if !needed {
		if n.wanted != nil {
			c.pods.Abandon(n.wanted, replicas.Deleted)
			n.wanted = nil
		}
		return
	}
	if n.wanted == nil {
		n.wanted = c.pods.Want(s.Set, s.draw(id, n.made), at, notes{s, id})
		n.made++
	}
	if n.creatable {
		c.pods.Hold(n.wanted, "")
	} else {
		c.pods.Hold(n.wanted, replicas.PreviousInTheWay)
	}
}
