// Package provisioner makes volumes against the true state, and reports the free space of each node's disks, late.
//
// It stands for each CSI driver with its external-provisioner. docs/reference/storage.md says what it follows of each.
package provisioner

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/progress"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// These are external-provisioner's defaults.
const (
	defaultWorkers = 100
	defaultQPS     = 5
	defaultBurst   = 10
)

// carinaWorkers is what Carina's chart sets.
const carinaWorkers = 40

type provisioner struct {
	apiserver.Env
	config  scenario.Storage
	pack    bool
	cluster *state.Cluster

	drivers []*driver
	// onDisks serves every class that is on the nodes' disks. The others have a driver for each provisioner's name.
	onDisks *driver
	byName  map[string]*driver
	order   engine.Stream
	// space follows the changes that could give a claim room.
	space *progress.Monitor

	made, retried, failed *engine.Action[task]
	calls
	reporter
}

// driver is the workers and the API client of one provisioner.
type driver struct {
	workers, idle int
	pending       []pendingClaim
	jam           jam
	// client is nil for Carina of 2021, whose calls are part of its provision_time.
	client *apiserver.Client
	events *apiserver.EventSender
}

// pendingClaim has the UID too, since a shared claim that is created again has the same Ref.
type pendingClaim struct {
	ref state.ClaimRef
	uid cluster.UID
}

// task is a worker's effort on one claim.
type task struct {
	pendingClaim
	driver   *driver
	failures int
	streak   progress.Streak
}

// Start adds the provisioners to a run.
func Start(env apiserver.Env, sc *scenario.Scenario, c *state.Cluster, storage *workload.Storage) actor.Hooks {
	p := &provisioner{
		Env:     env,
		config:  sc.Storage,
		pack:    profile.StorageStrategy(sc) == scenario.Binpack,
		cluster: c,
		byName:  map[string]*driver{},
		order:   env.Draws.Name("provisioner").Stream(),
		space:   progress.NewMonitor(env.Engine),
	}
	p.made = engine.NewAction(env.Engine, p.save, engine.Driving)
	p.retried = engine.NewAction(env.Engine, func(t task) {
		p.try(t)
		p.dispatch(t.driver)
	})
	p.failed = engine.NewAction(env.Engine, p.giveUp)
	p.startDrivers(storage)
	p.startCalls()
	p.startReporter()
	const claimChanges = apiserver.ClaimCreated | apiserver.ClaimUnmatched | apiserver.ClaimSelected | apiserver.ClaimDeleted
	env.API.WatchClaims("provisioner", claimChanges, p.claimChanged)
	return actor.Hooks{
		AfterEvent:   p.retryStalled,
		DisksChanged: p.disksChanged,
		Tables:       p.listWorkers,
		Warnings:     func(result *record.Result) []string { return warnings(sc, result.Metrics) },
	}
}

func (p *provisioner) startDrivers(storage *workload.Storage) {
	clients := 0
	start := func(workers int, qps float64) *driver {
		d := &driver{workers: cmp.Or(p.config.Workers, workers)}
		d.idle = d.workers
		p.drivers = append(p.drivers, d)
		limit := record.Limit{Name: record.ProvisionerLimit, QPS: cmp.Or(p.config.QPS, qps), Burst: cmp.Or(p.config.Burst, defaultBurst)}
		if limit.QPS == 0 {
			return d
		}
		clients++
		if clients > 1 {
			limit.Name += "_" + strconv.Itoa(clients)
		}
		d.client = p.API.Client(limit)
		p.API.HoldsUp(d.client, record.CauseProvisioner, d.workers)
		d.events = apiserver.NewEventSender(p.API, limit.Name, d.client)
		return d
	}
	for _, class := range storage.Classes {
		switch {
		case class.Static || p.driverOf(class.StorageClass) != nil:
		case !class.OnDisks():
			p.byName[class.Provisioner] = start(defaultWorkers, defaultQPS)
		case p.config.Plugin == scenario.Carina2021:
			p.onDisks = start(1, 0)
		case p.config.Plugin == scenario.Carina2025:
			p.onDisks = start(carinaWorkers, defaultQPS)
		default:
			p.onDisks = start(defaultWorkers, defaultQPS)
		}
	}
}

func (p *provisioner) driverOf(class *cluster.StorageClass) *driver {
	if class.OnDisks() {
		return p.onDisks
	}
	return p.byName[class.Provisioner]
}

func (p *provisioner) listWorkers(result *record.Result) {
	for _, d := range p.drivers {
		result.ProvisionerWorkers = append(result.ProvisionerWorkers, d.workers)
	}
}

// retryStalled tries the stalled claims again, after a change to the nodes or their disks.
func (p *provisioner) retryStalled() {
	p.space.Changed()
	for _, d := range p.drivers {
		p.dispatch(d)
	}
}

func (p *provisioner) claimChanged(ev apiserver.ClaimEvent) {
	if ev.Change == apiserver.ClaimDeleted {
		p.claimDeleted(ev)
		return
	}
	claim := p.cluster.Claims.Get(ev.Claim)
	if claim == nil || claim.Spec != ev.Spec || !claim.Spec.Provisionable() {
		return
	}
	// A claim that must be bound at once comes here only after the volume controller, if that has anything to offer.
	awaitsMatch := ev.Change == apiserver.ClaimCreated && claim.Immediate && claim.Pool != nil
	if !awaitsMatch && (claim.Immediate || ev.Node != cluster.NoNode) {
		d := p.driverOf(claim.StorageClass)
		d.pending = append(d.pending, pendingClaim{ev.Claim, claim.UID})
		if d.jam.isOn {
			d.jam.fresh = append(d.jam.fresh, pendingClaim{ev.Claim, claim.UID})
		}
		p.dispatch(d)
	}
}

func (p *provisioner) claimDeleted(ev apiserver.ClaimEvent) {
	if ev.Phase == record.ClaimBound && !ev.Spec.Static {
		p.deleteVolume(p.driverOf(ev.Spec.StorageClass))
	}
	if ev.Node != cluster.NoNode && ev.Volume == nil && ev.Spec.OnDisks() {
		p.disksChanged(ev.Node)
		p.retryStalled()
	}
}

// dispatch gives each idle worker a pending claim, at random.
func (p *provisioner) dispatch(d *driver) {
	for d.idle > 0 && len(d.pending) > 0 {
		i := p.order.IntN(len(d.pending))
		last := len(d.pending) - 1
		next := d.pending[i]
		d.pending[i] = d.pending[last]
		d.pending = d.pending[:last]
		d.idle--
		p.try(task{pendingClaim: next, driver: d})
	}
}

// lookUp returns nil for a claim that has gone.
func (p *provisioner) lookUp(c pendingClaim) *state.Claim {
	if claim := p.cluster.Claims.Get(c.ref); claim != nil && claim.UID == c.uid && claim.Phase == record.ClaimPending {
		return claim
	}
	return nil
}

// try begins to make a claim's volume, or books its failure.
func (p *provisioner) try(t task) {
	claim := p.lookUp(t.pendingClaim)
	if claim == nil || claim.HasVolume() {
		t.driver.idle++
		return
	}
	p.space.Tried(&t.streak)
	t.driver.recordEvent()
	takes := p.config.ProvisionTime.Quantile(claim.Draws.Index(claim.Failures).Uniform())
	if p.begin(claim) {
		p.Waits.AwaitVolume(claim.Pod, record.CauseProvisioner, false)
		p.made.After(takes, t)
		p.noteAttempt(t.driver, takes, false)
		return
	}
	p.Waits.AwaitVolume(claim.Pod, causeOfFailure(claim), true)
	t.failures++
	next := p.failed
	switch {
	case t.driver == p.onDisks && p.config.Plugin == scenario.Carina2021:
		takes = time.Minute
	case t.driver != p.onDisks || p.config.Plugin != scenario.Carina2025:
		// A retry never comes at once, even when volumes take no time to make.
		takes = max(takes, time.Second)
	case t.failures < 3:
		next, takes = p.retried, time.Second
	default:
		takes = 0
	}
	next.After(takes, t)
	p.noteAttempt(t.driver, takes, true)
}

func (p *provisioner) begin(claim *state.Claim) (begun bool) {
	node := p.nodeFor(claim)
	switch {
	case node == cluster.NoNode:
		return false
	case claim.Spec.OnDisks():
		return p.cluster.BeginVolume(claim, node)
	}
	p.cluster.BeginVolumeNear(claim, node)
	return true
}

// causeOfFailure blames the disks, unless the claim is not on them. It then lacks a node that its class allows.
func causeOfFailure(claim *state.Claim) record.Cause {
	if claim.Spec.OnDisks() {
		return record.CauseDiskCapacity
	}
	return record.CauseVolume
}

// finish binds a claim whose volume is made.
func (p *provisioner) finish(t task) {
	if claim := p.lookUp(t.pendingClaim); claim != nil {
		if !claim.HasVolume() { // its disk failed meanwhile
			p.giveUp(t)
			return
		}
		p.API.Direct().BindClaim(t.ref)
		t.driver.recordEvent()
		if claim.Persistent == nil {
			p.volumeMade(claim.Node, t.ref)
		}
		p.chargeOtherClaims(claim.Pod)
	}
	t.driver.idle++
	p.dispatch(t.driver)
}

// chargeOtherClaims blames a pod's wait on its claims that are not being made.
func (p *provisioner) chargeOtherClaims(ref state.PodRef) {
	pod := p.cluster.Pods.Get(ref)
	if pod == nil {
		return
	}
	for _, other := range pod.Claims {
		switch claim := p.cluster.Claims.Get(other); {
		case claim == nil || !claim.Exists() || claim.HasVolume() || !claim.Spec.Provisionable():
		case claim.Failures > 0:
			p.Waits.AwaitVolume(ref, causeOfFailure(claim), true)
			return
		default:
			p.Waits.AwaitVolume(ref, record.CauseProvisioner, true)
		}
	}
}

// reschedules reports whether a claim that fails loses its node.
func (p *provisioner) reschedules(d *driver, claim *state.Claim) bool {
	return (p.config.OnFailure == scenario.Reschedule || d != p.onDisks) && !claim.Immediate
}

func (p *provisioner) fail(t task) {
	d := t.driver
	if claim := p.lookUp(t.pendingClaim); claim != nil {
		reschedule := p.reschedules(d, claim)
		p.API.Direct().FailClaim(t.ref, reschedule)
		d.recordEvent()
		p.Waits.AwaitVolume(claim.Pod, causeOfFailure(claim), true)
		switch {
		case reschedule: // the scheduler picks a node again
		// While a claim that has room is waiting, those that fail keep competing with it for the workers.
		case p.space.Stalled(t.streak, 1) && !slices.ContainsFunc(d.pending, p.couldBeMade):
			p.space.Suspend(func() { d.pending = append(d.pending, t.pendingClaim) })
		default:
			d.pending = append(d.pending, t.pendingClaim)
		}
	}
	d.idle++
	p.dispatch(d)
}
