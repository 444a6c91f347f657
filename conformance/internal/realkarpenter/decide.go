package realkarpenter

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	v1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"

	"github.com/ksim/ksim/conformance/internal/controlplane"
)

// Snapshot is a cluster at time 0, in which no pod comes or goes and no machine finishes booting.
type Snapshot struct {
	Catalogue  Catalogue
	Objects    []client.Object
	SpotToSpot bool
}

// Launch returns the provisioner's decision on the pods that wait.
func (s *Snapshot) Launch(ctx context.Context) (scheduling.Results, error) {
	d, err := s.start(ctx)
	if err != nil {
		return scheduling.Results{}, err
	}
	return d.provisioner.Schedule(d.ctx)
}

// Disrupt returns the first command that a disruption loop starts within some time, or nil.
// The pods that wait have had their machines ordered by then.
func (s *Snapshot) Disrupt(ctx context.Context, patience time.Duration) (*disruption.Command, error) {
	d, err := s.start(ctx)
	if err != nil {
		return nil, err
	}
	end := controlplane.Epoch.Add(patience)
	for wait := firstLoop; d.Now().Add(wait).Before(end); {
		d.After(wait)
		if !d.cluster.Synced(d.ctx) {
			return nil, errors.Join(d.err, errors.New("the cluster's state is not complete"))
		}
		result, err := d.disruption.Reconcile(d.ctx)
		if err != nil && strings.Contains(err.Error(), "resource usage exceeds limit") { // The loop starts over.
			err = nil
		}
		if err := errors.Join(err, d.err); err != nil {
			return nil, err
		}
		if commands := d.queue.GetCommands(); len(commands) > 0 && d.Now().Before(end) {
			return commands[0], nil
		}
		wait = result.RequeueAfter
	}
	return nil, nil
}

const (
	firstLoop = 10 * time.Second
	// The first batch closes after a second, and a pod that still waits opens another every 10 s.
	firstBatch, batchPeriod = time.Second, 10 * time.Second
)

// decider calls the controllers in turn. It is also their clock, on which a wait passes at once.
type decider struct {
	*core
	*clocktesting.FakeClock
	ctx       context.Context
	nextBatch time.Time
	// err has what failed during a wait.
	err error
}

func (s *Snapshot) start(ctx context.Context) (*decider, error) {
	ctx, err := withOptions(ctx, s.SpotToSpot)
	if err != nil {
		return nil, err
	}
	d := &decider{
		FakeClock: clocktesting.NewFakeClock(controlplane.Epoch),
		ctx:       ctx,
		nextBatch: controlplane.Epoch.Add(firstBatch),
	}
	d.core = newCore(ctx, d, newStore(d, nil), newProvider(s.Catalogue, nil))
	for _, obj := range s.Objects {
		if pool, isPool := obj.(*v1.NodePool); isPool {
			obj = validated(pool)
		}
		obj = obj.DeepCopyObject().(client.Object)
		if obj.GetUID() == "" { // It breaks ties among pods, so each run has its own.
			obj.SetUID(uuid.NewUUID())
		}
		d.store.commit(obj)
	}
	return d, errors.Join(
		reconcileAll[*v1.NodePool](d, d.nodePools),
		d.updateClaims(),
		reconcileAll[*corev1.Pod](d, d.pods),
		reconcileAll[*appsv1.DaemonSet](d, d.daemonSets),
	)
}

// updateClaims notices those whose consolidateAfter has run out.
func (d *decider) updateClaims() error {
	return errors.Join(
		reconcileAll[*v1.NodeClaim](d, reconcile.AsReconciler(d.store, d.conditions)),
		reconcileAll[*v1.NodeClaim](d, d.nodeClaims),
		// The update of a claim makes the state forget what its pods cost, until the next update of its node.
		reconcileAll[*corev1.Node](d, d.nodes),
	)
}

func reconcileAll[T client.Object](d *decider, controller reconcile.Reconciler) error {
	for _, obj := range d.store.all(reflect.TypeFor[T]()) {
		if _, err := controller.Reconcile(d.ctx, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(obj)}); err != nil {
			return err
		}
	}
	return nil
}

// After passes a wait, during which the provisioner goes on.
func (d *decider) After(wait time.Duration) <-chan time.Time {
	end := d.Now().Add(wait)
	for d.nextBatch.Before(end) {
		d.SetTime(d.nextBatch)
		d.nextBatch = d.nextBatch.Add(batchPeriod)
		d.err = errors.Join(d.err, d.provision())
	}
	d.SetTime(end)
	d.err = errors.Join(d.err, d.updateClaims())
	passed := make(chan time.Time, 1)
	passed <- end
	return passed
}

// Sleep takes no time. A controller sleeps only so that its cache may catch up.
func (*decider) Sleep(time.Duration) {}

func (d *decider) provision() error {
	results, err := d.provisioner.Schedule(d.ctx)
	if err != nil {
		return err
	}
	// A launch takes the cloud some time, so none of them is over before all the claims are made.
	names, err := d.provisioner.CreateNodeClaims(d.ctx, results.NewNodeClaims)
	if err != nil {
		return err
	}
	for _, name := range names {
		request := reconcile.Request{NamespacedName: client.ObjectKey{Name: name}}
		_, launchErr := reconcile.AsReconciler(d.store, d.lifecycle).Reconcile(d.ctx, request)
		_, stateErr := d.nodeClaims.Reconcile(d.ctx, request)
		if err := errors.Join(launchErr, stateErr); err != nil {
			return err
		}
	}
	return nil
}
