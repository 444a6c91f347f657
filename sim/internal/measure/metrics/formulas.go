package metrics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/record"
)

// formula computes a metric of the catalog, for the workloads that a tally covers.
type formula func(*tally, *interval) record.Value

// interval is a run, measured until some time.
type interval struct {
	*Recorder
	to engine.Time
}

func ofTally(value func(*tally, *interval) float64) formula {
	return func(t *tally, i *interval) record.Value { return number(value(t, i)) }
}

func ofCluster(value func(*interval) float64) formula {
	return func(_ *tally, i *interval) record.Value { return number(value(i)) }
}

func count(c counter) formula {
	return ofTally(func(t *tally, _ *interval) float64 { return float64(t.count[c]) })
}

func quantile(of int, q float64) formula {
	return ofTally(func(t *tally, _ *interval) float64 { return t.samples[of].quantile(q) })
}

// mean covers what happened.
func mean(of int) formula {
	return ofTally(func(t *tally, _ *interval) float64 { return t.samples[of].happened().mean() })
}

func utilization(r cluster.Resource) formula {
	return ofCluster(func(i *interval) float64 { return i.usage.utilization(r, i.to) })
}

// formulas has one for each metric of the catalog that no actor brings.
func formulas() map[string]formula {
	return map[string]formula{
		"sim_seconds":    ofCluster(func(i *interval) float64 { return i.engine.Now().Seconds() }),
		"pods_created":   count(podsCreated),
		"pods_bound":     count(podsBound),
		"pods_started":   count(podsStarted),
		"pods_succeeded": count(podsSucceeded),
		"pods_failed":    count(podsFailed),
		"pods_pending":   count(podsPending),
		"pods_unstarted": count(podsUnstarted),
		"pods_preempted": count(podsPreempted),
		"pods_evicted":   count(podsEvicted),
		"last_bind_s": ofTally(func(t *tally, _ *interval) float64 {
			if t.count[podsBound] == 0 {
				return math.NaN()
			}
			return t.lastBind.Seconds()
		}),
		"binds_per_s": ofTally(func(t *tally, i *interval) float64 {
			return float64(t.count[measuredBinds]) / i.to.Sub(i.window.From).Seconds()
		}),
		"startup_mean_s": mean(startupTime),
		"startup_all_mean_s": ofTally(func(t *tally, i *interval) float64 {
			return t.meanStartupOfAll(max(i.to, i.engine.Now()))
		}),
		"startup_p50_s":      quantile(startupTime, 0.5),
		"startup_p90_s":      quantile(startupTime, 0.9),
		"startup_p99_s":      quantile(startupTime, 0.99),
		"startup_bottleneck": func(t *tally, _ *interval) record.Value { return t.startup.bottleneck() },
		"billed_node_hours":  ofCluster(func(i *interval) float64 { return hours(i.usage.machines.measured.Area(i.to)) }),
		"billed_cost":        ofCluster(func(i *interval) float64 { return hours(i.usage.hourlyPrice.measured.Area(i.to)) }),
		"nodes_peak":         ofCluster(func(i *interval) float64 { return i.peak(&i.usage.machines) }),
		"nodes_added":        ofCluster(func(i *interval) float64 { return float64(i.usage.added) }),
		"nodes_removed":      ofCluster(func(i *interval) float64 { return float64(i.usage.removed) }),
		"nodes_used_peak":    ofCluster(func(i *interval) float64 { return i.peak(&i.usage.inUse) }),
		"node_hours":         ofCluster(func(i *interval) float64 { return hours(i.usage.inUse.measured.Area(i.to)) }),
		"cost":               ofCluster(func(i *interval) float64 { return hours(i.usage.price.measured.Area(i.to)) }),
		"cpu_utilization":    utilization(cluster.CPU),
		"memory_utilization": utilization(cluster.Memory),
		"gpu_utilization":    utilization(cluster.GPU),
		"gpu_allocated_pct": ofCluster(func(i *interval) float64 {
			return 100 * i.usage.requested[cluster.GPU].always.Level() / i.usage.allocatable[cluster.GPU].always.Level()
		}),
		"gpu_fragmented_pct": ofCluster(func(i *interval) float64 {
			return 100 * i.unusableGPU / i.usage.allocatable[cluster.GPU].always.Level()
		}),
		"disk_utilization": ofCluster(func(i *interval) float64 {
			return i.usage.used.measured.Area(i.to) / i.usage.capacity.measured.Area(i.to)
		}),
		"disk_stranded_bytes": ofCluster(
			func(i *interval) float64 { return i.usage.withDisks(i.usage.stranded.always.Level()) },
		),
		"disk_stranded_mean_bytes": ofCluster(func(i *interval) float64 {
			return i.usage.withDisks(math.Round(i.usage.stranded.measured.Area(i.to) / float64(i.to-i.window.From)))
		}),
		"largest_volume_bytes": ofCluster(func(i *interval) float64 { return i.usage.withDisks(i.usage.largestVolume()) }),
		"volumes_provisioned":  count(volumesProvisioned),
		"provision_failures":   count(provisionFailures),
		"jobs_created":         count(jobsCreated),
		"jobs_completed":       count(jobsCompleted),
		"jobs_failed":          count(jobsFailed),
		"jobs_deleted":         count(jobsDeleted),
		"jobs_evicted":         count(jobsEvicted),
		"job_wait_mean_s":      mean(jobWait),
		"job_wait_p50_s":       quantile(jobWait, 0.5),
		"job_wait_p99_s":       quantile(jobWait, 0.99),
		"job_time_mean_s":      mean(jobTime),
		"job_time_p99_s":       quantile(jobTime, 0.99),
		"job_slowdown_mean":    ofTally(func(t *tally, _ *interval) float64 { return t.jobs.meanSlowdown() }),
		"makespan_s":           ofTally(func(t *tally, _ *interval) float64 { return t.jobs.makespan() }),
		"work_lost_s":          ofTally(func(t *tally, _ *interval) float64 { return t.workLost }),
		"job_time_p50_s":       quantile(jobTime, 0.5),
		"job_time_max_s":       quantile(jobTime, 1),
		"ttl_lag_p50_s":        quantile(ttlLag, 0.5),
		"ttl_lag_max_s":        quantile(ttlLag, 1),
		"cleanup_mean_s": ofTally(func(t *tally, _ *interval) float64 {
			return floats.Sum(t.cleanup.Wait[:]) / 1e9 / float64(t.count[cleanups])
		}),
		"cleanup_bottleneck": func(t *tally, _ *interval) record.Value { return t.cleanup.bottleneck() },
		"api_calls_per_s": ofCluster(func(i *interval) float64 {
			mean, _ := i.CallRates(i.to)
			return mean
		}),
		"api_calls_peak_per_s": ofCluster(func(i *interval) float64 {
			_, peak := i.CallRates(i.to)
			return peak
		}),
		"objects_peak": ofCluster(func(i *interval) float64 { return i.peak(&i.stored.objects) }),
	}
}

// MetricsUntil computes a finished run's metrics, as if its last state had held until end.
func (r *Recorder) MetricsUntil(end engine.Time) record.Metrics {
	in := &interval{Recorder: r, to: r.measuredUntil(end)}
	own := formulas()
	var metrics record.Metrics
	for _, m := range r.Metrics {
		metric := record.Metric{Name: m.FullName}
		if formula := own[m.Name]; formula != nil {
			metric.Value = formula(r.tallyOf(m), in)
		} else if brought := r.Actors.Formula(m.Name); brought != nil {
			metric.Value = number(brought(coveredBy(m), in.to))
		}
		metrics = append(metrics, metric)
	}
	return metrics
}

func (r *Recorder) tallyOf(m catalog.Named) *tally {
	if m.Workload == catalog.Overall {
		return &r.all
	}
	return &r.workloads[m.Workload]
}

func coveredBy(m catalog.Named) func(*workload.Workload) bool {
	return func(w *workload.Workload) bool {
		return m.Workload == catalog.Overall || m.Workload == int(w.ID) || m.Workload == int(w.Reported().ID)
	}
}

// number rounds a fraction to nine decimals, so that sums taken in a different order compare equal.
func number(x float64) record.Value {
	if x != math.Trunc(x) {
		x = math.Round(x*1e9) / 1e9
	}
	return record.Number(x)
}
