package state

import "github.com/ksim/ksim/sim/cluster"

// budgetCount is how a pod is counted in its budgets: each field is 0 or 1.
type budgetCount struct{ exists, healthy int8 }

// scale is what budgets need to know of a Deployment or StatefulSet.
type scale struct {
	replicas int
	// covered counts its pods under each budget that goes by scale.
	covered map[*cluster.Budget]int
}

// CountInBudgets brings a pod's budgets up to date. It must follow each change to the pod.
// It stands for the disruption controller, with no delay. Follows pkg/controller/disruption, v1.37.
func (c *Cluster) CountInBudgets(p *Pod) {
	var now budgetCount
	if p.Exists() {
		now.exists = 1
		if p.Ready && !p.Deleting {
			now.healthy = 1
		}
	}
	for _, b := range p.Class.Budgets {
		b.Healthy += int(now.healthy - p.counted.healthy)
		if now.exists != p.counted.exists {
			c.countExpected(b, p, int(now.exists-p.counted.exists))
		}
	}
	p.counted = now
}

func (c *Cluster) countExpected(b *cluster.Budget, p *Pod, delta int) {
	switch {
	case !b.ByScale:
		b.Expected += delta
	case p.Job.IsSet() || p.Daemon:
		b.WithoutScale += delta
	case p.Set != 0: // A bare pod adds nothing to what is expected.
		s := c.scaleOf(p.Set)
		s.covered[b] += delta
		switch s.covered[b] {
		case 0:
			delete(s.covered, b)
			b.Replicas -= s.replicas
		case delta:
			b.Replicas += s.replicas
		}
	}
}

// SetReplicas tells the budgets over a set's pods how many it asks for.
func (c *Cluster) SetReplicas(set cluster.SetID, replicas int) {
	s := c.scaleOf(set)
	for b := range s.covered {
		b.Replicas += replicas - s.replicas
	}
	s.replicas = replicas
}

func (c *Cluster) scaleOf(set cluster.SetID) *scale {
	if c.scales[set] == nil {
		c.scales[set] = &scale{covered: map[*cluster.Budget]int{}}
	}
	return c.scales[set]
}
