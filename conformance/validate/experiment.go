package main

import (
	"context"
	"fmt"
	"slices"
)

// A milestone is something that happens once to each pod or Job.
type milestone string

const (
	podCreated   milestone = "pods created"
	podBound     milestone = "pods bound"
	podSucceeded milestone = "pods succeeded"
	podAnnounced milestone = "events about created pods"
	jobCreated   milestone = "Jobs created"
	jobCompleted milestone = "Jobs completed"
	jobGone      milestone = "Jobs deleted"
)

// A history gives the seconds at which objects reached each milestone, from any origin.
type history map[milestone][]float64

// A measure counts one milestone, from the first time that another was reached.
type measure struct{ count, since milestone }

type experiment struct {
	// name is also that of the scenario, and of the plot.
	name, title string
	fullSize    int
	unit        string
	// workloads are those of the scenario. They share the size equally, and the
	// pods or Jobs of the first are the ones that reach the measured milestones.
	workloads []string
	// drive acts out the scenario on a real control plane, with n objects a workload.
	drive    func(ctx context.Context, c *cluster, n int) error
	measures []measure
}

var experiments = []experiment{
	{
		name: "binds", title: "Binding pods that are all waiting",
		fullSize: 2000, unit: "pods", workloads: []string{"small"},
		drive:    bindPods(smallCPU),
		measures: []measure{{podBound, podBound}},
	},
	{
		name: "binds-with-unschedulable", title: "Binding when every second pod fits nowhere",
		fullSize: 2000, unit: "pods", workloads: []string{"small", "huge"},
		drive:    bindPods(smallCPU, hugeCPU),
		measures: []measure{{podBound, podBound}},
	},
	{
		name: "ttl-backlog", title: "Deleting Jobs that expire together",
		fullSize: 500, unit: "Jobs", workloads: []string{"batch"},
		drive:    expireJobs,
		measures: []measure{{jobGone, jobCompleted}},
	},
	{
		name: "jobs-end-to-end", title: "Starting, completing and deleting Jobs of one pod",
		fullSize: 500, unit: "Jobs", workloads: []string{"batch"},
		drive:    runJobs,
		measures: []measure{{podCreated, jobCreated}, {jobCompleted, podSucceeded}, {jobGone, podSucceeded}},
	},
}

// A result is an experiment that has run on both sides.
type result struct {
	experiment
	size        int
	comparisons []comparison
	// load is the machine's load average as the real side ended.
	load string
}

func (e experiment) compare(ctx context.Context, bin string, size int) (result, error) {
	n := size / len(e.workloads)
	simulated, err := e.simulate(ctx, n)
	if err != nil {
		return result{}, err
	}
	observed, err := e.observe(ctx, bin, n)
	if err != nil {
		return result{}, err
	}
	r := result{experiment: e, size: size, load: loadAverage()}
	for _, m := range e.measures {
		c := comparison{measure: m}
		c.real, err = observed.curve(m, n)
		if err != nil {
			return result{}, fmt.Errorf("on the control plane: %w", err)
		}
		c.simulated, err = simulated.curve(m, n)
		if err != nil {
			return result{}, fmt.Errorf("in ksim: %w", err)
		}
		r.comparisons = append(r.comparisons, c)
	}
	return r, nil
}

// curve applies a measure, which exactly n objects must have reached.
func (h history) curve(m measure, n int) (curve, error) {
	if got := len(h[m.count]); got != n {
		return nil, fmt.Errorf("%d %s, not %d", got, m.count, n)
	}
	if len(h[m.since]) == 0 {
		return nil, fmt.Errorf("no %s", m.since)
	}
	origin := slices.Min(h[m.since])
	c := slices.Sorted(slices.Values(h[m.count]))
	for i := range c {
		c[i] -= origin
	}
	return c, nil
}
