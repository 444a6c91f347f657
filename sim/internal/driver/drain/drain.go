// Package drain is an operator who empties nodes: the events drain and upgrade.
// Like all that a scenario does, its calls are not throttled.
//
// Follows pkg/drain in k8s.io/kubectl, v1.37.
package drain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// retryPeriod is how long kubectl waits before it asks again for an eviction that was refused.
const retryPeriod = 5 * time.Second

type operator struct {
	apiserver.Env
	cluster *state.Cluster
	actors  *actor.List
	work    *workload.Model
	timer   *engine.Action[func()]
	// draining counts the drains of each node.
	draining apiserver.Holds
	active   []*drain
	upgrades []*upgrade
	// An upgrade runs hundreds of drains at once, and these two spare each pod's change a walk through them.
	// awaitedBy has the drains that wait for a pod to go. allBooked is set while each that needs a retry has one booked.
	awaitedBy map[state.PodRef][]*drain
	allBooked bool

	// blockedNodes counts the nodes on which a drain ended with pods held, and held those pods.
	blockedNodes int
	held         map[hold]int
}

// hold is why some pods of a workload could not be evicted.
type hold struct{ workload, why string }

// drain is one run of kubectl drain.
type drain struct {
	nodes []cluster.NodeID
	// toEvict holds the pods whose eviction has been refused so far, and toGo counts all that have not gone.
	toEvict []refusal
	toGo    int
	retries *controller.Ticker
	// emptied, if set, is called once when every pod has gone.
	emptied func()
}

type refusal struct {
	pod state.PodRef
	err error
}

// Start adds the operator to a run.
func Start(env apiserver.Env, c *state.Cluster, actors *actor.List, work *workload.Model, events []actor.Event) actor.Hooks {
	o := &operator{Env: env, cluster: c, actors: actors, work: work, draining: apiserver.Holds{}, held: map[hold]int{}}
	o.awaitedBy = map[state.PodRef][]*drain{}
	o.timer = engine.NewAction(env.Engine, func(do func()) {
		do()
		actors.AfterEvent()
	}, engine.Driving)
	if slices.ContainsFunc(events, func(e actor.Event) bool { return e.Do == scenario.Drain || e.Do == scenario.Upgrade }) {
		const changes = apiserver.PodCreated | apiserver.PodRunning | apiserver.PodReadiness | apiserver.PodEnding
		env.API.WatchPods("drain", changes, o.podChanged)
		env.API.WatchSets("drain", func(apiserver.SetEvent) { o.retrySoon() })
	}
	return actor.Hooks{
		Events: map[scenario.Action]actor.Handler{scenario.Drain: o.drainEvent, scenario.Upgrade: o.upgradeEvent},
		Tables: o.finish,
		Metrics: map[string]actor.Formula{
			"drains_blocked": func(func(*workload.Workload) bool, engine.Time) float64 { return float64(o.blockedNodes) },
			"upgrade_s":      func(func(*workload.Workload) bool, engine.Time) float64 { return o.longestUpgrade() },
		},
		Warnings: o.warnings,
	}
}

func (o *operator) drainEvent(e *actor.Event) (end func(), hit bool) {
	nodes := o.API.Direct().Present(e.Nodes)
	uncordon := o.API.Direct().Cordon(nodes)
	d := o.begin(nodes, nil)
	return func() {
		o.end(d)
		uncordon()
	}, len(nodes) > 0
}

// begin lists the pods of some cordoned nodes, and evicts those that it may. It lists them only once,
// so a replacement that tolerates the cordon and comes back is left alone.
func (o *operator) begin(nodes []cluster.NodeID, emptied func()) *drain {
	o.API.Direct().SetNodePhase(o.draining.Take(nodes), state.NodeDraining)
	d := &drain{nodes: nodes, emptied: emptied}
	for _, ref := range o.inOrder(o.cluster.PodsOn(nodes...)) {
		// A DaemonSet would put its pod back, and a static pod is the kubelet's own.
		if pod := o.cluster.Pods.Get(ref); !pod.Daemon && !pod.Static {
			d.toEvict = append(d.toEvict, refusal{pod: ref})
			d.toGo++
			o.awaitedBy[ref] = append(o.awaitedBy[ref], d)
		}
	}
	o.active = append(o.active, d)
	d.retries = controller.NewTicker(o.Engine, retryPeriod, func() bool {
		o.evict(d)
		return false
	})
	d.retries.PassNow()
	o.checkEmptied(d)
	return d
}

// inOrder sorts pods by node, and there puts first those that came first. kubectl asks for them all at once,
// so it is chance which of them a budget lets go.
func (o *operator) inOrder(pods []state.PodRef) []state.PodRef {
	slices.SortStableFunc(pods, func(first, second state.PodRef) int {
		a, b := o.cluster.Pods.Get(first), o.cluster.Pods.Get(second)
		return cmp.Or(
			cmp.Compare(a.Node, b.Node),
			cmp.Compare(a.Bound.Truncate(time.Second), b.Bound.Truncate(time.Second)),
			cmp.Compare(a.Name.Base, b.Name.Base),
			cmp.Compare(a.Name.Index, b.Name.Index),
		)
	})
	return pods
}

func (o *operator) evict(d *drain) {
	refused := d.toEvict[:0]
	for _, r := range d.toEvict {
		r.err = o.API.Direct().EvictPod(r.pod)
		if r.err != nil && !errors.Is(r.err, apiserver.ErrNotFound) {
			refused = append(refused, r)
		}
	}
	d.toEvict = refused
	o.allBooked = o.allBooked && len(refused) == 0
}

// retrySoon follows a change. Retries happen only then, since no other could succeed.
func (o *operator) retrySoon() {
	if o.allBooked {
		return
	}
	o.allBooked = true
	for _, d := range o.active {
		if len(d.toEvict) > 0 {
			d.retries.Wake()
		}
	}
}

func (o *operator) podChanged(ev apiserver.PodEvent) {
	o.retrySoon()
	if ev.Change != apiserver.PodDeleted {
		return
	}
	for _, d := range o.awaitedBy[ev.Pod] {
		d.toGo--
		o.checkEmptied(d)
	}
	delete(o.awaitedBy, ev.Pod)
}

func (o *operator) checkEmptied(d *drain) {
	if d.toGo == 0 && d.emptied != nil {
		o.timer.After(0, d.emptied)
		d.emptied = nil
	}
}

// end stops a drain, whether or not its nodes are empty.
func (o *operator) end(d *drain) {
	o.noteHeld(d)
	d.toEvict = nil
	d.emptied = nil
	o.active = slices.DeleteFunc(o.active, func(other *drain) bool { return other == d })
	store := o.API.Direct()
	store.SetNodePhase(store.Present(o.draining.Release(d.nodes)), state.NodeReady)
}

func (o *operator) noteHeld(d *drain) {
	blocked := map[cluster.NodeID]bool{}
	for _, r := range d.toEvict {
		if pod := o.cluster.Pods.Get(r.pod); pod != nil && pod.Exists() && !pod.Deleting {
			blocked[pod.Node] = true
			o.held[hold{o.work.Workloads[pod.Class.Workload].Name, r.err.Error()}]++
		}
	}
	o.blockedNodes += len(blocked)
}

// finish counts the drains that the end of the run has cut short.
func (o *operator) finish(*record.Result) {
	for _, d := range o.active {
		o.noteHeld(d)
	}
}

func (o *operator) warnings(*record.Result) []string {
	var warnings []string
	for h, pods := range o.held {
		warnings = append(warnings, fmt.Sprintf("a drain could not evict %d of the pods of %s: %s", pods, h.workload, h.why))
	}
	slices.Sort(warnings)
	for _, u := range o.upgrades {
		if u.ended == engine.Never {
			warnings = append(warnings, fmt.Sprintf("the event %s at %v had not ended by the end of the run: it had done %d of %d nodes",
				u.Label(), u.At, u.done, u.total))
		}
	}
	return warnings
}
