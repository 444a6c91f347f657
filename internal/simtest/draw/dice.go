package draw

import (
	"math/rand/v2"
	"strings"
)

// Dice fill in templates. In a template:
//
//	<a|b|>   is one of its alternatives, which may nest
//	? line   is kept in some draws, and ?? line in few
//	a ;; b   is two lines that go together
//
// The share of optional lines that are kept is itself drawn, once. A fault that
// needs many features shows in a dense draw, and one that any of them hides in a sparse one.
type Dice struct {
	random  *rand.Rand
	density float64
}

// NewDice returns the dice of a seed.
func NewDice(seed uint64) *Dice {
	random := rand.New(rand.NewPCG(seed, 0))
	return &Dice{random, 0.1 + 0.5*random.Float64()}
}

// Lines fills in a template, and drops its indentation and empty lines.
func (d *Dice) Lines(template string) string {
	var text strings.Builder
	for line := range strings.Lines(template) {
		line = strings.TrimSpace(line)
		if rest, rare := strings.CutPrefix(line, "?? "); rare {
			line = only(d.chance(d.density/4), rest)
		} else if rest, optional := strings.CutPrefix(line, "? "); optional {
			line = only(d.chance(d.density), rest)
		}
		line = d.pick(line)
		if line != "" {
			text.WriteString(strings.ReplaceAll(line, " ;; ", "\n") + "\n")
		}
	}
	return text.String()
}

// pick settles the alternatives of one line, innermost first.
func (d *Dice) pick(line string) string {
	for {
		before, rest, found := strings.Cut(line, ">")
		if !found {
			return line
		}
		open := strings.LastIndex(before, "<")
		line = before[:open] + d.oneOf(strings.Split(before[open+1:], "|")) + rest
	}
}

func (d *Dice) oneOf(choices []string) string { return choices[d.random.IntN(len(choices))] }

func (d *Dice) between(low, high int) int { return low + d.random.IntN(high-low+1) }

func (d *Dice) chance(p float64) bool { return d.random.Float64() < p }

func only(wanted bool, text string) string {
	if wanted {
		return text
	}
	return ""
}
