package compile

import (
	"errors"

	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/source"
)

// compileLoads gives the sets their loads, and those of the scenario their HPAs.
func (c *compiler) compileLoads(files map[string]source.Load) error {
	loads := map[*workload.Workload]workload.Load{}
	for name := range c.Scenario.Loads() {
		c.Warnings = append(c.Warnings, files[name].Warnings...)
	}
	for i := range c.Scenario.Workloads {
		if w := &c.Scenario.Workloads[i]; w.Load != nil {
			loads[c.Work.Workloads[i]] = workload.NewLoad(w.Load, files[w.Name])
		}
	}
	var errs []error
	for _, set := range c.Work.Sets() {
		if load := loads[set.Workload]; load != nil {
			set.Load = load
			set.HPA = workload.HPAOf(c.Scenario.Workloads[set.Workload.ID].HPA)
			errs = append(errs, c.checkRequests(set))
		}
	}
	c.warnOfBusyHPAs()
	return errors.Join(errs...)
}

// checkRequests judges a workload by the first pod of its first copy.
func (c *compiler) checkRequests(set *workload.Set) error {
	if set.ID != set.Workload.Sets[0] {
		return nil
	}
	spec := &c.Scenario.Workloads[set.Workload.ID]
	request := set.Draw(0, 0, 0).Class.Running
	asksForNone := request.Milli == 0 && (spec.CPU == nil || spec.CPU.Mean() == 0)
	switch {
	case set.HPA != nil && asksForNone:
		return c.Scenario.Errorf([]string{"workloads", spec.Name, "hpa"},
			"the pods request no CPU, and its target is a percentage of that; give the workload a cpu")
	case set.HPA != nil && request.IsPartial:
		return c.Scenario.Errorf([]string{"workloads", spec.Name, "hpa"},
			"a container or sidecar of the pods has no CPU request, so Kubernetes would never scale them; give each one")
	case asksForNone:
		c.warn([]string{"workloads", spec.Name, "load"}, "the pods request no CPU, so any load counts in load_excess_s")
	}
	return nil
}

// warnOfBusyHPAs tells of more HPAs than the controller has tokens for. Each of its syncs takes one.
func (c *compiler) warnOfBusyHPAs() {
	hpas := len(c.Work.Autoscaled())
	qps := c.Scenario.Controllers.HPA.QPS
	if round := float64(hpas) / qps; round > workload.HPASyncPeriod.Seconds() {
		c.warn([]string{"controllers", "hpa", "qps"},
			"at %g calls a second, Kubernetes would sync each of %d HPAs only every %.3g s; "+
				"ksim charges only the syncs that scale, so its HPAs react sooner", qps, hpas, round)
	}
}
