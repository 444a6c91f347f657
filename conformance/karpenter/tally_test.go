package karpenter

import (
	"fmt"
	"sync"
	"testing"

	"github.com/ksim/ksim/internal/simtest/karpentercase"
)

type verdict int

const (
	agreedAtOnce verdict = iota
	agreedLater
	setAside
	differed
	verdicts
)

// tally counts what the cases met, to show that agreement was not for want of them.
type tally struct {
	mu    sync.Mutex
	cases map[karpentercase.Kind]*[verdicts]int
	total int
	// rules counts the cases that met each rule, until there are enough.
	rules map[string]int
}

func newTally() *tally {
	c := &tally{cases: map[karpentercase.Kind]*[verdicts]int{}, rules: map[string]int{}}
	for _, kind := range kinds {
		c.cases[kind] = new([verdicts]int)
	}
	return c
}

// enough is how many cases must meet each rule.
func enough() int { return *seeds / 100 }

func (c *tally) add(kind karpentercase.Kind, v verdict) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cases[kind][v]++
	c.total++
}

func (c *tally) addRules(t *testing.T, drawn karpentercase.Case, decision string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, rule := range karpentercase.Rules {
		if c.rules[rule.Name] < enough() && rule.IsMet(t, drawn, decision) {
			c.rules[rule.Name]++
		}
	}
}

// check prints the counts. Unless -run left cases out, it demands that each rule was met often enough, and that at
// most one case in fifty was set aside.
func (c *tally) check(t *testing.T) {
	if c.total < len(kinds)**seeds {
		return
	}
	for _, kind := range kinds {
		n := c.cases[kind]
		fmt.Printf("%s: %d cases agreed with Karpenter's first run and %d with a later one, %d were set aside, and %d differed\n",
			kind, n[agreedAtOnce], n[agreedLater], n[setAside], n[differed])
		if most := *seeds / 50; n[setAside] > most {
			t.Errorf("%s: %d cases were set aside, and at most %d may be", kind, n[setAside], most)
		}
	}
	for _, rule := range karpentercase.Rules {
		if c.rules[rule.Name] < enough() {
			t.Errorf("%s: met in %d cases, and a proof needs %d", rule.Name, c.rules[rule.Name], enough())
		}
	}
}
