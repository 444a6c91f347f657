// Package karpentercase draws the clusters on which ksim's Karpenter is compared with the real one, and runs ksim on them.
//
// conformance/karpenter makes the comparison. It also records some of the real decisions, which this package's
// tests replay.
package karpentercase

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ksim/ksim/internal/simtest/draw"
)

// Kind is the decision that a case asks for.
type Kind string

// The kinds.
const (
	Launch     Kind = "launch"
	Disruption Kind = "disruption"
)

// Case is a cluster at time 0. No pod of it is ever bound, so it stays as it is but for what Karpenter does.
type Case struct {
	Kind Kind
	Seed int
	// Manifests has one object in JSON on each line.
	Manifests  string
	SpotToSpot bool
}

// Name is that of the case's subtest and recording.
func (c Case) Name() string { return fmt.Sprint(c.Kind, "-", c.Seed) }

// epoch is ksim's time 0.
var epoch = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

// drawing is a case that is being drawn.
type drawing struct {
	Case
	*rand.Rand
	dice  *draw.Dice
	nodes []*node
	// isOversized asks for a few large nodes with small pods. In other cases a replacement is rare.
	isOversized bool
	// isPlain leaves out most optional lines. With all of them, something nearly always stands in the way of a disruption.
	isPlain bool
}

// Draw returns the case of a seed.
func Draw(kind Kind, seed int) Case {
	stream := 2 * uint64(seed)
	if kind == Disruption {
		stream++
	}
	d := &drawing{Case: Case{Kind: kind, Seed: seed}, Rand: rand.New(rand.NewPCG(stream, 1)), dice: draw.NewDice(stream)}
	d.isOversized = kind == Disruption && d.oneIn(4)
	d.isPlain = kind == Disruption && !d.oneIn(4)
	d.SpotToSpot = d.isOversized && d.oneIn(2)
	// ksim takes the newest time in a dump for time 0.
	d.add(`{apiVersion: v1, kind: Namespace, metadata: {name: default, creationTimestamp: %q}}`, ago(0))
	poolCount, nodes := pick(d, 1, 1, 2, 3), pick(d, 0, 0, 1, 2, 4)
	switch {
	case d.isOversized:
		poolCount, nodes = 1, pick(d, 1, 2, 2, 3)
	case kind == Disruption:
		nodes = pick(d, 1, 2, 3, 4, 6, 8, 12)
	}
	var pools []*pool
	for i := range poolCount {
		pools = append(pools, d.pool(fmt.Sprint("p", i)))
	}
	for i := range nodes {
		d.node(fmt.Sprintf("n%02d", i), pick(d, pools...))
	}
	for i := range pick(d, 0, 0, 1, 2) {
		d.daemonSet(fmt.Sprint("d", i))
	}
	d.workloads()
	return d.Case
}

func pick[T any](d *drawing, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *drawing) oneIn(n int) bool { return d.IntN(n) == 0 }

// fill draws from a template of draw.Dice, which is YAML in flow style, and returns it as JSON.
func (d *drawing) fill(template string, args ...any) string {
	lines := slices.DeleteFunc(strings.Split(fmt.Sprintf(template, args...), "\n"), func(line string) bool {
		return d.isPlain && strings.HasPrefix(strings.TrimSpace(line), "?") && !d.oneIn(3)
	})
	text := d.dice.Lines(strings.Join(lines, "\n"))
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("%v in\n%s", err, text))
	}
	return toJSON(value)
}

func (d *drawing) add(template string, args ...any) { d.Manifests += d.fill(template, args...) + "\n" }

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func fromJSON[T any](text string) (value T) {
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		panic(err)
	}
	return value
}

// anyOf returns the part of a template that is one of some others.
func anyOf(choices ...string) string { return "<" + strings.Join(choices, "|") + ">" }

func ago(d time.Duration) string { return epoch.Add(-d).Format(time.RFC3339) }
