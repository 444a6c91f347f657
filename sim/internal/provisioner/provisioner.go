// Package provisioner makes local volumes against the disks' true state, and
// reports each node's free space, late.
//
// It stands for a CSI driver with its external-provisioner. docs/storage.md says what it follows of each driver.
package provisioner

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/progress"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

type provisioner struct {
	apiserver.Env
	config  scenario.Storage
	pack    bool
	cluster *state.Cluster

	idle    int
	pending []state.ClaimRef
	order   engine.Stream
	// space follows the changes that could give a claim room.
	space *progress.Monitor

	made, retried, failed *engine.Action[task]
	reporter
}

// task is a worker's effort on one claim.
type task struct {
	claim    state.ClaimRef
	failures int
	streak   progress.Streak
}

// Start adds the provisioner to a run.
func Start(env apiserver.Env, sc *scenario.Scenario, c *state.Cluster) actor.Hooks {
	config := sc.Storage
	p := &provisioner{
		Env:     env,
		config:  config,
		pack:    profile.StorageStrategy(sc) == scenario.Binpack,
		cluster: c,
		idle:    config.Workers,
		order:   env.Draws.Name("provisioner").Stream(),
		space:   progress.NewMonitor(env.Engine),
	}
	p.made = engine.NewAction(env.Engine, p.finish, engine.Driving)
	p.retried = engine.NewAction(env.Engine, func(t task) {
		p.try(t)
		p.dispatch()
	})
	p.failed = engine.NewAction(env.Engine, p.fail)
	p.startReporter()
	const claimChanges = apiserver.ClaimCreated | apiserver.ClaimSelected | apiserver.ClaimDeleted
	env.API.WatchClaims("provisioner", claimChanges, p.claimChanged)
	return actor.Hooks{
		AfterEvent:   p.retryStalled,
		DisksChanged: p.disksChanged,
		Warnings:     func(result *record.Result) []string { return warnings(sc, result.Metrics) },
	}
}

// retryStalled tries the stalled claims again, after a change to the nodes or their disks.
func (p *provisioner) retryStalled() {
	p.space.Changed()
	p.dispatch()
}

func (p *provisioner) claimChanged(ev apiserver.ClaimEvent) {
	switch claim := p.cluster.Claims.Get(ev.Claim); {
	case ev.Change == apiserver.ClaimDeleted:
		if ev.Node != cluster.NoNode {
			p.disksChanged(ev.Node)
			p.space.Changed()
		}
	case claim != nil && (ev.Change == apiserver.ClaimSelected || claim.Immediate):
		p.pending = append(p.pending, ev.Claim)
	}
	p.dispatch()
}

// dispatch gives each idle worker a pending claim, at random.
func (p *provisioner) dispatch() {
	for p.idle > 0 && len(p.pending) > 0 {
		i := p.order.IntN(len(p.pending))
		last := len(p.pending) - 1
		ref := p.pending[i]
		p.pending[i] = p.pending[last]
		p.pending = p.pending[:last]
		p.idle--
		p.try(task{claim: ref})
	}
}

// try begins to make a claim's volume, or books its failure.
func (p *provisioner) try(t task) {
	claim := p.cluster.Claims.Get(t.claim)
	if claim == nil {
		p.idle++
		return
	}
	p.space.Tried(&t.streak)
	node := p.nodeWithRoom(claim)
	takes := p.config.ProvisionTime.Quantile(claim.Draws.Index(claim.Failures).Uniform())
	begun := node != cluster.NoNode && p.cluster.BeginVolume(claim, node)
	if begun {
		p.Waits.AwaitVolume(claim.Pod, record.CauseProvisioner, false)
		p.made.After(takes, t)
		return
	}
	p.Waits.AwaitVolume(claim.Pod, record.CauseDiskCapacity, true)
	t.failures++
	switch p.config.Plugin {
	case scenario.Carina2021:
		p.failed.After(time.Minute, t)
	case scenario.Carina2025:
		if t.failures < 3 {
			p.retried.After(time.Second, t)
		} else {
			p.failed.After(0, t)
		}
	default:
		// A retry never comes at once, even when volumes take no time to make.
		p.failed.After(max(takes, time.Second), t)
	}
}

// couldBeMade reports whether a claim has room.
func (p *provisioner) couldBeMade(ref state.ClaimRef) bool {
	claim := p.cluster.Claims.Get(ref)
	return claim != nil && p.nodeWithRoom(claim) != cluster.NoNode
}

// nodeWithRoom returns the node on which a claim's volume can be made now, if there is one.
func (p *provisioner) nodeWithRoom(claim *state.Claim) cluster.NodeID {
	if claim.Immediate {
		return p.pickNode(claim.VolumeRequest)
	}
	_, fits := p.cluster.PlaceVolume(claim.Node, claim.VolumeRequest)
	if fits && p.cluster.Status(claim.Node)&cluster.Down == 0 {
		return claim.Node
	}
	return cluster.NoNode
}

// pickNode finds the fitting group with least free space when packing, and else with most.
func (p *provisioner) pickNode(request cluster.VolumeRequest) cluster.NodeID {
	best, bestFree := cluster.NoNode, int64(0)
	for node := range cluster.NodeID(len(p.cluster.Nodes())) {
		volume, fits := p.cluster.PlaceVolume(node, request)
		if !fits || p.cluster.Status(node)&^cluster.Unreachable != 0 {
			continue
		}
		free := p.cluster.FreeDisk(node)[volume.Data.Disk]
		if best == cluster.NoNode || p.pack && free < bestFree || !p.pack && free > bestFree {
			best, bestFree = node, free
		}
	}
	return best
}

func (p *provisioner) finish(t task) {
	if claim := p.cluster.Claims.Get(t.claim); claim != nil {
		if claim.Volume.Data.Bytes == 0 { // its disk failed meanwhile
			p.fail(t)
			return
		}
		p.API.Direct().BindClaim(t.claim)
		p.volumeMade(claim.Node, t.claim)
		p.chargeOtherClaims(claim.Pod)
	}
	p.idle++
	p.dispatch()
}

// chargeOtherClaims blames a pod's wait on its claims that are not being made.
func (p *provisioner) chargeOtherClaims(ref state.PodRef) {
	pod := p.cluster.Pods.Get(ref)
	if pod == nil {
		return
	}
	for _, other := range pod.Claims {
		switch claim := p.cluster.Claims.Get(other); {
		case claim == nil || claim.Volume.Data.Bytes > 0:
		case claim.Failures > 0:
			p.Waits.AwaitVolume(ref, record.CauseDiskCapacity, true)
			return
		default:
			p.Waits.AwaitVolume(ref, record.CauseProvisioner, true)
		}
	}
}

func (p *provisioner) fail(t task) {
	if claim := p.cluster.Claims.Get(t.claim); claim != nil {
		reschedule := p.config.OnFailure == scenario.Reschedule && !claim.Immediate
		p.API.Direct().FailClaim(t.claim, reschedule)
		p.Waits.AwaitVolume(claim.Pod, record.CauseDiskCapacity, true)
		switch {
		case reschedule: // the scheduler picks a node again
		// While a claim that has room is waiting, those that fail keep competing with it for the workers.
		case p.space.Stalled(t.streak, 1) && !slices.ContainsFunc(p.pending, p.couldBeMade):
			p.space.Suspend(func() { p.pending = append(p.pending, t.claim) })
		default:
			p.pending = append(p.pending, t.claim)
		}
	}
	p.idle++
	p.dispatch()
}
