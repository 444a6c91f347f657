package scheduler

import (
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/plugins"
)

const (
	// Every sweepEvery, the real queue retries the pods that have been parked for longer than parkLimit.
	parkLimit  = 5 * time.Minute
	sweepEvery = 30 * time.Second
)

// parking holds the pods that fit nowhere, until an event could help them.
type parking struct {
	lots    []lot
	timeout *engine.Action[ticket]
	// dormant holds pods that came due while the cache had not changed since their
	// failure. Their retries would change nothing, so their timers rest until it does.
	dormant []ticket

	probedVersion int
	hopeful       bool
}

// lot holds the pods that wait for the same events, so an event visits only those that it wakes.
type lot struct {
	wakes plugins.Events
	pods  []*entry
}

func (p *parking) lotFor(e *entry) *lot {
	for i := range p.lots {
		if p.lots[i].wakes == e.diagnosis.Wakes {
			return &p.lots[i]
		}
	}
	p.lots = append(p.lots, lot{wakes: e.diagnosis.Wakes})
	return &p.lots[len(p.lots)-1]
}

func (p *parking) remove(e *entry) {
	l := p.lotFor(e)
	last := l.pods[len(l.pods)-1]
	l.pods[e.parkedIndex], last.parkedIndex = last, e.parkedIndex
	l.pods = l.pods[:len(l.pods)-1]
}

func (s *Scheduler) startParking() {
	s.parking.timeout = engine.NewAction(s.Engine, s.parkedTooLong, engine.Background)
	s.Engine.KeepAlive(s.parkedPodCouldFit)
}

func (s *Scheduler) park(e *entry) {
	t := s.move(e, parked)
	l := s.parking.lotFor(e)
	e.parkedIndex, l.pods = len(l.pods), append(l.pods, e)
	s.parking.timeout.At(sweepAfter(e.failedAt), t)
}

func sweepAfter(failedAt engine.Time) engine.Time {
	return failedAt.Add(parkLimit).Truncate(sweepEvery).Add(sweepEvery)
}

// wake requeues the pods that the events could help.
func (s *Scheduler) wake(events plugins.Events) {
	s.missed |= events
	for i := range s.parking.lots {
		for l := &s.parking.lots[i]; l.wakes&events != 0 && len(l.pods) > 0; {
			s.requeue(l.pods[len(l.pods)-1])
		}
	}
}

func (s *Scheduler) parkedTooLong(t ticket) {
	switch e := s.redeem(t); {
	case e == nil:
	case e.failedVersion == s.version:
		s.parking.dormant = append(s.parking.dormant, t)
	default:
		s.requeue(e)
	}
}

// rouseDormant sets each resting timer to the retry that would be next had it never rested.
func (s *Scheduler) rouseDormant() {
	const period = parkLimit + sweepEvery
	for _, t := range s.parking.dormant {
		if e := s.redeem(t); e != nil {
			first := sweepAfter(e.failedAt)
			s.parking.timeout.At(first.Add(s.Engine.Now().Sub(first).Truncate(period)).Add(period), t)
		}
	}
	s.parking.dormant = s.parking.dormant[:0]
}

// parkedPodCouldFit tries the parked pods against a state that nothing else will
// change. If none fits, the run is over, and each has its final reason.
func (s *Scheduler) parkedPodCouldFit() bool {
	p := &s.parking
	if p.probedVersion == s.version {
		return p.hopeful
	}
	p.probedVersion, p.hopeful = s.version, false
	for _, l := range p.lots {
		for _, e := range l.pods {
			if e.Blocked != "" || !s.classify(e) {
				continue
			}
			if diagnosis := s.cache.Probe(e.decider, &e.Resident); diagnosis == nil {
				p.hopeful = true
			} else {
				s.Waits.Explain(e.Ref, diagnosis)
			}
		}
	}
	return p.hopeful
}
