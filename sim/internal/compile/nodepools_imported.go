package compile

import (
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/cron"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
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

// newerLabels holds the labels that Karpenter reads in the place of older ones.
var newerLabels = map[string]string{
	corev1.LabelFailureDomainBetaZone:   corev1.LabelTopologyZone,
	corev1.LabelFailureDomainBetaRegion: corev1.LabelTopologyRegion,
	corev1.LabelInstanceType:            corev1.LabelInstanceTypeStable,
	"beta.kubernetes.io/arch":           corev1.LabelArchStable,
	"beta.kubernetes.io/os":             corev1.LabelOSStable,
}

func (c *compiler) convertRequirements(pool *workload.NodePool, requirements []corev1.NodeSelectorRequirement) {
	for _, r := range requirements {
		if newer, isOld := newerLabels[r.Key]; isOld {
			r.Key = newer
		}
		// EKS Auto Mode has the same labels of types under another name.
		if end, isAutoMode := strings.CutPrefix(r.Key, "eks.amazonaws.com/instance-"); isAutoMode && c.tellsLabel(awsLabel+end) {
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
	prefixes := []string{"karpenter.", "eks.amazonaws.com/instance-", "topology.k8s.aws/"}
	hasIt := func(prefix string) bool { return strings.HasPrefix(key, prefix) }
	return slices.ContainsFunc(prefixes, hasIt) && !hasIt("karpenter.sh/")
}

// tellsLabel reports whether the types have a label, where it applies to them.
func (c *compiler) tellsLabel(key string) bool {
	if end, isOfAWS := strings.CutPrefix(key, awsLabel); c.catalogue != nil && isOfAWS {
		return slices.Contains(rowLabels, end)
	}
	return slices.ContainsFunc(c.Work.Karpenter.Types, func(t *workload.InstanceType) bool { return t.Node.Labels[key] != "" })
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

// warnOfImportedNodePools names what the imported NodePools leave to chance, once the tables lie over them.
func (c *compiler) warnOfImportedNodePools() {
	names := c.importedNodePoolNames()
	tables := map[string]*scenario.KarpenterPool{}
	for i := range c.Scenario.Autoscaler.NodePools {
		table := &c.Scenario.Autoscaler.NodePools[i]
		tables[table.Name] = table
		if hint := input.Suggest(table.Name, names); hint != "" && !slices.Contains(names, table.Name) {
			c.warn(nodePoolKey(table.Name), "adds a NodePool, since the import has none of this name%s", hint)
		}
	}
	known := map[string]bool{}
	for _, t := range c.Work.Karpenter.Types {
		known[t.Node.Labels[corev1.LabelInstanceTypeStable]] = true
	}
	for _, name := range names {
		pool := c.nodePoolNamed(name)
		listed := listedValues(pool.Requirements, corev1.LabelInstanceTypeStable)
		if unknown := slices.DeleteFunc(listed, func(t string) bool { return known[t] }); len(unknown) > 0 {
			c.imports.Warn(name, "a NodePool lists instance types that this run does not have: "+firstFew(unknown))
		}
		hasDiscount := tables[name] != nil && tables[name].SpotDiscount != nil
		if c.catalogue != nil && !hasDiscount && allows(pool, nodelabel.CapacityType, string(scenario.Spot)) {
			c.imports.Warn(name, "a NodePool allows spot machines, which are assumed to cost 60% less; "+
				"set spot_discount in [autoscaler.node_pools.NAME]")
		}
	}
}

func firstFew(names []string) string {
	const most = 10
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and more"
	}
	return strings.Join(names, ", ")
}
