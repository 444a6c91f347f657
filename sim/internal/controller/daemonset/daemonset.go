// Package daemonset is the DaemonSet controller.
//
// Follows daemon_controller.go and update.go in pkg/controller/daemon, v1.37.
package daemonset

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/replicas"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type daemonSets struct {
	*controller.Controller[*set]
	pods *replicas.Pods[notes]
	sets []*set
	byID map[cluster.SetID]*set
	// status is the controller's view of each node.
	status      []cluster.NodeStatus
	backoffOver *engine.Action[notes]
}

type pod = replicas.Pod[notes]

// notes says where a pod belongs, even before it is bound.
type notes struct {
	owner *set
	home  cluster.NodeID
}

type set struct {
	replicas.Object
	nodes  []node
	counts replicas.Counts

	// These hold nodes.
	desired     replicas.Indexes // It should have a pod.
	unavailable replicas.Indexes // It counts against maxUnavailable.
	surging     replicas.Indexes // Its new pod is not available yet, and its old one still there.
	candidates  replicas.Indexes // Its pod is old and available, so replacing it takes some of the rollout's allowance.
	warming     replicas.Indexes // Its oldest pod is Ready, and not available yet.
	pending     replicas.Indexes // It has a pod to create or delete, whatever the other nodes do.
}

// Start adds the controller to a run.
func Start(env apiserver.Env, config scenario.Controller, work *workload.Model) actor.Hooks {
	c := &daemonSets{byID: map[cluster.SetID]*set{}}
	c.Controller = controller.New(env, "daemonset", config, controller.DefaultRetry(), c.sync)
	c.HoldsUp(record.CauseReplicaController)
	c.pods = replicas.Watch(env, "daemonset", c.podChanged)
	c.backoffOver = engine.NewAction(env.Engine, func(at notes) {
		c.refresh(at.owner, at.home, c.Engine.Now())
		c.Queue.Add(at.owner)
	})
	for _, node := range env.API.Nodes() {
		c.status = append(c.status, node.Initial)
	}
	for _, spec := range work.DaemonSets {
		s := &set{Object: replicas.Object{Set: spec}, nodes: make([]node, len(c.status))}
		c.sets = append(c.sets, s)
		c.byID[spec.ID] = s
	}
	controller.AtStart(env, func() {
		for _, s := range c.sets {
			for _, adopted := range s.Adopted {
				c.pods.Adopt(s.Set, adopted, notes{s, cluster.NodeID(adopted.Ordinal)})
			}
		}
	})
	env.API.WatchSets("daemonset", c.setChanged)
	env.API.WatchNodes("daemonset", c.nodesChanged)
	return actor.Hooks{}
}

func (c *daemonSets) setChanged(ev apiserver.SetEvent) {
	s := c.byID[ev.Set]
	if s == nil {
		return
	}
	s.Observe(ev)
	for id := range cluster.NodeID(len(s.nodes)) {
		c.refresh(s, id, ev.At)
	}
	c.Queue.Add(s)
}

func (c *daemonSets) nodesChanged(ev apiserver.NodeEvent) {
	for _, id := range ev.Nodes {
		c.status[id] = ev.Apply(c.status[id])
	}
	for _, s := range c.sets {
		if !s.Exists {
			continue
		}
		for _, id := range ev.Nodes {
			c.refresh(s, id, c.Engine.Now())
		}
		c.Queue.Add(s)
	}
}

func (c *daemonSets) podChanged(p *pod, was replicas.Status, at engine.Time) {
	s := p.Notes.owner
	n := &s.nodes[p.Notes.home]
	s.counts.Update(was, p.Status)
	switch {
	case p.Gone:
		n.pods = slices.DeleteFunc(n.pods, func(other *pod) bool { return other == p })
	case !was.Created:
		n.pods = append(n.pods, p)
		n.wanted = nil
		n.surges = false
		n.made = max(n.made, 1)
	case p.Failed && !was.Failed:
		c.backOff(n, p.Notes)
	}
	if s.Spec.Set == 0 { // Until the set is heard of, its adopted pods would all look unwanted.
		return
	}
	c.refresh(s, p.Notes.home, at)
	if p.Ready && !was.Ready && !p.PastMinReady {
		c.Queue.AddAfter(s, s.MinReady+time.Second)
	}
	// No event tells that a pod has become available. The controller finds that out at its next sync.
	if isOnlyAvailable := was.Ready && p.PastMinReady && !was.PastMinReady; !isOnlyAvailable {
		c.Queue.Add(s)
	}
}

// backOff keeps the controller from fighting a kubelet that rejects each new pod.
func (c *daemonSets) backOff(n *node, at notes) {
	backoff := engine.Backoff{First: time.Second, Max: 15 * time.Minute}
	now := c.Engine.Now()
	if n.failures > 0 && now.Sub(n.deleteFailedAt) > 2*backoff.Max {
		n.failures = 0
	}
	due := now
	if n.failures > 0 {
		due = max(now, n.deleteFailedAt.Add(backoff.After(n.failures)))
	}
	n.failures++
	n.deleteFailedAt = due
	if due > now {
		c.backoffOver.At(due, at)
	}
}

func (c *daemonSets) sync(s *set, plan *controller.Plan) {
	var deletions, creations []controller.Request
	if s.Exists && s.Strategy != workload.OnDelete {
		deletions = c.roll(s)
	}
	for id := range s.pending.All() {
		if len(deletions) >= burstReplicas || len(creations) >= burstReplicas {
			break
		}
		n := &s.nodes[id]
		for _, p := range slices.Clone(n.surplus) {
			deletions = append(deletions, c.pods.Deletion(p, s.whyDeleted(p), c.Events))
		}
		if n.creatable {
			if n.wanted.Revision != s.Spec.Revision {
				c.pods.Redraw(n.wanted, s.draw(cluster.NodeID(id), n.made-1))
			}
			creations = append(creations, c.pods.Creation(n.wanted, nil, c.Events))
		}
	}
	plan.Then(deletions...).SlowStart(creations)
	if c.API.HasQuotas() {
		plan.Refused = func(refusal apiserver.Refusal) {
			for id := range s.pending.All() {
				if n := &s.nodes[id]; n.creatable {
					c.pods.Refuse(n.wanted, refusal)
				}
			}
		}
	}
	s.WriteStatus(plan, "daemonsets", s.counts)
	if s.warming.Len() > 0 {
		c.Queue.AddAfter(s, s.MinReady)
	}
}

// burstReplicas is the most pods that one sync creates or deletes.
const burstReplicas = 250

// roll spends what is left of the rollout's allowance. The real controller picks nodes in no order, and this the last.
func (c *daemonSets) roll(s *set) (deletions []controller.Request) {
	if s.surges() {
		for s.candidates.Len() > 0 && s.surging.Len() < s.MaxSurge(s.desired.Len(), true) {
			id := s.candidates.Max()
			s.nodes[id].surges = true
			c.refresh(s, cluster.NodeID(id), c.Engine.Now())
		}
		return nil
	}
	for s.candidates.Len() > 0 && s.unavailable.Len() < max(1, s.MaxUnavailable(s.desired.Len(), true)) {
		_, old := s.nodes[s.candidates.Max()].sort(s.Spec.Revision)
		deletions = append(deletions, c.pods.Deletion(old[0], replicas.RolledOut, c.Events))
	}
	return deletions
}

// surges reports whether a rollout starts a node's new pod before it deletes the old one.
func (s *set) surges() bool { return s.Strategy != workload.OnDelete && s.MaxSurge(1, true) > 0 }

func (s *set) whyDeleted(p *pod) string {
	if s.Exists && p.Revision != s.Spec.Revision {
		return replicas.RolledOut
	}
	return replicas.Deleted
}

func (s *set) draw(home cluster.NodeID, replaces int) state.PodSpec {
	spec := s.Draw(s.Spec.Revision, int(home), replaces)
	spec.Daemon = true
	spec.Home = home
	return spec
}
