package bottleneck

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/internal/study/trial"
	"github.com/ksim/ksim/sim/record"
)

const (
	// Pairs are tried when the best single limit gives less than this share of what relaxing all of them gives.
	leastSingleShare = 0.1
	// mostSuspects bounds the limits that are tried in pairs.
	mostSuspects = 5
	// A setting goes before hardware or speed if it gives this share of their gain.
	settingShare = 0.8
	// Something queues if it makes up this share of a flow's waiting, beyond that of an idle cluster.
	leastQueuedShare = 0.1
)

// round is the search for one step.
type round struct {
	bench *trial.Bench
	say   func(string)
	yardstick
	// least is the smallest gain that is worth a step.
	least float64
	// sets holds the overrides that every run has, and current is the run with just those.
	sets    []string
	current *record.Result
}

// choose picks the next step from some that are ranked, or returns nil.
// A component's speed is no setting, so it is a step only if work queues for that component.
func (s *round) choose(ranked []Step) *Step {
	var best *Step
	for i := range ranked {
		step := &ranked[i]
		switch {
		case step.gain <= s.least || best != nil && step.gain < settingShare*best.gain:
			return best
		case step.Kind == causes.Setting:
			return step
		case best == nil && (step.Kind == causes.Hardware || s.queues(s.current, strings.Split(step.Cause, "+")...)):
			best = step
		}
	}
	return best
}

// queues reports whether work queues in the metric's flow: for anything, or for the named causes.
func (y yardstick) queues(r *record.Result, only ...string) bool {
	return excessShare(r, y.flow(), only...) >= leastQueuedShare
}

// try relaxes each limit on top of the ladder so far, and keeps their order.
func (s *round) try(ctx context.Context, limits ...Limit) ([]Step, error) {
	var variants [][]string
	for _, l := range limits {
		variants = append(variants, slices.Concat(s.sets, l.Set))
	}
	runs, err := s.bench.Run(ctx, variants...)
	steps := make([]Step, len(limits))
	for i := range runs {
		gain := s.gain(s.current, &runs[i])
		steps[i] = Step{
			Limit: limits[i], Value: runs[i].Metrics.Get(s.name), Gain: record.Number(gain),
			API: loadOf(&runs[i]), gain: gain, result: &runs[i],
		}
	}
	return steps, err
}

func bestFirst(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(b.gain, a.gain) })
	return steps
}

// rank tries each limit alone, and returns them best first. A pair is among them if it does far better.
func (s *round) rank(ctx context.Context) ([]Step, error) {
	in, err := s.bench.Prepare(s.sets)
	if err != nil {
		return nil, err
	}
	limits := limitsOf(in.Scenario, s.current, s.flow())
	s.say(fmt.Sprintf("trying %d limits, by %s", len(limits), s.name))
	steps, err := s.try(ctx, append(slices.Clip(limits), together(limits))...)
	if err != nil || len(limits) == 0 {
		return nil, err
	}
	singles := bestFirst(steps[:len(limits)])
	all := steps[len(limits)]
	// What is left once nothing queues is only the components' speed, which no pair would be chosen for.
	nothingHelps := all.gain <= s.least || !s.queues(s.current) && singles[0].gain >= leastSingleShare*all.gain
	best := s.choose(singles)
	oneIsEnough := best != nil && best.gain >= leastSingleShare*all.gain
	if nothingHelps || oneIsEnough {
		return singles, nil
	}
	s.say("no limit does much alone, so trying pairs")
	pairs, err := s.pairs(ctx, limits, all)
	if pair := s.choose(pairs); pair != nil && (best == nil || pair.gain > 2*best.gain) {
		singles = append(singles, *pair)
	}
	return bestFirst(singles), err
}

// pairs tries the suspects two at a time. A limit is a suspect if relaxing all
// the others gains less than relaxing all of them does.
func (s *round) pairs(ctx context.Context, limits []Limit, all Step) ([]Step, error) {
	var allButOne []Limit
	for i, l := range limits {
		allButOne = append(allButOne, together(slices.Delete(slices.Clone(limits), i, i+1)))
		allButOne[i].Name = l.Name
	}
	without, err := s.try(ctx, allButOne...)
	if err != nil {
		return nil, err
	}
	var suspects, pairs []Limit
	for _, step := range slices.Backward(bestFirst(without)) {
		if step.gain < all.gain && len(suspects) < mostSuspects {
			suspect := limits[slices.IndexFunc(limits, func(l Limit) bool { return l.Name == step.Name })]
			for _, other := range suspects {
				pairs = append(pairs, pair(other, suspect))
			}
			suspects = append(suspects, suspect)
		}
	}
	steps, err := s.try(ctx, pairs...)
	return bestFirst(steps), err
}
