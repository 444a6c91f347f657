package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	for _, o := range im.running {
		if o.jobStatus != nil {
			o.job = store.RestoreJob(im.jobSpec(o, 0, o.name.name))
		}
	}
	// Pods with a node go first, so that the scheduler knows them all before it tries another.
	slices.SortStableFunc(im.pods, func(a, b pod) int { return cmp.Compare(min(b.node, 0), min(a.node, 0)) })
	for _, p := range im.pods {
		ref, alive, err := im.restorePod(store, p)
		if err != nil {
			return fmt.Errorf("restoring pod %s: %w", nameOf(&p.ObjectMeta), err)
		}
		if alive && p.owner != nil {
			p.owner.adopt(ref, p)
		}
	}
	for _, o := range im.running {
		switch {
		case o.set != nil:
			store.CreateSet(o.id, o.set.Replicas, o.set.Budgets)
		case o.cronSpec != nil:
			store.CreateSet(o.id, 0, nil)
		default:
			outcome, _ := finish(o.jobStatus)
			store.ResumeJob(o.job, outcome, o.active)
		}
	}
	return nil
}

// restorePod puts a pod in the cluster as it was, or else in the scheduler's queue. It reports whether the pod is alive.
func (im *Import) restorePod(store *apiserver.Store, p pod) (ref state.PodRef, alive bool, err error) {
	key := im.draws.Name("pods").Name(nameOf(&p.ObjectMeta).String())
	spec := im.drawPod(p.compiled, state.Name{Base: p.Name, Index: state.NoIndex}, key, p.owner == nil || p.owner.podsEnd)
	spec.Daemon = p.home != cluster.NoNode
	spec.Home = p.home
	alive = !isFinished(p.Pod) && p.DeletionTimestamp == nil
	if p.owner != nil {
		spec.Job = p.owner.job
		if alive && p.owner.set != nil {
			spec.Set = p.owner.id
		}
	}
	if started := p.Status.StartTime; started != nil {
		spec.Age = max(0, im.Newest.Sub(started.Time))
	}
	switch {
	case p.Status.Phase == corev1.PodSucceeded:
		ref = store.RestorePod(spec, p.node, record.PhaseSucceeded)
	case p.Status.Phase == corev1.PodFailed:
		ref = store.RestorePod(spec, p.node, record.PhaseFailed)
	case p.node != cluster.NoNode:
		ref = store.RestorePod(spec, p.node, record.PhaseRunning)
	default:
		ref = store.WantPod(spec, 0)
		err = store.CreatePod(ref)
	}
	if err == nil && !alive && !isFinished(p.Pod) {
		err = store.DeletePod(ref, "Deleted")
	}
	return ref, alive, err
}

// adopt gives a pod its place in its owner.
func (o *owner) adopt(ref state.PodRef, p pod) {
	if o.set == nil {
		o.active = append(o.active, ref)
		return
	}
	ordinal := len(o.set.Adopted)
	switch o.runsAs {
	case scenario.KindDaemonSet:
		ordinal = int(p.home)
	case scenario.KindStatefulSet:
		var err error
		ordinal, err = strconv.Atoi(strings.TrimPrefix(p.Name, o.name.name+"-"))
		if err != nil {
			return
		}
	}
	o.set.Adopted = append(o.set.Adopted, workload.Adopted{Pod: ref, Ordinal: ordinal})
}
