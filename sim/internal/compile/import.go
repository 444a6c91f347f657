package compile

import (
	"slices"
	"strconv"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// beginImport reads the imported objects, if there are any.
func (c *compiler) beginImport(objects *source.Cluster) error {
	if objects == nil {
		return nil
	}
	sc := c.Scenario
	if slices.ContainsFunc(sc.Workloads, func(w scenario.Workload) bool { return w.Name == imported.Name }) ||
		slices.ContainsFunc(sc.Traces, func(t scenario.Trace) bool { return t.Name == imported.Name }) {
		return sc.Errorf([]string{"workloads", imported.Name}, "this name stands for the imported pods; choose another")
	}
	c.imports = imported.New(objects, sc)
	c.limitRanges = objects.LimitRanges
	c.Work.ResourceQuotas = objects.ResourceQuotas
	c.Scenario = new(*sc) // The original may be shared with other runs.
	c.Scenario.StorageClasses = c.imports.ScenarioClasses
	c.Scenario.Storage = sc.StorageFor(c.imports.StoragePlugin)
	return nil
}

// checkImport makes the checks that had to wait for the import's nodes, classes and disks.
func (c *compiler) checkImport() error {
	if c.imports == nil {
		return nil
	}
	classes := c.classNames()
	for i := range c.Scenario.Workloads {
		w := &c.Scenario.Workloads[i]
		for v, volume := range w.Volumes {
			if !slices.Contains(classes, volume.Class) {
				return c.Scenario.Errorf([]string{"workloads", w.Name, "volumes", strconv.Itoa(v), "class"},
					"neither the scenario nor the import has a storage class %q%s",
					volume.Class, input.Choices(volume.Class, classes))
			}
		}
	}
	warn := func(text string) { c.Warnings = append(c.Warnings, "import: "+text) }
	for group, name := range c.Groups {
		hasIt := func(n *cluster.Node) bool {
			return slices.ContainsFunc(n.Disks, func(d cluster.Disk) bool { return d.Group == cluster.Group(group) })
		}
		if !c.someNode(hasIt) {
			warn("a storage class names the disk group " + strconv.Quote(name) + ", which no node has")
		}
	}
	if c.Scenario.Scheduler.Model == scenario.ModelLegacy {
		warn("the v1.1 scheduler knows nothing of taints, affinity, spread, priorities or claims, " +
			"so those of imported objects have no effect")
	}
	if len(c.Nodes) == 0 {
		warn("there is no node, so no pod can run; import some, or add a [nodes.NAME] table")
	}
	return nil
}

func (c *compiler) compileImport() {
	if c.imports == nil {
		return
	}
	c.imports.Compile(&c.Work, c.draws.Name("import"))
	c.Restore = func(store *apiserver.Store) error { return c.imports.Restore(store, c.Groups) }
	c.Warnings = append(c.Warnings, c.imports.Warnings()...)
}
