package sim

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// resources lists everything that a node has or a pod asks for.
func (w *world) resources() cluster.Resources {
	var names []string
	for _, pool := range w.Scenario.Nodes {
		names = slices.AppendSeq(names, maps.Keys(pool.Resources))
	}
	for i := range w.Scenario.Workloads {
		names = append(names, blueprint.ResourceNames(&w.Scenario.Workloads[i])...)
	}
	if w.imports != nil {
		names = append(names, w.imports.ResourceNames()...)
	}
	return cluster.NewResources(names...)
}

// nodes lists the nodes of the pools, then those that events add, and then those
// of the traces and the import. It also returns the added ones, by the index of their event.
func (w *world) nodes(resources cluster.Resources) (nodes []cluster.Node, joining map[int][]cluster.NodeID, err error) {
	sc, made := w.Scenario, map[string]int{}
	add := func(name string, count int, status cluster.NodeStatus) (ids []cluster.NodeID) {
		pool := &sc.Nodes[slices.IndexFunc(sc.Nodes, func(p scenario.NodePool) bool { return p.Name == name })]
		disks := w.poolDisks(pool)
		for range count {
			node := poolNode(resources, pool, disks, made[name])
			node.Initial, made[name] = status, made[name]+1
			ids, nodes = append(ids, cluster.NodeID(len(nodes))), append(nodes, node)
		}
		return ids
	}
	for i := range sc.Nodes {
		add(sc.Nodes[i].Name, sc.Nodes[i].Count, 0)
	}
	joining = map[int][]cluster.NodeID{}
	for _, i := range eventOrder(sc) {
		if e := &sc.Events[i]; e.Do == scenario.AddNodes {
			joining[i] = add(e.Pool, e.Count, cluster.Absent)
		}
	}
	for _, trace := range w.Traces {
		for _, node := range trace.Nodes {
			nodes = append(nodes, traceNode(resources, trace.Name, node))
		}
	}
	if w.imports != nil {
		nodes = append(nodes, w.imports.ClusterNodes(resources, w.groups)...)
	}
	pools := make(map[string]string, len(nodes))
	for _, node := range nodes {
		if other, taken := pools[node.Name]; taken { // only a trace or an import can choose such a name
			at := []string{"traces", node.Pool, "nodes"}
			if w.imports != nil && node.Pool == imported.Name {
				at = []string{"import", "paths"}
			}
			return nil, nil, sc.Errorf(at, "has a node %q, and so does %q; rename one of them", node.Name, other)
		}
		pools[node.Name] = node.Pool
	}
	return nodes, joining, nil
}

func poolNode(resources cluster.Resources, pool *scenario.NodePool, disks []cluster.Disk, index int) cluster.Node {
	node := traceNode(resources, pool.Name, source.Node{
		Name: state.Name{Base: pool.Name, Index: index}.String(), CPUMilli: int64(pool.CPU), MemoryBytes: int64(pool.Memory),
		Pods: int64(pool.Pods), GPUs: pool.GPUs, GPUModel: pool.GPUModel,
	})
	maps.Copy(node.Labels, pool.Labels)
	if len(pool.Zones) > 0 {
		node.Labels[corev1.LabelTopologyZone] = pool.Zones[index%len(pool.Zones)]
	}
	node.Zone, node.Price, node.Disks = node.Labels[corev1.LabelTopologyZone], pool.Price, disks
	for _, taint := range pool.Taints {
		node.Taints = append(node.Taints, corev1.Taint(taint))
	}
	for name, amount := range pool.Resources {
		r, _ := resources.Find(name)
		node.Allocatable[r] = int64(amount)
	}
	return node
}

func traceNode(resources cluster.Resources, pool string, n source.Node) cluster.Node {
	has := make(cluster.Amounts, len(resources))
	has[cluster.CPU], has[cluster.Memory], has[cluster.Pods], has[cluster.GPU] = n.CPUMilli, n.MemoryBytes, n.Pods, int64(n.GPUs)*cluster.WholeGPU
	return cluster.Node{
		Name: n.Name, Pool: pool, Allocatable: has, GPUModel: n.GPUModel,
		Labels: map[string]string{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux"},
	}
}
