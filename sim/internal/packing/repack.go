package packing

import (
	"cmp"
	"slices"
)

// Repack returns the plan in which the named components have a new parallelism.
// Instances that stay do not move, and no container outgrows the old plan's largest.
func (t *Topology) Repack(old Plan, parallelism map[string]int) (Plan, error) {
	plan := slices.Clone(old)
	present, counts := map[Instance]bool{}, make([]int, len(t.Components))
	for i := range plan {
		plan[i].Instances = slices.Clone(plan[i].Instances)
		for _, instance := range plan[i].Instances {
			present[instance] = true
			counts[instance.Component]++
		}
	}
	var added []Instance
	for c, component := range t.Components {
		want, named := parallelism[component.Name]
		if !named {
			continue
		}
		if counts[c] > want {
			plan.remove(c, counts[c]-want)
		}
		for i := 0; counts[c] < want; i++ {
			if !present[Instance{c, i}] {
				added = append(added, Instance{c, i})
				counts[c]++
			}
		}
	}
	return t.place(plan, added, old.Largest())
}

// remove takes n instances of a component from the containers that are nearest to
// being freed: one that holds nothing else, then the one with the fewest instances,
// then the one with the most of this component, then the last.
func (p Plan) remove(component, n int) {
	mine := func(instance Instance) bool { return instance.Component == component }
	own, others := make([]int, len(p)), make([]int, len(p))
	for i, c := range p {
		for _, instance := range c.Instances {
			if mine(instance) {
				own[i]++
			}
		}
		others[i] = len(c.Instances) - own[i]
	}
	for range n {
		best := -1
		for i := range p {
			if own[i] > 0 && (best < 0 || cmp.Or(min(others[i], 1)-min(others[best], 1), own[i]+others[i]-own[best]-others[best], own[best]-own[i]) <= 0) {
				best = i
			}
		}
		own[best]--
	}
	for i := range p {
		p[i].Instances = slices.DeleteFunc(p[i].Instances, func(instance Instance) bool {
			if mine(instance) {
				own[i]--
			}
			return mine(instance) && own[i] < 0
		})
	}
}
