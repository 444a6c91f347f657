package packing

import (
	"cmp"
	"slices"
)

// Repack returns the plan in which the named components have a new parallelism.
// Instances that stay do not move, and no container outgrows the old plan's largest.
func (t *Topology) Repack(old Plan, parallelism map[string]int) (Plan, error) {
	plan := slices.Clone(old)
	present := map[Instance]bool{}
	counts := make([]int, len(t.Components))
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
	counts := make([]occupancy, len(p))
	for i, c := range p {
		for _, instance := range c.Instances {
			if mine(instance) {
				counts[i].own++
			} else {
				counts[i].others++
			}
		}
	}
	for range n {
		best := -1
		for i := range counts {
			if counts[i].own > 0 && (best < 0 || counts[i].compare(counts[best]) <= 0) {
				best = i
			}
		}
		counts[best].own--
	}
	// Each container keeps the first of its instances, as many as are now counted.
	for i := range p {
		p[i].Instances = slices.DeleteFunc(p[i].Instances, func(instance Instance) bool {
			if !mine(instance) {
				return false
			}
			counts[i].own--
			return counts[i].own < 0
		})
	}
}

// occupancy counts a container's instances: those of the component that shrinks, and the others.
type occupancy struct{ own, others int }

// compare is negative if o is nearer to being freed than other.
func (o occupancy) compare(other occupancy) int {
	return cmp.Or(
		cmp.Compare(min(o.others, 1), min(other.others, 1)),
		cmp.Compare(o.own+o.others, other.own+other.others),
		cmp.Compare(other.own, o.own),
	)
}
