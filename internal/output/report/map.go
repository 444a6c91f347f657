package report

import (
	"math"
	"strconv"
	"strings"
)

// Map shows how full the nodes are, at one step of time after another.
type Map struct {
	Note string
	// Times names each step, and Start is the one shown first, or alone without JavaScript.
	Times  []string
	Start  int
	Layers []Layer
}

// Layer is one resource of a Map.
type Layer struct {
	Name  string
	Cells []Cell
}

// Cell is a node, or a band of nodes. It has a share for each step: NaN while it has no capacity.
type Cell struct {
	Name   string
	Shares []float64
}

// Last returns the last step.
func (m *Map) Last() int { return len(m.Times) - 1 }

// Percent spells the share at a step. Only an empty cell gets 0, and only a full one 100.
func (c Cell) Percent(step int) string {
	share := c.Shares[step]
	if math.IsNaN(share) || math.IsInf(share, 0) {
		return "-"
	}
	percent := math.Round(100 * share)
	if 0 < share && share < 1 {
		percent = min(max(percent, 1), 99)
	}
	return strconv.Itoa(int(percent))
}

// Percents spells every step, for the script.
func (c Cell) Percents() string {
	parts := make([]string, len(c.Shares))
	for step := range parts {
		parts[step] = c.Percent(step)
	}
	return strings.Join(parts, " ")
}

// Shade is the cell's colour at a step: 0 if it is empty, and one more for each fifth that it has begun.
// map.js has the same rule.
func (c Cell) Shade(step int) int {
	percent, err := strconv.Atoi(c.Percent(step))
	if err != nil {
		return 0
	}
	return min((percent+19)/20, 5)
}
