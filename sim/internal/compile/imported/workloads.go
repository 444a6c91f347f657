package imported

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// ListWorkloads adds the workload of all that is imported, and then one for each controller.
func (im *Import) ListWorkloads(model *workload.Model) {
	im.total = model.Add(Name)
	namesakes := map[name]int{}
	for _, o := range im.owners {
		namesakes[o.name]++
	}
	for _, o := range im.owners {
		if namesakes[o.name] > 1 {
			o.workload = model.Add(o.namespace + "/" + strings.ToLower(o.kind) + "/" + o.name.name)
		} else {
			o.workload = model.Add(o.String())
		}
		o.workload.Total = im.total
	}
}

// Find returns the workload of the controller NAMESPACE/NAME, or NAMESPACE/KIND/NAME with the kind in any case.
func (im *Import) Find(text string) (*workload.Workload, error) {
	var all, matches []string
	var found *workload.Workload
	for _, o := range im.owners {
		all = append(all, o.workload.Name)
		if o.answersTo(text) {
			found = o.workload
			matches = append(matches, o.workload.Name)
		}
	}
	switch len(matches) {
	case 0:
		return nil, fmt.Errorf("the import has no controller %q%s", text, input.Choices(text, all))
	case 1:
		return found, nil
	}
	return nil, fmt.Errorf("%q names several controllers; write %s", text, strings.Join(matches, " or "))
}

func (o *owner) answersTo(text string) bool {
	parts := strings.Split(text, "/")
	if len(parts) == 3 && strings.EqualFold(parts[1], o.kind) {
		parts = slices.Delete(parts, 1, 2)
	}
	return slices.Equal(parts, []string{o.namespace, o.name.name})
}

// KindOf returns the kind of a workload that Find returned.
func (im *Import) KindOf(w *workload.Workload) scenario.Kind {
	return im.owners[w.ID-im.total.ID-1].runsAs
}

// workloadOf returns the workload of a controller's pods, or with nil that of the pods that have none.
func (im *Import) workloadOf(o *owner) cluster.WorkloadID {
	if o == nil {
		return im.total.ID
	}
	return o.workload.ID
}

// eventsOn lists the scenario's events of one kind that target a controller.
func (im *Import) eventsOn(o *owner, action scenario.Action) []*scenario.Event {
	var events []*scenario.Event
	for _, e := range workload.EventsInOrder(im.scenario) {
		if e.Do == action && o.answersTo(e.Workload) {
			events = append(events, e)
		}
	}
	return events
}
