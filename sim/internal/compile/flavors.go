package compile

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// mostFlavorChoices bounds the templates that one Job's pods can have, since each costs every plugin some work.
const mostFlavorChoices = 4096

// compileFlavors adds the templates that Kueue's flavors make of those of Jobs. Plugins need them all beforehand.
func (c *compiler) compileFlavors() error {
	a := c.Work.Admission
	if a == nil || a.Policy != scenario.Kueue {
		return nil
	}
	a.Flavored = map[workload.Flavored]*cluster.Template{}
	for _, template := range c.Templates {
		for _, queue := range c.queuesFor(template) {
			choices := flavorChoices(queue, template.Spec)
			if len(choices) > mostFlavorChoices {
				return c.Scenario.Errorf([]string{"import"},
					"the resource groups of the ClusterQueue %s allow more than %d combinations of flavors", queue.Name, mostFlavorChoices)
			}
			for _, flavors := range choices {
				if key := workload.WithFlavors(template, flavors); len(flavors) > 0 && a.Flavored[key] == nil {
					a.Flavored[key] = c.steer(template, flavors)
				}
			}
		}
	}
	c.Templates = c.templates.Templates
	return nil
}

// queuesFor lists the queues in which Jobs with a template can wait.
func (c *compiler) queuesFor(template *cluster.Template) []*workload.Queue {
	a, jobs := c.Work.Admission, c.Work.Workloads[template.Workload].Jobs
	switch {
	case jobs == nil:
		return nil
	case jobs.MakePod == nil: // Each row of a trace names its own queue.
		return a.Queues
	case jobs.NeedsAdmission && a.QueueOf(jobs.Queue) != nil && jobs.MakePod(state.Name{}, 0).Class.Template == template:
		return []*workload.Queue{a.QueueOf(jobs.Queue)}
	}
	return nil
}

// flavorChoices lists the ways to pick at most one steering flavor of each group. It stops once there are too many.
func flavorChoices(queue *workload.Queue, spec *corev1.PodSpec) [][]*workload.Flavor {
	choices := [][]*workload.Flavor{nil}
	for _, group := range queue.Groups {
		before := choices
		for _, each := range group.Flavors {
			if !each.Flavor.Steers() || !each.Flavor.Suits(spec) || len(choices) > mostFlavorChoices {
				continue
			}
			for _, choice := range before {
				choices = append(choices, append(slices.Clone(choice), each.Flavor))
			}
		}
	}
	return choices
}

// steer lets the first flavor decide a label that several have.
func (c *compiler) steer(template *cluster.Template, flavors []*workload.Flavor) *cluster.Template {
	selector := map[string]string{}
	var tolerations []corev1.Toleration
	for _, flavor := range slices.Backward(flavors) {
		maps.Copy(selector, flavor.NodeLabels)
		tolerations = append(tolerations, flavor.Tolerations...)
	}
	return c.templates.Steered(template, selector, tolerations)
}
