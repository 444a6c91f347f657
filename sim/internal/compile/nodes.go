package compile

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// resources lists everything that a node has or a pod asks for.
func (c *compiler) resources() cluster.Resources {
	var names []string
	for _, pool := range c.Scenario.Nodes {
		names = slices.AppendSeq(names, maps.Keys(pool.Resources))
	}
	for i := range c.Scenario.Workloads {
		names = append(names, blueprint.ResourceNames(&c.Scenario.Workloads[i], c.limitRanges)...)
	}
	for i := range c.Scenario.Events {
		if e := &c.Scenario.Events[i]; e.Do == scenario.Rollout {
			names = append(names, blueprint.ResourceNames(&scenario.Workload{Spec: e.Spec}, nil)...)
		}
	}
	if c.imports != nil {
		names = append(names, c.imports.ResourceNames()...)
	}
	return cluster.NewResources(names...)
}

// listNodes makes the slots: for the nodes of the pools, then for those that events add, then for those of the
// traces and the import, and last for those that an autoscaler may order.
func (c *compiler) listNodes() error {
	sc := c.Scenario
	made := map[string]int{}
	add := func(name string, count int, status cluster.NodeStatus) (ids []cluster.NodeID) {
		pool := &sc.Nodes[slices.IndexFunc(sc.Nodes, func(p scenario.NodePool) bool { return p.Name == name })]
		disks := c.poolDisks(pool)
		for range count {
			node := poolNode(c.Resources, pool, disks, made[name])
			node.Initial = status
			made[name]++
			ids = append(ids, cluster.NodeID(len(c.Nodes)))
			c.Nodes = append(c.Nodes, node)
		}
		return ids
	}
	for i := range sc.Nodes {
		add(sc.Nodes[i].Name, sc.Nodes[i].Count, 0)
	}
	c.joining = map[int][]cluster.NodeID{}
	for i, e := range workload.EventsInOrder(sc) {
		if e.Do == scenario.AddNodes {
			c.joining[i] = add(e.Pool, e.Count, cluster.Absent)
		}
	}
	for _, trace := range c.traces {
		for _, node := range trace.Nodes {
			c.Nodes = append(c.Nodes, newNode(c.Resources, trace.Name, node))
		}
	}
	if c.imports != nil {
		nodes := c.imports.ClusterNodes(c.Resources, c.Groups)
		if err := c.adoptNodeGroups(nodes); err != nil {
			return err
		}
		c.Nodes = append(c.Nodes, nodes...)
	}
	c.addSurgeSlots()
	if err := c.addAutoscaledSlots(); err != nil {
		return err
	}
	if err := c.checkNodesAreUnique(); err != nil {
		return err
	}
	return c.compileKarpenter()
}

// checkNodesAreUnique blames a trace or the import, since only they can choose a name that is taken.
func (c *compiler) checkNodesAreUnique() error {
	pools := make(map[string]string, len(c.Nodes))
	for _, node := range c.Nodes {
		if other, taken := pools[node.Name]; taken {
			at := []string{"traces", node.Pool, "nodes"}
			if c.imports != nil && node.Pool == imported.Name {
				at = []string{"import", "paths"}
			}
			return c.Scenario.Errorf(at, "has a node %q, and so does %q; rename one of them", node.Name, other)
		}
		pools[node.Name] = node.Pool
	}
	return nil
}

// checkNodeNames checks the nodes that workloads name in spec.nodeName.
func (c *compiler) checkNodeNames() error {
	for i := range c.Scenario.Workloads {
		w := &c.Scenario.Workloads[i]
		isIt := func(n cluster.Node) bool { return n.Name == w.Spec.NodeName && n.Initial == 0 }
		if w.Spec.NodeName != "" && !slices.ContainsFunc(c.Nodes, isIt) {
			return c.Scenario.Errorf([]string{"workloads", w.Name, "spec", "nodeName"},
				"there is no node %q at the start; a pool's nodes are named POOL-0, POOL-1 and so on", w.Spec.NodeName)
		}
	}
	return nil
}

func poolNode(resources cluster.Resources, pool *scenario.NodePool, disks []cluster.Disk, index int) cluster.Node {
	node := newNode(resources, pool.Name, source.Node{
		Name: state.Name{Base: pool.Name, Index: index}.String(), CPUMilli: int64(pool.CPU), MemoryBytes: int64(pool.Memory),
		Pods: int64(pool.Pods), GPUs: pool.GPUs, GPUModel: pool.GPUModel,
	})
	maps.Copy(node.Labels, pool.Labels)
	if len(pool.Zones) > 0 {
		node.Labels[corev1.LabelTopologyZone] = pool.Zones[index%len(pool.Zones)]
	}
	node.Zone = node.Labels[corev1.LabelTopologyZone]
	setPrice(&node, pool)
	node.Annotations = pool.Annotations
	node.Disks = disks
	for _, taint := range pool.Taints {
		node.Taints = append(node.Taints, corev1.Taint(taint))
	}
	for name, amount := range pool.Resources {
		r, _ := resources.Find(name)
		node.Allocatable[r] = int64(amount)
	}
	return node
}

// setPrice gives a node the terms on which its pool is bought.
func setPrice(node *cluster.Node, pool *scenario.NodePool) {
	node.Price = pool.Price
	if pool.Spot {
		node.Spot = true
		node.Price *= 1 - pool.SpotDiscount
		node.InterruptionRate = pool.InterruptionRate
	}
}

// newNode returns a node with what a pool, a trace and a catalogue all say of theirs.
func newNode(resources cluster.Resources, pool string, n source.Node) cluster.Node {
	has := make(cluster.Amounts, len(resources))
	has[cluster.CPU] = n.CPUMilli
	has[cluster.Memory] = n.MemoryBytes
	has[cluster.Pods] = n.Pods
	has[cluster.GPU] = int64(n.GPUs) * cluster.WholeGPU
	return cluster.Node{
		Name: n.Name, Pool: pool, Allocatable: has, GPUModel: n.GPUModel,
		Labels: map[string]string{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux"},
	}
}
