// Package attachdetach attaches volumes to the nodes of their pods, and detaches them once those have gone.
//
// Follows pkg/controller/volume/attachdetach, v1.37.
package attachdetach

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	// maxWaitForUnmount is how long a node that does not answer keeps a volume that none of its pods needs any more.
	maxWaitForUnmount = 6 * time.Minute
	// retryCall is the first delay after a call that failed.
	retryCall = 500 * time.Millisecond
)

type attacher struct {
	apiserver.Env
	times map[*cluster.StorageClass]*scenario.Dist[time.Duration]
	// volumes has the attachments of each claim, oldest first, and pods those that each pod needs.
	volumes map[state.ClaimRef][]*attachment
	pods    map[state.PodRef][]*attachment
	down    map[cluster.NodeID]bool
	// held lists the attachments that no pod needs, and that a node which is down has not let go.
	held []*attachment

	// The calls have no limit, since each driver's own attacher sets the pace.
	client           *apiserver.Client
	create           *apiserver.Call[*attachment]
	remove           *apiserver.Call[struct{}]
	resend, attached *engine.Action[*attachment]
	forced           *engine.Action[*attachment]
}

// attachment is a volume on a node where it is wanted, or still attached.
type attachment struct {
	state.Attachment
	// exclusive is set unless the volume can be attached to several nodes at once.
	exclusive bool
	takes     time.Duration
	users     []state.PodRef
	phase     phase
	// mounted is set if the node's kubelet has said that it uses the volume.
	mounted bool
	force   engine.Event
}

type phase uint8

const (
	wanted phase = iota
	attaching
	attached
	detached
)

// heldElsewhere is why a pod waits for a volume that another node has.
type heldElsewhere struct{ claim, node string }

func (h heldElsewhere) String() string {
	return "Multi-Attach error" + record.ClaimsFollow + "claim " + h.claim + " is still attached to node " + h.node
}

// Start adds the controller to a run.
func Start(env apiserver.Env, storage *workload.Storage) actor.Hooks {
	a := &attacher{
		Env:     env,
		times:   map[*cluster.StorageClass]*scenario.Dist[time.Duration]{},
		volumes: map[state.ClaimRef][]*attachment{},
		pods:    map[state.PodRef][]*attachment{},
		down:    map[cluster.NodeID]bool{},
		client:  new(apiserver.NewClient(1e9, 1e9)),
	}
	for _, class := range storage.Classes {
		a.times[class.StorageClass] = class.AttachTime
	}
	a.attached = engine.NewAction(env.Engine, a.finishAttaching)
	a.forced = engine.NewAction(env.Engine, a.detach)
	a.resend = engine.NewAction(env.Engine, func(at *attachment) { a.create.Send(a.client, at) })
	a.create = apiserver.NewCall(env.API, apiserver.Route[*attachment]{
		Name: "attach",
		Op:   apiserver.Op{Verb: apiserver.Create, Resource: apiserver.Attachments},
		Done: func(at *attachment, err error) {
			if err == nil {
				a.attached.After(at.takes, at)
			} else if at.phase == attaching {
				a.resend.After(retryCall, at)
			}
		},
	})
	a.remove = apiserver.NewCall(env.API, apiserver.Route[struct{}]{
		Name: "detach",
		Op:   apiserver.Op{Verb: apiserver.Delete, Resource: apiserver.Attachments},
	})
	env.API.WatchPods("attach", apiserver.PodBound|apiserver.PodEnding, a.podChanged)
	return actor.Hooks{PowerChanged: a.powerChanged}
}

func (a *attacher) podChanged(ev apiserver.PodEvent) {
	if ev.Change == apiserver.PodDeleting && ev.Phase == record.PhaseRunning {
		return // It needs its volumes until its containers have stopped.
	}
	if ev.Change != apiserver.PodBound {
		a.podEnded(ev.Pod)
		return
	}
	for _, ref := range a.API.PodClaims(ev.Pod) {
		claim := a.API.AttachingClaim(ref)
		if claim == nil {
			continue
		}
		at := a.find(state.Attachment{Claim: ref, Node: ev.Node}, claim, ev.Pod)
		at.users = append(at.users, ev.Pod)
		at.mounted = at.mounted || !a.down[ev.Node]
		a.forced.Cancel(&at.force)
		a.pods[ev.Pod] = append(a.pods[ev.Pod], at)
		if ev.Phase == record.PhaseRunning { // An imported pod has its volumes already.
			at.phase = attached
		}
		a.reconcile(ref)
	}
	a.explain(ev.Pod)
}

// find returns an attachment, which it adds if it is new.
func (a *attacher) find(key state.Attachment, claim *state.Claim, pod state.PodRef) *attachment {
	for _, at := range a.volumes[key.Claim] {
		if at.Node == key.Node {
			return at
		}
	}
	modes := claim.Spec.Modes
	if claim.Persistent != nil && claim.Persistent.Name != "" {
		modes = claim.Persistent.Modes
	}
	at := &attachment{Attachment: key, exclusive: modes != 0 && modes&(cluster.ReadWriteMany|cluster.ReadOnlyMany) == 0}
	if dist := a.times[claim.StorageClass]; dist != nil {
		at.takes = dist.Quantile(claim.Draws.Name("attach").Name(a.API.PodSpec(pod).Name.String()).Uniform())
	}
	a.volumes[key.Claim] = append(a.volumes[key.Claim], at)
	return at
}

// inTheWay returns the attachment that must go before a wanted one can begin, if there is one.
func (a *attacher) inTheWay(at *attachment) *attachment {
	for _, other := range a.volumes[at.Claim] {
		if at.exclusive && at.phase == wanted && other.phase != wanted {
			return other
		}
	}
	return nil
}

// reconcile begins those of a volume's attachments that can.
func (a *attacher) reconcile(claim state.ClaimRef) {
	for _, at := range a.volumes[claim] {
		if at.phase == wanted && a.inTheWay(at) == nil {
			at.phase = attaching
			a.create.Send(a.client, at)
		}
	}
}

// explain says what a pod waits for, unless it has all its volumes, has lost one, or its node is down.
func (a *attacher) explain(pod state.PodRef) {
	if a.API.HasLostVolume(pod) {
		return
	}
	waits := false
	for _, at := range a.pods[pod] {
		if a.down[at.Node] {
			return
		}
		waits = waits || at.phase != attached
		claim := a.API.AttachingClaim(at.Claim)
		if other := a.inTheWay(at); other != nil && claim != nil {
			name := claim.Template.Namespace + "/" + claim.Spec.NameFor(claim.PodName.String(), claim.Index)
			a.Waits.Wait(pod, record.StageVolume, record.CauseVolume)
			a.Waits.Explain(pod, heldElsewhere{name, a.API.Nodes()[other.Node].Name})
			return
		}
	}
	if waits {
		a.Waits.Work(pod, record.StageVolume, record.CauseProvisioner)
		a.Waits.Explain(pod, nil)
	}
}

func (a *attacher) finishAttaching(at *attachment) {
	if at.phase == attaching {
		at.phase = attached
		a.API.Direct().SetAttached(at.Attachment, true)
	}
}

func (a *attacher) podEnded(pod state.PodRef) {
	for _, at := range a.pods[pod] {
		at.users = slices.DeleteFunc(at.users, func(user state.PodRef) bool { return user == pod })
		switch {
		case len(at.users) > 0:
		case a.down[at.Node] && at.mounted && at.phase != wanted:
			at.force = a.forced.After(maxWaitForUnmount, at)
			a.held = append(a.held, at)
		default:
			a.detach(at)
		}
	}
	delete(a.pods, pod)
}

func (a *attacher) detach(at *attachment) {
	if at.phase != wanted {
		a.remove.Send(a.client, struct{}{})
	}
	at.phase = detached
	a.API.Direct().SetAttached(at.Attachment, false)
	left := slices.DeleteFunc(a.volumes[at.Claim], func(other *attachment) bool { return other == at })
	if len(left) == 0 {
		delete(a.volumes, at.Claim)
		return
	}
	a.volumes[at.Claim] = left
	a.reconcile(at.Claim)
	for _, other := range left {
		for _, user := range other.users {
			a.explain(user)
		}
	}
}

// powerChanged lets a node that comes back unmount what it no longer needs, and mount the rest.
func (a *attacher) powerChanged(nodes []cluster.NodeID, down bool) {
	for _, node := range nodes {
		a.down[node] = down
	}
	if down {
		return
	}
	for _, attachments := range a.volumes {
		for _, at := range attachments {
			at.mounted = at.mounted || !a.down[at.Node]
		}
	}
	a.held = slices.DeleteFunc(a.held, func(at *attachment) bool {
		if a.forced.Pending(at.force) && !a.down[at.Node] {
			a.forced.Cancel(&at.force)
			a.detach(at)
		}
		return !a.forced.Pending(at.force)
	})
}
