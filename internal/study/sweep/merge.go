package sweep

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/internal/study/experiment"
)

// Result sums up the runs of a store.
type Result struct {
	*Store
	// Metrics lists those that any run has. Shown names the ones to plot and describe.
	Metrics []catalog.Named
	Shown   []string
	// Points has one for each variant.
	Points []Point
	// Missing lists the runs that have no result.
	Missing  []int
	Warnings []string
}

// Point is a variant over all its seeds.
type Point struct {
	// Runs counts the seeds that have a result.
	Runs      int
	estimates map[string]Estimate
	// Texts says how many seeds gave each text, by metric.
	Texts map[string]map[string]int
}

// Estimate is a mean over the seeds, with its 95% interval. What cannot be given is NaN.
type Estimate struct{ Mean, Low, High float64 }

// Estimate returns that of a metric. It has no mean if any seed is null or missing. Those
// seeds are often the worst, so a mean of the rest would look too good.
func (p Point) Estimate(metric string) Estimate {
	if e, ok := p.estimates[metric]; ok {
		return e
	}
	return Estimate{math.NaN(), math.NaN(), math.NaN()}
}

func estimate(values []float64) Estimate {
	n := float64(len(values))
	if n == 1 {
		return Estimate{values[0], math.NaN(), math.NaN()}
	}
	if slices.Min(values) == slices.Max(values) {
		// The sums below could round equal values into a false spread.
		return Estimate{values[0], values[0], values[0]}
	}
	mean, deviation := stat.MeanStdDev(values, nil)
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdErr(deviation, n)
	// Metrics have nine decimals.
	round := func(x float64) float64 { return math.Round(x*1e9) / 1e9 }
	return Estimate{round(mean), round(mean - margin), round(mean + margin)}
}

// Merge sums up whatever runs have finished. It holds one of them in memory at a time.
func (st *Store) Merge(ctx context.Context) (*Result, error) {
	r := &Result{Store: st}
	warnings := experiment.NewWarnings(st.Experiment)
	var workloads []string
	isListed := map[string]bool{}
	runsByBuild := map[string]int{}
	for variant := range st.Variants {
		point := Point{estimates: map[string]Estimate{}, Texts: map[string]map[string]int{}}
		values := map[string][]float64{}
		for number := variant * st.Seeds; number < (variant+1)*st.Seeds; number++ {
			run, err := st.read(number)
			if errors.Is(err, errNoResult) {
				r.Missing = append(r.Missing, number)
				continue
			}
			if err := errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			point.add(run, values)
			runsByBuild[run.Build]++
			warnings.AddRun(variant, run.Seed, run.Warnings)
			for _, name := range run.Workloads {
				if !isListed[name] {
					isListed[name] = true
					workloads = append(workloads, name)
				}
			}
		}
		for name, list := range values {
			if len(list) == st.Seeds {
				point.estimates[name] = estimate(list)
			}
		}
		r.Points = append(r.Points, point)
	}
	r.Metrics = st.metricsOf(workloads)
	r.Warnings = warnings.List()
	if err := r.noteOtherBuilds(runsByBuild); err != nil {
		return nil, err
	}
	if len(r.Missing) == 0 {
		st.removeDrafts()
	}
	return r, r.chooseShown()
}

func (p *Point) add(run *Run, values map[string][]float64) {
	p.Runs++
	for name, x := range run.Numbers {
		values[name] = append(values[name], x)
	}
	for name, text := range run.Texts {
		if p.Texts[name] == nil {
			p.Texts[name] = map[string]int{}
		}
		p.Texts[name][text]++
	}
}

// Each reads the merged runs again, in order.
func (r *Result) Each(visit func(*Run) error) error {
	for number := range r.Runs() {
		if _, missing := slices.BinarySearch(r.Missing, number); missing {
			continue
		}
		run, err := r.read(number)
		if err == nil {
			err = visit(run)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
