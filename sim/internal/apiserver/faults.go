package apiserver

import (
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/scenario"
)

// The verbs of calls.
const (
	Get    scenario.Verb = "get"
	Create scenario.Verb = "create"
	Update scenario.Verb = "update"
	Patch  scenario.Verb = "patch"
	Delete scenario.Verb = "delete"
)

// The resources that calls act on, beside the sets.
const (
	Pods   scenario.APIResource = "pods"
	Jobs   scenario.APIResource = "jobs"
	Claims scenario.APIResource = "persistentvolumeclaims"
	Nodes  scenario.APIResource = "nodes"
	Events scenario.APIResource = "events"

	Volumes     scenario.APIResource = "persistentvolumes"
	Attachments scenario.APIResource = "volumeattachments"
	Capacities  scenario.APIResource = "csistoragecapacities"
	Workloads   scenario.APIResource = "workloads"
)

// Op is what a call does, as far as an api_errors event can tell.
type Op struct {
	Verb     scenario.Verb
	Resource scenario.APIResource
}

// Fault is an api_errors, api_latency or clock_skew event in force.
type Fault struct {
	*scenario.Event
	// Workload is the target of a clock_skew that names one.
	Workload cluster.WorkloadID
}

// BeginFault puts a fault in force, and returns the function that ends it.
func (s *Server) BeginFault(fault Fault) (end func()) {
	faults := &s.store.faults
	*faults = append(*faults, fault)
	return func() { *faults = slices.DeleteFunc(*faults, func(f Fault) bool { return f == fault }) }
}

// MayFail reports whether an api_errors event is in force. An actor that skips calls with no effect must then make them.
func (s *Server) MayFail() bool {
	return slices.ContainsFunc(s.store.faults, func(f Fault) bool { return f.Do == scenario.APIErrors })
}

func (s *Server) fails(op Op) bool {
	for _, f := range s.store.faults {
		hit := f.Do == scenario.APIErrors && (f.Verb == "" || f.Verb == op.Verb) &&
			(f.Resource == "" || f.Resource == op.Resource)
		if hit && s.failures.Uniform() < f.Rate {
			return true
		}
	}
	return false
}

// latency is that of the newest api_latency fault, if there is one.
func (s *Server) latency(usual *delay) time.Duration {
	for _, f := range slices.Backward(s.store.faults) {
		if f.Do == scenario.APILatency {
			return f.Latency.Quantile(usual.draws.Uniform())
		}
	}
	return usual.next()
}

func (s *Store) skew(workload cluster.WorkloadID) time.Duration {
	for _, f := range slices.Backward(s.faults) {
		if f.Do == scenario.ClockSkew && (f.Event.Workload == "" || f.Workload == workload) {
			return time.Duration(f.Skew)
		}
	}
	return 0
}
