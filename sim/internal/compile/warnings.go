package compile

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/compile/blueprint"
	"github.com/ksim/ksim/sim/internal/compile/unmodelled"
	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/scenario"
)

// warnOfUnmodelled gathers the warnings about the input: above all, what a run would otherwise ignore in silence.
func (c *compiler) warnOfUnmodelled() {
	for _, trace := range c.traces {
		c.Warnings = append(c.Warnings, trace.Warnings...)
	}
	for i := range c.Scenario.Workloads {
		c.warnOfWorkload(&c.Scenario.Workloads[i])
	}
	for i := range c.Scenario.Events {
		e := &c.Scenario.Events[i]
		if e.Do != scenario.Rollout {
			continue
		}
		if fields := unmodelled.Fields(c.Scenario, &e.Spec, false); len(fields) > 0 {
			c.warn([]string{"events", strconv.Itoa(i), "spec"}, "%s", unmodelled.Problem(fields))
		}
	}
}

func (c *compiler) warnOfWorkload(w *scenario.Workload) {
	if fields := unmodelled.Fields(c.Scenario, &w.Spec, false); len(fields) > 0 {
		c.warn([]string{"workloads", w.Name, "spec"}, "%s", unmodelled.Problem(fields))
	}
	if blueprint.NamesJobLabel(blueprint.PodSelectors(&w.Spec)) {
		c.warn([]string{"workloads", w.Name, "spec"}, "%s", blueprint.JobLabelsProblem)
	}
	for _, name := range blueprint.ResourceNames(w, c.limitRanges) {
		r, _ := c.Resources.Find(name)
		if !c.someNode(func(n *cluster.Node) bool { return n.Allocatable[r] > 0 }) {
			c.warn([]string{"workloads", w.Name},
				"asks for %s, which no node has; list it in a pool's resources, or for a pool's gpus use the key gpu", name)
		}
	}
	for _, pool := range c.Scenario.Nodes {
		if toleratesForAWhile(&w.Spec, pool.Taints) {
			c.warn([]string{"workloads", w.Name, "spec", "tolerations"},
				"tolerationSeconds is modelled only for an unreachable node, so a pool's own taint evicts no pod")
			break
		}
	}
}

func toleratesForAWhile(spec *corev1.PodSpec, taints []scenario.Taint) bool {
	var timed corev1.PodSpec
	for _, toleration := range spec.Tolerations {
		if toleration.TolerationSeconds != nil {
			timed.Tolerations = append(timed.Tolerations, toleration)
		}
	}
	return slices.ContainsFunc(taints, func(taint scenario.Taint) bool {
		return nodematch.Tolerates(&timed, new(corev1.Taint(taint)))
	})
}
