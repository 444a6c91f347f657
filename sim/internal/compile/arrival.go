package compile

import (
	"math"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/scenario"
)

// arrivals returns a Stream's Due function for a workload's arrival process.
func arrivals(w *scenario.Workload, key engine.Key) func(i int) (engine.Time, bool) {
	offset := offsets(w.Arrival, key.Stream())
	return func(i int) (engine.Time, bool) {
		if w.Count != nil && i >= *w.Count {
			return 0, false
		}
		return engine.Time(w.Start).Add(offset(i)), true
	}
}

// offsets returns the time from the workload's start to its i-th item, for i = 0, 1, ... in turn.
func offsets(a *scenario.Arrival, draws engine.Stream) func(i int) time.Duration {
	if a == nil {
		return func(int) time.Duration { return 0 }
	}
	seconds := 0.0
	switch a.Process {
	case scenario.Constant:
		return func(i int) time.Duration { return engine.Seconds(float64(i) / a.Rate) }
	case scenario.Batches:
		return func(i int) time.Duration {
			if batch := time.Duration(i / a.Size); batch <= math.MaxInt64/max(1, a.Every) {
				return batch * a.Every
			}
			return math.MaxInt64
		}
	case scenario.Diurnal:
		// Draw at the peak rate, and keep each in proportion to the rate at its time.
		return func(int) time.Duration {
			for {
				seconds -= math.Log(draws.Uniform()) / (a.Rate * (1 + a.Amplitude))
				swing := a.Amplitude * math.Sin(2*math.Pi*seconds/a.Period.Seconds())
				if math.IsNaN(swing) || draws.Uniform()*(1+a.Amplitude) <= 1+swing {
					return engine.Seconds(seconds)
				}
			}
		}
	default:
		return func(int) time.Duration {
			seconds -= math.Log(draws.Uniform()) / a.Rate
			return engine.Seconds(seconds)
		}
	}
}
