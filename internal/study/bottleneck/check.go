package bottleneck

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/catalog/backlog"
	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/record"
)

// longerBy is how many times as long as the scenario the run is that confirms it as steady.
const longerBy = 10

// check looks for a backlog that still grows after the ladder so far.
// If it sees none, and work keeps coming, it looks again in a longer run.
func (s *search) check(ctx context.Context) (Check, error) {
	own := checkOf(s.current)
	sc := s.bench.Base.Scenario
	if len(own.Growing) > 0 || !own.IsFed || sc.Until == nil {
		return own, nil
	}
	until := fmt.Sprintf("%.0fms", longerBy*sc.Until.Seconds()*1000)
	longer := []string{"until=" + until, "measure.to=" + until}
	if sc.TimelineStep != nil {
		longer = append(longer, fmt.Sprintf("timeline_step=%.0fns", longerBy*float64(*sc.TimelineStep)))
	}
	s.say(fmt.Sprintf("checking that no backlog grows in a run %d times as long", longerBy))
	runs, err := s.bench.Run(ctx, slices.Concat(s.sets, longer))
	if _, isRefused := errors.AsType[*input.Error](err); isRefused { // That run is beyond ksim's limits.
		return own, nil
	}
	if err != nil {
		return own, err
	}
	found := checkOf(&runs[0])
	found.longer = longer
	if !found.IsFed && len(found.Growing) == 0 {
		return own, nil
	}
	return found, nil
}

func checkOf(r *record.Result) Check {
	c := Check{Seconds: r.End.Seconds(), IsFed: backlog.IsFed(r), Growing: []backlog.Growth{}, result: r}
	for _, flow := range []record.Flow{record.FlowStartup, record.FlowCleanup} {
		find := backlog.Lately
		if !c.IsFed { // A late burst is no trend.
			find = backlog.Of
		}
		if growth, grew := find(r, flow); grew {
			c.Growing = append(c.Growing, growth)
		}
	}
	return c
}
