package metrics

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// ClaimChanged implements apiserver.Auditor.
func (r *Recorder) ClaimChanged(claim *state.Claim, change apiserver.ClaimChange) {
	switch t := &r.workloads[claim.Template.Workload]; change {
	case apiserver.ClaimCreated:
		r.store(1)
	case apiserver.ClaimBound:
		if claim.Persistent == nil || claim.Persistent.Name == "" { // A static volume was there already.
			t.count[volumesProvisioned]++
		}
	case apiserver.ClaimFailed:
		t.count[provisionFailures]++
	case apiserver.ClaimDeleted:
		r.store(-1)
		r.emitVolume(claim)
	}
}

func (r *Recorder) retireRemainingClaims() {
	for _, ref := range inOrder(&r.cluster.Claims, func(c *state.Claim) cluster.UID { return c.UID }) {
		r.emitVolume(r.cluster.Claims.Get(ref))
	}
}

func (r *Recorder) emitVolume(claim *state.Claim) {
	if r.Sink.Volume == nil || !claim.Exists() {
		return
	}
	pod := claim.PodName.String()
	row := record.Volume{
		Namespace:    claim.Template.Namespace,
		Claim:        claim.Spec.NameFor(pod, claim.Index),
		Pod:          pod,
		StorageClass: claim.Name,
		SizeBytes:    claim.Bytes,
		Phase:        claim.Phase,
		Failures:     claim.Failures,
		Requested:    record.Time(claim.Requested),
		Bound:        record.Time(claim.Bound),
		Deleted:      record.Time(claim.Deleted),
	}
	group := claim.Group
	if volume := claim.Persistent; volume != nil && claim.Phase != record.ClaimPending {
		row.Volume = volume.Name
		row.Zone = volume.Zone
		row.AllocatedBytes = max(volume.Bytes, claim.Bytes)
		if volume.Node != cluster.NoNode {
			row.Node = r.cluster.Nodes()[volume.Node].Name
		}
	} else if claim.Node != cluster.NoNode {
		node := &r.cluster.Nodes()[claim.Node]
		row.Node = r.cluster.NodeName(claim.Node)
		if claim.Phase != record.ClaimPending {
			row.Zone = node.Zone
			group = node.Disks[claim.Volume.Data.Disk].Group
			row.AllocatedBytes = claim.Volume.Data.Bytes + claim.Volume.Cache.Bytes
		}
	}
	if group != cluster.NoGroup {
		row.Group = r.cluster.Groups[group]
	}
	r.failOn(r.Sink.Volume(&row))
}
