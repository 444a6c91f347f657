package podtopologyspread

import (
	"math"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins/internal/topology"
)

// count is the pods that match a selector, by domain, on the nodes that a constraint considers.
type count struct {
	*topology.Domains
	scope *scope
	// byNode covers every node, and byDomain only those that the scope includes.
	byNode, byDomain topology.Counts
	// version is statusWatch.version when byDomain was added up, or -1 before the first use.
	version int
	// minimum is what minMatchNum last found, or -1 after a change.
	minimum int32
}

// statusWatch tells when the counts by domain must be added up again. A change of a node's status calls for that
// only if the node holds counted pods. So a node that joins, or that leaves empty, costs the counts nothing.
type statusWatch struct {
	view *cluster.View
	// statuses is the nodes' statuses as of the view's version viewVersion.
	statuses    []cluster.NodeStatus
	viewVersion int
	pods        []int32 // by node: the pods that are part of any count
	// version rises when a node that holds such pods changes its status.
	version int
}

func newStatusWatch(view *cluster.View) statusWatch {
	nodes := len(view.Nodes())
	return statusWatch{view: view, statuses: make([]cluster.NodeStatus, nodes), pods: make([]int32, nodes)}
}

// catchUp must come before each use of version, and before each change to pods.
func (w *statusWatch) catchUp() {
	if w.viewVersion == w.view.StatusVersion() {
		return
	}
	w.viewVersion = w.view.StatusVersion()
	for node, was := range w.statuses {
		if now := w.view.Status(cluster.NodeID(node)); now != was {
			w.statuses[node] = now
			if w.pods[node] > 0 {
				w.version++
			}
		}
	}
}

// scope is the nodes that a constraint considers, by its node inclusion policies.
type scope struct {
	view *cluster.View
	// eligible holds, by node, the outcome of the tests that never change.
	eligible []bool
	// barred is the statuses that leave a node out.
	barred cluster.NodeStatus
	// numDomains holds what domainsIncluded has found since the view's version was numDomainsVersion.
	numDomains        map[*topology.Domains]int32
	numDomainsVersion int
}

func (s *scope) includes(node cluster.NodeID) bool {
	return s.eligible[node] && s.view.Status(node)&s.barred == 0
}

// domainsIncluded counts the domains that have a node in the scope.
func (s *scope) domainsIncluded(domains *topology.Domains) int32 {
	if s.numDomains == nil || s.numDomainsVersion != s.view.StatusVersion() {
		s.numDomains = map[*topology.Domains]int32{}
		s.numDomainsVersion = s.view.StatusVersion()
	}
	included, known := s.numDomains[domains]
	if known {
		return included
	}
	seen := make([]bool, domains.Missing+1)
	for node, domain := range domains.Of {
		if !seen[domain] && s.includes(cluster.NodeID(node)) {
			seen[domain] = true
			included++
		}
	}
	s.numDomains[domains] = included
	return included
}

// add counts a pod on a node, or takes it away. The watch must have caught up.
func (c *count) add(w *statusWatch, node cluster.NodeID, delta int32) {
	c.byNode.Add(int32(node), delta)
	if c.version == w.version && c.scope.includes(node) {
		c.byDomain.Add(c.Of[node], delta)
		c.minimum = -1
	}
}

// refresh must come before each use of byDomain.
func (c *count) refresh(w *statusWatch) {
	w.catchUp()
	if c.version == w.version {
		return
	}
	c.version = w.version
	c.minimum = -1
	c.byDomain = topology.NewCounts(int(c.Missing) + 1)
	for node, pods := range c.byNode.All() {
		if c.scope.includes(cluster.NodeID(node)) {
			c.byDomain.Add(c.Of[node], pods)
		}
	}
}

// minMatchNum returns the count of the emptiest domain. That is taken as 0 while there are too few domains.
func (c *count) minMatchNum(minDomains int32) int32 {
	if domains := c.scope.domainsIncluded(c.Domains); domains < minDomains || c.byDomain.Occupied() < domains {
		return 0
	}
	if c.minimum < 0 {
		c.minimum = math.MaxInt32
		for _, pods := range c.byDomain.All() {
			c.minimum = min(c.minimum, pods)
		}
	}
	return c.minimum
}
