// Package inventory takes stock of a cluster at the end of a run. It is all that the run of a bare dump can tell.
package inventory

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// Start adds the stocktaking to a run.
func Start(c *state.Cluster) actor.Hooks {
	return actor.Hooks{Tables: func(result *record.Result) {
		result.Inventory = &record.Inventory{Namespaces: namespaces(c)}
		addRoom(result.Inventory, c)
	}}
}

func namespaces(c *state.Cluster) []record.Amount {
	byName := map[string]record.Amount{}
	for _, pod := range c.Pods.All() {
		if pod.Exists() && pod.Phase == record.PhaseRunning && !pod.Halted {
			total := byName[pod.Class.Namespace]
			total.Name = pod.Class.Namespace
			add(&total, func(r cluster.Resource) int64 { return pod.Class.Requests[r] })
			byName[total.Name] = total
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b record.Amount) int {
		return cmp.Or(cmp.Compare(b.Pods, a.Pods), cmp.Compare(a.Name, b.Name))
	})
}

func addRoom(inventory *record.Inventory, c *state.Cluster) {
	for i, node := range c.Nodes() {
		id := cluster.NodeID(i)
		if c.Status(id)&cluster.Absent != 0 {
			continue
		}
		if c.Status(id)&^cluster.DeletionCandidate != 0 || slices.ContainsFunc(node.Taints, keepsPodsOut) {
			inventory.ClosedNodes++
			continue
		}
		inventory.OpenNodes++
		free := func(r cluster.Resource) int64 { return max(0, c.Use(id, r).Free()) } // An import may overbook a node.
		add(&inventory.Free, free)
		if free(cluster.Pods) > 0 && free(cluster.CPU) > inventory.Roomiest.CPUMilli {
			inventory.Roomiest = record.Amount{Name: node.Name}
			add(&inventory.Roomiest, free)
		}
	}
}

func keepsPodsOut(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

func add(total *record.Amount, of func(cluster.Resource) int64) {
	total.Pods += of(cluster.Pods)
	total.CPUMilli += of(cluster.CPU)
	total.MemoryBytes += of(cluster.Memory)
	total.GPUMilli += of(cluster.GPU)
}
