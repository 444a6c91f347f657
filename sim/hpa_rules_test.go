package sim_test

import (
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// afterRescales returns the replicas of all copies at the end of a run, where the scenario's events leave each with
// byEvents. An HPA must have brought each within its bounds.
func (w *workloadRows) afterRescales(t simtest.TB, o *simtest.Outcome, byEvents int) (total int) {
	isDeletion := func(e scenario.Event) bool { return e.Name == "" && e.At >= w.Start }
	if w.HPA == nil || slices.ContainsFunc(w.eventsOf(scenario.Delete), isDeletion) {
		return byEvents * w.Copies
	}
	var lastEvent record.Time
	for _, e := range w.eventsOf(scenario.Scale) {
		lastEvent = record.Time(e.At)
	}
	for index := range w.Copies {
		name := w.Name
		if w.Copies > 1 {
			name = fmt.Sprint(w.Name, "-", index)
		}
		replicas := byEvents
		for _, row := range o.Scaling {
			// An HPA leaves 0 replicas alone, so a write in the instant of such an event came before it.
			isLater := row.At > lastEvent || row.At == lastEvent && byEvents != 0
			if row.Actor == record.ByHPA && row.Target == name && isLater {
				replicas = row.Count
			}
		}
		if replicas != 0 && (replicas < w.HPA.Min || replicas > w.HPA.Max) {
			t.Fatalf("%s ends with %d replicas, outside the bounds of its HPA", name, replicas)
		}
		total += replicas
	}
	return total
}
