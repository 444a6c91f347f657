// Package deployment is two controllers. That of Deployments sizes a ReplicaSet for each revision, and that of
// ReplicaSets creates and deletes their pods. Each has workers and a token bucket of its own, with the same limits.
//
// Follows pkg/controller/deployment and pkg/controller/replicaset, v1.37.
package deployment

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type controllers struct {
	deployments *controller.Controller[*deployment]
	replicaSets *controller.Controller[*replicaSet]
	pods        *replicas.Pods[notes]
	byID        map[cluster.SetID]*deployment
}

type deployment struct {
	replicas.Object
	// replicaSets is in the order of their revisions. An old one is dropped once it is empty.
	replicaSets []*replicaSet
	// made counts the pods that each ordinal has had, so that no two get one name.
	made []int
	// crowding is nil until a pod has to be chosen for deletion.
	crowding map[cluster.NodeID]*crowd
}

// Start adds the controllers to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	c := &controllers{byID: map[cluster.SetID]*deployment{}}
	// The timeline shows the bucket that pods wait for, under the name of the table that sets it.
	c.replicaSets = controller.New(env, "deployment", config, controller.DefaultRetry(), c.syncReplicaSet)
	c.replicaSets.HoldsUp(record.CauseReplicaController)
	c.deployments = controller.NewUnlisted(env, "rollout", config, controller.DefaultRetry(), c.syncDeployment)
	c.pods = replicas.Watch(env, "deployment", c.podChanged)
	for _, set := range work.Deployments {
		c.byID[set.ID] = &deployment{Object: replicas.Object{Set: set}}
	}
	controller.AtStart(env, func() {
		for _, set := range work.Deployments {
			c.adopt(c.byID[set.ID])
		}
	})
	env.API.WatchSets("deployment", c.deploymentChanged)
	return actor.Hooks{}
}

// adopt takes in the ReplicaSets and pods that an imported Deployment starts with.
func (c *controllers) adopt(d *deployment) {
	for revision := -d.OldRevisions; revision <= 0; revision++ {
		if imported := d.Revision(revision).ReplicaSet; imported != nil {
			rs := d.replicaSet(revision)
			rs.stored = true
			rs.replicas = imported.Replicas
			rs.sizedFor = imported.SizedFor
			rs.sizedWithin = imported.SizedFor + d.MaxSurge(imported.SizedFor, true)
		}
	}
	for _, adopted := range d.Adopted {
		rs := d.replicaSet(adopted.Revision)
		c.pods.Adopt(d.Set, adopted, notes{owner: rs, ordinal: rs.takeOrdinal(), cost: adopted.DeletionCost})
	}
	for _, rs := range d.replicaSets {
		rs.written = rs.counts
		for ordinal := range rs.nextOrdinal {
			d.count(ordinal)
		}
	}
}

// replicaSet returns that of a revision, which it adds if it is new. One that is new is not stored yet.
func (d *deployment) replicaSet(revision int) *replicaSet {
	i, found := slices.BinarySearchFunc(d.replicaSets, revision, func(rs *replicaSet, revision int) int {
		return cmp.Compare(rs.revision, revision)
	})
	if !found {
		d.replicaSets = slices.Insert(d.replicaSets, i, &replicaSet{owner: d, revision: revision})
	}
	return d.replicaSets[i]
}

// count notes one more pod with an ordinal, and returns how many there were before it.
func (d *deployment) count(ordinal int) int {
	for ordinal >= len(d.made) {
		d.made = append(d.made, 0)
	}
	d.made[ordinal]++
	return d.made[ordinal] - 1
}

func (c *controllers) deploymentChanged(ev apiserver.SetEvent) {
	d := c.byID[ev.Set]
	if d == nil {
		return
	}
	d.Observe(ev)
	d.replicaSet(ev.Revision)
	for _, rs := range d.replicaSets {
		switch {
		case !d.Exists: // The garbage collector would delete the ReplicaSets, and then their pods.
			rs.replicas = 0
			rs.due = 0
		case len(d.replicaSets) == 1: // No rollout holds these pods back, so their wait begins now.
			rs.due = ev.Replicas
		default:
			rs.due = rs.replicas
		}
		c.wantEnough(rs, ev.At)
		c.replicaSets.Queue.Add(rs)
	}
	c.deployments.Queue.Add(d)
}

func (c *controllers) syncDeployment(d *deployment, plan *controller.Plan) {
	if !d.Exists {
		return
	}
	d.replicaSets = slices.DeleteFunc(d.replicaSets, func(rs *replicaSet) bool {
		return rs.revision != d.Spec.Revision && rs.replicas+rs.alive+len(rs.finished)+len(rs.wanted) == 0
	})
	s := newSizing(d)
	isScaling := d.Paused || s.isScalingEvent()
	switch {
	case isScaling:
		s.scale()
	case d.Strategy == workload.Recreate:
		s.recreate()
	default:
		s.roll()
	}
	var total replicas.Counts
	for i, rs := range d.replicaSets {
		outdatedNote := isScaling && rs.replicas > 0 && rs.sizedFor != d.Spec.Replicas
		if s.sizes[i] != rs.replicas || outdatedNote {
			plan.Then(c.resize(rs, s.sizes[i], s.replicas+s.maxSurge))
		}
		total.Replicas += rs.written.Replicas
		total.Ready += rs.written.Ready
		total.Available += rs.written.Available
	}
	d.WriteStatus(plan, "deployments", total)
}

// resize returns the call that creates a ReplicaSet, or changes its size.
func (c *controllers) resize(rs *replicaSet, size, within int) controller.Request {
	d := rs.owner
	observed := d.Spec
	verb := apiserver.Update
	if !rs.stored {
		verb = apiserver.Create
	}
	return controller.Call(verb, "replicasets").OnSuccess(func() {
		if !d.Exists {
			return
		}
		c.deployments.Events.Record()
		rs.stored = true
		rs.replicas = size
		rs.sizedFor = observed.Replicas
		rs.sizedWithin = within
		if d.Spec == observed || len(d.replicaSets) > 1 {
			rs.due = size
		}
		c.wantEnough(rs, c.pods.Engine.Now())
		c.replicaSets.Queue.Add(rs)
		c.deployments.Queue.Add(d)
	})
}
