// Package metrics watches a run from outside, and turns what happens into rows and figures.
package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ksim/ksim/internal/catalog"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/actor"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// Config says what to record.
type Config struct {
	// Workloads is indexed by cluster.WorkloadID.
	Workloads []*workload.Workload
	// Admission is nil if the run has none.
	Admission *workload.Admission
	// Metrics lists those to compute.
	Metrics []catalog.Named
	// Actors may bring metrics, tables and warnings of their own.
	Actors *actor.List
	// Latency and WatchDelay are the API's means, from which an idle cluster's clean-up follows.
	Latency, WatchDelay time.Duration
	// SmallestWithVolume is the least that a pod with a volume asks for.
	SmallestWithVolume cluster.Compute
	// Shapes lists the sizes of pod against which free GPU counts as fragmented.
	Shapes func() []plugins.Shape
	// CallRates is that of the API server, which is made later.
	CallRates func(to engine.Time) (mean, peak float64)
	Sink      record.Sink
}

// Recorder is the API server's Auditor.
type Recorder struct {
	Config
	window  timeline.Window
	cutOff  bool
	engine  *engine.Engine
	cluster *state.Cluster
	ledger  *waits.Ledger
	sampler *timeline.Sampler

	jobTracker
	gpuPacking
	stored    stored
	usage     usage
	workloads []tally
	all       tally // their sum, once the run is over
	queues    map[string]*tally
	unstarted map[unstartedGroup]int

	submits, binds, starts, finishes, deletes int64
	running                                   timeline.Gauge
	changes                                   int
	row                                       record.Pod
}

// New returns a recorder, and adds its columns to the timeline.
func New(env apiserver.Env, c *state.Cluster, config Config) *Recorder {
	r := &Recorder{
		Config:    config,
		window:    env.Measured,
		cutOff:    env.CutOff,
		engine:    env.Engine,
		cluster:   c,
		ledger:    env.Waits,
		sampler:   env.Timeline,
		workloads: make([]tally, len(config.Workloads)),
		queues:    map[string]*tally{},
		unstarted: map[unstartedGroup]int{},
	}
	r.sampler.Rate(record.SubmitRate, &r.submits)
	r.sampler.Rate(record.BindRate, &r.binds)
	r.sampler.Rate(record.StartRate, &r.starts)
	r.sampler.Rate(record.FinishRate, &r.finishes)
	r.sampler.Rate(record.DeleteRate, &r.deletes)
	r.sampler.Level(record.PodsRunning, &r.running)
	r.usage.start(env, c, config)
	r.startJobs()
	r.sampler.Level(record.NodesBilled, &r.usage.machines.always)
	r.sampler.Level(record.NodesReady, &r.usage.ready.always)
	r.sampler.Level(record.HourlyCost, &r.usage.hourlyPrice.always)
	r.sampler.Level(record.ObjectsStored, &r.stored.objects.always)
	return r
}

func (r *Recorder) reportProgress() {
	const changesPerReport = 1 << 14
	r.changes++
	if r.changes%changesPerReport == 0 && r.Sink.Progress != nil {
		r.Sink.Progress(record.Progress{Now: record.Time(r.engine.Now()), PodsSubmitted: r.submits, PodsStarted: r.starts})
	}
}

// Finish closes the accounts of everything that is still there. If the run was
// cut off, nothing happened at its last instant.
func (r *Recorder) Finish() record.Result {
	end := r.engine.Now()
	to := r.measuredUntil(end)
	result := record.Result{
		End:      record.Time(end),
		From:     record.Time(r.window.From),
		To:       record.Time(to),
		Timeline: r.sampler.Finish(end, r.cutOff),
		NodeMap:  r.usage.maps.finish(end, r.cutOff),
	}
	if r.usage.bands != nil {
		result.DiskUse = r.usage.bands.finish(end, r.cutOff)
	}
	r.ledger.EndRun()
	r.retireRemainingPods()
	result.Fill = r.finishGPUs()
	r.retireRemainingClaims()
	r.retireRemainingJobs()
	result.NodeResources = r.usage.nodeResources()
	result.Nodes = r.usage.nodeRows(to)
	result.Queues = r.queueRows()
	r.Actors.Tables(&result)
	slices.SortStableFunc(result.Scaling, func(a, b record.Scaling) int { return cmp.Compare(a.At, b.At) })
	r.addUp()
	result.Metrics = r.MetricsUntil(end)
	result.Causes = append(r.all.startup.rows(record.FlowStartup), r.all.cleanup.rows(record.FlowCleanup)...)
	result.Startup = append(result.Startup, r.all.latency(""))
	for _, w := range r.Workloads {
		if w.Total == nil {
			result.Startup = append(result.Startup, r.workloads[w.ID].latency(w.Name))
			result.Holdups = append(result.Holdups, r.workloads[w.ID].startup.holdups(w.Name)...)
		}
	}
	slices.SortStableFunc(result.Holdups, func(a, b record.Holdup) int { return cmp.Compare(b.ExcessSeconds, a.ExcessSeconds) })
	result.JobWaits = r.all.jobWaits()
	result.Unstarted = r.unstartedGroups()
	result.Warnings = slices.Concat(intervalWarnings(&result, r.all.measured), r.etcdWarning(&result),
		r.vanishedWork(), r.Actors.Warnings(&result))
	return result
}

// addUp makes the total of all workloads, and then adds the imported controllers to the import's.
func (r *Recorder) addUp() {
	for i := range r.workloads {
		r.workloads[i].finish()
	}
	r.all = sum(r.workloads)
	if first := slices.IndexFunc(r.Workloads, func(w *workload.Workload) bool { return w.Total != nil }); first >= 0 {
		total := r.Workloads[first].Total.ID
		r.workloads[total] = sum(r.workloads[total:])
	}
}

// nameOf returns the name that the rows of a workload carry.
func (r *Recorder) nameOf(id cluster.WorkloadID) string { return r.Workloads[id].Reported().Name }

func (r *Recorder) unstartedGroups() []record.PodGroup {
	// Pods whose reasons differ only in their own claims are one group, which gives the first as an example.
	merged := map[unstartedGroup]record.PodGroup{}
	for f, pods := range r.unstarted {
		message, _, _ := strings.Cut(f.reason, record.ClaimsFollow)
		key := unstartedGroup{f.workload, message, f.awaitsAdmission}
		group := merged[key]
		merged[key] = record.PodGroup{
			Workload:        f.workload,
			Reason:          min(f.reason, cmp.Or(group.Reason, f.reason)),
			Pods:            group.Pods + pods,
			AwaitsAdmission: f.awaitsAdmission,
		}
	}
	groups := slices.Collect(maps.Values(merged))
	slices.SortFunc(groups, func(a, b record.PodGroup) int {
		return cmp.Or(b.Pods-a.Pods, cmp.Compare(a.Workload, b.Workload), cmp.Compare(a.Reason, b.Reason))
	})
	return groups
}

// measuredUntil returns the end of the measured interval, for a run that lasts until end.
func (r *Recorder) measuredUntil(end engine.Time) engine.Time {
	if r.window.To != engine.Forever {
		return r.window.To
	}
	return max(end, r.window.From)
}

// failOn stops the run if a row could not be written.
func (r *Recorder) failOn(err error) {
	if err != nil {
		r.engine.Fail(err)
	}
}

// inOrder lists a table's objects from the oldest.
func inOrder[T any](table *state.Table[T], uid func(*T) cluster.UID) []state.Ref[T] {
	refs := table.Select(func(*T) bool { return true })
	slices.SortFunc(refs, func(a, b state.Ref[T]) int { return cmp.Compare(uid(table.Get(a)), uid(table.Get(b))) })
	return refs
}
