package nodelifecycle

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
)

// The NoExecute taint starts the clock on a node's pods. It is handed out slowly, and not at all when so much is
// down that the fault more likely lies in the network than in the nodes.
const (
	normalPeriod = 10 * time.Second
	slowPeriod   = 100 * time.Second
	stopped      = time.Duration(0)
	// A zone is partly disrupted when more than two of its nodes, and at least this share of them, are down.
	unhealthyPercent = 55
	// Such a zone is tainted slowly if it has more nodes than this, and otherwise not at all.
	largeZone = 50
)

type zones struct {
	all    []*zone
	byName map[[2]string]*zone // by region and zone
	// review comes late in its instant, so that nodes which fail together are judged together.
	review     *engine.Action[struct{}]
	nextReview engine.Event
}

type zone struct {
	nodes, silent int
	// toTaint is the queue of silent nodes. It may hold some that have come back.
	toTaint []cluster.NodeID
	// One node may be tainted each period, the next at nextTaint.
	period    time.Duration
	nextTaint engine.Time
}

func isExcluded(node *cluster.Node) bool {
	_, excluded := node.Labels["node.kubernetes.io/exclude-disruption"]
	return excluded
}

func (c *lifecycle) startZones() {
	c.byName = map[[2]string]*zone{}
	for i := range c.nodes {
		described := &c.API.Nodes()[i]
		counts := described.Initial&cluster.Absent == 0 && !isExcluded(described)
		c.nodes[i] = node{zone: c.zoneOf(described), counts: counts, taintedAt: engine.Never}
		if counts {
			c.nodes[i].zone.nodes++
		}
	}
	c.review = engine.NewAction(c.Engine, func(struct{}) { c.reviewZones() }, engine.Late, engine.Driving)
}

func (c *lifecycle) zoneOf(node *cluster.Node) *zone {
	name := [2]string{node.Labels[corev1.LabelTopologyRegion], node.Zone}
	if c.byName[name] == nil {
		c.byName[name] = &zone{period: normalPeriod}
		c.all = append(c.all, c.byName[name])
	}
	return c.byName[name]
}

// countInZone adds a node to its zone's counts, or with -1 takes it out.
func (c *lifecycle) countInZone(n *node, sign int) {
	if n.counts {
		n.zone.nodes += sign
		if n.isSilent {
			n.zone.silent += sign
		}
	}
	c.reviewAt(c.Engine.Now())
}

func (c *lifecycle) reviewAt(at engine.Time) {
	if !c.review.Pending(c.nextReview) || at < c.nextReview.Time() {
		c.review.Cancel(&c.nextReview)
		c.nextReview = c.review.At(at, struct{}{})
	}
}

func (c *lifecycle) reviewZones() {
	allAreDown := !slices.ContainsFunc(c.all, func(z *zone) bool { return z.silent < z.nodes })
	if allAreDown {
		for id := range cluster.NodeID(len(c.nodes)) {
			if n := &c.nodes[id]; n.taintedAt != engine.Never {
				c.untaint(id)
				n.zone.toTaint = append(n.zone.toTaint, id)
			}
		}
	}
	for _, z := range c.all {
		z.setPeriod(z.rightPeriod(allAreDown), c.Engine.Now())
		c.taintNext(z)
	}
}

func (z *zone) rightPeriod(allAreDown bool) time.Duration {
	isPartlyDisrupted := z.silent < z.nodes && z.silent > 2 && 100*z.silent >= unhealthyPercent*z.nodes
	switch {
	case allAreDown, isPartlyDisrupted && z.nodes <= largeZone:
		return stopped
	case isPartlyDisrupted:
		return slowPeriod
	}
	return normalPeriod
}

// setPeriod swaps the rate limiter. The new one starts with a token only if the old one had one.
func (z *zone) setPeriod(period time.Duration, now engine.Time) {
	if period != z.period && (z.period == stopped || now < z.nextTaint) {
		z.nextTaint = now.Add(period)
	}
	z.period = period
}

func (c *lifecycle) taintNext(z *zone) {
	for z.period != stopped && len(z.toTaint) > 0 {
		id := z.toTaint[0]
		if n := &c.nodes[id]; n.isSilent && n.taintedAt == engine.Never {
			if c.Engine.Now() < z.nextTaint {
				c.reviewAt(z.nextTaint)
				return
			}
			z.nextTaint = c.Engine.Now().Add(z.period)
			c.taint(id)
		}
		z.toTaint = z.toTaint[1:]
	}
}
