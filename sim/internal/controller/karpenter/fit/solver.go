// Package fit is Karpenter's own scheduler. One pass finds a place for each of some pods: on a node that exists,
// on a claim that the pass has opened, or on a new one. A launch is such a pass, and so is the trial of a consolidation.
//
// Follows pkg/controllers/provisioning/scheduling in sigs.k8s.io/karpenter, v1.14.1. Each file names its counterparts.
// It uses none of the scheduler's plugins, and so may expect a pod on a node that the scheduler refuses.
package fit

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/requirement"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

// Solver makes passes over a snapshot of the cluster, and remembers what never changes between them.
type Solver struct {
	// Pools is in the order in which they are tried.
	Pools []*Pool

	random    *rand.Rand
	resources int
	slots     []cluster.Node
	// isOfTypes holds the labels that some type has. isProvided adds the others that a cloud gives to its nodes.
	isOfTypes, isProvided map[string]bool
	zoneLabels            []string
	// valuesOfTypes holds the values that types and their offerings give to each label.
	valuesOfTypes    map[string]map[string]bool
	hasSoftTaints    bool
	offeringsVersion int
	daemons          []*cluster.Class

	rules      map[*cluster.Template]*rules
	groups     map[string]*group
	inverse    []*group
	sets       map[string]*requirement.Set
	domainSets map[[2]string]*requirement.Set
	anywhere   []*requirement.Set

	view
	pass pass

	// Buffers that keep a pass from allocating.
	roomy, left typeSet
	binding     []*group
	allowed     []string
}

// New returns a solver for a cluster's slots, whose shapes may change, and for all the templates of its pods.
func New(
	spec *workload.Karpenter, resources cluster.Resources, slots []cluster.Node, templates []*cluster.Template, random *rand.Rand,
) *Solver {
	s := &Solver{
		random:     random,
		resources:  len(resources),
		slots:      slots,
		zoneLabels: spec.ZoneLabels,
		isOfTypes:  map[string]bool{corev1.LabelInstanceTypeStable: true},
		rules:      map[*cluster.Template]*rules{},
		groups:     map[string]*group{},
		sets:       map[string]*requirement.Set{},
		domainSets: map[[2]string]*requirement.Set{},
		view: view{
			bySlot:     make([]*Node, len(slots)),
			roomyNodes: map[cluster.Compute]*roomyNodes{},
			probes:     map[probeKey]probe{},
			choices:    map[*cluster.Class][]*requirement.Set{},
		},
	}
	s.anywhere = []*requirement.Set{s.intern(nil)}
	s.listLabels(spec.Types)
	for _, pool := range spec.Pools {
		s.Pools = append(s.Pools, s.newPool(pool, spec.Types))
		s.hasSoftTaints = s.hasSoftTaints || slices.ContainsFunc(pool.Taints, isSoft)
	}
	for _, t := range spec.Types {
		s.hasSoftTaints = s.hasSoftTaints || slices.ContainsFunc(t.Node.Taints, isSoft)
	}
	slices.SortFunc(s.Pools, func(a, b *Pool) int { return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(b.Name, a.Name)) })
	for _, t := range templates { // A pod must know of all that could repel it.
		s.inverseGroupsOf(t)
	}
	s.SetDaemons(nil)
	return s
}

func isSoft(taint corev1.Taint) bool { return taint.Effect == corev1.TaintEffectPreferNoSchedule }

func (s *Solver) listLabels(types []*workload.InstanceType) {
	s.valuesOfTypes = map[string]map[string]bool{}
	note := func(key, value string) {
		if s.valuesOfTypes[key] == nil {
			s.valuesOfTypes[key] = map[string]bool{}
		}
		if value != "" {
			s.valuesOfTypes[key][value] = true
		}
	}
	for _, t := range types {
		for key, value := range t.Node.Labels {
			s.isOfTypes[key] = true
			note(key, value)
		}
		for _, zone := range t.Zones {
			note(corev1.LabelTopologyZone, zone)
		}
		note(nodelabel.CapacityType, nodelabel.CapacityTypeOf(t.Node.Spot))
		if t.Own == nil {
			note(nodelabel.CapacityType, string(scenario.Spot))
		}
	}
	s.isProvided = maps.Clone(s.isOfTypes)
	for _, key := range []string{corev1.LabelTopologyZone, nodelabel.CapacityType, nodelabel.NodePool, corev1.LabelHostname} {
		delete(s.isOfTypes, key)
		s.isProvided[key] = true
	}
	for _, key := range []string{corev1.LabelTopologyRegion, corev1.LabelArchStable, corev1.LabelOSStable} {
		s.isProvided[key] = true
	}
}

// Ignores reports whether Karpenter passes over a pod that waits, since it chooses its node by name or shuns Karpenter's.
func (s *Solver) Ignores(p *fleet.Pod) bool { return s.rulesOf(p.Template).isIgnored }

// Obstacle is why a pod fits no new node.
type Obstacle uint8

// The obstacles. Of those that several pools have, the last in this order is the nearest to a fit.
const (
	NoMatchingType Obstacle = iota
	TooLarge
	SoldOut
	OtherPods
	AtLimit
)

// WhyNot says why the last pass opened no claim for a pod, and which pool came nearest.
func (s *Solver) WhyNot(p *fleet.Pod) (nearest Obstacle, pool *Pool) {
	r := s.rulesOf(p.Template)
	for _, candidate := range s.Pools {
		for _, a := range r.attempts {
			for _, choice := range s.volumeChoices(p.Class) {
				if obstacle := s.obstacle(candidate, p, r, a, choice); obstacle > nearest {
					nearest, pool = obstacle, candidate
				}
			}
		}
	}
	return nearest, pool
}

func (s *Solver) obstacle(pool *Pool, p *fleet.Pod, r *rules, a *attempt, volumes *requirement.Set) Obstacle {
	wanted := s.narrow(pool, pool.blank, a.wanted)
	if wanted != nil {
		wanted = s.narrow(pool, wanted, volumes)
	}
	types := slices.Clone(r.allowedTypes(a, p.Template, pool))
	if wanted == nil || !types.keep(wanted.matching) {
		return NoMatchingType
	}
	for resource := range pool.room {
		if !types.keep(pool.room[resource].atLeast(p.Requests[resource])) {
			return TooLarge
		}
	}
	isOffered := func(o Offering) bool { return o.meets(wanted.Set) }
	for i := range types.all() {
		if !slices.ContainsFunc(pool.Types[i].Offerings, isOffered) {
			types.drop(i)
		}
	}
	switch {
	case types.isEmpty():
		return NoMatchingType
	case !types.keep(s.availableTypes(pool, wanted)):
		return SoldOut
	case !pool.withinLimits(types):
		return AtLimit
	}
	return OtherPods
}
