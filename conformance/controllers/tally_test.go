package controllers_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

type verdict int

const (
	agreedAtOnce verdict = iota
	agreedLater
	agreedButForTie
	setAside
	differed
	verdicts
)

// tally counts what the cases met, to show that agreement was not for want of them.
type tally struct {
	mu           sync.Mutex
	cases, steps int
	subjects     [verdicts]int
	// rules counts the cases that met each rule, of which those that are wanted must be met often.
	rules  map[string]int
	wanted []string
}

func newTally(wanted []string) *tally { return &tally{wanted: wanted, rules: map[string]int{}} }

func (c *tally) addCase(met map[string]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cases++
	for rule, isMet := range met {
		if isMet {
			c.rules[rule]++
		}
	}
}

func (c *tally) addSubject(v verdict, steps int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subjects[v]++
	c.steps += steps
}

// check prints the counts. Unless -run left cases out, it demands that each rule was met in one case
// of a hundred, and that at most one history in a hundred was set aside.
func (c *tally) check(t *testing.T, drawn int) {
	if c.cases < drawn {
		return
	}
	histories := 0
	for _, n := range c.subjects {
		histories += n
	}
	var report strings.Builder
	fmt.Fprintf(&report, "%d cases, with %d histories of %d steps: %d agreed with Kubernetes' first run and %d "+
		"with a later one, %d but for what a tie decides, %d were set aside at a tie, and %d differed. Cases that met each rule:\n",
		c.cases, histories, c.steps, c.subjects[agreedAtOnce], c.subjects[agreedLater], c.subjects[agreedButForTie],
		c.subjects[setAside], c.subjects[differed])
	for _, rule := range c.wanted {
		fmt.Fprintf(&report, "%8d %s\n", c.rules[rule], rule)
		if least := drawn / 100; c.rules[rule] < least {
			t.Errorf("%s: met in %d cases, and a proof needs %d", rule, c.rules[rule], least)
		}
	}
	fmt.Print(&report)
	if most := (histories + 99) / 100; c.subjects[setAside] > most {
		t.Errorf("%d histories were set aside, and at most %d may be", c.subjects[setAside], most)
	}
}
