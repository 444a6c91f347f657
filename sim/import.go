package sim

import (
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/compile/imported"
	"github.com/ksim/ksim/sim/scenario"
)

// beginImport reads the imported objects, if there are any. From here on the
// run's scenario also has the imported local storage classes.
func (w *world) beginImport() error {
	sc := w.Scenario
	if (w.Cluster != nil) != (sc.Import != nil) {
		return errors.New("the input must hold a Cluster exactly when the scenario has an import")
	}
	if w.Cluster == nil {
		return nil
	}
	if names := w.workloadNames(); slices.Contains(names[:len(names)-1], imported.Name) {
		return sc.Errorf([]string{"workloads", imported.Name}, "this name stands for the imported pods; choose another")
	}
	w.imports = imported.New(w.Cluster, sc)
	w.Scenario = new(*sc)
	w.Scenario.StorageClasses = w.imports.LocalClasses
	return nil
}

// checkImport makes the checks that had to wait for the import's nodes, classes and disks.
func (w *world) checkImport(nodes []cluster.Node) error {
	if w.imports == nil {
		return nil
	}
	sc, classes := w.Scenario, w.storageClasses()
	for i := range sc.Workloads {
		for v, volume := range sc.Workloads[i].Volumes {
			if classes[volume.Class] == nil {
				return sc.Errorf([]string{"workloads", sc.Workloads[i].Name, "volumes", strconv.Itoa(v), "class"},
					"neither the scenario nor the import has a local storage class %q%s", volume.Class, input.Choices(volume.Class, slices.Sorted(maps.Keys(classes))))
			}
		}
	}
	for group, name := range w.groups {
		hasIt := func(n cluster.Node) bool {
			return slices.ContainsFunc(n.Disks, func(d cluster.Disk) bool { return d.Group == cluster.Group(group) })
		}
		if !slices.ContainsFunc(nodes, hasIt) {
			w.warnings = append(w.warnings, "import: a storage class names the disk group "+strconv.Quote(name)+", which no node has")
		}
	}
	if sc.Scheduler.Model == scenario.ModelLegacy {
		w.warnings = append(w.warnings, "import: the v1.1 scheduler knows nothing of taints, affinity, spread, priorities or claims, so those of imported objects have no effect")
	}
	if len(nodes) == 0 {
		w.warnings = append(w.warnings, "import: there is no node, so no pod can run; import some, or add a [nodes.NAME] table")
	}
	return nil
}

// compileImport adds the imported controllers to the work. They are numbered after its own streams.
func (w *world) compileImport(work *work, shop *blueprint.Shop) {
	if w.imports == nil {
		return
	}
	id := cluster.WorkloadID(len(w.workloadNames()) - 1)
	work.imported = w.imports.Compile(shop, id, cluster.SetID(len(work.streams)+1), w.Draws.Name("import"))
	maps.Copy(work.cronJobs, work.imported.CronJobs)
	for _, set := range work.imported.Sets {
		work.replicas[set.Kind] = append(work.replicas[set.Kind], set)
	}
	w.warnings = append(w.warnings, w.imports.Warnings()...)
}
