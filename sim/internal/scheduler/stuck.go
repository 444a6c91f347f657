package scheduler

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

// stuckOnClaims is the scheduler's message, followed by what that leaves out:
// which claim is in the way, where its volume lies, and why no node there will do.
type stuckOnClaims struct {
	message fmt.Stringer
	// diagnosis is nil if no node was tried.
	diagnosis *decide.Diagnosis
	pod       state.Name
	class     *cluster.Class
	nodes     []cluster.Node
}

// explainFailure notes why a pod fits nowhere.
func (s *Scheduler) explainFailure(p *podState, diagnosis *decide.Diagnosis, refused bool) {
	switch {
	case refused && diagnosis.Cause == record.CauseVolume:
		s.Waits.Explain(p.Ref, s.stuck(p, diagnosis, nil))
	case diagnosis.IsNarrowedByClaims():
		s.Waits.Explain(p.Ref, s.stuck(p, diagnosis, diagnosis))
	default:
		s.Waits.Explain(p.Ref, diagnosis)
	}
}

func (s *Scheduler) stuck(p *podState, message fmt.Stringer, diagnosis *decide.Diagnosis) *stuckOnClaims {
	return &stuckOnClaims{message, diagnosis, s.API.PodSpec(p.Ref).Name, p.Class, s.cache.Nodes()}
}

func (s *stuckOnClaims) String() string {
	var parts []string
	for i := range s.class.Claims {
		claim := &s.class.Claims[i]
		if trouble := s.describe(claim); trouble != "" {
			parts = append(parts, "claim "+s.class.Namespace+"/"+claim.NameFor(s.pod.String(), i)+" "+trouble)
		}
	}
	if len(parts) == 0 {
		return s.message.String()
	}
	text := s.message.String() + record.ClaimsFollow + strings.Join(parts, ", and ")
	if s.diagnosis == nil {
		return text
	}
	if reasons := s.diagnosis.WithinReach(); reasons != "" {
		return text + ". Where that allows, " + reasons
	}
	return text + ". That leaves no node"
}

// describe returns how a claim narrows the choice of nodes, or nothing if it does not.
func (s *stuckOnClaims) describe(claim *cluster.Claim) string {
	if s.diagnosis == nil {
		return whyNoVolume(claim)
	}
	var parts []string
	switch {
	case claim.Volume != nil:
		parts = append(parts, s.whereIs(claim.Volume))
	case claim.Bound:
		parts = append(parts, "lies on node "+s.nodes[claim.Node].Name)
	case claim.Selected:
		parts = append(parts, "is to get its volume on node "+s.nodes[claim.Node].Name)
	case claim.Static:
		parts = append(parts, fmt.Sprintf("needs a free volume of class %q that suits it", claim.Name))
	case claim.Allowed != nil:
		parts = append(parts, fmt.Sprintf("can get a volume only in the allowedTopologies of class %q", claim.Name))
	}
	if claim.Modes&cluster.ReadWriteOncePod != 0 && claim.Key != "" {
		parts = append(parts, "serves one pod at a time")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " and ")
}

func (s *stuckOnClaims) whereIs(volume *cluster.PersistentVolume) string {
	switch {
	case volume.Scope == cluster.AnyScope:
		return ""
	case volume.Node != cluster.NoNode:
		return "lies on node " + s.nodes[volume.Node].Name
	case volume.Scope == cluster.NodeScope:
		return "lies on a node that is not in the cluster"
	case volume.Zone != "":
		return "lies in zone " + volume.Zone
	case volume.Name == "":
		return "lies with the nodes that have no zone"
	}
	return "lies where the volume " + volume.Name + " says"
}

// whyNoVolume is empty for a claim that has a volume, or may get one.
func whyNoVolume(claim *cluster.Claim) string {
	switch {
	case claim.Bound || claim.Volume != nil || claim.Prebound != nil || claim.Provisionable():
		return ""
	case claim.Mismatch != "":
		return claim.Mismatch
	case claim.Missing:
		return fmt.Sprintf("has the storage class %q, which does not exist", claim.Name)
	case claim.Name == "":
		return "has no storage class, and no free volume without one suits it"
	case claim.Static:
		return fmt.Sprintf("finds no free volume of class %q that suits it", claim.Name)
	}
	return "finds no free volume that matches its selector, and no provisioner serves a claim that has one"
}
