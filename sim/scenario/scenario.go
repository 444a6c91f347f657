// Package scenario is the TOML description of a cluster and its work: the model,
// its defaults, overrides and validation.
package scenario

import (
	"iter"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

// grammar gathers the rules of every table. A new table is a tagged struct, with
// rules only for what its tags cannot say; package schema lists the tags.
var grammar = schema.NewSchema(
	[]schema.Rule{schema.Check(checkScenario), schema.Decoder(decodeExpectation)},
	unitRules, distRules, nodeRules, workloadRules, arrivalRules, specRules, traceRules, schedulerRules, storageRules,
	portionRules, topologyRules, controllerRules, eventRules, kubeletRules, importRules, pluginRules,
	hpaRules, queueRules,
	autoscalerRules, karpenterRules,
)

// Scenario is a validated scenario, with every default filled in. A nil pointer
// is a key that is absent and has no default. Change one through With: TOML and
// With do not see assignments to its fields.
type Scenario struct {
	Name           string         `key:"name" doc:"Free text. Default: the file's name without .toml. Not inherited."`
	_              []Path         `key:"extends" doc:"A file, or a list of files, to start from."`
	Seed           int64          `key:"seed" default:"1" min:"0" doc:"Fixes every random draw."`
	Until          *time.Duration `key:"until" above:"0" doc:"When the run stops. Absent: when nothing can change."`
	Measure        Measure        `key:"measure"`
	TimelineStep   *time.Duration `key:"timeline_step" above:"0" doc:"The time between rows of timeline.csv. Absent: chosen to suit the run."`
	Expect         []Expectation  `key:"expect" doc:"Conditions on the metrics that the run must meet."`
	Nodes          []NodePool     `key:"nodes"`
	StorageClasses []StorageClass `key:"storage_classes"`
	Workloads      []Workload     `key:"workloads"`
	Traces         []Trace        `key:"traces"`
	Import         *Import        `key:"import"`
	Scheduler      Scheduler      `key:"scheduler"`
	Plugins        Plugins        `key:"plugins" doc:"Each plugin's arguments, as [plugins.NAME]. See docs/reference/scheduler.md."`
	Storage        Storage        `key:"storage"`
	API            API            `key:"api"`
	Kubelet        Kubelet        `key:"kubelet"`
	Controllers    Controllers    `key:"controllers"`
	Autoscaler     *Autoscaler    `key:"autoscaler"`
	Admission      *Admission     `key:"admission"`
	Queues         []Queue        `key:"queues"`
	Events         []Event        `key:"events"`

	source source
}

// source is what a Scenario was bound from. It never changes once made.
type source struct {
	// given is what the files and overrides say; resolved adds the defaults.
	given, resolved *tree.Node
	warnings        []string
	loaded
}

// loaded is what is known of the files, and no override changes.
type loaded struct {
	defaultName string
	files       []checksum
	// lostActions has the `do` of each kind of event that a base has, and the scenario lacks.
	lostActions []tree.Node
}

type checksum struct{ file, sha256 string }

// Measure is the interval that the metrics cover.
type Measure struct {
	From time.Duration  `key:"from" default:"0s" doc:"The start of the interval that the metrics cover."`
	To   *time.Duration `key:"to" doc:"Its end. Absent: the end of the run."`
}

// TOML returns the scenario as one file that loads to an equal Scenario from any
// folder: defaults and overrides are filled in, and paths are absolute.
func (s *Scenario) TOML() []byte { return tree.Encode(orEmpty(s.source.resolved)) }

// Given returns, as TOML, only what the files and overrides say. Unlike TOML's, the
// text stays the same when a later release adds a key with a default.
func (s *Scenario) Given() []byte { return tree.Encode(orEmpty(s.source.given)) }

// Errorf returns an input error at the line of the key at path, or of its
// nearest parent that was given. An index into a list is a path element, such as "0".
func (s *Scenario) Errorf(path []string, format string, args ...any) error {
	return schema.ErrorAt(orEmpty(s.source.given), path, format, args...)
}

// Warnings lists what is legal but probably not meant, each with its place.
func (s *Scenario) Warnings() []string { return slices.Clone(s.source.warnings) }

// Files yields the scenario's file and then those that it extends: each one's name, as messages
// give it, and the SHA-256 of its bytes in hexadecimal.
func (s *Scenario) Files() iter.Seq2[string, string] {
	return func(yield func(name, sha256 string) bool) {
		for _, f := range s.source.files {
			if !yield(f.file, f.sha256) {
				return
			}
		}
	}
}

// orEmpty stands in for the trees of a Scenario that was not loaded.
func orEmpty(root *tree.Node) *tree.Node {
	if root == nil {
		return &tree.Node{}
	}
	return root
}

func checkScenario(s *Scenario, at schema.Cursor) {
	if s.Name == "" {
		at.At("name").Errorf("must not be empty")
	}
	checkMeasure(s, at.At("measure"))
	checkCluster(s, at)
	checkTraces(s, at)
	checkStorage(s, at)
	checkModel(s, at)
	checkAutoscaler(s, at)
	checkEvents(s, at.At("events"))
	for i := range s.Workloads {
		w := &s.Workloads[i]
		checkSpan(w, s.Until, at.At("workloads", w.Name))
		checkTopologyEvents(s, w, at.At("events"))
	}
	checkLoads(s, at)
	checkScale(s, at)
	if len(s.Workloads) == 0 && len(s.Traces) == 0 && s.Import == nil {
		at.At("workloads").Warnf("there is no workload and no trace, so nothing will run")
	}
}

func checkMeasure(s *Scenario, at schema.Cursor) {
	switch from, to := s.Measure.From, s.Measure.To; {
	case to != nil && *to <= from:
		at.At("to").Errorf("must be after measure.from (%v), or nothing is measured", from)
	case s.Until == nil:
	case from >= *s.Until:
		at.At("from").Errorf("must be before until (%v), or nothing is measured", *s.Until)
	case to != nil && *to > *s.Until:
		at.At("to").Errorf("must not be after until (%v)", *s.Until)
	}
}
