package sim_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
)

// faulty has every part, and panics in the method that it is named after.
type faulty string

func (f faulty) in(method string) int {
	if string(f) == method {
		panic("boom")
	}
	return 0
}

func (f faulty) Reasons() []plugins.Reason                                { f.in("Reasons"); return nil }
func (f faulty) Filter(*plugins.Pod, []cluster.NodeID, []plugins.Verdict) { f.in("Filter") }
func (f faulty) FilterInputs(*plugins.Pod) plugins.Inputs {
	return plugins.Inputs(f.in("FilterInputs"))
}
func (f faulty) Score(*plugins.Pod, []cluster.NodeID, []int64) { f.in("Score") }
func (f faulty) ScoreInputs(*plugins.Pod) plugins.Inputs       { return plugins.Inputs(f.in("ScoreInputs")) }
func (f faulty) PickDevice(*plugins.Pod, cluster.NodeID) int   { return f.in("PickDevice") }
func (f faulty) Track(*plugins.Pod, cluster.NodeID, int)       { f.in("Track") }
func (f faulty) Group(*plugins.Pod) plugins.GroupID            { return plugins.GroupID(f.in("Group") + 1) }
func (f faulty) PermitReason(*plugins.Pod) string              { f.in("PermitReason"); return "" }
func (f faulty) Rank(plugins.PodInfo) int64                    { return int64(f.in("Rank")) }
func (f faulty) Protects(*plugins.Pod, plugins.PodInfo) time.Duration {
	return time.Duration(f.in("Protects"))
}
func (f faulty) Cost(*plugins.Pod, []plugins.PodInfo) int64 { return int64(f.in("Cost")) }
func (f faulty) Period() time.Duration                      { f.in("Period"); return time.Second }
func (f faulty) Reschedule(plugins.Pass) bool               { return f.in("Reschedule") > 0 }

func (f faulty) Permit(*plugins.Pod) time.Duration {
	if f == "PermitReason" {
		return time.Second
	}
	return time.Duration(f.in("Permit"))
}

func TestAPanicNamesThePluginThePodAndTheSeed(t *testing.T) {
	const toml = `
seed = 7
scheduler.plugins = ["Mine"]
nodes.n = { count = 2, cpu = 1, memory = "1Gi", gpus = 1 }
workloads.low = { count = 2, cpu = 1, gpu = 0.5 }
workloads.high = { cpu = 1, priority = 1, start = "1m" }
`
	const low, high = " on the pod default/low-0", " on the pod default/high-0"
	for method, pod := range map[string]string{
		"its factory": "", "Reasons": "", "Period": "", "Reschedule": "",
		"Filter": low, "FilterInputs": low, "Score": low, "ScoreInputs": low, "PickDevice": low, "Track": low,
		"Group": low, "Permit": low, "PermitReason": low, "Rank": low, "Protects": high, "Cost": high,
	} {
		in := simtest.Load(t, toml)
		in.Plugins = plugins.Registry{"Mine": func(plugins.Env) (plugins.Plugin, error) {
			f := faulty(method)
			f.in("its factory")
			return plugins.Plugin{Filter: f, Scorer: f, Tracker: f, Permit: f, Ranker: f, Preemptor: f, Rescheduler: f}, nil
		}}
		_, err := sim.Run(t.Context(), in, record.Sink{})
		want := `^plugin Mine panicked in ` + method + pod + `, at \S+ with seed 7: boom\n  \S+faulty.in \(\S+plugins_test.go:\d+\)\n`
		if err == nil || !regexp.MustCompile(want).MatchString(err.Error()) {
			t.Errorf("the error is %v, want %s", err, want)
		}
	}
}

// counting counts the pods that arrive in the queue, and its own instances.
type counting struct{ queued, instances *float64 }

func (c counting) Rank(pod plugins.PodInfo) int64 {
	if pod.Age < time.Second {
		*c.queued++
	}
	return 0
}

func TestAMetricOutlivesRenewalsAndLeavesOutTheAutoscaler(t *testing.T) {
	const toml = `
scheduler.plugins = ["Mine"]
nodes.n = { count = 0, max = 5, cpu = 1, memory = "4Gi", price = 1 }
workloads.p = { count = 3, cpu = "600m" }
expect = ["pods_started == 3", "plugins.Mine.queued == 3"]
`
	for kind, isRenewed := range map[string]bool{"cluster-autoscaler": false, "karpenter": true} {
		in := simtest.Load(t, toml, "autoscaler.kind="+kind)
		in.Plugins = plugins.Registry{"Mine": func(env plugins.Env) (plugins.Plugin, error) {
			c := counting{env.Metric("queued", record.Neither), env.Metric("instances", record.Neither)}
			*c.instances++
			return plugins.Plugin{Ranker: c}, nil
		}}
		if got := simtest.RunInput(t, in).Number("plugins.Mine.instances"); got > 1 != isRenewed {
			t.Errorf("with %s, %v instances were counted", kind, got)
		}
	}
}

func TestAMetricNeedsAPlainName(t *testing.T) {
	in := simtest.Load(t, simtest.FourCores, `scheduler.plugins=["Mine"]`)
	in.Plugins = plugins.Registry{"Mine": func(env plugins.Env) (plugins.Plugin, error) {
		env.Metric("my metric", record.Lower)
		return plugins.Plugin{}, nil
	}}
	if _, err := sim.Validate(in); err == nil || !strings.Contains(err.Error(), `"my metric" needs a name of a-z`) {
		t.Errorf("the error is %v", err)
	}
}

type admitAll struct{ admitted *float64 }

func (a admitAll) Admit(round plugins.Round) {
	for _, job := range round.Arrived() {
		round.Admit(job)
		*a.admitted++
	}
}

func TestAnAdmissionPolicyAddsAMetric(t *testing.T) {
	in := simtest.Load(t, simtest.FourCores, "admission.policy=Mine", "workloads.p.kind=job", "workloads.p.duration=1s",
		simtest.Expecting("plugins.Mine.admitted == 1"))
	in.Plugins = plugins.Registry{"Mine": func(env plugins.Env) (plugins.Plugin, error) {
		return plugins.Plugin{Admission: admitAll{env.Metric("admitted", record.Higher)}}, nil
	}}
	simtest.RunInput(t, in)
}
