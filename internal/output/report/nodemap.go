package report

import (
	"fmt"
	"math"
	"time"

	"github.com/ksim/ksim/sim/record"
)

// nodeMap returns nil for a run that has no nodes, or was not asked for their map.
func nodeMap(r *record.Result) *Map {
	m := &Map{}
	var steps *record.Timeline // Any layer will do, since all have the same steps.
	add := func(name string, t *record.Timeline) {
		if t.Rows() == 0 {
			return
		}
		layer := Layer{Name: name}
		for _, band := range t.Series {
			layer.Cells = append(layer.Cells, Cell{string(band.Name), band.Values})
		}
		m.Layers = append(m.Layers, layer)
		steps = t
	}
	add("CPU requested", &r.NodeMap.CPU)
	add("Memory requested", &r.NodeMap.Memory)
	add("GPU requested", &r.NodeMap.GPU)
	add("Disk in use", &r.DiskUse)
	if steps == nil {
		return nil
	}

	for i := range time.Duration(steps.Rows()) {
		from := i * steps.Step
		to := "the end"
		if time.Duration(r.End)-from >= steps.Step {
			to = (from + steps.Step).String()
		}
		m.Times = append(m.Times, fmt.Sprintf("%v to %s", from, to))
	}
	m.Start = fullest(m)
	m.Note = "Each cell is a node that has the resource or, in a large cluster, a band of neighbouring nodes. " +
		"It gives the percentage that is taken, as a mean over the step; a dash is a node that is down or absent. " +
		"The map opens at its fullest step."
	return m
}

// fullest returns the first step at which the cells add up to the most.
func fullest(m *Map) int {
	best, most := 0, 0.0
	for step := range m.Times {
		sum := 0.0
		for _, layer := range m.Layers {
			for _, cell := range layer.Cells {
				if share := cell.Shares[step]; !math.IsNaN(share) {
					sum += share
				}
			}
		}
		if sum > most {
			best = step
			most = sum
		}
	}
	return best
}
