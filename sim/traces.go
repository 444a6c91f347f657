package sim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/driver/submit"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

func (w *world) traceStream(shop *blueprint.Shop, id cluster.WorkloadID, trace source.Trace) submit.Stream {
	spec := &w.Scenario.Traces[int(id)-len(w.Scenario.Workloads)]
	makePod := shop.ForTrace(id, trace.Pods, shop.StorageClasses[w.traceClass(spec)])
	draws := w.Draws.Name("traces").Name(trace.Name)
	return submit.Stream{
		Due: func(i int) (engine.Time, bool) {
			if i >= len(trace.Pods) {
				return 0, false
			}
			return engine.Time(trace.Pods[i].Arrival), true
		},
		Submit: func(store *apiserver.Store, i int, now engine.Time) error {
			row, key := &trace.Pods[i], draws.Index(i)
			if row.Gang == 0 {
				return store.CreatePod(store.WantPod(makePod(row, key), now))
			}
			gang := &cluster.Gang{Timeout: spec.GangTimeout}
			for member := range row.Gang {
				pod := makePod(row, key.Index(member))
				pod.Name.Index, pod.Gang = member, gang
				if err := store.CreatePod(store.WantPod(pod, now)); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// traceClass names the storage class of a trace's claims, or is empty if there is no one class to take.
func (w *world) traceClass(spec *scenario.Trace) string {
	if classes := w.Scenario.StorageClasses; spec.StorageClass == "" && len(classes) == 1 {
		return classes[0].Name
	}
	return spec.StorageClass
}

// checkTraces holds what the traces' pods ask for against what the cluster can give.
func (w *world) checkTraces(resources cluster.Resources) error {
	sc, classes := w.Scenario, slices.Sorted(maps.Keys(w.storageClasses()))
	for i := range sc.Traces {
		spec, at := &sc.Traces[i], []string{"traces", sc.Traces[i].Name}
		var disks, rdma, priorities bool
		for _, pod := range w.Traces[i].Pods {
			disks, rdma, priorities = disks || pod.DiskBytes > 0, rdma || pod.RDMA > 0, priorities || pod.Priority != 0
		}
		warn := func(text string) { w.warnings = append(w.warnings, sc.Errorf(at, "%s", text).Error()) }
		legacy := sc.Scheduler.Model == scenario.ModelLegacy
		switch class := w.traceClass(spec); {
		case class != "" && !slices.Contains(classes, class):
			return sc.Errorf(append(at, "storage_class"), "there is no storage class %q%s", class, input.Choices(class, classes))
		case !disks && spec.StorageClass != "":
			warn("storage_class has no effect, since no pod asks for disk")
		case !disks:
		case len(classes) == 0:
			warn(`its requests for disk have no effect; to make them local claims, give a pool disks = { ssd = "4Ti" } and add a [storage_classes.NAME]`)
		case class == "":
			return sc.Errorf(append(at, "storage_class"), "is required where there are several storage classes%s", input.Choices("", classes))
		case legacy:
			return sc.Errorf(at, `the v1.1 scheduler cannot place local volumes; remove the disks and storage classes, or use model = "v1.37"`)
		}
		if _, known := resources.Find(blueprint.RDMA); rdma && !known {
			warn("its requests for RDMA have no effect; to count them, give each pool resources = { rdma = 100 }, with 100 for each card")
		}
		if priorities && legacy {
			warn("its priorities have no effect, since the v1.1 scheduler has none")
		}
	}
	return nil
}

// traceRows accounts for the rows of each trace, in a run that stopped at end.
func (w *world) traceRows(end record.Time) []record.TraceRows {
	var all []record.TraceRows
	for i, trace := range w.Traces {
		rows := record.TraceRows{Trace: trace.Name, Read: trace.Rows.Read, LeftOut: trace.Rows.LeftOut, Skipped: trace.Rows.Skipped}
		for _, pod := range trace.Pods {
			if record.Time(pod.Arrival) > end && w.Scenario.Traces[i].Mode == scenario.Replay {
				rows.Late++
			} else {
				rows.Used, rows.Pods = rows.Used+1, rows.Pods+cmp.Or(pod.Gang, 1)
			}
		}
		if w.fills[i] != nil {
			rows.Pods = len(w.fills[i])
		}
		all = append(all, rows)
	}
	return all
}
