package packing

import (
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// wordcount has four spouts and three bolts, s and b, of the default size.
func wordcount(algorithm Algorithm, edits ...func(*Topology)) *Topology {
	t := &Topology{Algorithm: algorithm, Containers: 2, PaddingPercent: 10, Components: []Component{{"s", 4, DefaultInstance()}, {"b", 3, DefaultInstance()}}}
	for _, edit := range edits {
		edit(t)
	}
	return t
}

// describe gives each container as its ID, its instances, and its cores and GiB of memory and disk.
func describe(t *Topology, plan Plan) (lines []string) {
	for _, c := range plan {
		line := fmt.Sprint(c.ID, " ")
		for _, instance := range c.Instances {
			line += t.Components[instance.Component].Name
		}
		r := c.Required
		lines = append(lines, fmt.Sprintf("%s %g %.4g %.4g", line, float64(r.CPU)/1000, float64(r.Memory)/gib, float64(r.Disk)/gib))
	}
	return lines
}

func TestPlansWorkedByHand(t *testing.T) {
	direct := func(t *Topology) { t.Given = []Given{{Counts: []int{4, 0}}, {[]int{0, 3}, Resources{CPU: 5000}}} }
	for name, c := range map[string]struct {
		topology *Topology
		update   map[string]int
		want     []string
	}{
		"round-robin":        {wordcount(RoundRobin), nil, []string{"1 ssbb 5 6 16", "2 ssb 5 5 16"}},
		"first fit":          {wordcount(FirstFitDecreasing), nil, []string{"1 ssss 4 4.4 4.4", "2 bbb 3 3.3 3.3"}},
		"resource-compliant": {wordcount(ResourceCompliant), nil, []string{"1 ssbb 4 4.4 4.4", "2 ssb 3 3.3 3.3"}},
		"direct":             {wordcount(Direct, direct), nil, []string{"1 ssss 4 4 4", "2 bbb 5 3 3"}},
		"most memory first": {wordcount(FirstFitDecreasing, func(t *Topology) { t.Components[1].Each.Memory = 3 * gib }), nil,
			[]string{"1 bs 2 4.4 2.2", "2 bs 2 4.4 2.2", "3 bs 2 4.4 2.2", "4 s 1 1.1 1.1"}},
		"one more container at each misfit": {wordcount(ResourceCompliant, func(t *Topology) { t.Containers, t.Limit.CPU = 1, 3000 }), nil,
			[]string{"1 ssb 3 3.3 3.3", "2 sb 2 2.2 2.2", "3 sb 2 2.2 2.2"}},
		"5.5 cores round up": {wordcount(FirstFitDecreasing, func(t *Topology) { t.Limit = Resources{6000, 9 * gib, 9 * gib} }), nil,
			[]string{"1 ssssb 6 5.5 5.5", "2 bb 2 2.2 2.2"}},
		"rounding takes no CPU away": {wordcount(FirstFitDecreasing, func(t *Topology) { t.Components[0].Each.CPU = 100 }), nil,
			[]string{"1 ssss 0.4 4.4 4.4", "2 bbb 3 3.3 3.3"}},
		"disk alone fills a container": {wordcount(FirstFitDecreasing, func(t *Topology) { t.Components[1].Each.Disk = 2 * gib }), nil,
			[]string{"1 ssss 4 4.4 4.4", "2 bb 2 2.2 4.4", "3 b 1 1.1 2.2"}},

		"scale up fills the gaps first": {wordcount(FirstFitDecreasing), map[string]int{"b": 6}, []string{"1 ssss 4 4.4 4.4", "2 bbbb 4 4.4 4.4", "3 bb 2 2.2 2.2"}},
		"round-robin scales up":         {wordcount(RoundRobin), map[string]int{"b": 6}, []string{"1 ssbb 5 6 16", "2 ssbb 5 6 16", "3 bb 5 4 16"}},
		"removals make room":            {wordcount(FirstFitDecreasing), map[string]int{"s": 1, "b": 7}, []string{"1 sbbb 4 4.4 4.4", "2 bbbb 4 4.4 4.4"}},
		"removals free a container":     {wordcount(ResourceCompliant), map[string]int{"s": 2, "b": 2}, []string{"1 ssbb 4 4.4 4.4"}},
		"a direct plan scales up":       {wordcount(Direct, direct), map[string]int{"b": 5}, []string{"1 ssss 4 4 4", "2 bbbb 5 4 4", "3 b 1 1 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := c.topology.Pack()
			if err == nil && c.update != nil {
				plan, err = c.topology.Repack(plan, c.update)
			}
			if d := cmp.Diff(c.want, describe(c.topology, plan)); err != nil || d != "" {
				t.Errorf("error %v (-want +got):\n%s", err, d)
			}
		})
	}
}

func TestEveryInstanceIsPlacedOnceWithinTheLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		upTo := func(most int) int { return rapid.IntRange(1, most).Draw(t, "n") }
		topology := &Topology{
			Algorithm:      rapid.SampledFrom([]Algorithm{RoundRobin, FirstFitDecreasing, ResourceCompliant, Direct}).Draw(t, "algorithm"),
			PaddingPercent: int64(upTo(26) - 1), Limit: Resources{int64(upTo(8)+3) * 1000, int64(upTo(8)+3) * gib, int64(upTo(8)+3) * gib},
		}
		want, total := map[string]int{}, 0
		for c := range upTo(4) {
			component := Component{fmt.Sprint(c), upTo(12), Resources{int64(upTo(3000)), int64(upTo(12)) * gib / 4, int64(upTo(3)) * gib}}
			topology.Components, want[component.Name], total = append(topology.Components, component), component.Parallelism, total+component.Parallelism
			topology.Given = append(topology.Given, Given{Counts: append(make([]int, c), component.Parallelism)})
		}
		topology.Containers = upTo(total)
		plan, err := topology.Pack()
		limit := topology.Limit
		if topology.Algorithm == RoundRobin || topology.Algorithm == Direct {
			limit = plan.Largest()
		}
		homes := checkPlan(t, topology, plan, err, want, limit)
		for range 3 {
			update := map[string]int{}
			for range upTo(3) {
				name := fmt.Sprint(upTo(len(want)) - 1)
				update[name] = upTo(20)
				want[name] = update[name]
			}
			before := describe(topology, plan)
			next, err := topology.Repack(plan, update)
			if !cmp.Equal(before, describe(topology, plan)) {
				t.Fatalf("repacking changed the old plan, which a rollback needs")
			}
			nextHomes := checkPlan(t, topology, next, err, want, plan.Largest())
			for instance, id := range nextHomes {
				if old, kept := homes[instance]; kept && old != id {
					t.Fatalf("%v moved from container %d to %d", instance, old, id)
				}
			}
			plan, homes = next, nextHomes
		}
	})
}

func checkPlan(t *rapid.T, topology *Topology, plan Plan, err error, want map[string]int, limit Resources) map[Instance]int {
	if err != nil {
		t.Fatal(err)
	}
	homes, got, lastID := map[Instance]int{}, map[string]int{}, 0
	for _, c := range plan {
		for _, instance := range c.Instances {
			if homes[instance] != 0 {
				t.Fatalf("%v is placed twice", instance)
			}
			homes[instance] = c.ID
			got[topology.Components[instance.Component].Name]++
		}
		if c.ID <= lastID || len(c.Instances) == 0 || !topology.sum(&c).Within(c.Required) || !c.Required.Within(limit) {
			t.Fatalf("container %+v is out of order, empty, too small for its instances, or beyond %v", c, limit)
		}
		lastID = c.ID
	}
	if d := cmp.Diff(want, got); d != "" {
		t.Fatalf("instances (-want +got):\n%s", d)
	}
	return homes
}

func TestRepackingCanFail(t *testing.T) {
	topology := wordcount(RoundRobin, func(t *Topology) { t.Components[1] = Component{"b", 0, Resources{CPU: 3000}} })
	plan, _ := topology.Pack()
	if _, err := topology.Repack(plan, map[string]int{"s": 0}); !errors.Is(err, ErrEmpty) {
		t.Errorf("removing everything gave %v", err)
	}
	if _, err := topology.Repack(plan, map[string]int{"b": 1}); !errors.As(err, new(*TooLargeError)) {
		t.Errorf("3 CPUs and padding in containers of 3 gave %v", err)
	}
}
