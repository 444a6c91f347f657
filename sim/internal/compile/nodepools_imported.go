package compile

import (
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/requirement"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/source"
)

// importedNodePools returns those of the import, if there is one.
func (c *compiler) importedNodePools() []source.NodePool {
	if c.imports == nil {
		return nil
	}
	return c.imports.NodePools
}

func (c *compiler) importedNodePoolNames() (names []string) {
	for _, pool := range c.importedNodePools() {
		names = append(names, pool.Name)
	}
	return names
}

// warnOfIdleNodePools is for a run with no Karpenter.
func (c *compiler) warnOfIdleNodePools() {
	for _, name := range c.importedNodePoolNames() {
		c.imports.Warn(name, `a NodePool has no effect unless [autoscaler] has kind = "karpenter", and a catalogue of types`)
	}
}

// convertNodePool shares nothing with the input that the scenario's table could then change.
func (c *compiler) convertNodePool(from *source.NodePool) *workload.NodePool {
	pool := newNodePool(from.Name)
	pool.Weight = from.Weight
	pool.Labels = maps.Clone(from.Labels)
	pool.Annotations = from.Annotations
	pool.Taints = from.Taints
	pool.Policy = workload.ConsolidationPolicy(from.ConsolidationPolicy)
	pool.ConsolidateAfter = from.ConsolidateAfter
	pool.ExpireAfter = from.ExpireAfter
	pool.TerminationGracePeriod = from.TerminationGracePeriod
	pool.Budgets = convertBudgets(from.Budgets)
	c.convertRequirements(pool, from.Requirements)
	c.convertLimits(pool, from.Limits)
	if from.IsStatic {
		pool.MaxNodes = new(0)
		pool.ConsolidateAfter = nil
		pool.ExpireAfter = nil
	}
	return pool
}

// autoModeLabel is what EKS Auto Mode has in the place of awsLabel.
const autoModeLabel = "eks.amazonaws.com/instance-"

func (c *compiler) convertRequirements(pool *workload.NodePool, requirements []corev1.NodeSelectorRequirement) {
	for _, r := range requirements {
		r.Key = requirement.Normalize(r.Key)
		end, isAutoMode := strings.CutPrefix(r.Key, autoModeLabel)
		if isAutoMode && c.tellsLabel(awsLabel+end) {
			r.Key = awsLabel + end
		}
		if isCloudsLabel(r.Key) && !c.tellsLabel(r.Key) {
			c.imports.Warn(pool.Name, "the instance types do not tell "+r.Key+", so a NodePool's requirement on it is left out")
			continue
		}
		pool.Requirements = append(pool.Requirements, r)
	}
	// A template's label that says what to launch is a requirement.
	for _, label := range []string{corev1.LabelInstanceTypeStable, corev1.LabelTopologyZone, nodelabel.CapacityType} {
		if value, isGiven := pool.Labels[label]; isGiven {
			pool.Requirements = append(pool.Requirements, oneOf(label, []string{value}))
			delete(pool.Labels, label)
		}
	}
}

// isCloudsLabel reports whether a label describes a cloud's machine, so that a NodePool cannot just give it to a node.
func isCloudsLabel(key string) bool {
	prefixes := []string{"karpenter.", autoModeLabel, "topology.k8s.aws/"}
	hasIt := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return slices.ContainsFunc(prefixes, hasIt) && !hasIt("karpenter.sh/")
}

// tellsLabel reports whether some type has a label.
func (c *compiler) tellsLabel(key string) bool {
	return slices.ContainsFunc(c.Work.Karpenter.Types, func(t *workload.InstanceType) bool {
		return t.Node.Labels[key] != ""
	})
}

func (c *compiler) convertLimits(pool *workload.NodePool, limits corev1.ResourceList) {
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		quantity := limits[name]
		count := min(quantity.Value(), math.MaxInt32)
		r, isInRun := c.Resources.Find(string(name))
		switch {
		case name == "nodes":
			pool.MaxNodes = new(int(count))
		case name == corev1.ResourceCPU:
			pool.Limits[cluster.CPU] = quantity.MilliValue()
		case name == nvidiaGPU, name == amdGPU:
			pool.Limits[cluster.GPU] += count * cluster.WholeGPU
			if isInRun {
				pool.Limits[r] = count
			}
		case isInRun && r != cluster.GPU:
			pool.Limits[r] = quantity.Value()
		default:
			c.imports.Warn(pool.Name, "no type has "+string(name)+" in this run, so a NodePool's limit on it has no effect")
		}
	}
}

func convertBudgets(from []source.NodeBudget) (budgets []workload.NodeBudget) {
	for _, b := range from {
		budget := workload.NodeBudget{
			Of: func(nodes int) int {
				allowed, _ := intstr.GetScaledValueFromIntOrPercent(&b.Nodes, nodes, true) // The reader has checked it.
				return allowed
			},
			ForEmpty:         b.Reasons == nil || slices.Contains(b.Reasons, "Empty"),
			ForUnderutilized: b.Reasons == nil || slices.Contains(b.Reasons, "Underutilized"),
			Duration:         b.Duration,
		}
		if b.Schedule != "" {
			schedule, err := cron.Parse(b.Schedule)
			if err != nil { // The reader has checked its form, so it names a date that never comes.
				continue
			}
			budget.Schedule = &schedule
		}
		if budget.ForEmpty || budget.ForUnderutilized {
			budgets = append(budgets, budget)
		}
	}
	return budgets
}
