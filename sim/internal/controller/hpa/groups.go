package hpa

import (
	"cmp"
	"slices"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/workload"
)

// The defaults of kube-controller-manager's flags, and of metrics-server's --metric-resolution as it is shipped.
const (
	cpuInitializationPeriod = 5 * time.Minute
	initialReadinessDelay   = 30 * time.Second
	sampleWindow            = 15 * time.Second
)

// group is what groupPods makes of a pod.
type group uint8

const (
	ignored group = iota
	unready
	missing
	// A pod whose sample counts is busy if it takes a share of the load, and otherwise idle.
	busy
	idle
	numGroups
)

// pod is a pod of a set with an HPA.
type pod struct {
	owner   *autoscaler
	request cluster.RunningCPU

	// These are as the controller's cache has them. The times are in whole seconds, like all in the API.
	isListed, isLeaving, isBound, isRunning, isReady bool
	started, readinessChanged                        engine.Time

	// These are the truth, which metrics-server measures.
	hasSample, serves bool

	group     group
	isWarming bool
}

// groupAt returns the pod's group, and whether time alone may change that.
func (p *pod) groupAt(now engine.Time) (g group, isWarming bool) {
	switch {
	case !p.isListed || p.isLeaving:
		return ignored, false
	case !p.isRunning:
		return unready, false
	case !p.hasSample:
		return missing, false
	case !p.isReady && p.readinessChanged < p.started.Add(initialReadinessDelay):
		return unready, false
	}
	isInitializing := now < p.started.Add(cpuInitializationPeriod)
	switch {
	case isInitializing && (!p.isReady || now < p.readinessChanged.Add(sampleWindow)):
		return unready, true
	case p.serves:
		return busy, false
	}
	return idle, false
}

// total counts some pods, and their requests.
type total struct{ pods, requests int64 }

// podGroups keeps the totals of a set's pods up to date, so that a sync need not walk them.
type podGroups struct {
	totals [numGroups]total
	// missingByRequest counts the missing pods of each size.
	missingByRequest map[int64]int64
	// warming holds the pods that time alone may move to another group.
	warming []*pod
	// serving counts the pods that share the load, whatever their group.
	serving int64
	// partial counts the listed pods that lack a request. lackedRequest is set if one that did was not foreseen.
	partial       int
	lackedRequest bool
}

// regroup follows any change to a pod.
func (g *podGroups) regroup(p *pod, now engine.Time) {
	if g.move(p, now) && !p.isWarming {
		p.isWarming = true
		g.warming = append(g.warming, p)
	}
}

func (g *podGroups) warmUp(now engine.Time) {
	g.warming = slices.DeleteFunc(g.warming, func(p *pod) bool {
		p.isWarming = g.move(p, now)
		return !p.isWarming
	})
}

func (g *podGroups) move(p *pod, now engine.Time) (isWarming bool) {
	g.count(p, -1)
	p.group, isWarming = p.groupAt(now)
	g.count(p, 1)
	return isWarming
}

func (g *podGroups) count(p *pod, sign int64) {
	if p.group == ignored {
		return
	}
	g.totals[p.group].pods += sign
	g.totals[p.group].requests += sign * p.request.Milli
	if p.group != missing {
		return
	}
	if g.missingByRequest == nil {
		g.missingByRequest = map[int64]int64{}
	}
	g.missingByRequest[p.request.Milli] += sign
	if g.missingByRequest[p.request.Milli] == 0 {
		delete(g.missingByRequest, p.request.Milli)
	}
}

// assumedOfMissing returns the use that the missing pods are taken to have when the others ask for fewer replicas.
func (g *podGroups) assumedOfMissing(target workload.CPUTarget) (usage int64) {
	if target.Percent <= 100 {
		return cmp.Or(g.totals[missing].pods*target.Milli, g.totals[missing].requests)
	}
	for request, pods := range g.missingByRequest {
		usage += pods * (request * target.Percent / 100)
	}
	return usage
}

// sample is the CPU that some pods use together.
type sample struct {
	total
	usage int64
}

// sample returns that of the pods which count. The serving pods share a load evenly, in whole thousandths.
func (g *podGroups) sample(load int64) (s sample) {
	s.add(g.totals[busy], g.totals[busy].pods*(load/max(1, g.serving)))
	s.add(g.totals[idle], 0)
	return s
}

func (s *sample) add(more total, usage int64) {
	s.pods += more.pods
	s.requests += more.requests
	s.usage += usage
}

func (s *sample) percent() int64 { return s.usage * 100 / s.requests }

// ratio returns the use over the target. The use is first cut to a whole percentage, or to whole thousandths a pod.
func (s *sample) ratio(target workload.CPUTarget) float64 {
	if target.Percent > 0 {
		return float64(s.percent()) / float64(target.Percent)
	}
	return float64(s.usage/s.pods) / float64(target.Milli)
}
