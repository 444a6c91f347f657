package karpenter

import (
	"fmt"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// Follows disruption/validation.go and queue.go.

const (
	validationDelay = 15 * time.Second
	// commandTimeout is how long a command waits for its replacement.
	commandTimeout = 10 * time.Minute
)

// command is a decision to remove some nodes.
type command struct {
	method record.KarpenterMethod
	nodes  []*node
	// replacement has no claim if their pods fit on other nodes. hosts lists the nodes on which pods are expected.
	replacement order
	hosts       []*node
	// claims describes the replacement while its pods are still at hand.
	claims []record.NodeClaim

	// launched is the replacement, until it is ready or given up.
	launched *node
	started  engine.Time
	timeout  engine.Event
}

func (c *command) replaces() bool { return c.replacement.Claim != nil }

func (c *command) price() (total float64) {
	for _, n := range c.nodes {
		total += n.Price
	}
	return total
}

// validateLater holds the loop. That then starts over if the command stands, and else goes on to the next method.
func (k *karpenter) validateLater(c *command, method int) {
	if k.report != nil && c.replaces() {
		c.claims = []record.NodeClaim{k.describeClaim(c.replacement)}
	}
	for _, n := range c.nodes {
		k.log.Keep(n.ID, record.KeptByValidation)
	}
	k.isValidating = true
	k.timer.After(validationDelay, func() {
		k.noteRepeat()
		if k.isStillValid(c) {
			k.start(c)
		} else {
			k.resumeAt = method + 1
		}
		k.isValidating = false
		k.ticker.PassNow()
	})
}

// isStillValid drops the empty nodes that may no longer go. A consolidation stands or falls as a whole.
func (k *karpenter) isStillValid(c *command) bool {
	k.takeSnapshot()
	wanted := len(c.nodes)
	c.nodes = k.budgetsFor(c.method).take(slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool {
		reason, _ := k.blocker(n)
		return !k.exists(n) || n.IsDeleting || reason != "" || !n.suits(c.method)
	}))
	if c.method == record.MethodEmptiness {
		return len(c.nodes) > 0
	}
	if len(c.nodes) < wanted {
		return false
	}
	result, works := k.simulate(c.nodes)
	if !works || c.replaces() != (len(result.Claims) == 1) {
		return false
	}
	if !c.replaces() {
		return true
	}
	stillFits := map[*workload.InstanceType]bool{}
	for _, option := range result.Claims[0].Options(anyPrice, fit.MostOptions) {
		stillFits[option.InstanceType] = true
	}
	return !slices.ContainsFunc(c.replacement.options, func(o fit.Option) bool { return !stillFits[o.InstanceType] })
}

func (k *karpenter) start(c *command) {
	if c.replaces() && c.replacement.Pool.IsOverLimits() { // The nodes that it would replace still count.
		return
	}
	k.reportCommand(c)
	c.started = k.Engine.Now()
	for _, n := range c.hosts {
		k.nominate(n)
	}
	if !c.replaces() {
		k.finish(c)
		return
	}
	c.launched = k.launch(c.replacement, fmt.Sprintf("nodes that it replaces: %d", len(c.nodes)))
	if c.launched == nil {
		return
	}
	c.launched.command = c
	c.timeout = k.timer.After(commandTimeout, func() { k.abandon(c) })
	for _, n := range c.nodes {
		k.setDeleting(n, true)
		k.log.Keep(n.ID, record.KeptByReplacement)
	}
}

// replacementIsReady is noticed at the next of the queue's polls, which come each second.
func (k *karpenter) replacementIsReady(c *command) {
	k.stopWaiting(c)
	poll := c.started.Add(k.Engine.Now().Sub(c.started).Truncate(time.Second) + time.Second)
	k.timer.At(poll, func() { k.finish(c) })
}

func (k *karpenter) stopWaiting(c *command) {
	k.timer.Cancel(&c.timeout)
	c.launched.command = nil
}

func (k *karpenter) finish(c *command) {
	why := "was empty"
	if c.method != record.MethodEmptiness {
		why = fmt.Sprintf("was consolidated (%s)", c.method)
	}
	for _, n := range c.nodes {
		if k.exists(n) {
			k.terminate(n, why)
		}
	}
}

// abandon gives a command's nodes back to the scheduler. Its replacement is left to itself.
func (k *karpenter) abandon(c *command) {
	k.stopWaiting(c)
	for _, n := range c.nodes {
		if k.exists(n) && n.drain == nil {
			k.setDeleting(n, false)
		}
	}
}

// setDeleting marks and taints a node, or undoes that.
func (k *karpenter) setDeleting(n *node, isDeleting bool) {
	if n.IsDeleting == isDeleting {
		return
	}
	n.IsDeleting = isDeleting
	if isDeleting {
		n.taintedAt = k.Engine.Now()
		k.deleting = append(k.deleting, n)
		k.trigger()
	} else {
		k.deleting = slices.DeleteFunc(k.deleting, func(other *node) bool { return other == n })
	}
	if k.exists(n) {
		k.API.Direct().UpdateNodes(apiserver.NodeEvent{Nodes: []cluster.NodeID{n.ID}, Status: cluster.Disrupted, On: isDeleting})
	}
	k.markUnconsolidated()
}
