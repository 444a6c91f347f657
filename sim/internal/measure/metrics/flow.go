package metrics

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/record"
)

// idleMargin is how far above an idle cluster's waits still counts as about the same.
const idleMargin = 0.25

// flow is the waiting on one journey.
type flow struct {
	waits.Totals
	// stuck counts what never got through, by what held it last.
	stuck           [record.NumCauses]float64
	stuckByObstacle [record.NumObstacles]float64
}

func (f *flow) add(other *flow) {
	addTo(f.Wait[:], other.Wait[:])
	addTo(f.Excess[:], other.Excess[:])
	addTo(f.ByObstacle[:], other.ByObstacle[:])
	addTo(f.stuck[:], other.stuck[:])
	addTo(f.stuckByObstacle[:], other.stuckByObstacle[:])
}

// bottleneck leaves out the waits of an idle cluster, which no limit causes: a
// kubelet's usual second and a half must not hide a queue of one second.
func (f *flow) bottleneck() record.Value {
	excess := floats.Sum(f.Excess[:])
	switch idle := floats.Sum(f.Wait[:]) - excess; {
	case excess > idleMargin*idle:
		return record.Text(record.Cause(floats.MaxIdx(f.Excess[:])).String())
	case floats.Sum(f.stuck[:]) > 0: // its wait is short only because the run ended
		return record.Text(record.Cause(floats.MaxIdx(f.stuck[:])).String())
	}
	return record.Text(catalog.NoBottleneck)
}

// rows lists the causes with any wait, largest first.
func (f *flow) rows(name record.Flow) []record.CauseWait {
	var rows []record.CauseWait
	total := floats.Sum(f.Wait[:])
	for cause, wait := range f.Wait {
		if wait > 0 {
			rows = append(rows, record.CauseWait{
				Flow:          name,
				Cause:         record.Cause(cause),
				WaitSeconds:   wait / 1e9,
				ExcessSeconds: f.Excess[cause] / 1e9,
				Share:         wait / total,
			})
		}
	}
	slices.SortStableFunc(rows, func(a, b record.CauseWait) int { return cmp.Compare(b.WaitSeconds, a.WaitSeconds) })
	return rows
}

// holdups has a row for each obstacle that held up a workload's pods, and one for the rest of each cause.
func (f *flow) holdups(workload string) (rows []record.Holdup) {
	add := func(cause record.Cause, obstacle record.Obstacle, excess, stuck float64) {
		const roundingError = 1e-9
		if excess > roundingError*f.Excess[cause] || stuck > 0 {
			rows = append(rows, record.Holdup{
				Workload: workload, Cause: cause, Obstacle: obstacle, ExcessSeconds: max(0, excess) / 1e9, Stuck: int(stuck),
			})
		}
	}
	excess, stuck := f.Excess, f.stuck
	for obstacle := record.NoObstacle + 1; obstacle < record.NumObstacles; obstacle++ {
		add(obstacle.Cause(), obstacle, f.ByObstacle[obstacle], f.stuckByObstacle[obstacle])
		excess[obstacle.Cause()] -= f.ByObstacle[obstacle]
		stuck[obstacle.Cause()] -= f.stuckByObstacle[obstacle]
	}
	for cause := range record.NumCauses {
		add(cause, record.NoObstacle, excess[cause], stuck[cause])
	}
	return rows
}
