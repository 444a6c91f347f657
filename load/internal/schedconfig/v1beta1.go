package schedconfig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/input/tree"
	"github.com/ksim/ksim/sim/source"
)

const (
	resourcesFit = "NodeResourcesFit"
	// leastAllocated is the scorer that v1beta1 enables by default.
	leastAllocated = "NodeResourcesLeastAllocated"
)

// strategyTypes gives, for each scoring plugin of v1beta1, the scoring strategy of NodeResourcesFit that it became.
var strategyTypes = map[string]string{
	leastAllocated:               "LeastAllocated",
	"NodeResourcesMostAllocated": "MostAllocated",
	"RequestedToCapacityRatio":   "RequestedToCapacityRatio",
}

// foldScorers rewrites a profile of v1beta1 to use NodeResourcesFit in place of the three older scorers.
func foldScorers(p *source.SchedulerProfile, file string) error {
	score := p.Points["score"]
	chosen := leastAllocated
	if slices.ContainsFunc(score.Disabled, named(leastAllocated)) || slices.ContainsFunc(score.Disabled, named("*")) {
		chosen = ""
	}
	enabledAt := tree.Pos{File: file}
	for i, ref := range score.Enabled {
		if strategyTypes[ref.Name] == "" {
			continue
		}
		if chosen != "" && chosen != ref.Name {
			const problem = "%s cannot score beside %s, since both are now %s; disable one"
			return &input.Error{File: file, Line: ref.Line, Problem: fmt.Sprintf(problem, ref.Name, chosen, resourcesFit)}
		}
		chosen = ref.Name
		enabledAt.Line = ref.Line
		score.Enabled[i].Name = resourcesFit
	}
	if i := slices.IndexFunc(score.Disabled, named(leastAllocated)); i >= 0 {
		score.Disabled[i].Name = resourcesFit
	}
	leftToDefault := enabledAt.Line == 0 && p.Arguments[chosen] == nil
	if chosen != "" && !leftToDefault {
		moveArguments(p, chosen, enabledAt)
	}
	return nil
}

// moveArguments makes the arguments of an older scorer the scoringStrategy of NodeResourcesFit.
func moveArguments(p *source.SchedulerProfile, scorer string, enabledAt tree.Pos) {
	strategy := cmp.Or(p.Arguments[scorer], &tree.Node{Pos: enabledAt})
	strategy.Put("type", &tree.Node{Kind: tree.String, Text: strategyTypes[scorer], Pos: strategy.Pos})
	if shape := strategy.Get("shape"); shape != nil {
		ratio := &tree.Node{Pos: shape.Pos}
		ratio.Put("shape", shape)
		strategy.Delete("shape")
		strategy.Put("requestedToCapacityRatio", ratio)
	}
	delete(p.Arguments, scorer)
	p.Arguments[resourcesFit] = cmp.Or(p.Arguments[resourcesFit], &tree.Node{Pos: strategy.Pos})
	p.Arguments[resourcesFit].Put("scoringStrategy", strategy)
}
