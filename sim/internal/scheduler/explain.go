package scheduler

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/record"
)

// explainer tells a sink of every attempt on one pod.
type explainer struct {
	pod  string
	sink func(*record.Explanation)
}

// Explain makes the scheduler explain each attempt on the pods named NAMESPACE/NAME.
func (s *Scheduler) Explain(pod string, sink func(*record.Explanation)) {
	s.explainer = explainer{pod, sink}
}

func (s *Scheduler) isExplained(p *podState) bool {
	return s.explainer.sink != nil && p.Namespace+"/"+s.API.PodSpec(p.Ref).Name.String() == s.explainer.pod
}

// explainDecision must come straight after schedulePod, which has resolved the pod's claims.
func (s *Scheduler) explainDecision(p *podState) {
	if !s.isExplained(p) {
		return
	}
	x := &record.Explanation{Pod: s.explainer.pod, Seconds: s.Engine.Now().Seconds(), Nodes: []record.NodeVerdict{}}
	if decision := s.cycle.decision; decision.Node != cluster.NoNode {
		x.Node = &s.cache.Nodes()[decision.Node].Name
	} else {
		x.Message = decision.Diagnosis.String()
	}
	if !s.cycle.refused {
		x.Nodes = p.decider.Explain(&p.Pod)
	}
	s.explainer.sink(x)
}
