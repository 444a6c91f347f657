package state

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/record"
)

// Check recounts everything from the objects, and reports the first total that
// differs or rule that is broken.
func (c *Cluster) Check() error {
	recount := cluster.NewState(c.Resources(), c.Nodes())
	for _, pod := range c.Pods.All() {
		if problem := pod.problem(); problem != "" {
			return fmt.Errorf("pod %s %s", pod.Name, problem)
		}
		if pod.Admitted {
			// An import may overbook a node, but a pod that is admitted later must have had room.
			if r, short := shortage(&recount.View, pod.Node, pod.Class, pod.Devices); short && !pod.Restored {
				return fmt.Errorf("node %s holds more %s than it has", c.Nodes()[pod.Node].Name, c.Resources()[r])
			}
			recount.Add(pod.Node, pod.Class, pod.Devices)
		}
	}
	if err := Matches(c.View, &recount.View); err != nil {
		return err
	}
	return errors.Join(c.checkDisks(recount), c.checkStaticVolumes(), c.checkOwners(), c.checkPodsByNode())
}

func (c *Cluster) checkOwners() error {
	pods := map[JobRef]int{}
	for _, pod := range c.Pods.All() {
		if pod.Exists() {
			pods[pod.Job]++
		}
		for i, claim := range pod.Claims {
			if pod.OwnsClaims && i >= len(pod.Borrowed) && pod.Exists() != (c.Claims.Get(claim) != nil) {
				return fmt.Errorf("pod %s and its claim did not go together", pod.Name)
			}
		}
	}
	for ref, job := range c.Jobs.All() {
		if counted := job.PodsCreated - job.PodsDeleted; counted != pods[ref] {
			return fmt.Errorf("the Job %s is counted as having %d pods, and has %d", job.Name, counted, pods[ref])
		}
	}
	return nil
}

func (c *Cluster) checkDisks(recount *cluster.State) error {
	for node := range cluster.NodeID(len(c.Nodes())) {
		copy(recount.FreeDisk(node), c.retained.FreeDisk(node))
	}
	for _, claim := range c.Claims.All() {
		isOnDisks := claim.Phase == record.ClaimBound && claim.Persistent == nil
		if isOnDisks && (claim.Node == cluster.NoNode || claim.Volume.Data.Bytes < claim.Bytes) {
			return fmt.Errorf("a claim of pod %s is bound to less than it asks for", claim.PodName)
		}
		recount.AddVolume(claim.Node, claim.Volume)
	}
	for i, node := range c.Nodes() {
		counted := c.FreeDisk(cluster.NodeID(i))
		found := recount.FreeDisk(cluster.NodeID(i))
		if !slices.Equal(counted, found) || len(found) > 0 && slices.Min(found) < 0 {
			return fmt.Errorf("node %s is counted as having %v bytes of disk free, and its volumes leave %v",
				node.Name, counted, found)
		}
	}
	return nil
}

// Matches reports the first node whose pods add up differently in a recount.
func Matches(counted, recount *cluster.View) error {
	for i, described := range counted.Nodes() {
		node := cluster.NodeID(i)
		for r, name := range counted.Resources() {
			if was, is := counted.Use(node, cluster.Resource(r)), recount.Use(node, cluster.Resource(r)); was != is {
				return fmt.Errorf("node %s is counted as holding %d of %s, but its pods add up to %d",
					described.Name, was.Requested, name, is.Requested)
			}
		}
		if counted.Scored(node) != recount.Scored(node) || !slices.Equal(counted.FreeGPUs(node), recount.FreeGPUs(node)) {
			return fmt.Errorf("node %s is counted as scoring %v with GPUs %v, but its pods add up to %v with GPUs %v",
				described.Name, counted.Scored(node), counted.FreeGPUs(node), recount.Scored(node), recount.FreeGPUs(node))
		}
	}
	return nil
}

func (p *Pod) problem() string {
	last := engine.Never
	for _, at := range []engine.Time{p.Submitted, p.Created, p.Bound, p.Running, p.Finished, p.Deleted} {
		if at != engine.Never && at < last {
			return "has times that are out of order"
		}
		last = max(last, at)
	}
	switch {
	case (p.Node == cluster.NoNode) != (p.Bound == engine.Never):
		return "has a node without a binding, or a binding without a node"
	case p.Admitted && (p.Node == cluster.NoNode || p.Phase.Finished() || !p.Exists()):
		return "holds resources that it should not"
	case p.Phase == record.PhaseRunning && p.Exists() && !p.Admitted && !p.Halted:
		return "runs without holding resources"
	case p.Admitted && bits.OnesCount64(uint64(p.Devices)) != p.Class.GPURequest().Count:
		return "holds the wrong number of GPUs"
	}
	return ""
}
