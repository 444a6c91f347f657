package events

import (
	"slices"

	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Each handler here reports whether it found anything to act on.
// The store's errors are dropped, since each object was listed in this same instant.

func (p *player) scale(e *actor.Event) bool {
	return p.editSets(e, func(set *apiserver.SetEvent) { set.Replicas = e.Count })
}

func (p *player) rollOut(e *actor.Event) bool {
	return p.editSets(e, func(set *apiserver.SetEvent) { set.Revision = e.Revision })
}

func (p *player) setTTL(e *actor.Event) bool {
	changesTemplate := e.Name == "" && e.Target.Jobs != nil
	if changesTemplate {
		e.Target.Jobs.TTL = e.TTL
	}
	jobs := p.jobsOf(e)
	for _, ref := range jobs {
		p.API.Direct().SetJobTTL(ref, e.TTL)
	}
	return changesTemplate || len(jobs) > 0
}

func (p *player) suspend(e *actor.Event) (end func(), hit bool) {
	return func() { p.setSuspended(e, false) }, p.setSuspended(e, true)
}

// setSuspended leaves alone the Jobs that a CronJob has started. For other Jobs, it holds for those still to come too.
func (p *player) setSuspended(e *actor.Event, suspended bool) (hit bool) {
	if e.Target.IsCronJob {
		return p.editSets(e, func(set *apiserver.SetEvent) { set.Suspended = suspended })
	}
	if e.Target.Jobs == nil { // The import has left it out.
		return false
	}
	e.Target.Jobs.Suspend = suspended
	for _, ref := range p.jobsOf(e) {
		hit = p.API.Direct().SuspendJob(ref, suspended) || hit
	}
	return hit
}

// delete also handles recreate. It takes the largest objects that the event names, whose pods then go with them.
func (p *player) delete(e *actor.Event) bool {
	hit := false
	if e.Do == scenario.Delete && e.Name == "" {
		hit = p.editSets(e, func(set *apiserver.SetEvent) { set.Deleted = true })
	}
	if e.Target.Jobs != nil {
		hit = p.deleteJobs(e) || hit
	}
	if hit || e.Target.Jobs != nil && e.Name == "" {
		return hit
	}
	return p.deletePods(e)
}

func (p *player) editSets(e *actor.Event, edit func(*apiserver.SetEvent)) (hit bool) {
	for _, id := range e.Target.Sets {
		hit = p.API.Direct().UpdateSet(id, edit) || hit
	}
	return hit
}

func (p *player) jobsOf(e *actor.Event) []state.JobRef {
	return p.cluster.Jobs.Select(func(job *state.Job) bool {
		// An imported Job is a workload of its own, and its CronJob's too.
		isOwned := job.Workload == e.Target.ID || e.Target.Total != nil && slices.Contains(e.Target.Sets, job.Key.Set)
		return isOwned && (e.Name == "" || e.Name == job.Name)
	})
}

func (p *player) deleteJobs(e *actor.Event) bool {
	jobs := p.jobsOf(e)
	for _, ref := range jobs {
		spec := *p.cluster.Jobs.Get(ref).JobSpec
		_ = p.API.Direct().DeleteJob(ref)
		if e.Do == scenario.Recreate {
			_, _ = p.API.Direct().CreateJob(spec)
		}
	}
	return len(jobs) > 0
}

func (p *player) deletePods(e *actor.Event) bool {
	pods := p.cluster.Pods.Select(func(pod *state.Pod) bool {
		return pod.Class.Workload == e.Target.ID && pod.Exists() && !pod.Deleting &&
			(e.Name == "" || e.Name == pod.Name.String())
	})
	store := p.API.Direct()
	for _, ref := range pods {
		spec := p.cluster.Pods.Get(ref).PodSpec
		_ = store.DeletePod(ref, "Deleted")
		if e.Do == scenario.Recreate && e.Target.Jobs == nil { // A Job replaces its own pods.
			_ = store.SubmitPod(spec)
		}
	}
	return len(pods) > 0
}

func (p *player) expand(e *actor.Event) bool {
	claims := p.cluster.Claims.Select(func(claim *state.Claim) bool {
		return claim.Phase == record.ClaimBound && claim.Template.Workload == e.Target.ID && claim.Bytes < int64(e.Size)
	})
	for _, ref := range claims {
		claim := p.cluster.Claims.Get(ref)
		switch grown := p.cluster.ExpandVolume(claim, int64(e.Size)); {
		case !grown:
			p.API.Direct().FailClaim(ref, false)
		case claim.Persistent == nil:
			p.actors.DisksChanged(claim.Node)
		}
	}
	return len(claims) > 0
}
