package blueprint

import "github.com/ksim/ksim/sim/scenario"

// Sized returns the blueprint with other requests. It makes no template, so it may be called during a run.
func (b *Blueprint) Sized(cpu scenario.MilliCPU, memory scenario.Bytes) *Blueprint {
	w := *b.workload
	w.CPU = new(scenario.Fixed(cpu))
	w.Memory = new(scenario.Fixed(memory))
	return &Blueprint{workload: &w, classes: b.classes, life: b.life}
}
