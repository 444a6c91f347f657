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

func (t *Topology) limit() Resources {
	if t.Algorithm == RoundRobin {
		return Resources{math.MaxInt64, math.MaxInt64, math.MaxInt64}
	}
	one := DefaultInstance()
	usual := t.required(Resources{4 * one.CPU, 4 * one.Memory, 4 * one.Disk})
	return Resources{cmp.Or(t.Limit.CPU, usual.CPU), cmp.Or(t.Limit.Memory, usual.Memory), cmp.Or(t.Limit.Disk, usual.Disk)}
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
		b.used, lastID = append(b.used, t.sum(&plan[i])), plan[i].ID
	}
	var homes []int
	switch {
	case firstFit:
		homes = b.firstFit()
	case plan == nil:
		homes = b.deal(min(max(t.Containers, 1), len(instances)), false)
	default:
		homes = b.deal(len(plan), true)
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
	if t.Algorithm == RoundRobin { // it sizes only memory container by container
		largest := plan.Largest()
		for i := range plan {
			plan[i].Required.CPU, plan[i].Required.Disk = largest.CPU, largest.Disk
		}
	}
	return plan, nil
}

// bins finds a bin for each item, all of which fit an empty one. The first bins are partly used already.
type bins struct {
	used, items []Resources
	fits        func(Resources) bool
}

func (b *bins) firstFit() (homes []int) {
	used := slices.Clone(b.used)
	for _, item := range b.items {
		home := slices.IndexFunc(used, func(sum Resources) bool { return b.fits(sum.plus(item)) })
		if home < 0 {
			home, used = len(used), append(used, Resources{})
		}
		used[home], homes = used[home].plus(item), append(homes, home)
	}
	return homes
}

// deal gives the items out in turn over count bins, and starts again with one more
// at the first misfit. With skipFull, it is a misfit only if no bin has room.
func (b *bins) deal(count int, skipFull bool) []int {
	homes := make([]int, len(b.items))
	for !b.dealOver(count, skipFull, homes) {
		count++
	}
	return homes
}

func (b *bins) dealOver(count int, skipFull bool, homes []int) bool {
	used, next := make([]Resources, count), 0
	copy(used, b.used)
	for i, item := range b.items {
		for tried := 1; !b.fits(used[next].plus(item)); tried++ {
			if !skipFull || tried == count {
				return false
			}
			next = (next + 1) % count
		}
		used[next], homes[i] = used[next].plus(item), next
		next = (next + 1) % count
	}
	return true
}
