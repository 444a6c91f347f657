package summary

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/sim/record"
)

// isBareDump reports whether the scenario only imports a cluster, and does nothing to it.
func (r *run) isBareDump() bool {
	sc := r.scenario
	return r.Inventory != nil && len(sc.Workloads)+len(sc.Traces)+len(sc.Events) == 0
}

// describeInventory says what runs in an imported cluster at the end, and how much room is left.
func (r *run) describeInventory() {
	const most = 4
	if r.Inventory == nil {
		return
	}
	var largest []string
	for _, namespace := range r.Inventory.Namespaces[:min(most, len(r.Inventory.Namespaces))] {
		largest = append(largest, format.Count(float64(namespace.Pods))+" in "+namespace.Name)
	}
	if more := len(r.Inventory.Namespaces) - most; more > 0 {
		largest = append(largest, "the rest in "+format.Plural(more, "more namespace"))
	}
	running := r.running()
	if running.Pods > 0 {
		r.line("Running", format.Plural(float64(running.Pods), "pod")+": "+strings.Join(largest, ", "))
	}
	r.line("", r.setsByKind())
	r.line("Room left", r.room())
}

func (r *run) running() (total record.Amount) {
	for _, namespace := range r.Inventory.Namespaces {
		total.Pods += namespace.Pods
		total.CPUMilli += namespace.CPUMilli
		total.MemoryBytes += namespace.MemoryBytes
		total.GPUMilli += namespace.GPUMilli
	}
	return total
}

func (r *run) setsByKind() string {
	counts := map[string]int{}
	for _, a := range r.Availability {
		counts[a.Kind]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, format.Plural(counts[kind], kind))
	}
	return strings.Join(parts, ", ")
}

func (r *run) room() string {
	inventory := r.Inventory
	text := "none"
	if inventory.OpenNodes > 0 {
		text = fmt.Sprintf("%s, for up to %s, on %s", spellAmount(inventory.Free),
			format.Plural(float64(inventory.Free.Pods), "more pod"), format.Plural(inventory.OpenNodes, "node"))
	}
	if inventory.ClosedNodes > 0 {
		text += "; not counting " + format.Plural(inventory.ClosedNodes, "tainted, cordoned or failed node")
	}
	return text
}

// inventoryAnswer is for a bare dump.
func (r *run) inventoryAnswer() string {
	running := r.running()
	text := fmt.Sprintf("This cluster runs %s, with requests for %s.",
		format.Plural(float64(running.Pods), "pod"), spellAmount(running))
	if roomiest := r.Inventory.Roomiest; roomiest.Name != "" {
		text += fmt.Sprintf(" It has room left for %s. The node with the most CPU free is %s, with %s.",
			spellAmount(r.Inventory.Free), roomiest.Name, spellAmount(roomiest))
	} else {
		text += " It has no room left for a pod that asks for CPU and tolerates no taint."
	}
	return text + " To ask what would happen to it, add workloads or events to the scenario."
}

func spellAmount(a record.Amount) string {
	cpu := format.Number(float64(a.CPUMilli)/1000) + " CPU"
	memory := format.Bytes(float64(a.MemoryBytes))
	if a.GPUMilli == 0 {
		return cpu + " and " + memory
	}
	return cpu + ", " + memory + " and " + format.Number(float64(a.GPUMilli)/1000) + " GPU"
}
