package scenario

import (
	"math"
	"strconv"
	"strings"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var portionRules = []schema.Rule{schema.Decoder(decodePortion), schema.Check(checkBudget)}

// Portion is a number of pods, or a percentage of them.
type Portion struct {
	value   int
	percent bool
}

// Of returns the portion of a total, rounded up or down.
func (p Portion) Of(total int, roundUp bool) int {
	switch {
	case !p.percent:
		return p.value
	case roundUp:
		return (total*p.value + 99) / 100
	}
	return total * p.value / 100
}

func (p Portion) isZero() bool { return p.value == 0 }

func decodePortion(at schema.Cursor) Portion {
	form := `a number of pods, or a percentage up to "100%"`
	if at.Within("autoscaler") {
		form = `a number of nodes, or a percentage up to "100%"`
	}
	if at.Node.Kind == tree.String {
		digits, isPercent := strings.CutSuffix(at.Node.Text, "%")
		value, err := strconv.Atoi(digits)
		if err != nil || !isPercent || value < 0 || value > 100 {
			at.Want(form)
		}
		return Portion{value: value, percent: true}
	}
	var pods int
	ok := at.Bind(&pods)
	if ok && (pods < 0 || pods > math.MaxInt32) {
		at.Want(form)
	}
	return Portion{value: pods}
}

// DisruptionBudget limits how many of a workload's pods a drain may take at once.
type DisruptionBudget struct {
	MinAvailable   *Portion `key:"min_available" doc:"The pods that must stay running."`
	MaxUnavailable *Portion `key:"max_unavailable" doc:"Or else, the pods that may be down."`
}

// MustStay returns how many of the expected pods must be running.
func (b *DisruptionBudget) MustStay(expected int) int {
	if b.MinAvailable != nil {
		return b.MinAvailable.Of(expected, true)
	}
	return expected - b.MaxUnavailable.Of(expected, true)
}

func checkBudget(b *DisruptionBudget, at schema.Cursor) {
	if (b.MinAvailable == nil) == (b.MaxUnavailable == nil) {
		at.Errorf("must have exactly one of min_available and max_unavailable")
	}
}

// ByScale reports whether the budget counts from the replicas that its pods' owner asks for.
func (b *DisruptionBudget) ByScale() bool { return b.MinAvailable == nil || b.MinAvailable.percent }
