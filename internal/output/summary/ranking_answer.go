package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/study/plan"
	"github.com/ksim/ksim/sim/record"
)

// rankingAnswer has a paragraph on the best and its rivals, and one on how far to trust that.
func rankingAnswer(r *plan.Result) []string {
	if r.Best == nil {
		return []string{fmt.Sprintf("There is no best: %s is null, on some seed, for every %s that meets %s. "+
			"Minimize another metric.", r.Minimize, pointNoun(r), planGoal(r))}
	}
	best := fmt.Sprintf("%s has the least %s, %s, of those tried that meet %s.",
		pointName(r.Best), r.Minimize, PlanMean(r.Minimize, r.Best.Mean), planGoal(r))
	return []string{
		paragraph(best, nextBest(r), smallerValue(r), unmetGroups(r), nullMeans(r)),
		paragraph(searchAssumptions(r), endOfRange(r)),
	}
}

// paragraph joins the sentences that are not empty.
func paragraph(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}

func pointName(p *plan.Point) string {
	var parts []string
	for i, value := range p.Values {
		parts = append(parts, value.Name+" = "+p.Texts[i])
	}
	return strings.Join(parts, " with ")
}

// pointNoun is what to call one of a plan's points.
func pointNoun(r *plan.Result) string {
	if len(r.Keys) == 1 {
		return "value"
	}
	return "combination"
}

// nextBest names the first runner-up, and says how clear the lead is.
func nextBest(r *plan.Result) string {
	if len(r.RunnersUp) == 0 {
		return ""
	}
	next := r.RunnersUp[0]
	if next.Rank == 1 {
		ties := len(slices.DeleteFunc(slices.Clone(r.RunnersUp), func(p *plan.Point) bool { return p.Rank > 1 }))
		return fmt.Sprintf("It ties with %s%s; a tie goes to the smaller or earlier value.",
			pointName(next), andMore(ties-1))
	}
	text := fmt.Sprintf("Next is %s, at %s", pointName(next), PlanMean(r.Minimize, next.Mean))
	least, _ := r.Best.Mean.Number()
	if mean, _ := next.Mean.Number(); least > 0 {
		text += fmt.Sprintf(" (%s%% more)", format.Number(100*(mean-least)/least))
	}
	if upsets := r.Upsets(next); upsets > 0 {
		return text + fmt.Sprintf(". That one is lower on %d of the %d seeds, so more --seeds may change the order.",
			upsets, r.Seeds)
	}
	return text + "."
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(" and %s more", format.Count(float64(n)))
}

// bestsGroup returns the points that share the best's value of the second key, in order.
func bestsGroup(r *plan.Result) []*plan.Point {
	return slices.DeleteFunc(slices.Clone(r.Points), func(p *plan.Point) bool { return p.Group != r.Best.Group })
}

// smallerValue explains a best that is not the smallest value to meet the goal.
func smallerValue(r *plan.Result) string {
	group := bestsGroup(r)
	smallest := group[slices.IndexFunc(group, (*plan.Point).Meets)]
	if !r.HasRange || smallest == r.Best {
		return ""
	}
	return fmt.Sprintf("The smaller %s = %s meets the goal too, but its %s is %s.",
		r.Key, smallest.Texts[0], r.Minimize, PlanMean(r.Minimize, smallest.Mean))
}

// unmetGroups names the values of the second key for which nothing in the range met the goal.
func unmetGroups(r *plan.Result) string {
	unmet := slices.DeleteFunc(slices.Clone(r.Unranked), (*plan.Point).Meets)
	if !r.IsByGroup() || len(unmet) == 0 {
		return ""
	}
	return fmt.Sprintf("With %s = %s%s, no %s that was tried meets the goal.",
		r.Keys[1], unmet[0].Texts[1], andMore(len(unmet)-1), r.Key)
}

func nullMeans(r *plan.Result) string {
	nulls := 0
	for _, p := range r.Points {
		if p.Meets() && p.Mean == (record.Value{}) {
			nulls++
		}
	}
	if nulls == 0 {
		return ""
	}
	return fmt.Sprintf("The ranking leaves out %s that met the goal with a null %s.",
		format.Plural(nulls, pointNoun(r)), r.Minimize)
}

func searchAssumptions(r *plan.Result) string {
	if r.Exhaustive {
		return fmt.Sprintf("Every %s was tried.", pointNoun(r))
	}
	text := fmt.Sprintf("The search tried %s of %s. It assumes that the values of %s which meet the goal lie together, "+
		"and that %s has only one dip as that key grows.",
		format.Count(float64(len(r.Points))), format.Plural(r.Combinations, pointNoun(r)), r.Key, r.Minimize)
	if !r.Monotonic {
		text += " The response is not monotonic: a larger value missed the goal. " +
			"If no budget explains that, list the values to try them all."
	}
	return text
}

func endOfRange(r *plan.Result) string {
	group := bestsGroup(r)
	switch {
	case !r.HasRange:
	case r.Best == group[0] && r.Best.Place > 0:
		return "The best is at the low end of the range, so a lower value may be better still."
	case r.Best == group[len(group)-1] && smallerValue(r) != "":
		return "The best is at the high end of the range, so a higher value may be better still."
	}
	return ""
}
