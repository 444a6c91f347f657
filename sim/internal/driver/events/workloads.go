package events

import (
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// actOnWorkload reports whether it found anything to act on. The store's errors
// are dropped, since each object was listed in this same instant.
func (p *Player) actOnWorkload(e *Event) bool {
	switch e.Do {
	case scenario.Scale:
		return p.editSets(e, func(set *apiserver.SetEvent) { set.Replicas = e.Count })
	case scenario.Rollout:
		return p.editSets(e, func(set *apiserver.SetEvent) { set.Revision++ })
	case scenario.Update, scenario.Restart, scenario.Kill:
		for _, id := range e.Sets {
			p.Topologies.Act(id, e.Event)
		}
		return true // a refusal has a row and a warning of its own
	case scenario.Expand:
		return p.expand(e)
	case scenario.SetTTL:
		if e.Name == "" {
			e.Jobs.TTL = e.TTL
		}
		return p.eachJob(e, func(ref state.JobRef) { p.API.Direct().SetJobTTL(ref, e.TTL) }) || e.Name == ""
	}
	deletedSets := e.Do == scenario.Delete && e.Name == "" && p.editSets(e, func(set *apiserver.SetEvent) { set.Deleted = true })
	if e.Jobs != nil && p.eachJob(e, func(ref state.JobRef) { p.replaceJob(e, ref) }) || deletedSets {
		return true
	}
	return (e.Jobs == nil || e.Name != "") && p.deletePods(e)
}

func (p *Player) editSets(e *Event, edit func(*apiserver.SetEvent)) (hit bool) {
	for _, id := range e.Sets {
		hit = p.API.Direct().UpdateSet(id, edit) || hit
	}
	return hit
}

func (p *Player) eachJob(e *Event, do func(state.JobRef)) bool {
	jobs := p.Cluster.Jobs.Select(func(job *state.Job) bool {
		return job.Workload == e.WorkloadID && (e.Name == "" || e.Name == job.Name)
	})
	for _, ref := range jobs {
		do(ref)
	}
	return len(jobs) > 0
}

func (p *Player) replaceJob(e *Event, ref state.JobRef) {
	store, spec := p.API.Direct(), *p.Cluster.Jobs.Get(ref).JobSpec
	_ = store.DeleteJob(ref)
	if e.Do == scenario.Recreate {
		_, _ = store.CreateJob(spec)
	}
}

func (p *Player) deletePods(e *Event) bool {
	pods := p.Cluster.Pods.Select(func(pod *state.Pod) bool {
		return pod.Class.Workload == e.WorkloadID && pod.Exists() && !pod.Deleting && (e.Name == "" || e.Name == pod.Name.String())
	})
	for _, ref := range pods {
		store, spec := p.API.Direct(), p.Cluster.Pods.Get(ref).PodSpec
		_ = store.DeletePod(ref, "Deleted")
		if e.Do == scenario.Recreate && e.Jobs == nil { // a Job replaces its own pods
			_ = store.CreatePod(store.WantPod(spec, p.Engine.Now()))
		}
	}
	return len(pods) > 0
}

func (p *Player) expand(e *Event) bool {
	claims := p.Cluster.Claims.Select(func(claim *state.Claim) bool {
		return claim.Template.Workload == e.WorkloadID && claim.Phase == record.ClaimBound && claim.Bytes < int64(e.Size)
	})
	for _, ref := range claims {
		if claim := p.Cluster.Claims.Get(ref); p.Cluster.ExpandVolume(claim, int64(e.Size)) {
			p.Provisioner.DisksChanged(claim.Node)
		} else {
			p.API.Direct().FailClaim(ref, false)
		}
	}
	return len(claims) > 0
}
