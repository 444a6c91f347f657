package packing

import (
	"cmp"
	"math"
	"slices"
)

// Algorithm is a way to pack.
type Algorithm string

// The algorithms. Direct takes the plan as it is given, and repacks it as FirstFitDecreasing with no padding.
const (
	RoundRobin         Algorithm = "round-robin"
	FirstFitDecreasing Algorithm = "first-fit-decreasing"
	ResourceCompliant  Algorithm = "resource-compliant"
	Direct             Algorithm = ""
)

// Topology is what there is to pack, and how.
type Topology struct {
	Algorithm  Algorithm
	Components []Component
	// Containers is how many RoundRobin uses, and how many ResourceCompliant tries first.
	Containers int
	// PaddingPercent and Limit are for FirstFitDecreasing and ResourceCompliant.
	// A resource that Limit leaves at 0 has room for four default instances.
	PaddingPercent int64
	Limit          Resources
	// Given is the containers of a Direct plan.
	Given []Given
}

// Given is one container of a Direct plan.
type Given struct {
	// Counts has the instances of each component.
	Counts []int
	// Required is raised to what those need.
	Required Resources
}

// required returns what a container needs whose instances together need sum.
func (t *Topology) required(sum Resources) Resources {
	switch t.Algorithm {
	case Direct:
		return sum
	case RoundRobin:
		return sum.plus(Resources{CPU: 1000, Memory: 2 * gib, Disk: 12 * gib})
	}
	pad := func(amount, unit int64) int64 {
		// Rounding to whole cores must not leave a container less than its instances need.
		return max(amount, (amount*(100+t.PaddingPercent)+50*unit)/(100*unit)*unit)
	}
	return Resources{pad(sum.CPU, 1000), pad(sum.Memory, 1), pad(sum.Disk, 1)}
}

// limit returns the most that a container of the first plan may require.
func (t *Topology) limit() Resources {
	if t.Algorithm == RoundRobin {
		return Resources{math.MaxInt64, math.MaxInt64, math.MaxInt64}
	}
	one := DefaultInstance()
	usual := t.required(Resources{4 * one.CPU, 4 * one.Memory, 4 * one.Disk})
	return Resources{
		CPU:    cmp.Or(t.Limit.CPU, usual.CPU),
		Memory: cmp.Or(t.Limit.Memory, usual.Memory),
		Disk:   cmp.Or(t.Limit.Disk, usual.Disk),
	}
}

func (t *Topology) sum(c *Container) (sum Resources) {
	for _, instance := range c.Instances {
		sum = sum.plus(t.Components[instance.Component].Each)
	}
	return sum
}

// Pack makes a topology's first plan.
func (t *Topology) Pack() (Plan, error) {
	if t.Algorithm == Direct {
		return t.finish(t.givenPlan())
	}
	var instances []Instance
	for c, component := range t.Components {
		for i := range component.Parallelism {
			instances = append(instances, Instance{c, i})
		}
	}
	if len(instances) == 0 {
		return nil, ErrEmpty
	}
	if t.Algorithm == RoundRobin && t.Containers > len(instances) {
		return nil, &TooManyContainersError{t.Containers, len(instances)}
	}
	return t.place(nil, instances, t.limit())
}

func (t *Topology) givenPlan() (plan Plan) {
	made := make([]int, len(t.Components))
	for i, given := range t.Given {
		container := Container{ID: i + 1, given: given.Required}
		for c, count := range given.Counts {
			for range count {
				container.Instances = append(container.Instances, Instance{c, made[c]})
				made[c]++
			}
		}
		plan = append(plan, container)
	}
	return plan
}

// place adds instances to a plan that the caller owns, with new containers as needed.
func (t *Topology) place(plan Plan, instances []Instance, limit Resources) (Plan, error) {
	firstFit := t.Algorithm == FirstFitDecreasing || t.Algorithm == Direct
	if firstFit {
		slices.SortStableFunc(instances, func(a, b Instance) int {
			return cmp.Compare(t.Components[b.Component].Each.Memory, t.Components[a.Component].Each.Memory)
		})
	}
	b := bins{fits: func(sum Resources) bool { return t.required(sum).Within(limit) }}
	for _, instance := range instances {
		component := &t.Components[instance.Component]
		if !b.fits(component.Each) {
			return nil, &TooLargeError{component.Name, t.required(component.Each), limit}
		}
		b.items = append(b.items, component.Each)
	}
	lastID := 0
	for i := range plan {
		b.used = append(b.used, t.sum(&plan[i]))
		lastID = plan[i].ID
	}
	var homes []int
	switch {
	case firstFit:
		homes = b.firstFit()
	case plan == nil:
		homes = b.roundRobin(min(max(t.Containers, 1), len(instances)), false)
	default:
		homes = b.roundRobin(len(plan), true)
	}
	for i, home := range homes {
		for home >= len(plan) {
			lastID++
			plan = append(plan, Container{ID: lastID})
		}
		plan[home].Instances = append(plan[home].Instances, instances[i])
	}
	return t.finish(plan)
}

// finish drops the empty containers, and sizes the rest.
func (t *Topology) finish(plan Plan) (Plan, error) {
	plan = slices.DeleteFunc(plan, func(c Container) bool { return len(c.Instances) == 0 })
	if len(plan) == 0 {
		return nil, ErrEmpty
	}
	for i := range plan {
		plan[i].Required = t.required(t.sum(&plan[i])).atLeast(plan[i].given)
	}
	// Round-robin gives each container its own memory, but the CPU and disk of the largest.
	if t.Algorithm == RoundRobin {
		largest := plan.Largest()
		for i := range plan {
			plan[i].Required.CPU = largest.CPU
			plan[i].Required.Disk = largest.Disk
		}
	}
	return plan, nil
}
