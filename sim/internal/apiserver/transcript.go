package apiserver

import (
	"fmt"
	"io"
	"math/bits"
	"strings"

	"github.com/ksim/ksim/sim/cluster"
)

// Transcribe makes the server write a line for each call that it answers, and each watch event that it delivers.
// Tests compare those lines with golden files. It must come before the first watch.
func (s *Server) Transcribe(to io.Writer) { s.transcript = to }

func (s *Server) transcribe(kind, who, what string) {
	fmt.Fprintf(s.transcript, "%11.6f  %-5s  %-18s %s\n", s.engine.Now().Seconds(), kind, who, what)
}

func (s *Server) transcribeCall(route string, op Op, err error) {
	what := string(op.Verb) + " " + string(op.Resource)
	if err != nil {
		what += ": " + err.Error()
	}
	s.transcribe("call", route, what)
}

// describer is a watch event, which can put itself in words.
type describer interface{ describe(*Store) string }

func (ev PodEvent) describe(s *Store) string {
	name := "(gone)"
	if pod := s.cluster.Pods.Get(ev.Pod); pod != nil {
		name = pod.Name.String()
	}
	change := nameOfBit(ev.Change, "created", "bound", "running", "finished", "deleting", "deleted", "ready", "unschedulable")
	if ev.Change&(PodRunning|PodReadiness) != 0 && !ev.Ready {
		change = "running, not ready,"
	}
	return "pod " + name + " " + change + s.onNode(ev.Node)
}

func (ev ClaimEvent) describe(s *Store) string {
	name := "(gone)"
	if ev.Spec.Key != "" {
		name = ev.Spec.Key
	} else if claim := s.cluster.Claims.Get(ev.Claim); claim != nil {
		name = fmt.Sprintf("%d of %s", claim.Index, claim.PodName)
	}
	change := nameOfBit(ev.Change,
		"created", "selected", "refused", "failed", "bound", "deleted", "created", "matched", "unmatched", "attached")
	return "claim " + name + " " + change + s.onNode(ev.Node)
}

func (ev JobEvent) describe(*Store) string {
	suspension := fmt.Sprint("suspend=", ev.Status.Suspended)
	admission := fmt.Sprint("admitted=", ev.Status.Grant != nil)
	pods := fmt.Sprintf("active=%d ready=%d succeeded=%d", ev.Status.Pods.Active, ev.Status.Pods.Ready, ev.Status.Pods.Succeeded)
	change := nameOfBit(ev.Change, "created", "finished", "ttl-changed", "deleting", "deleted", suspension, admission, pods)
	return "job " + ev.Spec.Name + " " + change
}

func (r DiskReport) describe(s *Store) string {
	return fmt.Sprintf("disks%s have %v bytes free", s.onNode(r.Node), r.Free)
}

func (ev NodeEvent) describe(s *Store) string {
	var names []string
	for _, node := range ev.Nodes {
		names = append(names, s.cluster.Nodes()[node].Name)
	}
	status := nameOfBit(ev.Status, "absent", "cordoned", "unreachable", "down", "candidate", "to-be-deleted", "disrupted")
	return fmt.Sprintf("nodes %s %s=%t", strings.Join(names, ","), status, ev.On)
}

func (ev SetEvent) describe(*Store) string {
	if ev.Deleted {
		return fmt.Sprintf("set %d deleted", ev.Set)
	}
	return fmt.Sprintf("set %d replicas=%d revision=%d", ev.Set, ev.Replicas, ev.Revision)
}

func (s *Store) onNode(node cluster.NodeID) string {
	if node == cluster.NoNode {
		return ""
	}
	return " on " + s.cluster.Nodes()[node].Name
}

// nameOfBit names a value with one bit set, given the names of the bits from the lowest up.
func nameOfBit[T ~uint8 | ~uint16](value T, names ...string) string {
	return names[bits.TrailingZeros16(uint16(value))]
}
