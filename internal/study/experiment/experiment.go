// Package experiment runs variants of one scenario over the same seeds.
package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// These limits keep a typing mistake from starting work that would never end.
const (
	maxRuns     = 1_000_000
	maxVariants = 10_000
)

// Experiment is a set of variants that are known to be valid.
type Experiment struct {
	// Base is the scenario before any key is varied. The seeds count up from its own.
	Base *scenario.Scenario
	// Key names the varied key, or lists them all.
	Key    string
	Varies []Vary
	// Variants has every combination of values. The last key changes fastest.
	Variants []Variant
	Seeds    int
	// ownIntervals says that the measured interval is what varies. The variants cannot
	// then share one: nobody knows how a run that was cut off would have gone on.
	ownIntervals bool
}

// Variant is the base scenario with one value of each key.
type Variant struct {
	// Value names the variant: the value of the only key, or else each KEY=VALUE.
	Value string
	// Values and Settings give each key's VALUE and KEY=VALUE.
	Values, Settings []string
	// Warnings are those that are known before a run.
	Warnings      []string
	PluginMetrics []record.PluginMetric
	input         sim.Input
}

// Scenario returns the variant's scenario, with the first seed.
func (v *Variant) Scenario() *scenario.Scenario { return v.input.Scenario }

// New checks every variant, and reads its traces with open. Variants that name the
// same traces share one copy. Whatever else base holds, such as plugins, goes to all.
func New(base sim.Input, vary Vary, seeds int, open load.Opener) (*Experiment, error) {
	return NewGrid(context.Background(), base, []Vary{vary}, seeds, open)
}

// NewGrid is New for every combination of the values of several keys.
func NewGrid(ctx context.Context, base sim.Input, varies []Vary, seeds int, open load.Opener) (*Experiment, error) {
	if seeds < 1 || seeds > maxRuns {
		return nil, input.Errorf("--seeds must be from 1 to %d, not %d", maxRuns, seeds)
	}
	if first := base.Scenario.Seed; first > math.MaxInt64-int64(seeds-1) {
		return nil, input.Errorf("%d seeds from %d pass the largest seed; use a lower --seed", seeds, first)
	}
	variants, err := combine(varies)
	if err != nil {
		return nil, err
	}
	if runs := len(variants) * seeds; runs > maxRuns {
		return nil, input.Errorf("that is %d runs, and the most is %d; use fewer values or --seeds", runs, maxRuns)
	}
	var keys []string
	for _, vary := range varies {
		keys = append(keys, vary.Key)
	}
	e := &Experiment{
		Base:     base.Scenario,
		Key:      strings.Join(keys, " and "),
		Varies:   varies,
		Variants: variants,
		Seeds:    seeds,
	}
	var earlier []sim.Input
	for i := range variants {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		v := &variants[i]
		if err := v.prepare(base, open, earlier); err != nil {
			return nil, v.wrapError(err)
		}
		earlier = append(earlier, v.input)
		e.ownIntervals = e.ownIntervals || !sameInterval(variants[0].Scenario(), v.Scenario())
	}
	return e, nil
}

// combine returns a variant, not yet prepared, for every combination of the values.
func combine(varies []Vary) ([]Variant, error) {
	variants := []Variant{{}}
	for i, vary := range varies {
		for _, earlier := range varies[:i] {
			if earlier.Key == vary.Key {
				return nil, input.Errorf("--vary names %s twice; list all its values in one", vary.Key)
			}
			if strings.HasPrefix(earlier.Key, vary.Key+".") {
				return nil, input.Errorf("--vary %s could undo --vary %s; give it first", vary.Key, earlier.Key)
			}
		}
		if len(vary.Values) > maxVariants/len(variants) {
			return nil, input.Errorf("--vary gives more than %d combinations; list fewer values", maxVariants)
		}
		var wider []Variant
		for _, v := range variants {
			for _, value := range vary.Values {
				next := Variant{
					Value:    value,
					Values:   append(slices.Clip(v.Values), value),
					Settings: append(slices.Clip(v.Settings), vary.Key+"="+value),
				}
				if i > 0 {
					next.Value = strings.Join(next.Settings, " ")
				}
				wider = append(wider, next)
			}
		}
		variants = wider
	}
	return variants, nil
}

// prepare loads and validates the variant's input. It shares the files of earlier inputs where it can.
func (v *Variant) prepare(base sim.Input, open load.Opener, earlier []sim.Input) error {
	// The expectations describe the base, and may name a workload that a variant lacks.
	sc, err := base.Scenario.With(append(slices.Clip(v.Settings), "expect=[]")...)
	if err != nil {
		return err
	}
	v.input, err = load.Input(sc, open, earlier...)
	if err != nil {
		return err
	}
	v.input.Plugins = base.Plugins
	outline, err := sim.Inspect(v.input)
	v.Warnings = outline.Warnings
	v.PluginMetrics = outline.PluginMetrics
	for i, warning := range v.Warnings {
		v.Warnings[i] = v.withoutSetFlags(warning)
	}
	return err
}

// withoutSetFlags removes the --set flags that a message names. The variant's values are
// applied as overrides, but the user typed them after --vary.
func (v *Variant) withoutSetFlags(message string) string {
	for _, setting := range v.Settings {
		message = strings.ReplaceAll(message, "--set "+setting+": ", "")
	}
	return message
}

// wrapError says which variant an error belongs to.
func (v *Variant) wrapError(err error) error {
	place := "--vary " + strings.Join(v.Settings, " --vary ")
	if _, isBadInput := errors.AsType[*input.Error](err); isBadInput {
		return &input.Error{File: place, Problem: v.withoutSetFlags(err.Error())}
	}
	return fmt.Errorf("%s: %w", place, err)
}

func sameInterval(a, b *scenario.Scenario) bool {
	return reflect.DeepEqual(a.Until, b.Until) && reflect.DeepEqual(a.Measure, b.Measure)
}
