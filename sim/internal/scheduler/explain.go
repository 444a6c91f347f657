package scheduler

import (
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/record"
)

// explainer tells a sink of every attempt on one pod.
type explainer struct {
	explainPod  string
	explainSink func(*record.Explanation)
}

// Explain makes the scheduler explain each attempt on the pods named NAMESPACE/NAME.
func (s *Scheduler) Explain(pod string, sink func(*record.Explanation)) {
	s.explainer = explainer{pod, sink}
}

func (s *Scheduler) explainDecision(e *entry) {
	if s.explainSink == nil || e.Namespace+"/"+s.API.PodSpec(e.Ref).Name.String() != s.explainPod {
		return
	}
	x := &record.Explanation{Pod: s.explainPod, Seconds: s.Engine.Now().Seconds(), Nodes: []record.NodeVerdict{}}
	if node := s.decision.Node; node != cluster.NoNode {
		x.Node = &s.cache.Nodes()[node].Name
	} else {
		x.Message = s.decision.Diagnosis.String()
	}
	if e.Blocked == "" && s.classify(e) {
		x.Nodes = e.decider.Explain(&e.Pod)
	}
	s.explainSink(x)
}
