package karpenter

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/controller/fleet"
	"github.com/ksim/ksim/sim/internal/controller/karpenter/fit"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Follows nodeclaim/lifecycle. The choice of a machine is the cloud's, and follows what AWS documents of its provider.

const (
	// The cloud is offered this many of a claim's types.
	typesOffered = 60
	// unavailableTime is how long an offering that was sold out is not asked for.
	unavailableTime     = 3 * time.Minute
	registrationTimeout = 15 * time.Minute
	anyPrice            = math.MaxFloat64
)

// order is a claim with the types that may fill it.
type order struct {
	*fit.Claim
	options []fit.Option
}

type launcher struct {
	// slotsOf lists the slots that have each shape, and unused those that have never had one.
	slotsOf map[shape][]cluster.NodeID
	shapeOf map[cluster.NodeID]shape
	unused  []cluster.NodeID
	// names counts the slots that have been named after each pool.
	names    map[string]int
	isTaken  map[string]bool
	machines map[*workload.InstanceType]int
	soldOut  []*actor.Event
}

// shape is all that tells one kind of node from another.
type shape struct {
	offering    *fit.Offering
	extraLabels string
}

func (k *karpenter) startLauncher() {
	k.launcher = launcher{
		slotsOf:  map[shape][]cluster.NodeID{},
		shapeOf:  map[cluster.NodeID]shape{},
		unused:   k.spec.Slots,
		names:    map[string]int{},
		isTaken:  map[string]bool{},
		machines: map[*workload.InstanceType]int{},
	}
	for i := range k.Nodes() {
		if n := &k.Nodes()[i]; !n.IsPlaceholder() {
			k.isTaken[n.Name] = true
		}
	}
	k.updateOfferings()
}

// launch returns the node that is on its way, or nil if there is none.
func (k *karpenter) launch(o order, why string) *node {
	for _, offering := range k.rankOfferings(o) {
		if offering.IsUnavailable {
			continue
		}
		machine := offering.Machine()
		stockout := k.cloud.Stockout(&machine)
		if !fleet.IsRefused(stockout) {
			return k.order(o, offering, machine, stockout, why)
		}
		k.log.Decided(record.ScalingRefused, machine.Pool, 1, "%s is sold out", describe(offering))
		k.markSoldOut(stockout)
	}
	k.Changed(cluster.NoNode)
	return nil
}

// rankOfferings lists what the cloud tries, the cheapest first. If a claim could be spot, it is that or nothing.
func (k *karpenter) rankOfferings(o order) (ranked []*fit.Offering) {
	for _, option := range o.options[:min(len(o.options), typesOffered)] {
		offerings := o.Offerings(option.Type)
		k.random.Shuffle(len(offerings), func(i, j int) { offerings[i], offerings[j] = offerings[j], offerings[i] })
		ranked = append(ranked, offerings...)
	}
	if slices.ContainsFunc(ranked, func(o *fit.Offering) bool { return o.Spot && o.Type.Own == nil }) {
		return slices.DeleteFunc(ranked, func(o *fit.Offering) bool { return !o.Spot })
	}
	return ranked
}

func describe(o *fit.Offering) string {
	text := o.Type.Name
	if o.Spot {
		text += " (spot)"
	}
	if o.Zone != "" {
		text += " in zone " + o.Zone
	}
	return text
}

func (k *karpenter) order(o order, offering *fit.Offering, machine cluster.Node, stockout *actor.Event, why string) *node {
	id := k.slotFor(offering, machine, k.solver.ExtraLabels(o.Claim))
	if id == cluster.NoNode {
		k.lackedSlots = true
		return nil
	}
	k.cloud.Order(id)
	n := k.addNode(id, strconv.FormatUint(k.random.Uint64(), 36))
	k.own(n, o.Pool, offering.Type.InstanceType, 0)
	k.log.Decided(record.ScalingAdd, n.Pool, 1, "%s is %s; %s", k.cloud.Name(id), describe(offering), why)

	bootTime := o.Pool.BootTime
	if own := offering.Type.Own; own != nil {
		bootTime = own.BootTime
	}
	switch {
	case stockout != nil && stockout.Failure == scenario.FailWithError && bootTime < registrationTimeout:
		n.deadline = k.timer.After(bootTime, func() {
			k.giveUp(n, "the cloud reported an error")
			k.markSoldOut(stockout)
		})
		return n
	case stockout == nil:
		k.cloud.Deliver(id, bootTime)
	}
	n.deadline = k.timer.After(registrationTimeout, func() { k.giveUp(n, "it never registered") })
	return n
}

func (k *karpenter) giveUp(n *node, why string) {
	k.log.Decided(record.ScalingRefused, n.Pool, 1, "%s was given up, since %s", k.cloud.Name(n.ID), why)
	k.forget(n)
	k.cloud.Delete(n.ID)
	k.noteRepeat()
}

// slotFor prefers a slot that has the shape already, since a new shape has the scheduler's plugins made anew.
func (k *karpenter) slotFor(offering *fit.Offering, machine cluster.Node, extra labels.Set) cluster.NodeID {
	wanted := shape{offering, extra.String()}
	isFree := func(id cluster.NodeID) bool { return k.nodes[id] == nil && k.cloud.IsFree(id) }
	if i := slices.IndexFunc(k.slotsOf[wanted], isFree); i >= 0 {
		return k.slotsOf[wanted][i]
	}
	machine.Name = k.nameFor(machine.Pool)
	machine.Labels = labels.Merge(labels.Merge(extra, machine.Labels), labels.Set{corev1.LabelHostname: machine.Name})
	for _, label := range k.spec.ZoneLabels {
		if machine.Zone != "" {
			machine.Labels[label] = machine.Zone
		}
	}
	takesShape := func(id cluster.NodeID) bool { return isFree(id) && k.cloud.Reshape(id, machine) }
	var id cluster.NodeID
	if len(k.unused) > 0 && takesShape(k.unused[0]) {
		id = k.unused[0]
	} else if i := slices.IndexFunc(k.spec.Slots, takesShape); i >= 0 {
		id = k.spec.Slots[i]
	} else {
		return cluster.NoNode
	}
	if was, wasUsed := k.shapeOf[id]; wasUsed {
		k.slotsOf[was] = slices.DeleteFunc(k.slotsOf[was], func(other cluster.NodeID) bool { return other == id })
	} else {
		k.unused = k.unused[1:]
	}
	k.shapeOf[id] = wanted
	k.slotsOf[wanted] = append(k.slotsOf[wanted], id)
	k.isTaken[machine.Name] = true
	return id
}

func (k *karpenter) nameFor(pool string) string {
	for ; ; k.names[pool]++ {
		if name := fmt.Sprint(pool, "-", k.names[pool]); !k.isTaken[name] {
			return name
		}
	}
}

// markSoldOut avoids all that a stockout covers. The real one learns of each offering only by asking for it.
func (k *karpenter) markSoldOut(stockout *actor.Event) {
	k.noteRepeat()
	k.soldOut = append(k.soldOut, stockout)
	k.updateOfferings()
	k.timer.After(unavailableTime, func() {
		k.soldOut = k.soldOut[1:]
		k.updateOfferings()
		k.Changed(cluster.NoNode)
	})
}

func (k *karpenter) countMachine(kind *workload.InstanceType, delta int) {
	k.machines[kind] += delta
	if kind.Own != nil {
		k.updateOfferings()
	}
}

func (k *karpenter) isAtMax(kind *workload.InstanceType) bool {
	return kind.Own != nil && k.machines[kind] >= kind.Own.Max
}

func (k *karpenter) updateOfferings() {
	for _, pool := range k.solver.Pools {
		for _, t := range pool.Types {
			for i := range t.Offerings {
				o := &t.Offerings[i]
				isCovered := func(e *actor.Event) bool { return e.Covers(new(o.Machine())) }
				if isUnavailable := k.isAtMax(t.InstanceType) || slices.ContainsFunc(k.soldOut, isCovered); isUnavailable != o.IsUnavailable {
					o.IsUnavailable = isUnavailable
					k.solver.OfferingsChanged()
				}
			}
		}
	}
}
