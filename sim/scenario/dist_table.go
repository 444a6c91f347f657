package scenario

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
	"github.com/ksim/ksim/internal/input/tree"
)

var distRules = []schema.Rule{
	distRule(Dist[time.Duration]{high: maxTime}),
	distRule(Dist[MilliCPU]{high: maxQuantity}),
	distRule(Dist[Bytes]{high: maxQuantity}),
	distRule(Dist[MilliGPU]{high: maxQuantity, devices: true}),
}

// distTable is a distribution as it is written.
type distTable[U ~int64] struct {
	Dist    string    `key:"dist" required:"" enum:"choice,empirical,uniform,exponential,lognormal,pareto"`
	Values  []U       `key:"values"`
	Weights []float64 `key:"weights" min:"0"`
	Min     U         `key:"min"`
	Max     U         `key:"max"`
	Mean    U         `key:"mean"`
	Median  U         `key:"median"`
	Sigma   float64   `key:"sigma" min:"0"`
	Alpha   float64   `key:"alpha" above:"0"`
}

// distKeys lists the keys that each distribution takes.
var distKeys = map[string]struct{ required, optional []string }{
	"choice":      {[]string{"values"}, []string{"weights"}},
	"empirical":   {required: []string{"values"}},
	"uniform":     {required: []string{"min", "max"}},
	"exponential": {required: []string{"mean"}},
	"lognormal":   {required: []string{"median", "sigma"}},
	"pareto":      {required: []string{"min", "alpha"}},
}

// distRule reads every Dist[U]. The blank Dist has the unit's cap and rounding.
func distRule[U ~int64](blank Dist[U]) schema.Rule {
	return schema.Decoder(func(at schema.Cursor) Dist[U] {
		if at.Node.Kind != tree.Table {
			var value U
			at.Bind(&value)
			blank.checkDrawable(value, at)
			return Fixed(value)
		}
		var t distTable[U]
		if ok := at.Bind(&t); !ok {
			return Dist[U]{}
		}
		keys := distKeys[t.Dist]
		if ok := at.Variant("dist", keys.required, keys.optional...); !ok {
			return Dist[U]{}
		}
		d := blank
		if at.Has("values") {
			d.setDiscrete(&t, at)
		} else {
			d.setContinuous(&t, at)
		}
		if d.low == d.high {
			return Fixed(d.low)
		}
		return d
	})
}

func (d *Dist[U]) checkDrawable(value U, at schema.Cursor) {
	if d.whole(value) != value {
		at.Errorf("must be a share of one device (below 1) or whole devices, not %s", at.Node.Text)
	}
}

func (d *Dist[U]) setContinuous(t *distTable[U], at schema.Cursor) {
	switch t.Dist {
	case "uniform":
		if t.Max < t.Min {
			at.At("max").Errorf("must not be below min")
		}
		d.shape = shapeUniform
		d.scale = float64(t.Min)
		d.spread = float64(t.Max - t.Min)
		d.low = d.whole(t.Min)
		d.high = d.whole(t.Max)
		d.mean = float64(t.Min+t.Max) / 2
		return
	case "exponential":
		d.shape = shapeExponential
		d.scale = float64(t.Mean)
		d.mean = float64(t.Mean)
	case "lognormal":
		d.shape = shapeLognormal
		d.scale = float64(t.Median)
		d.spread = t.Sigma
		d.mean = d.scale * math.Exp(t.Sigma*t.Sigma/2)
		if t.Sigma == 0 {
			d.low, d.high = d.whole(t.Median), d.whole(t.Median)
		}
	case "pareto":
		d.shape = shapePareto
		d.scale = float64(t.Min)
		d.spread = t.Alpha
		d.low = d.whole(t.Min)
		d.mean = math.Inf(1)
		if t.Alpha > 1 {
			d.mean = d.scale * (t.Alpha / (t.Alpha - 1))
		}
	}
	if d.scale == 0 {
		d.high = 0
	}
}

func (d *Dist[U]) setDiscrete(t *distTable[U], at schema.Cursor) {
	switch {
	case len(t.Values) == 0:
		at.At("values").Errorf("must not be empty")
		return
	case t.Weights == nil:
		d.shape = shapeEqualChance
		t.Weights = slices.Repeat([]float64{1}, len(t.Values))
	case len(t.Weights) != len(t.Values):
		at.At("weights").Errorf("has %d weights for %d values", len(t.Weights), len(t.Values))
		return
	case slices.Max(t.Weights) == 0:
		at.At("weights").Errorf("must not all be 0")
		return
	default:
		d.shape = shapeWeighted
	}
	var order []int // the indexes of the values that can be drawn, smallest value first
	for i, value := range t.Values {
		d.checkDrawable(value, at.At("values").Item(i))
		if t.Weights[i] > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t.Values[a], t.Values[b]) })
	total := 0.0
	heaviest := slices.Max(t.Weights)
	for _, i := range order {
		weight := t.Weights[i] / heaviest // The raw weights could add up to infinity.
		total += weight
		d.mean += float64(weight * float64(t.Values[i]))
		d.values = append(d.values, t.Values[i])
		d.cumulative = append(d.cumulative, total)
	}
	for i := range d.cumulative {
		d.cumulative[i] /= total
	}
	d.low = d.values[0]
	d.high = d.values[len(d.values)-1]
	d.mean /= total
}
