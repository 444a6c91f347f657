package compile

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/internal/input/nodegroup"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// adoptNodeGroups gives each imported node the pool and the price of the table that is named after its node group.
func (c *compiler) adoptNodeGroups(nodes []cluster.Node) error {
	var groups []string
	for i := range nodes {
		groups = append(groups, nodegroup.Of(nodes[i].Labels))
	}
	for _, pool := range c.Scenario.Nodes {
		if !pool.IsImported() {
			continue
		}
		if !slices.Contains(groups, pool.Name) {
			known := slices.DeleteFunc(groups, func(name string) bool { return name == "" })
			return c.Scenario.Errorf([]string{"nodes", pool.Name},
				"needs cpu and memory, unless it is named after a node group of the import, and there is none of this name%s",
				choices(pool.Name, known))
		}
		for i := range nodes {
			if groups[i] == pool.Name {
				nodes[i].Pool = pool.Name
				setPrice(&nodes[i], &pool)
			}
		}
	}
	return nil
}

// addAutoscaledSlots lets each zone of each autoscaled pool grow to the pool's max.
func (c *compiler) addAutoscaledSlots() error {
	if c.Scenario.AutoscalerKind() != scenario.ClusterAutoscaler {
		return nil
	}
	for i := range c.Scenario.Nodes {
		spec := &c.Scenario.Nodes[i]
		if spec.Max == nil {
			continue
		}
		pool := &workload.Pool{Name: spec.Name, Min: spec.Min, Max: *spec.Max, BootTime: spec.BootTime}
		c.Work.Pools = append(c.Work.Pools, pool)
		if err := c.addSlots(pool, spec); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) addSlots(pool *workload.Pool, spec *scenario.NodePool) error {
	// A slot can be used again only once the pods of its last node have been collected, so there are some to spare.
	const mostSpare = 32
	perZone := pool.Max + min(pool.Max, mostSpare) + 1

	members := 0
	for id := range cluster.NodeID(len(c.Nodes)) {
		if node := &c.Nodes[id]; node.Pool == pool.Name {
			members++
			group := groupIn(pool, node.Zone)
			group.Members = append(group.Members, id)
			// The other slots are kept for events, or have the name and images of an imported node.
			if node.Initial == 0 && !spec.IsImported() {
				group.Orderable = append(group.Orderable, id)
			}
		}
	}
	zones := max(1, len(spec.Zones), len(pool.Groups))
	if len(c.Nodes)+zones*perZone > mostSlots {
		return c.Scenario.Errorf([]string{"nodes", pool.Name, "max"}, "is too large for a pool with %d zones", zones)
	}
	disks := c.poolDisks(spec)
	for index := members; index < members+zones*perZone; index++ {
		var node cluster.Node
		if spec.IsImported() {
			sample := c.Nodes[pool.Groups[index%zones].Members[0]]
			node = copyOfNode(sample, fmt.Sprint(pool.Name, "-new-", index-members))
		} else {
			node = poolNode(c.Resources, spec, disks, index)
		}
		node.Initial = cluster.Absent
		group := groupIn(pool, node.Zone)
		group.Members = append(group.Members, cluster.NodeID(len(c.Nodes)))
		group.Orderable = append(group.Orderable, cluster.NodeID(len(c.Nodes)))
		c.Nodes = append(c.Nodes, node)
	}
	return nil
}

// mostSlots leaves room for the spare ones beside the most nodes that a scenario may have.
const mostSlots = 2_000_000

func groupIn(pool *workload.Pool, zone string) *workload.NodeGroup {
	i := slices.IndexFunc(pool.Groups, func(g workload.NodeGroup) bool { return g.Zone == zone })
	if i < 0 {
		i = len(pool.Groups)
		pool.Groups = append(pool.Groups, workload.NodeGroup{Zone: zone})
	}
	return &pool.Groups[i]
}

// copyOfNode returns a slot for a new machine like a node, without what that has gathered in its life.
func copyOfNode(node cluster.Node, name string) cluster.Node {
	node.Name = name
	node.Labels = labels.Merge(node.Labels, labels.Set{corev1.LabelHostname: name})
	node.Taints = slices.DeleteFunc(slices.Clone(node.Taints), nodematch.IsPassingTaint)
	node.Initial = cluster.Absent
	node.Images = nil
	node.Annotations = nil
	return node
}
