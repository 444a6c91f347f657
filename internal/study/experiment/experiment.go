// Package experiment runs variants of a scenario, or several scenarios, over the same seeds.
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
	// Files is empty unless whole scenarios are compared. They are then the values of the first key, FileKey.
	Files []File
	// Groups counts the values of a comparison's second key, and is 1 without one. Variant i is in
	// group i % Groups, and is measured against that group's first.
	Groups int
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
	// file names the variant's scenario, if whole ones are compared.
	file string
}

// Scenario returns the variant's scenario, with the first seed.
func (v *Variant) Scenario() *scenario.Scenario { return v.input.Scenario }

// NewGrid checks every combination of the values of some keys, and reads their traces with open. Variants
// that name the same traces share one copy. Whatever else base holds, such as plugins, goes to all.
func NewGrid(ctx context.Context, base sim.Input, varies []Vary, seeds int, open load.Opener) (*Experiment, error) {
	e := &Experiment{Base: base.Scenario, Varies: varies, Seeds: seeds, Groups: 1}
	if err := e.listVariants(); err != nil {
		return nil, err
	}
	return e, e.prepare(ctx, open, func(int) sim.Input { return base })
}

// listVariants fills in what follows from the keys' values.
func (e *Experiment) listVariants() (err error) {
	if e.Seeds < 1 || e.Seeds > maxRuns {
		return input.Errorf("--seeds must be from 1 to %d, not %d", maxRuns, e.Seeds)
	}
	if first := e.Base.Seed; first > math.MaxInt64-int64(e.Seeds-1) {
		return input.Errorf("%d seeds from %d pass the largest seed; use a lower --seed", e.Seeds, first)
	}
	e.Variants, err = combine(e.Varies)
	if runs := len(e.Variants) * e.Seeds; runs > maxRuns {
		return input.Errorf("that is %d runs, and the most is %d; use fewer values or --seeds", runs, maxRuns)
	}
	var keys []string
	for _, vary := range e.Varies {
		keys = append(keys, vary.Key)
	}
	e.Key = strings.Join(keys, " and ")
	return err
}

func (e *Experiment) prepare(ctx context.Context, open load.Opener, baseOf func(variant int) sim.Input) error {
	var earlier []sim.Input
	for i := range e.Variants {
		if err := ctx.Err(); err != nil {
			return err
		}
		v := &e.Variants[i]
		if err := v.prepare(baseOf(i), open, earlier); err != nil {
			return v.wrapError(err)
		}
		earlier = append(earlier, v.input)
	}
	return nil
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
	place := strings.TrimSpace(strings.Join(append([]string{v.file}, v.Settings...), " --vary "))
	if _, isBadInput := errors.AsType[*input.Error](err); isBadInput {
		if len(v.Settings) == 0 && strings.HasPrefix(err.Error(), v.file) {
			return err
		}
		return &input.Error{File: place, Problem: v.withoutSetFlags(err.Error())}
	}
	return fmt.Errorf("%s: %w", place, err)
}

// hasOwnIntervals reports whether the measured interval is what varies within a group. The variants
// cannot then share one: nobody knows how a run that was cut off would have gone on.
func (e *Experiment) hasOwnIntervals() bool {
	for i := range e.Variants {
		a, b := e.Variants[i%e.Groups].Scenario(), e.Variants[i].Scenario()
		if !reflect.DeepEqual(a.Until, b.Until) || !reflect.DeepEqual(a.Measure, b.Measure) {
			return true
		}
	}
	return false
}
