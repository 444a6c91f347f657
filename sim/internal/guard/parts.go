package guard

import (
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
)

// Factory guards a factory, and every part of the plugins that it makes.
func (n Name) Factory(factory plugins.Factory) plugins.Factory {
	return func(env plugins.Env) (plugins.Plugin, error) {
		defer n.Catch("its factory", nil)
		p, err := factory(env)
		if p.Filter != nil {
			p.Filter = &filter{n, p.Filter}
		}
		if picker, picks := p.Scorer.(plugins.DevicePicker); picks {
			p.Scorer = &pickingScorer{scorer{n, p.Scorer}, picker}
		} else if p.Scorer != nil {
			p.Scorer = &scorer{n, p.Scorer}
		}
		if p.Tracker != nil {
			p.Tracker = &tracker{n, p.Tracker}
		}
		if p.Permit != nil {
			p.Permit = &permit{n, p.Permit}
		}
		if p.Admission != nil {
			p.Admission = &admission{n, p.Admission}
		}
		if p.Ranker != nil {
			p.Ranker = &ranker{n, p.Ranker}
		}
		if p.Preemptor != nil {
			p.Preemptor = &preemptor{n, p.Preemptor}
		}
		if p.Rescheduler != nil {
			p.Rescheduler = &rescheduler{n, p.Rescheduler}
		}
		return p, err
	}
}

type filter struct {
	Name
	inner plugins.Filter
}

func (f *filter) Reasons() []plugins.Reason {
	defer f.Catch("Reasons", nil)
	return f.inner.Reasons()
}

func (f *filter) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	defer f.Catch("Filter", pod)
	f.inner.Filter(pod, nodes, verdicts)
}

func (f *filter) FilterInputs(pod *plugins.Pod) plugins.Inputs {
	defer f.Catch("FilterInputs", pod)
	if declares, ok := f.inner.(plugins.FilterInputs); ok {
		return declares.FilterInputs(pod)
	}
	return plugins.Anything
}

type scorer struct {
	Name
	inner plugins.Scorer
}

func (s *scorer) Score(pod *plugins.Pod, nodes []cluster.NodeID, scores []int64) {
	defer s.Catch("Score", pod)
	s.inner.Score(pod, nodes, scores)
}

func (s *scorer) ScoreInputs(pod *plugins.Pod) plugins.Inputs {
	defer s.Catch("ScoreInputs", pod)
	// The scheduler cannot see this mark through the guard, so it must keep none of such a scorer's scores.
	_, usesNodeCount := s.inner.(interface{ UsesNodeCount() })
	if declares, ok := s.inner.(plugins.ScoreInputs); ok && !usesNodeCount {
		return declares.ScoreInputs(pod)
	}
	return plugins.Anything
}

type pickingScorer struct {
	scorer
	picker plugins.DevicePicker
}

func (s *pickingScorer) PickDevice(pod *plugins.Pod, node cluster.NodeID) int {
	defer s.Catch("PickDevice", pod)
	return s.picker.PickDevice(pod, node)
}

type tracker struct {
	Name
	inner plugins.Tracker
}

func (t *tracker) Track(pod *plugins.Pod, node cluster.NodeID, delta int) {
	defer t.Catch("Track", pod)
	t.inner.Track(pod, node, delta)
}

type permit struct {
	Name
	inner plugins.Permit
}

func (p *permit) Group(pod *plugins.Pod) plugins.GroupID {
	defer p.Catch("Group", pod)
	return p.inner.Group(pod)
}

func (p *permit) Permit(pod *plugins.Pod) time.Duration {
	defer p.Catch("Permit", pod)
	return p.inner.Permit(pod)
}

func (p *permit) PermitReason(pod *plugins.Pod) string {
	defer p.Catch("PermitReason", pod)
	if explains, ok := p.inner.(plugins.PermitReason); ok {
		return explains.PermitReason(pod)
	}
	return ""
}

type ranker struct {
	Name
	inner plugins.Ranker
}

func (r *ranker) Rank(pod plugins.PodInfo) int64 {
	defer r.Catch("Rank", pod.Pod)
	return r.inner.Rank(pod)
}

type preemptor struct {
	Name
	inner plugins.Preemptor
}

func (p *preemptor) Protects(pod *plugins.Pod, victim plugins.PodInfo) time.Duration {
	defer p.Catch("Protects", pod)
	return p.inner.Protects(pod, victim)
}

func (p *preemptor) Cost(pod *plugins.Pod, victims []plugins.PodInfo) int64 {
	defer p.Catch("Cost", pod)
	return p.inner.Cost(pod, victims)
}

type rescheduler struct {
	Name
	inner plugins.Rescheduler
}

func (r *rescheduler) Period() time.Duration {
	defer r.Catch("Period", nil)
	return r.inner.Period()
}

func (r *rescheduler) Reschedule(pass plugins.Pass) bool {
	defer r.Catch("Reschedule", nil)
	return r.inner.Reschedule(pass)
}
