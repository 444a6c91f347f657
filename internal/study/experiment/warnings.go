package experiment

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// varying matches what may differ when two runs warn of the same thing: a number that
// stands as a word, and the ending of a plural.
var varying = regexp.MustCompile(`(^|[ (])\d[\pL\d.,%]*|s\b`)

// Warnings gathers the runs' warnings, so that each is told once.
type Warnings struct {
	experiment *Experiment
	kinds      []*warning
}

// warning stands for all the texts that differ only in their figures.
type warning struct {
	// shape is what the texts have in common.
	shape string
	// text is from the first run that gave the warning, which is named in source.
	text, source string
	textVaries   bool
	// seeds counts the runs that gave the warning, by variant.
	seeds []int
}

// NewWarnings returns an empty collection for an experiment's rounds.
func NewWarnings(e *Experiment) *Warnings { return &Warnings{experiment: e} }

// Add takes in a round's warnings.
func (w *Warnings) Add(round Round) {
	for v, run := range round {
		w.AddRun(v, run.Seed, run.Warnings)
	}
}

// AddRun takes in the warnings of one run of a variant.
func (w *Warnings) AddRun(variant int, seed int64, texts []string) {
	variants := w.experiment.Variants
	repeats := map[string]int{}
	for _, text := range texts {
		// Two warnings of one run are about different things, however alike, so each gets a number.
		shape := varying.ReplaceAllString(text, "")
		repeats[shape]++
		shape = fmt.Sprint(repeats[shape], " ", shape)
		i := slices.IndexFunc(w.kinds, func(k *warning) bool { return k.shape == shape })
		if i < 0 {
			i = len(w.kinds)
			w.kinds = append(w.kinds, &warning{
				shape:  shape,
				text:   text,
				source: fmt.Sprintf("%s, seed %d", variants[variant].Value, seed),
				seeds:  make([]int, len(variants)),
			})
		}
		kind := w.kinds[i]
		kind.seeds[variant]++
		kind.textVaries = kind.textVaries || text != kind.text
	}
}

// inVariants begins a warning with the variants that it concerns. Of a large grid it names only a few.
func inVariants(variants []string) string {
	const most = 6
	if len(variants) > most {
		return fmt.Sprintf("in %s and %d more: ", strings.Join(variants[:most/2], ", "), len(variants)-most/2)
	}
	return "in " + strings.Join(variants, ", ") + ": "
}

// List returns each warning, with the variants that gave it.
func (w *Warnings) List() []string {
	var list []string
	for _, kind := range w.kinds {
		var where []string
		for v, seeds := range kind.seeds {
			if seeds > 0 {
				name := w.experiment.Variants[v].Value
				where = append(where, fmt.Sprintf("%s (%d of %d seeds)", name, seeds, w.experiment.Seeds))
			}
		}
		text := inVariants(where) + kind.text
		if kind.textVaries {
			text += " (figures from " + kind.source + ")"
		}
		list = append(list, text)
	}
	return list
}

// Warnings returns each warning that is known before any run, with the variants that it concerns.
func (e *Experiment) Warnings() []string {
	var texts, list []string
	where := map[string][]string{}
	for _, v := range e.Variants {
		for _, text := range v.Warnings {
			if where[text] == nil {
				texts = append(texts, text)
			}
			where[text] = append(where[text], v.Value)
		}
	}
	for _, text := range texts {
		list = append(list, inVariants(where[text])+text)
	}
	if e.ownIntervals {
		list = append(list, "varying "+e.Key+" gives each variant its own measured interval, "+
			"so totals such as billed_node_hours cover different times")
	}
	return list
}
