package fit

import (
	"math"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/requirement"
)

// Follows topologygroup.go, and the counting in topology.go.
//
// The real one counts every pod again for each pass. Here a group is counted once for a snapshot, when it is first
// needed, and each pass starts from those counts.

// host numbers the nodes of a pass, and then its claims.
type host int

// tally is a group's counts.
type tally struct {
	// snapshot and pass say when the counts of each were made.
	snapshot, pass int
	base, now      counts
	// For a group by host, baseHosts has a count for each node, and moreHosts what the pass has added or taken away.
	baseHosts []int
	moreHosts map[host]int
}

type counts struct {
	domains []domain // in the order of their names
	total   int
}

type domain struct {
	name string
	pods int
	// ways counts the nodes that are in it, and one more if a pool offers it. With none and no pods, it is not known.
	ways int
}

func (d domain) isKnown() bool { return d.pods > 0 || d.ways > 0 }

func (c *counts) domain(name string) *domain {
	i, found := slices.BinarySearchFunc(c.domains, name, func(d domain, name string) int { return strings.Compare(d.name, name) })
	if !found {
		c.domains = slices.Insert(c.domains, i, domain{name: name})
	}
	return &c.domains[i]
}

// countsOn reports whether a pod that is on a node counts there.
func (s *Solver) countsOn(g *group, p *fleet.Pod) bool {
	return (!p.Terminating || g.kind == inverse) && s.counts(g, p.Template)
}

func (s *Solver) countSnapshot(g *group) {
	g.snapshot = s.snapshot
	g.base = counts{domains: g.base.domains[:0]}
	g.baseHosts = g.baseHosts[:0]
	for _, name := range g.offered {
		g.base.domain(name).ways++
	}
	if g.isByHost() {
		g.baseHosts = append(g.baseHosts, make([]int, len(s.nodes))...)
	}
	for _, n := range s.nodes {
		if name, isIn := g.domainOf(n); isIn && g.findsDomainBy(n) {
			g.base.domain(name).ways++
		}
	}
	for _, placed := range s.podsByTemplate() {
		if !s.counts(g, placed.template) {
			continue
		}
		for _, p := range placed.pods {
			n := s.bySlot[p.Bound]
			if name, isIn := g.domainOf(n); isIn && s.countsOn(g, p) {
				g.base.total++
				if g.isByHost() {
					g.baseHosts[n.index]++
				} else {
					g.base.domain(name).pods++
				}
			}
		}
	}
}

func (g *group) domainOf(n *Node) (name string, isIn bool) {
	name, hasLabel := n.Labels[g.term.TopologyKey]
	return name, (hasLabel || g.isByHost()) && g.includesNode(n)
}

// findsDomainBy reports whether a node makes its domain known to the group.
func (g *group) findsDomainBy(n *Node) bool {
	return !g.isByHost() && g.kind != inverse && n.IsInitialized && !n.IsDeleting
}

// activate gives a group the counts with which this pass starts. They lack the pods that it is to place.
func (s *Solver) activate(g *group) {
	if g.pass == s.pass.number {
		return
	}
	if g.snapshot != s.snapshot {
		s.countSnapshot(g)
	}
	g.pass = s.pass.number
	g.now = counts{domains: append(g.now.domains[:0], g.base.domains...), total: g.base.total}
	if g.moreHosts == nil {
		g.moreHosts = map[host]int{}
	}
	clear(g.moreHosts)
	for _, n := range s.pass.without {
		if name, isIn := g.domainOf(n); isIn && g.findsDomainBy(n) {
			g.now.domain(name).ways--
		}
	}
	for _, p := range s.pass.pods {
		if p.Bound != cluster.NoNode && s.countsOn(g, p.Pod) {
			g.countOnNode(s.bySlot[p.Bound], -1)
		}
	}
	s.pass.groups = append(s.pass.groups, g)
}

func (g *group) countOnNode(n *Node, delta int) {
	name, isIn := g.domainOf(n)
	if !isIn {
		return
	}
	g.now.total += delta
	if g.isByHost() {
		g.moreHosts[host(n.index)] += delta
	} else {
		g.now.domain(name).pods += delta
	}
}

// countOnClaim counts a pod only where its domain is settled. Anti-affinity instead blocks each that it might get.
func (g *group) countOnClaim(c *Claim) {
	if !g.includesClaim(c) {
		return
	}
	if g.isByHost() {
		g.now.total++
		g.moreHosts[c.host]++
		return
	}
	if allowed := c.terms.Get(g.term.TopologyKey); len(allowed.Values()) == 1 || g.kind >= antiAffinity {
		for _, name := range allowed.Listed() { // Under NotIn, the real one too blocks just those that it cannot get.
			g.now.total++
			g.now.domain(name).pods++
		}
	}
}

// bindingGroups lists, until its next call, the groups that have a say in where a pod goes.
func (s *Solver) bindingGroups(r *rules, a *attempt) []*group {
	s.binding = append(s.binding[:0], a.groups...)
	for _, g := range a.groups {
		s.activate(g)
	}
	for _, g := range r.repelledBy {
		s.activate(g)
		if g.base.total > 0 || slices.Contains(s.pass.repelling, g) {
			s.binding = append(s.binding, g)
		}
	}
	return s.binding
}

// allowsHost is for a group by host.
func (s *Solver) allowsHost(g *group, t *cluster.Template, h host) bool {
	pods := g.moreHosts[h]
	if int(h) < len(g.baseHosts) {
		pods += g.baseHosts[h]
	}
	switch g.kind {
	case spread:
		return pods+s.selfCount(g, t) <= g.maxSkew
	case affinity: // The first of a group that is drawn to itself may go anywhere.
		return pods > 0 || g.now.total == 0 && s.counts(g, t)
	}
	return pods == 0
}

func (s *Solver) selfCount(g *group, t *cluster.Template) int {
	if s.counts(g, t) {
		return 1
	}
	return 0
}

// allowedDomains lists, until its next call, those of a node's possible domains that a pod may go to.
func (s *Solver) allowedDomains(g *group, t *cluster.Template, a *attempt, isPossible func(string) bool) []string {
	ofPod := a.required.Get(g.term.TopologyKey)
	s.allowed = s.allowed[:0]
	if g.kind == spread {
		return s.leastUsedDomain(g, t, ofPod, isPossible)
	}
	anyHasPods := false
	for _, d := range g.now.domains {
		if !d.isKnown() || !ofPod.Has(d.name) {
			continue
		}
		anyHasPods = anyHasPods || d.pods > 0
		if (d.pods > 0) == (g.kind == affinity) && isPossible(d.name) {
			s.allowed = append(s.allowed, d.name)
		}
	}
	if g.kind == affinity && !anyHasPods && s.counts(g, t) {
		for _, d := range g.now.domains {
			if d.isKnown() && ofPod.Has(d.name) && isPossible(d.name) {
				s.allowed = append(s.allowed, d.name)
			}
		}
		return s.anyOf(s.allowed)
	}
	return s.allowed
}

// anyOf stands for the order of a map. Going by name would fill the first zone.
func (s *Solver) anyOf(domains []string) []string {
	if len(domains) > 1 {
		domains[0] = domains[s.random.IntN(len(domains))]
	}
	return domains[:min(1, len(domains))]
}

func (s *Solver) leastUsedDomain(g *group, t *cluster.Template, ofPod requirement.Requirement, isPossible func(string) bool) []string {
	fewest, domains := math.MaxInt32, 0
	least := math.MaxInt32 // of the domains that are possible
	for _, d := range g.now.domains {
		if d.isKnown() && ofPod.Has(d.name) {
			fewest = min(fewest, d.pods)
			domains++
		}
		if d.isKnown() && d.pods <= least && isPossible(d.name) {
			if d.pods < least {
				least = d.pods
				s.allowed = s.allowed[:0]
			}
			s.allowed = append(s.allowed, d.name)
		}
	}
	if domains < g.minDomains {
		fewest = 0
	}
	if len(s.allowed) == 0 || least+s.selfCount(g, t)-fewest > g.maxSkew {
		return nil
	}
	return s.anyOf(s.allowed)
}

// nodeMeetsGroups reports whether a pod may go to a node, as far as other pods go.
func (s *Solver) nodeMeetsGroups(groups []*group, t *cluster.Template, a *attempt, n *Node) bool {
	for _, g := range groups {
		if g.isByHost() {
			if !s.allowsHost(g, t, host(n.index)) {
				return false
			}
			continue
		}
		name, hasLabel := n.Labels[g.term.TopologyKey]
		if !hasLabel || len(s.allowedDomains(g, t, a, func(other string) bool { return other == name })) == 0 {
			return false
		}
	}
	return true
}

// narrowByGroups returns a claim's terms once they allow only the domains that a pod may go to, or nil if there is none.
func (s *Solver) narrowByGroups(groups []*group, t *cluster.Template, a *attempt, c *Claim, before *terms) *terms {
	after := before
	for _, g := range groups {
		if g.isByHost() {
			if !s.allowsHost(g, t, c.host) {
				return nil
			}
			continue
		}
		names := s.allowedDomains(g, t, a, before.Get(g.term.TopologyKey).Has)
		if len(names) == 0 {
			return nil
		}
		after = s.narrow(c.Pool, after, s.inDomains(g.term.TopologyKey, names))
		if after == nil {
			return nil
		}
	}
	return after
}

// inDomains is a quicker way to intern a set of one requirement.
func (s *Solver) inDomains(key string, names []string) *requirement.Set {
	spelled := [2]string{key, strings.Join(names, " ")}
	if s.domainSets[spelled] == nil {
		s.domainSets[spelled] = &requirement.Set{requirement.In(key, names...)}
	}
	return s.domainSets[spelled]
}
