package karpenter

import (
	"cmp"
	"slices"

	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// Follows emptiness.go, multinodeconsolidation.go, singlenodeconsolidation.go, consolidation.go and balanced.go in disruption/.

const (
	// mostAtOnce is the longest list of candidates that multi-node consolidation tries.
	mostAtOnce = 101
	// spotChoices is how many cheaper types a spot node's replacement needs, so that the next is not cheaper yet again.
	spotChoices = 15
)

// find returns the command that a method comes to, or nil.
func (k *karpenter) find(method record.KarpenterMethod, candidates []*node, b *budgets) (found *command) {
	switch method {
	case record.MethodEmptiness:
		found = k.findEmpty(candidates, b)
	case record.MethodMultiNode:
		found = k.findSeveral(b.take(candidates))
	default:
		found = k.findOne(candidates, b)
	}
	if found != nil {
		found.method = method
	}
	return found
}

func (k *karpenter) findEmpty(candidates []*node, b *budgets) *command {
	for _, n := range candidates {
		k.log.Keep(n.ID, record.KeptByNodeBudget) // Those that it allows get another reason next.
	}
	if empty := b.take(candidates); empty != nil {
		return &command{nodes: empty}
	}
	return nil
}

// findSeveral searches by halves for the most candidates, from the first on, that can go together.
func (k *karpenter) findSeveral(candidates []*node) (best *command) {
	for fewest, most := 2, min(len(candidates), mostAtOnce); fewest <= most; {
		count := (fewest + most) / 2
		c, _ := k.try(candidates[:count])
		if c != nil && c.dropOwnTypes() && k.isWorthIt(c) {
			best = c
			fewest = count + 1
		} else {
			most = count - 1
		}
	}
	return best
}

func (k *karpenter) findOne(candidates []*node, b *budgets) *command {
	candidates = k.alternate(candidates)
	for i, n := range candidates {
		if !b.allows(n) {
			k.log.Keep(n.ID, record.KeptByNodeBudget)
			continue
		}
		c, reason := k.try(candidates[i : i+1])
		if c != nil && k.isWorthIt(c) {
			return c
		}
		k.log.Keep(n.ID, cmp.Or(reason, record.KeptByPolicy))
	}
	return nil
}

// alternate takes a candidate from each pool in turn.
func (k *karpenter) alternate(candidates []*node) (ordered []*node) {
	if len(k.solver.Pools) == 1 {
		return candidates
	}
	byPool := make([][]*node, len(k.solver.Pools))
	turns := k.random.Perm(len(byPool))
	for _, n := range candidates {
		turn := turns[slices.Index(k.solver.Pools, n.Owner)]
		byPool[turn] = append(byPool[turn], n)
	}
	for round := 0; len(ordered) < len(candidates); round++ {
		for _, nodes := range byPool {
			if round < len(nodes) {
				ordered = append(ordered, nodes[round])
			}
		}
	}
	return ordered
}

// simulate makes a pass without some nodes.
func (k *karpenter) simulate(nodes []*node) (result *fit.Result, works bool) {
	k.without = k.without[:0]
	for _, n := range nodes {
		k.without = append(k.without, &n.Node)
		if !n.knowsMovable {
			k.movable = k.appendMovable(k.movable[:0], n)
			k.solver.SetMovable(&n.Node, k.movable)
			// What guards and claims allow changes with time, and with other objects.
			n.knowsMovable = !n.hasGuards && !slices.ContainsFunc(n.Pods, func(p *fleet.Pod) bool { return len(p.Claims) > 0 })
		}
	}
	return k.solver.Without(k.without)
}

// try returns the command that does without some nodes, or else why there is none.
func (k *karpenter) try(nodes []*node) (*command, record.KeptBy) {
	result, works := k.simulate(nodes)
	if !works {
		if slices.ContainsFunc(result.Unplaced, func(p *fleet.Pod) bool { return p.Bound == nodes[0].ID && p.HasLocalVolume() }) {
			return nil, record.KeptByLocalVolume
		}
		return nil, record.KeptByNoRoom
	}
	c := &command{nodes: nodes}
	if len(result.Claims) > 0 {
		if reason := k.priceReplacement(c, result.Claims[0]); reason != "" {
			return nil, reason
		}
	}
	for _, placed := range result.OnNodes {
		c.hosts = append(c.hosts, k.nodes[placed.Node.ID])
	}
	return c, ""
}

// priceReplacement keeps the types of a claim that cost less than the command's nodes together.
func (k *karpenter) priceReplacement(c *command, claim *fit.Claim) (refusal record.KeptBy) {
	isSpotToSpot := claim.MayBeSpot() && !slices.ContainsFunc(c.nodes, func(n *node) bool { return !n.Spot })
	if isSpotToSpot && !k.spec.SpotToSpot {
		return record.KeptBySpot
	}
	if isSpotToSpot {
		k.solver.RequireSpot(claim)
	}
	options := claim.Options(c.price(), fit.MostOptions)
	switch {
	case len(options) == 0:
		return record.KeptByPrice
	case isSpotToSpot && len(c.nodes) == 1 && len(options) < spotChoices:
		return record.KeptBySpot
	case isSpotToSpot && len(c.nodes) == 1:
		options = options[:spotChoices]
	case claim.MayBeSpot() && options[0].Own == nil: // It was priced as spot, and so must not fall back on demand.
		k.solver.RequireSpot(claim)
	}
	c.replacement = order{claim, options}
	return ""
}

// dropOwnTypes keeps a command from replacing several nodes by one that is just like one of them, when it could delete
// the others. It reports whether the command still stands.
func (c *command) dropOwnTypes() bool {
	if !c.replaces() {
		return true
	}
	limit := anyPrice
	for _, n := range c.nodes {
		if slices.ContainsFunc(c.replacement.options, func(o fit.Option) bool { return o.InstanceType == n.kind }) {
			limit = min(limit, n.Price)
		}
	}
	c.replacement.options = slices.DeleteFunc(c.replacement.options, func(o fit.Option) bool { return o.Price >= limit })
	return len(c.replacement.options) > 0
}

// isWorthIt applies the policy Balanced: each such pool must save a share of its price that is at least half the share
// of its cost that is disturbed.
func (k *karpenter) isWorthIt(c *command) bool {
	saved := c.price()
	if c.replaces() {
		saved -= c.replacement.options[0].Price
	}
	for _, pool := range k.solver.Pools {
		if pool.Policy != workload.Balanced {
			continue
		}
		price, cost := totals(c.nodes, pool)
		if cost == 0 {
			continue
		}
		allPrice, allCost := totals(k.byName, pool)
		if price == 0 || (saved*(price/c.price())/allPrice)/(cost/allCost) < 0.5 {
			return false
		}
	}
	return true
}

func totals(nodes []*node, pool *fit.Pool) (price, cost float64) {
	for _, n := range nodes {
		if n.Owner == pool {
			price += n.Price
			cost += n.cost
		}
	}
	return price, cost
}
