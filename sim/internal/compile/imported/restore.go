package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Restore writes the state at time 0. The groups name each cluster.Group.
func (im *Import) Restore(store *apiserver.Store, groups []string) error {
	im.restoreClaims(store, groups)
	owners := im.inOrderOfAge()
	for _, o := range owners {
		if o.jobStatus != nil {
			o.job = store.RestoreJob(im.restoredJob(o))
		}
	}
	// Pods with a node go first, so that the scheduler knows them all before it tries another.
	slices.SortStableFunc(im.pods, func(a, b pod) int { return cmp.Compare(min(b.node, 0), min(a.node, 0)) })
	for _, p := range im.pods {
		if err := im.restorePod(store, p); err != nil {
			return fmt.Errorf("restoring pod %s: %w", nameOf(&p.ObjectMeta), err)
		}
	}
	for _, o := range owners {
		switch {
		case o.set != nil:
			store.CreateSet(o.id, o.set.Replicas)
		case o.cronSpec != nil:
			store.CreateCronJob(o.id, ptr.Deref(o.cronSpec.Suspend, false))
		default:
			outcome, _ := finish(o.jobStatus)
			store.ResumeJob(o.job, outcome, o.active)
		}
	}
	return nil
}

// restorePod puts a pod in the cluster as it was, or else in the scheduler's queue, and hands it to its owner.
func (im *Import) restorePod(store *apiserver.Store, p pod) (err error) {
	key := im.draws.Name("pods").Name(nameOf(&p.ObjectMeta).String())
	o := p.owner
	spec := im.drawPod(p.compiled, state.Name{Base: p.Name, Index: state.NoIndex}, key, o == nil || o.podsEnd)
	spec.Daemon = p.home != cluster.NoNode
	spec.Home = p.home
	spec.Static = isStatic(p.Pod)
	if started := p.Status.StartTime; started != nil {
		spec.Age = max(0, im.Newest.Sub(started.Time))
	}
	adopted, isReplica := p.asReplica(spec.Age)
	if isReplica {
		spec.Set = o.id
		spec.Revision = int32(adopted.Revision)
	} else if o != nil {
		spec.Job = o.job
	}
	switch {
	case p.Status.Phase == corev1.PodSucceeded:
		store.RestorePod(spec, p.node, record.PhaseSucceeded, false)
		return nil
	case p.Status.Phase == corev1.PodFailed:
		store.RestorePod(spec, p.node, record.PhaseFailed, false)
		return nil
	case p.node != cluster.NoNode:
		adopted.Pod = store.RestorePod(spec, p.node, record.PhaseRunning, isReady(p.Pod))
	case o == nil && p.DeletionTimestamp == nil && !isStored(&p.ObjectMeta):
		return store.SubmitPod(spec)
	default:
		adopted.Pod, err = store.RestorePendingPod(spec)
	}
	if isReplica {
		o.set.Adopted = append(o.set.Adopted, adopted)
	} else if o != nil && p.DeletionTimestamp == nil {
		o.active = append(o.active, adopted.Pod)
	}
	if err == nil && p.DeletionTimestamp != nil {
		err = store.DeletePod(adopted.Pod, "Deleted")
	}
	return err
}

// asReplica describes a pod to its set's controller, if it has a place in a set.
func (p pod) asReplica(age time.Duration) (adopted workload.Adopted, ok bool) {
	o := p.owner
	if o == nil || o.set == nil || isFinished(p.Pod) {
		return adopted, false
	}
	cost, _ := strconv.ParseInt(p.Annotations[corev1.PodDeletionCost], 10, 32) // As upstream, a bad one is 0.
	adopted = workload.Adopted{
		Node:         p.node,
		Ready:        p.node != cluster.NoNode && isReady(p.Pod),
		Terminating:  p.DeletionTimestamp != nil,
		Age:          age,
		DeletionCost: int32(cost),
	}
	adopted.Revision, ok = o.revisionOf[o.hashOf(p.Labels)]
	if !ok { // Only terminating pods are left of its revision.
		adopted.Revision = -o.set.OldRevisions
	}
	switch o.runsAs {
	case scenario.KindDaemonSet:
		adopted.Ordinal = int(p.home)
		return adopted, p.home != cluster.NoNode
	case scenario.KindStatefulSet:
		adopted.Ordinal, ok = ordinalOf(p.Pod, o.name.name)
		return adopted, ok
	}
	return adopted, true
}
