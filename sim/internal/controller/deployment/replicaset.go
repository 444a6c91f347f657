package deployment

import (
	"slices"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/workload"
)

type pod = replicas.Pod[notes]

// notes is what the ReplicaSet controller keeps on a pod.
type notes struct {
	owner *replicaSet
	// ordinal is only for its name and its draws. A pod that replaces a lost one takes that over.
	ordinal int
	// index is its place in its owner's active pods.
	index int
	// cost is its pod-deletion-cost.
	cost  int32
	group *group
}

type replicaSet struct {
	owner    *deployment
	revision int
	// stored is set once it has been created, and replicas is then its size.
	stored   bool
	replicas int
	// due is the size that it is sure to get. Pods are wanted up to that, and created up to replicas.
	due int
	// When it was last sized, the Deployment asked for sizedFor replicas, and allowed sizedWithin with the surge.
	sizedFor, sizedWithin int

	wanted, active, finished []*pod
	// alive counts the pods that exist and have not finished, the terminating ones too.
	alive           int
	counts, written replicas.Counts
	groups          groupHeap

	freeOrdinals []int
	nextOrdinal  int
}

func (rs *replicaSet) takeOrdinal() int {
	if n := len(rs.freeOrdinals); n > 0 {
		ordinal := rs.freeOrdinals[n-1]
		rs.freeOrdinals = rs.freeOrdinals[:n-1]
		return ordinal
	}
	rs.nextOrdinal++
	return rs.nextOrdinal - 1
}

// whyFewer is the reason for which a ReplicaSet loses pods.
func (rs *replicaSet) whyFewer() string {
	switch d := rs.owner; {
	case !d.Exists:
		return replicas.Deleted
	case rs.revision != d.Spec.Revision:
		return replicas.RolledOut
	}
	return replicas.ScaledDown
}

// wantEnough makes the active and the wanted pods add up to those that are due.
func (c *controllers) wantEnough(rs *replicaSet, since engine.Time) {
	d := rs.owner
	missing := max(0, rs.due-len(rs.active))
	for len(rs.wanted) < missing {
		ordinal := rs.takeOrdinal()
		spec := d.Draw(rs.revision, ordinal, d.count(ordinal))
		rs.wanted = append(rs.wanted, c.pods.Want(d.Set, spec, since, notes{owner: rs, ordinal: ordinal}))
	}
	for _, p := range slices.Backward(rs.wanted[missing:]) {
		c.pods.Abandon(p, rs.whyFewer())
	}
	rs.wanted = rs.wanted[:missing]
}

func (c *controllers) podChanged(p *pod, was replicas.Status, at engine.Time) {
	rs := p.Notes.owner
	d := rs.owner
	rs.counts.Update(was, p.Status)
	if was.IsActive() {
		rs.removeActive(p, was)
	}
	if p.IsActive() {
		rs.addActive(p)
	}
	if !was.Created {
		rs.removeWanted(p)
	}
	if p.Finished && !p.IsLeaving() {
		rs.finished = append(rs.finished, p)
	}
	if wasLost := was.IsActive() && !p.IsActive() && !p.DeleteSent; wasLost {
		rs.freeOrdinals = append(rs.freeOrdinals, p.Notes.ordinal)
	}
	rs.alive += isAlive(p.Status) - isAlive(was)
	if d.Spec.Set == 0 { // The pod is being adopted, and the Deployment has not been heard of yet.
		return
	}
	c.wantEnough(rs, at)
	c.replicaSets.Queue.Add(rs)
	if rs.alive == 0 && d.Strategy == workload.Recreate {
		c.deployments.Queue.Add(d)
	}
}

// removeWanted takes out a pod that has been created. It is near the front, so only those before it shift.
func (rs *replicaSet) removeWanted(p *pod) {
	if i := slices.Index(rs.wanted, p); i >= 0 {
		copy(rs.wanted[1:], rs.wanted[:i])
		rs.wanted = rs.wanted[1:]
	}
}

func isAlive(s replicas.Status) int {
	if s.Created && !s.Finished && !s.Gone {
		return 1
	}
	return 0
}

func (c *controllers) syncReplicaSet(rs *replicaSet, plan *controller.Plan) {
	events := c.replicaSets.Events
	var deletions, creations []controller.Request
	// A replica that ends stands for a container that is restarted, so nothing is left of it.
	finished := rs.finished
	rs.finished = nil
	for _, p := range finished {
		if !p.IsLeaving() {
			deletions = append(deletions, c.pods.Deletion(p, "", events))
		}
	}
	// Pods that are due already are not deleted, even if the ReplicaSet's new size is still on its way.
	surplus := len(rs.active) - max(rs.replicas, rs.due)
	for _, p := range rs.chooseVictims(min(surplus, controller.MaxCreatesPerSync)) {
		deletions = append(deletions, c.pods.Deletion(p, rs.whyFewer(), events))
	}
	missing := max(0, min(rs.replicas-len(rs.active), len(rs.wanted), controller.MaxCreatesPerSync))
	for _, p := range rs.wanted[:missing] {
		creations = append(creations, c.pods.Creation(p, nil, events))
	}
	plan.Then(deletions...).SlowStart(creations)
	if c.pods.API.HasQuotas() {
		plan.Refused = func(refusal apiserver.Refusal) {
			for _, p := range slices.Backward(rs.wanted) { // Those before one that knows already do too.
				if !c.pods.Refuse(p, refusal) {
					return
				}
			}
		}
	}
	if counts := rs.counts; counts != rs.written && rs.owner.Exists {
		plan.Then(controller.Call(apiserver.Update, "replicasets").OnSuccess(func() {
			rs.written = counts
			c.deployments.Queue.Add(rs.owner)
		}))
	}
}
