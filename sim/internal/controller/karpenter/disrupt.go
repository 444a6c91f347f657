package karpenter

import (
	"cmp"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// Follows disruption/controller.go, types.go and helpers.go.

const (
	pollingPeriod = 10 * time.Second
	// restTime is how long a method that found nothing rests, unless the cluster changes.
	restTime = 5 * time.Minute
)

// methods is in the order in which a loop tries them.
var methods = [...]record.KarpenterMethod{record.MethodEmptiness, record.MethodMultiNode, record.MethodSingleNode}

type disrupter struct {
	ticker *controller.Ticker
	// isValidating is set while a command waits to be checked again. The loop stands still meanwhile.
	isValidating bool
	// resumeAt is the method with which the next loop begins.
	resumeAt int
	// changes counts those that end a rest, and the last was at changedAt.
	changes   int
	changedAt engine.Time
	// restsIn holds the epoch in which each method last found nothing.
	restsIn [len(methods)]epoch
	// deleting lists the nodes that are marked for deletion.
	deleting   []*node
	nextWindow engine.Event
	// These are buffers.
	candidates []*node
	without    []*fit.Node
	movable    []*fleet.Pod
}

// epoch is a stretch in which a method need not look twice.
type epoch struct{ changes, rests int }

func (k *karpenter) startDisrupter() {
	k.ticker = controller.NewTicker(k.Engine, pollingPeriod, k.loop, engine.Late)
}

func (k *karpenter) markUnconsolidated() {
	k.changes++
	k.changedAt = k.Engine.Now()
}

func (k *karpenter) epoch() epoch {
	return epoch{k.changes, int(k.Engine.Now().Sub(k.changedAt) / restTime)}
}

func (k *karpenter) wakeDisrupter() {
	if !k.isValidating {
		k.ticker.Wake()
	}
}

// loop stops at the first method that finds something to do. It reports whether the next is needed in any case.
func (k *karpenter) loop() bool {
	first := k.resumeAt
	k.resumeAt = 0
	if k.isValidating || k.hasStalled() {
		return false
	}
	k.takeSnapshot()
	nextChance := k.findCandidates()
	for m := first; m < len(methods); m++ {
		candidates := slices.DeleteFunc(slices.Clone(k.candidates), func(n *node) bool { return !n.suits(methods[m]) })
		if len(candidates) == 0 {
			continue
		}
		if k.restsIn[m] == k.epoch() {
			nextChance = min(nextChance, k.changedAt.Add(time.Duration(k.epoch().rests+1)*restTime))
			continue
		}
		budgets := k.budgetsFor(methods[m])
		if found := k.find(methods[m], candidates, budgets); found != nil {
			k.validateLater(found, m)
			return false
		}
		if !budgets.haveHeld {
			k.restsIn[m] = k.epoch()
		}
	}
	k.ticker.WakeBy(nextChance)
	k.awaitBudgetWindows()
	return first > 0
}

// findCandidates lists the nodes that may be disrupted, the dearest for their cost first, and notes why each other one stays.
// It returns the next time at which one may become a candidate by waiting alone.
func (k *karpenter) findCandidates() (nextChance engine.Time) {
	nextChance = engine.Forever
	k.candidates = k.candidates[:0]
	for _, n := range k.byName {
		if n.Owner == nil || !n.IsInitialized || n.IsDeleting {
			continue
		}
		if reason, until := k.blocker(n); reason != "" {
			k.log.Keep(n.ID, reason)
			nextChance = min(nextChance, until)
			continue
		}
		k.log.KeepUnless(n.ID, record.KeptByParallelism, verdicts)
		k.candidates = append(k.candidates, n)
	}
	// The real one takes equals in the order of a map.
	k.random.Shuffle(len(k.candidates), func(i, j int) { k.candidates[i], k.candidates[j] = k.candidates[j], k.candidates[i] })
	slices.SortFunc(k.candidates, func(a, b *node) int { return cmp.Compare(b.worth, a.worth) })
	return nextChance
}

// verdicts lists the reasons that a method gives. One stands until the node is tried again.
var verdicts = []record.KeptBy{
	record.KeptByNoRoom, record.KeptByPrice, record.KeptBySpot, record.KeptByLocalVolume, record.KeptByPolicy, record.KeptByNodeBudget,
}

// blocker returns why a node is no candidate, if it is none, and when that ends by itself.
func (k *karpenter) blocker(n *node) (reason record.KeptBy, until engine.Time) {
	now := k.Engine.Now()
	if n.isExempt {
		return record.KeptByDoNotDisrupt, engine.Forever
	}
	if reason, until := k.guard(n); reason != "" {
		return reason, until
	}
	switch {
	case n.Owner.ConsolidateAfter == nil, !n.isEmpty() && n.Owner.Policy == workload.WhenEmpty:
		return record.KeptByPolicy, engine.Forever
	case !n.isEmpty() && n.kind == nil:
		return record.KeptByUnknownType, engine.Forever
	case n.isAwaited:
		return record.KeptByNomination, engine.Forever
	case now < n.settledAt():
		return record.KeptByConsolidateAfter, n.settledAt()
	case now < n.nominatedUntil:
		return record.KeptByNomination, n.nominatedUntil
	}
	return "", 0
}

// guard is blocker for a node's pods.
func (k *karpenter) guard(n *node) (reason record.KeptBy, until engine.Time) {
	if !n.hasGuards {
		return "", 0
	}
	for _, p := range n.Pods {
		if k.isProtected(p) {
			return record.KeptByDoNotDisrupt, protectedUntil(p)
		}
		if isHeldBy(p, allowsNoneNow) {
			return record.KeptByBudget, engine.Forever
		}
	}
	return "", 0
}

// isEmpty overlooks the pods that cost nothing to evict.
func (n *node) isEmpty() bool { return n.cost <= 1 }

func (n *node) suits(method record.KarpenterMethod) bool {
	return n.isEmpty() == (method == record.MethodEmptiness)
}

// budgets is how many more nodes of each pool may be disrupted.
type budgets struct {
	left map[*fit.Pool]int
	// haveHeld is set once a candidate has been passed over for them.
	haveHeld bool
}

func (k *karpenter) budgetsFor(method record.KarpenterMethod) *budgets {
	b := &budgets{left: map[*fit.Pool]int{}}
	for _, pool := range k.solver.Pools {
		nodes, disrupted := 0, 0
		for _, n := range k.byName {
			if n.Owner != pool || !n.IsInitialized {
				continue
			}
			nodes++
			if n.IsDeleting || n.Status&cluster.Unreachable != 0 {
				disrupted++
			}
		}
		allowed := len(k.nodes)
		for _, budget := range pool.Budgets {
			applies := budget.ForEmpty && method == record.MethodEmptiness || budget.ForUnderutilized && method != record.MethodEmptiness
			if applies && k.isActive(budget) {
				allowed = min(allowed, budget.Of(nodes))
			}
		}
		b.left[pool] = allowed - disrupted
	}
	return b
}

func (k *karpenter) isActive(b workload.NodeBudget) bool {
	if b.Schedule == nil {
		return true
	}
	now := time.Duration(k.Engine.Now())
	begin, isDue := b.Schedule.Next(now - b.Duration)
	return isDue && begin <= now
}

// allows reports whether a node's pool has budget left.
func (b *budgets) allows(n *node) bool {
	b.haveHeld = b.haveHeld || b.left[n.Owner] <= 0
	return b.left[n.Owner] > 0
}

// take returns those of some nodes that the budgets allow together.
func (b *budgets) take(nodes []*node) (taken []*node) {
	for _, n := range nodes {
		if b.allows(n) {
			b.left[n.Owner]--
			taken = append(taken, n)
		}
	}
	return taken
}

// awaitBudgetWindows has the loop run when a budget with a schedule next ceases to be active.
func (k *karpenter) awaitBudgetWindows() {
	k.background.Cancel(&k.nextWindow)
	end := engine.Forever
	for _, pool := range k.solver.Pools {
		for _, b := range pool.Budgets {
			if b.Schedule == nil {
				continue
			}
			if begin, isDue := b.Schedule.Next(time.Duration(k.Engine.Now()) - b.Duration); isDue {
				end = min(end, engine.Time(begin).Add(b.Duration))
			}
		}
	}
	if end != engine.Forever {
		k.nextWindow = k.background.At(end, k.wakeDisrupter)
	}
}
