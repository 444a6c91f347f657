package plots

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ksim/ksim/sim/record"
)

// madeUp builds a result whose columns are functions of time in seconds.
func madeUp(name string, step time.Duration, rows int, columns ...column) *record.Result {
	end := record.Time(step * time.Duration(rows))
	r := &record.Result{Scenario: name, End: end, To: end, Timeline: record.Timeline{Step: step}}
	r.Limits = []record.Limit{{Name: record.SchedulerLimit, QPS: 50, Burst: 100}}
	for _, c := range columns {
		values := make([]float64, rows)
		for i := range values {
			values[i] = c.at(float64(i) * step.Seconds())
		}
		r.Timeline.Series = append(r.Timeline.Series, record.Series{Name: c.name, Values: values})
	}
	return r
}

type column struct {
	name record.Column
	at   func(t float64) float64
}

func during(from, to, value float64) func(float64) float64 {
	return func(t float64) float64 {
		if t >= from && t < to {
			return value
		}
		return 0
	}
}

func always(value float64) func(float64) float64 { return during(0, math.Inf(1), value) }

func startupRun(name string, pods, unstarted int, quantile func(float64) float64) record.Latency {
	l := record.Latency{Workload: name, Pods: pods, Unstarted: unstarted}
	for i := 1.0; i <= 200; i++ {
		l.Curve = append(l.Curve, record.LatencyPoint{Seconds: quantile(i / 200), Share: i / 200 * float64(pods-unstarted) / float64(pods)})
	}
	return l
}

func withPercentiles(r *record.Result, p50, p90, p99 float64) *record.Result {
	r.Metrics = record.Metrics{
		{Name: "startup_p50_s", Value: record.Number(p50)},
		{Name: "startup_p90_s", Value: record.Number(p90)},
		{Name: "startup_p99_s", Value: record.Number(p99)},
	}
	return r
}

// burstRun submits 2,000 pods at once to a scheduler that binds 50 a second.
func burstRun() *record.Result {
	binds := func(t float64) float64 { return during(0, 0.1, 1000)(t) + during(0, 38, 50)(t) }
	r := madeUp("burst", 20*time.Millisecond, 2000,
		column{record.SubmitRate, during(0, 0.01, 100_000)},
		column{record.BindRate, binds},
		column{record.Calls(record.SchedulerLimit), binds},
		column{record.StartRate, func(t float64) float64 { return binds(t - 1.5) }},
		column{record.FinishRate, always(0)},
		column{record.Waiting(record.CauseSchedulerQPS), func(t float64) float64 { return max(1900-50*t, 0) }},
		column{record.Waiting(record.CauseKubelet), during(0, 39.5, 75)},
		column{record.Waiting(record.CauseConstraints), always(0)},
		column{record.CPUUtilization, func(t float64) float64 { return t / 50 }},
		column{record.MemoryUtilization, func(t float64) float64 { return t / 90 }},
		column{record.GPUUtilization, always(math.NaN())},
		column{record.NodesInUse, always(100)},
	)
	r.Causes = []record.CauseWait{
		{Flow: record.FlowStartup, Cause: record.CauseKubelet, Share: 0.077},
		{Flow: record.FlowStartup, Cause: record.CauseSchedulerQPS, Share: 0.923},
		{Flow: "cleanup", Cause: record.CauseTTLController, Share: 1},
	}
	quantile := func(q float64) float64 { return 1.5 + max(40*q-2, 0) }
	r.Startup = []record.Latency{startupRun("", 2000, 0, quantile), startupRun("only", 2000, 0, quantile)}
	r.Startup[0].StageSeconds = [record.NumStages]float64{record.StageQueue: 0.9, record.StageThrottle: 17.1, record.StageBind: 0.005, record.StageKubelet: 1.5}
	return withPercentiles(r, 19.5, 35.5, 39.1)
}

// busyRun lasts for days, with noise, every cause and many workloads.
func busyRun() *record.Result {
	random := rand.New(rand.NewPCG(1, 2))
	wave := func(mean, phase float64) func(float64) float64 {
		return func(t float64) float64 { return mean * (0.8 + 0.5*math.Sin(t/13751+phase) + 0.4*random.Float64()) }
	}
	columns := []column{
		{record.SubmitRate, wave(0.5, 0)}, {record.BindRate, wave(0.5, 0)}, {record.StartRate, wave(0.5, 0)},
		{record.FinishRate, wave(0.5, -1)}, {record.Calls(record.SchedulerLimit), wave(0.9, 0)},
		{record.CPUUtilization, wave(0.5, 0)}, {record.MemoryUtilization, wave(0.3, 0)},
		{record.GPUUtilization, wave(0.58, 1)}, {record.NodesInUse, wave(1200, 0)},
	}
	var causes []record.CauseWait
	for cause := range record.NumStartupCauses {
		columns = append(columns, column{record.Waiting(cause), wave(float64(cause)+4, float64(cause)/3)})
		causes = append(causes, record.CauseWait{Flow: record.FlowStartup, Cause: cause, Share: (float64(cause) + 4) / 114})
	}
	r := madeUp("busy", 2*time.Minute, 2000, columns...)
	r.Causes, r.From, r.To = causes, record.Time(6*time.Hour), record.Time(60*time.Hour)
	r.Startup = []record.Latency{startupRun("", 36_000, 1200, func(q float64) float64 { return 0.05 * math.Pow(1e6, q*q) })}
	r.Startup[0].StageSeconds = [record.NumStages]float64{0.01, 40, 2100, 0.002, 300, 12, 0.005, 2}
	for i := 1; i <= 8; i++ {
		quantile := func(q float64) float64 { return 0.05 * math.Pow(1e6, math.Pow(q, float64(i)/2)) }
		r.Startup = append(r.Startup, startupRun(fmt.Sprint("team-", i), 1000*i, 1200*(i/8), quantile))
	}
	return withPercentiles(r, 1.58, 3620, math.NaN())
}

// longTailRun binds at the limit for 40 s, and then runs its pods for an hour.
func longTailRun() *record.Result {
	return madeUp("long-tail", 2*time.Second, 1820,
		column{record.SubmitRate, during(0, 2, 1000)},
		column{record.BindRate, during(0, 40, 50)},
		column{record.StartRate, during(2, 42, 50)},
		column{record.FinishRate, during(3600, 3640, 50)},
		column{record.CPUUtilization, during(0, 3620, 0.012)},
		column{record.NodesInUse, during(0, 3620, 3)},
	)
}

// jobsRun clears a backlog of 500 Jobs at 10 a second, among 50 events.
func jobsRun() *record.Result {
	left := func(t float64) float64 { return max(500-10*t, 0) }
	r := madeUp("jobs", 100*time.Millisecond, 1000,
		column{record.JobsRetained, left}, column{record.JobsExpired, left}, column{record.JobsDeleting, during(0, 50, 1)},
		column{record.PodsRetained, left}, column{record.PodsRunning, always(7)},
		column{record.Calls("ttl"), during(0, 50, 20)}, column{record.Calls("gc"), during(0, 50, 70)},
	)
	r.Limits = append(r.Limits, record.Limit{Name: "ttl", QPS: 20, Burst: 30}, record.Limit{Name: "gc", QPS: 5000, Burst: 5000})
	r.Metrics = record.Metrics{{Name: "jobs_created", Value: record.Number(500)}}
	r.Causes = []record.CauseWait{
		{Flow: record.FlowStartup, Cause: record.CauseKubelet, Share: 1},
		{Flow: record.FlowCleanup, Cause: record.CauseTTLController, Share: 0.98},
		{Flow: record.FlowCleanup, Cause: record.CauseGarbageCollector, Share: 0.02},
	}
	r.JobWaits = record.JobWaits{Jobs: 500, Unstarted: 20, Curve: startupRun("", 500, 20, func(q float64) float64 { return 200 * q }).Curve}
	r.Queues = []record.Queue{
		{Name: "a", Jobs: 20, WaitMean: math.NaN()}, {Name: "b", Jobs: 480, Started: 480, WaitMean: 120}, {Name: "idle", WaitMean: math.NaN()},
	}
	for i := range 48 {
		r.Events = append(r.Events, record.Event{At: record.Time(i) * record.Time(time.Second), Until: record.Never, Label: fmt.Sprint("drain worker-", i)})
	}
	r.Events = append(r.Events,
		record.Event{At: record.Time(65 * time.Second), Until: record.Time(75 * time.Second), Label: "api_errors"},
		record.Event{At: r.End, Until: 2 * r.End, Label: "cordon <b>"})
	return r
}

func oddlyNamedRun() *record.Result {
	r := burstRun()
	r.Scenario = "<b>&\"\x00\n\xff 日本 " + strings.Repeat("long", 5000)
	for i, name := range []string{`</text><script>&"`, "tab\there\u202e\ufffe", "🚀 $x^2$ %d", strings.Repeat("W", 500) + "-end"} {
		r.Startup = append(r.Startup, startupRun(name, 100, 10*i, func(q float64) float64 { return q * float64(i) * 9 }))
	}
	return r
}

// flatRun has one value in every place that takes a number.
func flatRun(rows int, value float64) *record.Result {
	var columns []column
	for _, s := range busyRun().Timeline.Series {
		columns = append(columns, column{s.Name, always(value)})
	}
	r := madeUp("flat", time.Millisecond, rows, columns...)
	r.Limits[0].QPS = value
	r.Causes = []record.CauseWait{{Flow: record.FlowStartup, Share: value}}
	r.Startup = []record.Latency{{Pods: 1, Curve: []record.LatencyPoint{{Seconds: value, Share: 1}}, StageSeconds: [record.NumStages]float64{value}}}
	return withPercentiles(r, value, value, value)
}

func shapes() map[string]*record.Result {
	return map[string]*record.Result{
		"burst": burstRun(), "busy": busyRun(), "names": oddlyNamedRun(), "empty": {}, "long-tail": longTailRun(), "jobs": jobsRun(),
		"one-row": flatRun(1, 1), "zeros": flatRun(500, 0), "nan": flatRun(500, math.NaN()), "infinite": flatRun(500, math.Inf(1)),
	}
}
