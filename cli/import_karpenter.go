package cli

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/source"
)

const karpenterAdvice = `
## To run Karpenter, save a CSV file of instance types beside this one, and remove the "# " from the lines below.
## It needs the columns type, vcpu, memory_mi and usd_per_hour.
## A key in the table of a NodePool, such as consolidate_after = "10m", overrides what was imported.

# [autoscaler]
# kind = "karpenter"
# catalogue = "instance-types.csv"
`

// karpenterTables suggests the tables that let a cluster's NodePools act. They are comments, since no dump has the
// instance types and their prices.
func karpenterTables(c *source.Cluster) string {
	names := missingNodePools(c)
	for i := range c.NodePools {
		names = append(names, c.NodePools[i].Name)
	}
	if len(names) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(karpenterAdvice)
	for _, name := range names {
		text.WriteString("\n# [" + tree.JoinPath([]string{"autoscaler", "node_pools", name}) + "]\n")
	}
	return text.String()
}

// missingNodePools lists the NodePools that only the labels of nodes name.
func missingNodePools(c *source.Cluster) []string {
	names := map[string]bool{}
	for i := range c.Nodes {
		if name := c.Nodes[i].Labels[nodelabel.NodePool]; name != "" && len(content.IsLabelValue(name)) == 0 {
			names[name] = true
		}
	}
	for i := range c.NodePools {
		delete(names, c.NodePools[i].Name)
	}
	return slices.Sorted(maps.Keys(names))
}
