package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

func (w *world) checkFiles() error {
	hasFile, legacy := w.Scenario.Scheduler.Config != "", w.Scenario.Scheduler.Model == scenario.ModelLegacy
	if (w.Policy != nil) != (hasFile && legacy) || (w.SchedulerConfig != nil) != (hasFile && !legacy) {
		return errors.New("the input must hold a SchedulerConfig, or for the legacy model a Policy, exactly when the scenario names one")
	}
	if given, named := len(w.Traces), len(w.Scenario.Traces); given != named {
		return fmt.Errorf("the scenario names %d traces, but the input holds %d", named, given)
	}
	return nil
}

func (w *world) checkNodeNames(nodes []cluster.Node) error {
	for i := range w.Scenario.Workloads {
		spec := &w.Scenario.Workloads[i]
		if name := spec.Spec.NodeName; name != "" && !slices.ContainsFunc(nodes, func(n cluster.Node) bool { return n.Name == name && n.Initial == 0 }) {
			return w.Scenario.Errorf([]string{"workloads", spec.Name, "spec", "nodeName"}, "there is no node %q at the start; a pool's nodes are named POOL-0, POOL-1 and so on", name)
		}
	}
	return nil
}

func (w *world) checkExpectations() error {
	known := catalog.Names(w.workloadNames())
	var errs []error
	for i, e := range w.Scenario.Expect {
		if problem := expectationProblem(e, known); problem != "" {
			errs = append(errs, w.Scenario.Errorf([]string{"expect", strconv.Itoa(i)}, "%s", problem))
		}
	}
	return errors.Join(errs...)
}

func expectationProblem(e scenario.Expectation, known []catalog.Named) string {
	var names []string
	for _, m := range known {
		names = append(names, m.FullName)
	}
	causes := []string{catalog.NoBottleneck}
	for cause := range record.NumCauses {
		causes = append(causes, cause.String())
	}
	switch i := slices.Index(names, e.Metric); {
	case i < 0:
		return fmt.Sprintf("there is no metric %q%s", e.Metric, input.Suggest(e.Metric, names))
	case known[i].IsText && !e.IsText():
		return fmt.Sprintf(`%s is a text, so compare it with one in quotes, such as "none"`, e.Metric)
	case !known[i].IsText && e.IsText():
		return fmt.Sprintf("%s is a number, so compare it with one", e.Metric)
	case e.IsText() && !slices.Contains(causes, e.Text()):
		return fmt.Sprintf("there is no cause %q%s", e.Text(), input.Choices(e.Text(), causes))
	}
	return ""
}

// isModelled reports whether a field of a PodSpec has its effect on a run.
func isModelled(field string) bool {
	return slices.ContainsFunc([]string{
		"nodeSelector", "affinity", "topologySpreadConstraints", "schedulingGates", "schedulerName", "preemptionPolicy",
		"tolerations", "priority", "overhead", "resources.requests", "resources.limits",
		"containers.name", "containers.resources.requests", "containers.resources.limits",
		"initContainers.name", "initContainers.resources.requests", "initContainers.resources.limits", "initContainers.restartPolicy",
		"nodeName", "hostNetwork", "containers.ports", "initContainers.ports", "containers.image", "initContainers.image",
		"volumes.name", "volumes.gcePersistentDisk", "volumes.awsElasticBlockStore", "volumes.iscsi", "volumes.rbd",
	}, func(modelled string) bool { return field == modelled || strings.HasPrefix(field, modelled+".") })
}

// unmodelled gathers the warnings about the input: above all, what a run would otherwise ignore in silence.
func (w *world) unmodelled(resources cluster.Resources, nodes []cluster.Node) []string {
	sc := w.Scenario
	warnings := sc.Warnings()
	warn := func(path []string, format string, args ...any) {
		warnings = append(warnings, sc.Errorf(path, format, args...).Error())
	}
	for _, trace := range w.Traces {
		warnings = append(warnings, trace.Warnings...)
	}
	for i := range sc.Workloads {
		spec := &sc.Workloads[i]
		if fields := slices.DeleteFunc(spec.SpecFields(), isModelled); len(fields) > 0 {
			warn([]string{"workloads", spec.Name, "spec"}, "not modelled, and so without effect: %s", strings.Join(fields, ", "))
		}
		for _, name := range blueprint.ResourceNames(spec) {
			if r, _ := resources.Find(name); !slices.ContainsFunc(nodes, func(n cluster.Node) bool { return n.Allocatable[r] > 0 }) {
				warn([]string{"workloads", spec.Name}, "asks for %s, which no node has; list it in a pool's resources, or for a pool's gpus use the key gpu", name)
			}
		}
		if slices.ContainsFunc(sc.Nodes, func(pool scenario.NodePool) bool { return toleratesForAWhile(&spec.Spec, pool.Taints) }) {
			warn([]string{"workloads", spec.Name, "spec", "tolerations"}, "tolerationSeconds is modelled only for an unreachable node, so a pool's own taint evicts no pod")
		}
	}
	return warnings
}

func toleratesForAWhile(spec *corev1.PodSpec, taints []scenario.Taint) bool {
	timed := &corev1.PodSpec{Tolerations: slices.DeleteFunc(slices.Clone(spec.Tolerations), func(t corev1.Toleration) bool { return t.TolerationSeconds == nil })}
	return slices.ContainsFunc(taints, func(taint scenario.Taint) bool { return nodematch.Tolerates(timed, new(corev1.Taint(taint))) })
}
