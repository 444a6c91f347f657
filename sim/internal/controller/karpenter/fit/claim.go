package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/internal/input/nodelabel"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/podmatch"
	"github.com/ksim/ksim/sim/scenario"
)

// Follows nodeclaim.go.

// Claim is a NodeClaim in the making: some pods, and the types that hold them all.
type Claim struct {
	Pool *Pool
	Pods []*fleet.Pod

	host     host
	terms    *terms
	types    typeSet
	requests cluster.Amounts
	ports    []podmatch.Port
}

// addToClaim adds a pod if any type is left that would also hold it.
func (s *Solver) addToClaim(c *Claim, p *pod, a *attempt, groups []*group) bool {
	if conflict(p.rules.ports, c.ports) {
		return false
	}
	wanted := s.narrow(c.Pool, c.terms, a.wanted)
	if wanted == nil {
		return false
	}
	s.roomy = append(s.roomy[:0], c.types...)
	for r := range c.Pool.room {
		if !s.roomy.keep(c.Pool.room[r].atLeast(c.requests[r] + p.Requests[r])) {
			return false
		}
	}
	s.roomy.keep(p.rules.allowedTypes(a, p.Template, c.Pool))
	for _, choice := range s.volumeChoices(p.Class) {
		narrowed := s.narrow(c.Pool, wanted, choice)
		if narrowed != nil {
			narrowed = s.narrowByGroups(groups, p.Template, a, c, narrowed)
		}
		if narrowed == nil {
			continue
		}
		s.left = append(s.left[:0], s.roomy...)
		if s.left.keep(s.availableTypes(c.Pool, narrowed)) {
			s.commit(c, p, narrowed)
			return true
		}
	}
	return false
}

func (s *Solver) commit(c *Claim, p *pod, narrowed *terms) {
	c.Pods = append(c.Pods, p.Pod)
	c.terms = narrowed
	copy(c.types, s.left)
	add(c.requests, p.Requests)
	c.ports = append(c.ports, p.rules.ports...)
	for _, g := range s.pass.groups {
		if s.counts(g, p.Template) {
			g.countOnClaim(c)
		}
	}
}

// Option is one of a claim's types, at the price that a launch would pay.
type Option struct {
	*Type
	Price float64
}

// MostOptions is how many types Karpenter names in a NodeClaim.
const MostOptions = 600

// Options lists a claim's types that cost less than some price, the cheapest first. It is for the instant of the pass.
func (c *Claim) Options(below float64, most int) (options []Option) {
	mayHaveDiscounts := c.types.overlaps(c.terms.spot)
	for i := range c.types.all() {
		t := c.Pool.Types[i]
		price := t.Node.Price
		if !mayHaveDiscounts && (price >= below || len(options) == most) { // They are in the order of their prices already.
			return options
		}
		if t.Own == nil && c.terms.spot.has(i) {
			price *= 1 - c.Pool.SpotDiscount
		}
		if price < below {
			options = append(options, Option{t, price})
		}
	}
	slices.SortStableFunc(options, func(a, b Option) int { return cmp.Compare(a.Price, b.Price) })
	return options[:min(len(options), most)]
}

// MayBeSpot reports whether a spot machine would do. A pool that serves as a type is what it is, whatever is allowed.
func (c *Claim) MayBeSpot() bool {
	if c.Pool.Types[0].Own != nil {
		return c.types.overlaps(c.terms.spot)
	}
	return c.terms.Get(nodelabel.CapacityType).Has(string(scenario.Spot))
}

// RequireSpot narrows a claim that MayBeSpot.
func (s *Solver) RequireSpot(c *Claim) {
	c.terms = s.narrow(c.Pool, c.terms, s.inDomains(nodelabel.CapacityType, []string{string(scenario.Spot)}))
	c.types.keep(s.availableTypes(c.Pool, c.terms))
}

// Offerings lists those of a type that the claim allows, and that are not known to be sold out.
func (c *Claim) Offerings(t *Type) (offerings []*Offering) {
	for i := range t.Offerings {
		if o := &t.Offerings[i]; !o.IsUnavailable && o.meets(c.terms.Set) {
			offerings = append(offerings, o)
		}
	}
	return offerings
}

// ExtraLabels returns the labels that a claim's node gets only because they are required.
func (s *Solver) ExtraLabels(c *Claim) labels.Set {
	extra := labels.Set{}
	for _, r := range c.terms.Set {
		isOwn := s.isOfTypes[r.Key] || r.Key == corev1.LabelHostname || r.Key == corev1.LabelTopologyZone || r.Key == nodelabel.CapacityType
		if value, exists := r.Example(); exists && !isOwn {
			extra[r.Key] = value
		}
	}
	return extra
}

// Machine describes a machine of the offering, which has no name yet.
func (o *Offering) Machine() cluster.Node {
	node := o.Type.Node
	node.Pool = cmp.Or(node.Pool, o.Pool.Name)
	node.Zone = o.Zone
	node.Labels = labels.Merge(o.Type.labels, labels.Set{nodelabel.CapacityType: o.CapacityType()})
	if o.Zone != "" {
		node.Labels[corev1.LabelTopologyZone] = o.Zone
	}
	node.Taints = slices.Concat(node.Taints, o.Pool.Taints)
	node.Annotations = labels.Merge(node.Annotations, o.Pool.Annotations)
	node.Price = o.Price
	node.Spot = o.Spot
	if o.Spot && o.Type.Own == nil {
		node.InterruptionRate = o.Pool.InterruptionRate
	}
	node.Initial = cluster.Absent
	return node
}
