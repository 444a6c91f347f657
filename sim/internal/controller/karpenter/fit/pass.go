package fit

import (
	"slices"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
)

// Follows scheduler.go, and SimulateScheduling in ../../disruption/helpers.go.

// pass is the state of the present pass.
type pass struct {
	number  int
	without []*Node
	// waiting holds the pods that every pass of the snapshot places, and pods those of this one. Both are sorted.
	waiting, pods []pod
	merged        []pod // a buffer
	queue         []*pod
	// countsOnBootingNode is set once a moving pod is put on a node that is not initialised.
	countsOnBootingNode bool
	// groups lists those that are counted. repelling lists the inverse ones that a pod of the pass belongs to.
	groups, repelling []*group
	Result
}

// Result is the outcome of a pass. Its lists hold until the next pass, and its claims for good.
type Result struct {
	Claims   []*Claim
	OnNodes  []Placement
	Unplaced []*fleet.Pod
}

// Placement is a pod that is expected on a node.
type Placement struct {
	Pod  *fleet.Pod
	Node *Node
}

// Launch places the waiting pods.
func (s *Solver) Launch() *Result {
	s.listPods(s.pass.waiting, nil)
	s.begin(nil)
	s.solve(func() bool { return false })
	s.end()
	return &s.pass.Result
}

// Without places the waiting pods and the movable ones of some nodes, as if those were gone.
// It reports whether all that have a node now would get an initialised one, or a place on a single claim.
func (s *Solver) Without(nodes []*Node) (result *Result, works bool) {
	if len(nodes) == 1 && s.isSureToFail(nodes[0]) {
		s.pass.clearResult()
		return &s.pass.Result, false
	}
	s.listPods(s.pass.waiting, s.pass.movableOf(nodes))
	s.begin(nodes)
	isHopeless := func() bool { return len(s.pass.Claims) > 1 || s.pass.countsOnBootingNode }
	s.solve(isHopeless)
	s.end()
	hasNode := func(p *fleet.Pod) bool { return p.Bound != cluster.NoNode }
	return &s.pass.Result, !isHopeless() && !slices.ContainsFunc(s.pass.Unplaced, hasNode)
}

func (pass *pass) clearResult() {
	pass.Result = Result{OnNodes: pass.OnNodes[:0], Unplaced: pass.Unplaced[:0]}
}

func (s *Solver) begin(without []*Node) {
	pass := &s.pass
	pass.number++
	pass.without = without
	pass.clearResult()
	pass.countsOnBootingNode = false
	pass.groups = pass.groups[:0]
	pass.repelling = pass.repelling[:0]

	for _, p := range s.Pools {
		for r, limit := range p.Limits {
			p.left[r] = limit - p.used[r]
		}
		if p.MaxNodes != nil {
			p.nodesLeft = *p.MaxNodes - p.nodes
		}
	}
	for _, n := range without {
		s.room[n.index] = closed
		add(n.Owner.left, n.Capacity)
		n.Owner.nodesLeft++
	}
	// These groups count the pods that the pass places, even before one of their own has its turn.
	for i := range pass.pods {
		r := pass.pods[i].rules
		for _, g := range r.attempts[0].groups {
			s.activate(g)
		}
		for _, g := range r.repels {
			if g.pass != pass.number {
				pass.repelling = append(pass.repelling, g)
			}
			s.activate(g)
		}
	}
}

// solve sends a pod that fails to the back of the queue, until a whole round has placed none.
func (s *Solver) solve(givesUp func() bool) {
	pass := &s.pass
	pass.queue = pass.queue[:0]
	for i := range pass.pods {
		pass.queue = append(pass.queue, &pass.pods[i])
	}
	var lastFailed *pod
	next := 0
	for ; next < len(pass.queue) && pass.queue[next].failedAt != len(pass.queue)-next; next++ {
		p := pass.queue[next]
		// Its twin has just failed, and nothing has changed since.
		isTwin := lastFailed != nil && lastFailed.Class == p.Class && lastFailed.role == p.role
		if isTwin || !s.place(p) {
			lastFailed = p
			pass.queue = append(pass.queue, p)
			p.failedAt = len(pass.queue) - next - 1
			continue
		}
		lastFailed = nil
		if givesUp() {
			return
		}
	}
	for _, p := range pass.queue[next:] {
		pass.Unplaced = append(pass.Unplaced, p.Pod)
	}
}

func (s *Solver) place(p *pod) bool {
	pass := &s.pass
	for _, a := range p.rules.attempts {
		groups := s.bindingGroups(p.rules, a)
		if n := s.firstNodeFor(p, a, groups); n != nil {
			s.addToNode(n, p)
			pass.OnNodes = append(pass.OnNodes, Placement{p.Pod, n})
			pass.countsOnBootingNode = pass.countsOnBootingNode || p.role == moving && !n.IsInitialized
			return true
		}
		slices.SortFunc(pass.Claims, func(a, b *Claim) int { return len(a.Pods) - len(b.Pods) })
		for _, c := range pass.Claims {
			if s.addToClaim(c, p, a, groups) {
				return true
			}
		}
		for _, pool := range s.Pools {
			if s.openClaim(pool, p, a, groups) {
				return true
			}
		}
	}
	return false
}

func (s *Solver) openClaim(pool *Pool, p *pod, a *attempt, groups []*group) bool {
	c := &Claim{
		Pool:     pool,
		host:     host(len(s.nodes) + len(s.pass.Claims)),
		terms:    pool.blank,
		types:    slices.Clone(pool.blank.matching),
		requests: make(cluster.Amounts, s.resources),
	}
	if !pool.withinLimits(c.types) || !s.addToClaim(c, p, a, groups) {
		return false
	}
	pool.charge(c.types)
	s.pass.Claims = append(s.pass.Claims, c)
	return true
}

// end puts the nodes back as they were.
func (s *Solver) end() {
	for _, placed := range s.pass.OnNodes {
		n := placed.Node
		add(n.free, placed.Pod.Requests)
		n.guests = n.guests[:0]
		s.room[n.index] = s.roomBefore[n.index]
	}
	for _, n := range s.pass.without {
		s.room[n.index] = s.roomBefore[n.index]
	}
}
