package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/internal/requirement"
	"github.com/ksim/ksim/sim/internal/workload"
)

// Follows nodeclaimtemplate.go, and the overhead of DaemonSets in scheduler.go.

// Pool is a NodePool, with the types that meet its requirements.
type Pool struct {
	*workload.NodePool
	// Types has the cheapest on demand first.
	Types []*Type
	// blank is the terms of a claim that has no pod yet.
	blank *terms
	known map[string]*terms
	// room has, for each resource, what the types have left beside their DaemonSets.
	room []ladder
	// used is the capacity of its nodes that are not on their way out, and nodes counts those.
	used  cluster.Amounts
	nodes int
	// left is what its limits allow in the present pass, by resource. It is of use only where there is a limit.
	left      cluster.Amounts
	nodesLeft int
}

// Type is an instance type as one pool has it.
type Type struct {
	*workload.InstanceType
	Offerings []Offering
	labels    labels.Set
	// daemonPorts lists the host ports that DaemonSets take.
	daemonPorts []podmatch.Port
}

// Offering is a type in one zone, bought in one way.
type Offering struct {
	Pool  *Pool
	Type  *Type
	Zone  string
	Spot  bool
	Price float64
	// IsUnavailable is set while it is known to be sold out. Solver.OfferingsChanged must follow a change.
	IsUnavailable bool
}

// CapacityType is the value of that label.
func (o *Offering) CapacityType() string { return nodelabel.CapacityTypeOf(o.Spot) }

func (s *Solver) newPool(spec *workload.NodePool, catalogue []*workload.InstanceType) *Pool {
	p := &Pool{NodePool: spec, known: map[string]*terms{}}
	p.used = make(cluster.Amounts, s.resources)
	p.left = make(cluster.Amounts, s.resources)
	own := labels.Merge(spec.Labels, labels.Set{nodelabel.NodePool: spec.Name})
	wanted := spec.Wanted().And(requirement.In(nodelabel.NodePool, spec.Name))
	for _, described := range catalogue {
		t := &Type{InstanceType: described, labels: labels.Merge(own, described.Node.Labels)}
		for _, o := range p.offeringsOf(t) {
			if o.meets(wanted) {
				t.Offerings = append(t.Offerings, o)
			}
		}
		if len(t.Offerings) > 0 && s.typeMeets(t, wanted) {
			p.Types = append(p.Types, t)
		}
	}
	slices.SortStableFunc(p.Types, func(a, b *Type) int {
		return cmp.Or(cmp.Compare(a.Node.Price, b.Node.Price), cmp.Compare(a.Name, b.Name))
	})
	p.blank = s.termsFor(p, wanted.And(requirement.In(corev1.LabelHostname, unnamedHost)))
	return p
}

// unnamedHost is the name of a claim's node, which no pod can ask for.
const unnamedHost = "a node to come"

func (p *Pool) offeringsOf(t *Type) (all []Offering) {
	for _, zone := range t.Zones {
		offering := Offering{Pool: p, Type: t, Zone: zone, Spot: t.Node.Spot, Price: t.Node.Price}
		all = append(all, offering)
		if t.Own == nil {
			offering.Spot = true
			offering.Price *= 1 - p.SpotDiscount
			all = append(all, offering)
		}
	}
	return all
}

func (o *Offering) meets(wanted requirement.Set) bool {
	zone := wanted.Get(corev1.LabelTopologyZone)
	return zone.Has(o.Zone) && wanted.Get(nodelabel.CapacityType).Has(o.CapacityType())
}

// typeMeets looks only at the labels that types decide.
func (s *Solver) typeMeets(t *Type, wanted requirement.Set) bool {
	return !slices.ContainsFunc(wanted, func(r requirement.Requirement) bool {
		return s.isOfTypes[r.Key] && !r.IsMetBy(t.labels)
	})
}

// terms is what a claim requires of its node. Equal ones are one value, so that what follows from them is worked out once.
type terms struct {
	requirement.Set
	// matching holds the types whose labels meet them.
	matching typeSet
	// available holds those of them with an offering that meets them too, and spot those for which one is spot.
	available, spot  typeSet
	offeringsVersion int
	// with holds the terms that follow when more is required. An entry is nil where that cannot be met.
	with map[*requirement.Set]*terms
}

func (s *Solver) termsFor(p *Pool, wanted requirement.Set) *terms {
	key := wanted.String()
	if p.known[key] == nil {
		t := &terms{Set: wanted, matching: newTypeSet(len(p.Types)), with: map[*requirement.Set]*terms{}}
		for i, candidate := range p.Types {
			if s.typeMeets(candidate, wanted) {
				t.matching.add(i)
			}
		}
		p.known[key] = t
	}
	return p.known[key]
}

// narrow returns some terms with more requirements, or nil if they contradict each other.
func (s *Solver) narrow(p *Pool, t *terms, more *requirement.Set) *terms {
	if len(*more) == 0 {
		return t
	}
	narrowed, isKnown := t.with[more]
	if !isKnown {
		if t.Admits(*more, s.isProvided) {
			narrowed = s.termsFor(p, t.And(*more...))
		}
		t.with[more] = narrowed
	}
	return narrowed
}

// OfferingsChanged must follow a change to Offering.IsUnavailable.
func (s *Solver) OfferingsChanged() { s.offeringsVersion++ }

// availableTypes returns the types that can be had on some terms.
func (s *Solver) availableTypes(p *Pool, t *terms) typeSet {
	if t.available != nil && t.offeringsVersion == s.offeringsVersion {
		return t.available
	}
	t.offeringsVersion = s.offeringsVersion
	t.available = newTypeSet(len(p.Types))
	t.spot = newTypeSet(len(p.Types))
	for i := range t.matching.all() {
		for _, o := range p.Types[i].Offerings {
			if o.IsUnavailable || !o.meets(t.Set) {
				continue
			}
			t.available.add(i)
			if o.Spot {
				t.spot.add(i)
			}
		}
	}
	return t.available
}

// SetDaemons names the pods that DaemonSets put on nodes. Each Node must be refreshed after it.
func (s *Solver) SetDaemons(daemons []*cluster.Class) {
	s.daemons = daemons
	for _, p := range s.Pools {
		room := make([][]int64, s.resources)
		for _, t := range p.Types {
			left := slices.Clone(t.Node.Allocatable)
			t.daemonPorts = nil
			for _, daemon := range daemons {
				if s.wouldRun(s.rulesOf(daemon.Template), p, t) {
					subtract(left, daemon.Requests)
					t.daemonPorts = append(t.daemonPorts, s.rulesOf(daemon.Template).ports...)
				}
			}
			for r, amount := range left {
				room[r] = append(room[r], amount)
			}
		}
		p.room = nil
		for _, amounts := range room {
			p.room = append(p.room, newLadder(amounts))
		}
	}
	for _, r := range s.rules {
		r.forgetTypes()
	}
}

// wouldRun reports whether a DaemonSet could have a pod on a node of some type.
func (s *Solver) wouldRun(daemon *rules, p *Pool, t *Type) bool {
	last := daemon.attempts[len(daemon.attempts)-1]
	if !last.tolerates(p.Taints) || !last.tolerates(t.Node.Taints) {
		return false
	}
	return slices.ContainsFunc(daemon.attempts, func(a *attempt) bool {
		return p.blank.Admits(*a.required, s.isProvided) && s.typeMeets(t, *a.required)
	})
}

func (p *Pool) count(n *Node) {
	p.nodes++
	if len(p.Limits) > 0 {
		add(p.used, n.Capacity)
	}
}

// IsOverLimits reports whether the snapshot has more of the pool than its limits allow. No claim is made then.
// A pass does not count its own claims as nodes, so it can take a pool well past its limit of those.
func (p *Pool) IsOverLimits() bool {
	for r, limit := range p.Limits { // The order makes no difference.
		if p.used[r] > limit {
			return true
		}
	}
	return p.MaxNodes != nil && p.nodes > *p.MaxNodes
}

// withinLimits drops the types that are larger than what the pool's limits leave, and reports whether any is left.
func (p *Pool) withinLimits(types typeSet) bool {
	if p.MaxNodes != nil && p.nodesLeft <= 0 {
		return false
	}
	for r := range p.Limits { // The order makes no difference.
		for i := range types.all() {
			if p.Types[i].Capacity[r] > p.left[r] {
				types.drop(i)
			}
		}
	}
	return !types.isEmpty()
}

// charge counts a new claim against the limits as the largest that it could be.
func (p *Pool) charge(types typeSet) {
	for r := range p.Limits {
		largest := int64(0)
		for i := range types.all() {
			largest = max(largest, p.Types[i].Capacity[r])
		}
		p.left[r] -= largest
	}
}

func add(to, amounts cluster.Amounts) {
	for r, amount := range amounts {
		to[r] += amount
	}
}

func subtract(from, amounts cluster.Amounts) {
	for r, amount := range amounts {
		from[r] -= amount
	}
}
