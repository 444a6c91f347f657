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
	w.add(variant, fmt.Sprintf("%s, seed %d", w.experiment.Variants[variant].Value, seed), texts)
}

func (w *Warnings) add(variant int, source string, texts []string) {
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
				source: source,
				seeds:  make([]int, len(w.experiment.Variants)),
			})
		}
		kind := w.kinds[i]
		kind.seeds[variant]++
		kind.textVaries = kind.textVaries || text != kind.text
	}
}

// mostNamed is the number of variants or values that may stand before a warning.
const mostNamed = 3

// List returns each warning, with the variants that gave it unless every run did.
func (w *Warnings) List() []string {
	e := w.experiment
	return w.list(func(kind *warning) string {
		var named []string
		runs := 0
		for v, seeds := range kind.seeds {
			runs += seeds
			if seeds > 0 {
				named = append(named, fmt.Sprintf("%s (%d of %d seeds)", e.Variants[v].Value, seeds, e.Seeds))
			}
		}
		all := e.Seeds * len(e.Variants)
		switch {
		case runs == all:
			return ""
		case len(named) <= mostNamed:
			return strings.Join(named, ", ")
		case len(named) == len(e.Variants):
			return fmt.Sprintf("%d of %d runs", runs, all)
		}
		return fmt.Sprintf("%s (%d of %d runs)", e.describe(kind.seeds), runs, e.Seeds*len(named))
	})
}

func (w *Warnings) list(where func(*warning) string) []string {
	var list []string
	for _, kind := range w.kinds {
		text := kind.text
		if place := where(kind); place != "" {
			text = "in " + place + ": " + text
		}
		if kind.textVaries {
			text += " (figures from " + kind.source + ")"
		}
		list = append(list, text)
	}
	return list
}

// describe names the variants whose count is not 0, as briefly as it can. It is empty if that is all of them.
func (e *Experiment) describe(counts []int) string {
	if !slices.Contains(counts, 0) {
		return ""
	}
	for key := range e.Varies {
		if values, decides := e.valuesWith(key, counts); decides && len(e.Varies) > 1 {
			return e.Varies[key].Key + "=" + nameSome(values)
		}
	}
	var names []string
	for v, count := range counts {
		if count > 0 {
			names = append(names, e.Variants[v].Value)
		}
	}
	if len(e.Varies) > 1 && len(names) > 1 { // The name of a grid's point is long.
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return nameSome(names)
}

// valuesWith lists a key's values in the variants whose count is not 0, and reports whether no other variant has one.
func (e *Experiment) valuesWith(key int, counts []int) (values []string, decides bool) {
	isListed := map[string]bool{}
	for v, count := range counts {
		if value := e.Variants[v].Values[key]; count > 0 && !isListed[value] {
			isListed[value] = true
			values = append(values, value)
		}
	}
	for v, count := range counts {
		if count == 0 && isListed[e.Variants[v].Values[key]] {
			return nil, false
		}
	}
	return values, true
}

func nameSome(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed-1], ", "), len(names)-mostNamed+1)
	}
	return strings.Join(names, ", ")
}

// Warnings returns each warning that is known before any run, with the variants that it concerns unless that is all.
func (e *Experiment) Warnings() []string {
	known := NewWarnings(e)
	for i, v := range e.Variants {
		known.add(i, v.Value, v.Warnings)
	}
	list := known.list(func(kind *warning) string { return e.describe(kind.seeds) })
	for _, file := range e.Files {
		if seed := file.Input.Scenario.Seed; seed != e.Base.Seed {
			list = append(list, fmt.Sprintf("%s has seed %d, but runs with the seeds of %s, so that the runs are paired",
				file.Name, seed, e.Files[0].Name))
		}
	}
	const consequence = "so totals such as billed_node_hours cover different times"
	switch {
	case !e.hasOwnIntervals():
	case e.Files != nil:
		list = append(list, "the files differ in `until` or `measure`, "+consequence)
	default:
		list = append(list, "varying "+e.Key+" gives each variant its own measured interval, "+consequence)
	}
	return list
}
