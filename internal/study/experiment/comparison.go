package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/scenario"
)

// FileKey stands in place of a key's name where whole scenarios are compared.
const FileKey = "file"

// File is a scenario, with its name as the user typed it.
type File struct {
	Name  string
	Input sim.Input
}

// NewComparison compares several files, or else the values of the first key in one file.
// It does so at each value of one more key, if there is one. All runs take the seeds of the first file.
func NewComparison(ctx context.Context, files []File, varies []Vary, seeds int, open load.Opener) (*Experiment, error) {
	e := &Experiment{Base: files[0].Input.Scenario, Varies: varies, Seeds: seeds}
	if len(files) > 1 {
		e.Files = files
		names := Vary{Key: FileKey}
		for _, file := range files {
			if slices.Contains(names.Values, file.Name) {
				return nil, input.Errorf("%s is named twice; compare it with another file", file.Name)
			}
			names.Values = append(names.Values, file.Name)
		}
		e.Varies = append([]Vary{names}, varies...)
	}
	if err := e.listVariants(); err != nil {
		return nil, err
	}
	e.Key = e.Varies[0].Key
	e.Groups = len(e.Variants) / len(e.Varies[0].Values)
	for i := range e.Variants {
		v := &e.Variants[i]
		if len(v.Values) > 1 {
			v.Value = v.Values[0] + " at " + v.Settings[1]
		}
		if e.Files != nil {
			v.file = v.Values[0]
			v.Settings = v.Settings[1:]
		}
	}
	return e, e.prepare(ctx, open, func(variant int) sim.Input {
		if e.Files == nil {
			return files[0].Input
		}
		return files[variant/e.Groups].Input
	})
}

// CheckMetric returns an error unless the variant's runs have a numeric metric of that name.
func (v *Variant) CheckMetric(metric string) error {
	// The simulation checks the name in a condition, as it does for the scenario's own.
	condition := metric + " >= 0"
	if parsed, err := scenario.ParseExpectation(condition); err != nil || parsed.Metric != metric {
		return fmt.Errorf("%q is not the name of one metric, such as startup_p99_s", metric)
	}
	if catalog.Lookup(metric).IsText {
		return fmt.Errorf("%s is a text, and not a number", metric)
	}
	in := v.input
	var err error
	in.Scenario, err = in.Scenario.With(fmt.Sprintf("expect=[%q]", condition))
	if err == nil {
		_, err = sim.Validate(in)
	}
	if bad, isBadInput := errors.AsType[*input.Error](err); isBadInput {
		return errors.New(bad.Problem)
	}
	return err
}

// Scenarios returns the base, and then the other files of a comparison of files.
func (e *Experiment) Scenarios() []*scenario.Scenario {
	all := []*scenario.Scenario{e.Base}
	for i := 1; i < len(e.Files); i++ {
		all = append(all, e.Files[i].Input.Scenario)
	}
	return all
}
