package scenario

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/sim/internal/packing"
)

var topologyRules = []schema.Rule{
	schema.Check(checkComponent),
	schema.Check(checkContainerSize),
	schema.Check(checkPlannedContainer),
}

const (
	// These keep packing quick, and its sums within an integer.
	maxInstances      = 10_000
	maxContainerCores = 10_000
	maxContainerBytes = 1 << 40

	minInstanceMemory = 192 << 20
	// maxTopologyName is the longest value of a label.
	maxTopologyName = 63
)

// Packing is the way in which a topology's instances are put into containers.
type Packing string

// Component is a spout or a bolt of a topology.
type Component struct {
	Name        string   `key:"*"`
	Parallelism *int     `key:"parallelism" min:"0" max:"10000" doc:"How many instances. Absent: 1, or as many as plan has."`
	CPU         MilliCPU `key:"cpu" default:"1" above:"0" doc:"Cores that an instance needs."`
	Memory      Bytes    `key:"memory" default:"1Gi" doc:"Memory that an instance needs, at least 192Mi."`
	Disk        Bytes    `key:"disk" default:"1Gi" doc:"Disk that an instance needs. It counts in packing, but pods do not ask for it."`
}

// parallelism returns the number of instances, where no plan decides it.
func (c *Component) parallelism() int {
	if c.Parallelism == nil {
		return 1
	}
	return *c.Parallelism
}

// ContainerLimit is the most that packing may put in a container. Zero is a key that is absent.
type ContainerLimit struct {
	CPU    MilliCPU `key:"cpu" above:"0" doc:"Absent: 4 cores and their padding, rounded."`
	Memory Bytes    `key:"memory" above:"0" doc:"Absent: 4Gi and its padding."`
	Disk   Bytes    `key:"disk" above:"0" doc:"Absent: 4Gi and its padding."`
}

// PlannedContainer is a container of a plan that is given directly. Zero is a key that is absent.
type PlannedContainer struct {
	Instances map[string]int `key:"instances" required:"" min:"1" max:"10000" doc:"How many instances of each component it holds."`
	CPU       MilliCPU       `key:"cpu" above:"0" doc:"Cores that it requires. Absent: the sum over its instances."`
	Memory    Bytes          `key:"memory" above:"0" doc:"The same for memory."`
	Disk      Bytes          `key:"disk" above:"0" doc:"The same for disk."`
}

func resources(cpu MilliCPU, memory, disk Bytes) packing.Resources {
	return packing.Resources{CPU: int64(cpu), Memory: int64(memory), Disk: int64(disk)}
}

func checkSize(r packing.Resources, at schema.Cursor) {
	if most := resources(maxContainerCores*1000, maxContainerBytes, maxContainerBytes); !r.Within(most) {
		at.Errorf("is too large for any container, since ksim packs at most %v", most)
	}
}

func checkComponent(c *Component, at schema.Cursor) {
	checkSize(resources(c.CPU, c.Memory, c.Disk), at)
	if c.Memory < minInstanceMemory {
		at.At("memory").Errorf("must be at least 192Mi, the least that an instance can run in")
	}
}

func checkContainerSize(l *ContainerLimit, at schema.Cursor) {
	checkSize(resources(l.CPU, l.Memory, l.Disk), at)
}

func checkPlannedContainer(c *PlannedContainer, at schema.Cursor) {
	checkSize(resources(c.CPU, c.Memory, c.Disk), at)
	if len(c.Instances) == 0 {
		at.At("instances").Errorf("is empty; a container needs an instance, as in { bolt = 2 }")
	}
}

// Topology returns what a workload of kind topology has to pack, for ksim's own use.
func (w *Workload) Topology() *packing.Topology {
	t := &packing.Topology{
		Algorithm:      packing.Algorithm(w.Packing),
		Containers:     w.Containers,
		PaddingPercent: int64(w.PaddingPercent),
	}
	if l := w.ContainerLimit; l != nil {
		t.Limit = resources(l.CPU, l.Memory, l.Disk)
	}
	for _, c := range w.Components {
		t.Components = append(t.Components, packing.Component{
			Name:        c.Name,
			Parallelism: c.parallelism(),
			Each:        resources(c.CPU, c.Memory, c.Disk),
		})
	}
	for _, container := range w.Plan {
		given := packing.Given{Required: resources(container.CPU, container.Memory, container.Disk)}
		for _, c := range w.Components {
			given.Counts = append(given.Counts, container.Instances[c.Name])
		}
		t.Given = append(t.Given, given)
	}
	return t
}

func topologyDefaults(at schema.Cursor) {
	if !at.Has("plan") {
		at.Default("packing", string(packing.RoundRobin))
	} else if !at.Has("components") { // the plan names them
		at.Default("components", "{}")
		for _, container := range at.At("plan").Node.Items {
			for _, name := range orEmpty(container.Get("instances")).Keys() {
				at.At("components").Default(name, "{}")
			}
		}
	}
	if at.Is("packing", string(packing.RoundRobin)) || at.Is("packing", string(packing.ResourceCompliant)) {
		at.Default("containers", "1")
	}
	if at.Is("packing", string(packing.FirstFitDecreasing)) || at.Is("packing", string(packing.ResourceCompliant)) {
		at.Default("padding_pct", "10")
	}
}

var topologyName = regexp.MustCompile(`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`)

func checkTopology(w *Workload, at schema.Cursor) {
	if !topologyName.MatchString(w.Name) || len(w.Name) > maxTopologyName {
		at.Errorf("%q is not a valid topology name: use up to %d lower-case letters, digits, - and ., "+
			"and start and end with a letter or digit", w.Name, maxTopologyName)
	}
	if _, set := w.Labels["topology"]; set {
		at.At("labels", "topology").Errorf("is always the topology's name, so leave it out")
	}
	unused := map[packing.Algorithm][]string{
		packing.RoundRobin:         {"padding_pct", "container_limit"},
		packing.FirstFitDecreasing: {"containers"},
		packing.Direct:             {"containers", "padding_pct", "container_limit"},
	}
	for _, key := range unused[packing.Algorithm(w.Packing)] {
		if at.Has(key) { // only a warning, so that a comparison can vary the packing alone
			at.At(key).Warnf("has no effect with %s", cmp.Or(w.Packing, "a plan"))
		}
	}
	switch total := w.instances(nil); {
	case at.Has("plan") && at.Has("packing"):
		at.At("packing").Errorf("cannot go with plan, which is already packed; keep one of them")
	case total > maxInstances:
		at.At("components").Errorf("has %d instances, and the most is %d", total, maxInstances)
	default:
		if allKnown := checkGivenInstances(w, at); allKnown {
			checkPacking(w, at)
		}
	}
}

// instances counts a topology's instances, given the parallelism that updates have set.
func (w *Workload) instances(updated map[string]int) (total int) {
	for _, c := range w.Components {
		n, named := updated[c.Name]
		if !named {
			n = w.firstParallelism(&c)
		}
		total += n
	}
	return total
}

// firstParallelism returns how many instances a component has before any update.
func (w *Workload) firstParallelism(c *Component) (n int) {
	if w.Plan == nil {
		return c.parallelism()
	}
	for _, container := range w.Plan {
		n += container.Instances[c.Name]
	}
	return n
}

// checkComponentNames checks that each key of counts names a component, and reports whether all do.
func checkComponentNames(w *Workload, counts map[string]int, at schema.Cursor) (allKnown bool) {
	var names []string
	for _, c := range w.Components {
		names = append(names, c.Name)
	}
	allKnown = true
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if !slices.Contains(names, name) {
			at.At(name).Errorf("%q has no component %q%s", w.Name, name, input.Choices(name, names))
			allKnown = false
		}
	}
	return allKnown
}

// checkGivenInstances checks a plan, if there is one, against the components.
// It reports whether the plan names only components that exist.
func checkGivenInstances(w *Workload, at schema.Cursor) (allKnown bool) {
	if len(w.Plan) == 0 {
		return true
	}
	allKnown = true
	for i, container := range w.Plan {
		known := checkComponentNames(w, container.Instances, at.At("plan").Item(i).At("instances"))
		allKnown = allKnown && known
	}
	for _, c := range w.Components {
		placed := w.firstParallelism(&c)
		agrees := placed > 0
		if c.Parallelism != nil {
			agrees = placed == *c.Parallelism
		}
		if !agrees {
			at.At("components", c.Name).Errorf("has a parallelism of %d, but plan places %d of its instances",
				c.parallelism(), placed)
		}
	}
	return allKnown
}

func checkPacking(w *Workload, at schema.Cursor) {
	topology := w.Topology()
	plan, err := topology.Pack()
	var tooLarge *packing.TooLargeError
	switch {
	case errors.As(err, &tooLarge):
		at.At("components", tooLarge.Component).Errorf("%v; raise container_limit", err)
	case errors.Is(err, packing.ErrEmpty) && at.Has("plan"):
		at.At("plan").Errorf("%v, as in [{ instances = { bolt = 2 } }]", err)
	case errors.Is(err, packing.ErrEmpty):
		at.At("components").Errorf("%v, as in { bolt = { parallelism = 2 } }", err)
	case err != nil:
		at.At("containers").Errorf("%v", err)
	}
	short := func(has, needs int64) bool { return has > 0 && has < needs } // Zero is a key that is absent.
	for i, given := range topology.Given {
		has, needs := given.Required, plan[i].Required
		if short(has.CPU, needs.CPU) || short(has.Memory, needs.Memory) || short(has.Disk, needs.Disk) {
			at.At("plan").Item(i).Errorf("is too small for its instances; it would need %v", needs)
		}
	}
}
