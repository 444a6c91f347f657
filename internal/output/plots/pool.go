package plots

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ksim/ksim/internal/output/plots/chart"
	"github.com/ksim/ksim/sim/record"
)

// Pool gathers the curves of a comparison's variants over all seeds. Its size does not grow with their number.
type Pool struct{ variants []pooled }

type pooled struct {
	pods, jobs pooledWaits
	// sums has the steps of the first seed's timeline, as far as every seed ran.
	sums record.Timeline
	runs int
}

// pooledColumns are those that a comparison draws, or chooses its steps by.
var pooledColumns = []record.Column{record.StartRate, record.BindRate, record.NodesInUse, record.NodesBilled}

// Add takes in one seed's runs, in the order of the variants.
func (p *Pool) Add(runs []record.Result) {
	if p.variants == nil {
		p.variants = make([]pooled, len(runs))
	}
	for i := range p.variants {
		v, run := &p.variants[i], &runs[i]
		v.pods.add(run.Startup[0].Pods, run.Startup[0].Unstarted, run.Startup[0].Curve)
		v.jobs.add(run.JobWaits.Jobs, run.JobWaits.Unstarted, run.JobWaits.Curve)
		v.addTimeline(&run.Timeline)
	}
}

func (v *pooled) addTimeline(t *record.Timeline) {
	if v.runs == 0 {
		v.sums.Step = t.Step
		for _, column := range pooledColumns {
			if t.Values(column) != nil {
				v.sums.Series = append(v.sums.Series, record.Series{Name: column, Values: make([]float64, t.Rows())})
			}
		}
	}
	v.runs++
	for i := range v.sums.Series {
		s := &v.sums.Series[i]
		values := t.Values(s.Name)
		s.Values = s.Values[:min(len(s.Values), int(time.Duration(len(values))*t.Step/v.sums.Step))]
		// A longer run has wider steps, so each of the sums takes its part of the rows that it overlaps.
		for row := range s.Values {
			from, to := time.Duration(row)*v.sums.Step, time.Duration(row+1)*v.sums.Step
			for at := from; at < to; {
				next := min(to, (at/t.Step+1)*t.Step)
				s.Values[row] += values[at/t.Step] * float64(next-at) / float64(to-from)
				at = next
			}
		}
	}
}

// timeline returns the means over the seeds.
func (v *pooled) timeline() *record.Timeline {
	means := &record.Timeline{Step: v.sums.Step}
	for _, s := range v.sums.Series {
		s.Values = slices.Clone(s.Values)
		for i := range s.Values {
			s.Values[i] /= float64(v.runs)
		}
		means.Series = append(means.Series, s)
	}
	return means
}

// pooledWaits counts waits in buckets that are half a percent wide.
type pooledWaits struct {
	count, unstarted int
	buckets          map[int]bucket
}

type bucket struct{ count, longest float64 }

func (w *pooledWaits) add(count, unstarted int, curve []record.LatencyPoint) {
	const width, shortest = 0.005, 1e-9
	if w.buckets == nil {
		w.buckets = map[int]bucket{}
	}
	w.count += count
	w.unstarted += unstarted
	var before float64
	for _, p := range curve {
		index := int(math.Floor(math.Log(max(p.Seconds, shortest)) / width))
		b := w.buckets[index]
		w.buckets[index] = bucket{b.count + math.Round((p.Share-before)*float64(count)), max(b.longest, p.Seconds)}
		before = p.Share
	}
}

func (w *pooledWaits) waits(label string, stroke chart.Stroke) waits {
	all := waits{label: label, stroke: stroke, count: w.count, unstarted: w.unstarted}
	var started float64
	for _, index := range slices.Sorted(maps.Keys(w.buckets)) {
		started += w.buckets[index].count
		all.curve = append(all.curve, record.LatencyPoint{Seconds: w.buckets[index].longest, Share: started / float64(w.count)})
	}
	return all
}
