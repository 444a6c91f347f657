// Package draw makes random scenarios for tests: small, crowded clusters that mix
// every kind of workload, plugin, input file and event.
package draw

import (
	"fmt"
	"strings"
	"testing/fstest"
)

// Main is the scenario among a draw's files. It names the others by their bare names.
const Main = "scenario.toml"

// sketch is a scenario in the making, and what its later parts must know of the earlier ones.
type sketch struct {
	*Dice
	files fstest.MapFS
	toml  strings.Builder
	// events holds a template for each event that suits what has been drawn.
	events                     []string
	hasEnd, isLegacy, hasDisks bool
	isAutoscaled, isKarpenter  bool
	hasQueues                  bool
}

// Scenario returns the files of a seed's scenario. A few are invalid, in ways that only the loader can tell.
func Scenario(seed uint64) fstest.MapFS {
	s := &sketch{Dice: NewDice(seed), files: fstest.MapFS{}}
	s.hasEnd = s.chance(0.35)
	s.isLegacy = s.chance(0.12)
	s.hasDisks = !s.isLegacy && s.chance(0.6)

	s.isAutoscaled = !s.isLegacy && s.chance(0.25)
	s.isKarpenter = s.isAutoscaled && s.chance(0.5)
	s.write(fmt.Sprint("seed = ", seed) + `
		? measure.from = "2s"
		?? measure.to = "6s"`)
	s.write(only(s.chance(0.9), `timeline_step = "<1m|10m>"`)) // the usual 500 rows cost more than the rest of a run
	s.write(only(s.hasEnd, `until = "<7s|100s|12m>"`))
	s.controlPlane()
	s.scheduler()
	s.autoscaler()
	s.storage()
	if s.chance(0.15) {
		s.imported()
	}
	if s.chance(0.3) {
		s.trace()
	}
	s.pools()
	if s.chance(0.4) {
		s.queues()
	}
	for i := range s.between(1, 4) {
		s.workload(fmt.Sprint("w", i))
	}
	s.files[Main] = &fstest.MapFile{Data: []byte(s.drawEvents() + s.toml.String())}
	return s.files
}

func (s *sketch) write(template string) { s.toml.WriteString(s.Lines(template)) }

func (s *sketch) file(name, template string) {
	s.files[name] = &fstest.MapFile{Data: []byte(s.Lines(template))}
}

// drawEvents puts each on a line of its own, for Shrink to drop. The times lie
// around those at which the control plane acts by itself.
func (s *sketch) drawEvents() string {
	events := "events = [\n"
	for range s.between(0, 8) {
		events += s.Lines(`{ at = "<0s|20ms|1s|2500ms|4s|6s|12s|31s|55s|65s|355s|400s>", ` + s.oneOf(s.events) + " },")
	}
	return events + "]\n"
}
