package noderesourcesfit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/sim/internal/nodematch"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/internal/allocation"
)

type arguments struct {
	Ignored       []string `key:"ignoredResources"`
	IgnoredGroups []string `key:"ignoredResourceGroups"`
	Scoring       struct {
		// Type is empty if the scenario's strategy decides.
		Type      string            `key:"type" enum:"LeastAllocated,MostAllocated,RequestedToCapacityRatio"`
		Resources []allocation.Spec `key:"resources"`
		Ratio     struct {
			Shape []point `key:"shape"`
		} `key:"requestedToCapacityRatio"`
	} `key:"scoringStrategy"`
}

// point is a corner of the line that gives a score for each percentage used.
type point struct {
	Utilization int64 `key:"utilization" min:"0" max:"100"`
	Score       int64 `key:"score" min:"0" max:"10"`
}

const (
	mostAllocated = "MostAllocated"
	byShape       = "RequestedToCapacityRatio"
)

func (a *arguments) read(env plugins.Env) error {
	if err := env.Decode(a); err != nil {
		return err
	}
	for i, group := range a.IgnoredGroups {
		if strings.Contains(group, "/") {
			return env.Args.Errorf(fmt.Sprint("ignoredResourceGroups.", i),
				"must be only the part of a resource's name before the slash, not %q", group)
		}
	}
	for i, name := range a.Ignored {
		if !nodematch.IsExtended(name) {
			env.Args.Warnf(fmt.Sprint("ignoredResources.", i),
				"has no effect, since only extended resources such as example.com/fpga can be ignored")
		}
	}
	const key = "scoringStrategy.requestedToCapacityRatio.shape"
	shape := a.Scoring.Ratio.Shape
	if a.Scoring.Type == byShape && len(shape) == 0 {
		return env.Args.Errorf(key, "needs at least one point for the type %s", byShape)
	}
	if a.Scoring.Type != byShape && len(shape) > 0 {
		env.Args.Warnf(key, "has no effect unless the type is %s", byShape)
	}
	for i := 1; i < len(shape); i++ {
		if shape[i].Utilization <= shape[i-1].Utilization {
			return env.Args.Errorf(fmt.Sprintf("%s.%d.utilization", key, i),
				"must be above that of the point before, %d", shape[i-1].Utilization)
		}
	}
	return nil
}

func (a *arguments) ignores(resource string) bool {
	group, _, _ := strings.Cut(resource, "/")
	return nodematch.IsExtended(resource) && (slices.Contains(a.Ignored, resource) || slices.Contains(a.IgnoredGroups, group))
}

// tabulate returns the score at each whole percentage. The line is level beyond its ends.
func tabulate(shape []point) []int64 {
	const scale = plugins.MaxScore / 10
	scores := make([]int64, 101)
	for used := range int64(len(scores)) {
		switch next := slices.IndexFunc(shape, func(p point) bool { return p.Utilization >= used }); next {
		case -1:
			scores[used] = scale * shape[len(shape)-1].Score
		case 0:
			scores[used] = scale * shape[0].Score
		default:
			from, to := shape[next-1], shape[next]
			rise := scale * (to.Score - from.Score)
			run := to.Utilization - from.Utilization
			scores[used] = scale*from.Score + rise*(used-from.Utilization)/run
		}
	}
	return scores
}
