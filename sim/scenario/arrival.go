package scenario

import (
	"math"
	"time"

	"github.com/ksim/ksim/internal/input/schema"
)

var arrivalRules = []schema.Rule{schema.Defaults[Arrival](arrivalDefaults), schema.Check(checkArrival)}

// Arrival says when a workload's items are submitted. The fields that its
// process does not use are zero.
type Arrival struct {
	Process   Process       `key:"process" required:"" enum:"poisson,constant,batches,diurnal" doc:"The pattern. Each takes only the keys that name it below."`
	Rate      float64       `key:"rate" above:"0" max:"1e9" doc:"poisson, constant, diurnal: the mean number a second."`
	Size      int           `key:"size" min:"1" max:"2147483647" doc:"batches: how many in each."`
	Every     time.Duration `key:"every" above:"0" doc:"batches: the time between them."`
	Amplitude float64       `key:"amplitude" min:"0" max:"1" doc:"diurnal: how far the rate swings, as a fraction of rate."`
	Period    time.Duration `key:"period" above:"0" doc:"diurnal: the length of one cycle. Default: 1d."`
}

// Process is a pattern of arrivals.
type Process string

// The arrival processes.
const (
	Poisson  Process = "poisson"
	Constant Process = "constant"
	Batches  Process = "batches"
	Diurnal  Process = "diurnal"
)

var processKeys = map[Process][]string{
	Poisson:  {"rate"},
	Constant: {"rate"},
	Batches:  {"size", "every"},
	Diurnal:  {"rate", "amplitude", "period"},
}

func arrivalDefaults(at schema.Cursor) {
	if at.Is("process", string(Diurnal)) {
		at.Default("period", "1d")
	}
}

func checkArrival(a *Arrival, at schema.Cursor) { at.Variant("process", processKeys[a.Process]) }

// seconds returns about how long count arrivals take.
func (a *Arrival) seconds(count int) float64 {
	if a.Process == Batches {
		return float64((count-1)/a.Size) * a.Every.Seconds()
	}
	return float64(count) / a.Rate
}

// within returns about how many arrive in the first span of time.
func (a *Arrival) within(span time.Duration) float64 {
	if a.Process == Batches {
		return math.Ceil(float64(span)/float64(a.Every)) * float64(a.Size)
	}
	return a.Rate * span.Seconds()
}
