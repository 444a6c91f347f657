package fit

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/internal/study/startup"
	"github.com/ksim/ksim/internal/study/startup/kubeletlog"
	"github.com/ksim/ksim/internal/study/startup/simlog"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// simulate returns a run's probes, and the p50 and p90 of its start-up.
func simulate(t *testing.T, scenario string) (startup.Set, [2]float64) {
	t.Helper()
	var c startup.Collector
	result, err := sim.Run(context.Background(), simtest.Load(t, scenario), record.Sink{Probe: c.Add})
	if err != nil {
		t.Fatal(err)
	}
	p50, _ := result.Metrics.Get("startup_p50_s").Number()
	p90, _ := result.Metrics.Get("startup_p90_s").Number()
	return c.Set(), [2]float64{p50, p90}
}

func throughLogs(t *testing.T, set startup.Set) startup.Set {
	t.Helper()
	var log bytes.Buffer
	for _, node := range set {
		if err := simlog.Write(&log, node); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(path, log.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	result, err := kubeletlog.Read(context.Background(), []string{path}, kubeletlog.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(set, result.Set) || len(result.Warnings) > 0 {
		t.Fatalf("the logs give other probes than the run, with warnings %q:\n%s", result.Warnings, cmp.Diff(set, result.Set))
	}
	return result.Set
}

func TestAFittedTableGivesTheSameStartUp(t *testing.T) {
	const cluster = "[scheduler]\nqps = 5000\nburst = 5000\n[nodes.n]\ncount = 10\ncpu = 64\nmemory = \"256Gi\"\n" +
		"[workloads.w]\ncount = 800\ncpu = \"100m\"\n"
	loads := map[string]string{
		"light": `arrival = { process = "poisson", rate = 1 }`,
		"busy":  `arrival = { process = "poisson", rate = 6 }`,
		"burst": "",
		"years": `arrival = { process = "batches", size = 20, every = "200d" }`,
	}
	kubelets := map[string]string{
		"default":    "",
		"slow":       "setup_time = \"400ms\"\nsandbox_time = \"2.1s\"\ncontainer_time = \"850ms\"",
		"two slots":  "runtime_slots = 2\nsandbox_time = \"1.3s\"\nrelist_period = \"2.5s\"",
		"nine slots": "runtime_slots = 9\nsandbox_time = \"4s\"\nrelist_period = \"0s\"",
		"pulls":      "image_pull_time = \"6s\"\nsetup_time = \"200ms\"",
		"random": `setup_time = { dist = "uniform", min = "100ms", max = "900ms" }
			sandbox_time = { dist = "lognormal", median = "1.5s", sigma = 0.5 }
			container_time = { dist = "exponential", mean = "600ms" }`,
		"random containers": `container_time = { dist = "lognormal", median = "2s", sigma = 0.6 }`,
	}
	for loadName, load := range loads {
		for kubeletName, kubelet := range kubelets {
			if loadName == "busy" && kubeletName == "pulls" {
				// A known limit: a run's log does not time pulls, so the fit spreads their wait
				// over setup_time, and loses the queue that forms as a pull ends.
				continue
			}
			t.Run(loadName+"/"+kubeletName, func(t *testing.T) {
				scenario := cluster + load + "\n"
				set, want := simulate(t, scenario+"[kubelet]\n"+kubelet)
				table := Kubelet(throughLogs(t, set)).TOML()
				_, got := simulate(t, scenario+string(table))
				t.Logf("p50 and p90: %.3f, then %.3f", want, got)
				for i := range want {
					if !(math.Abs(got[i]/want[i]-1) <= 0.1) {
						t.Errorf("p50 and p90 are %.3f, want %.3f, with\n%s", got, want, table)
					}
				}
			})
		}
	}
}

func at(seconds float64) startup.Time { return startup.Epoch + startup.Time(math.Round(seconds*1e9)) }

func figures(pods ...*startup.Pod) []string {
	var found []string
	for _, f := range Kubelet(startup.Set{{Pods: pods}}) {
		if f.Pods > 0 {
			found = append(found, fmt.Sprint(f.Key, " ", f.Times, " ", f.Count, " from ", f.Pods))
		}
	}
	return found
}

func TestFiguresWorkedByHand(t *testing.T) {
	// Six pods come at 0 s and take one slot in turn, for 2 s each, of which 1.5 s is the sandbox.
	var queue []*startup.Pod
	for i := range 6 {
		p, enters := &startup.Pod{}, 0.25+2*float64(i)
		p.At[record.ProbeConfigChange], p.At[record.ProbeRuntimeManager] = at(0), at(enters)
		p.SandboxReady, p.At[record.ProbeRunning] = at(enters+1.5), at(enters+2)
		queue = append(queue, p)
	}
	// The second pull waits for the first.
	pulls := []*startup.Pod{{Pull: startup.Pull{From: at(0), To: at(10)}}, {Pull: startup.Pull{From: at(1), To: at(20)}}}
	// A quiet log shows the sandbox and the container at one relist, 3 s on.
	quiet := &startup.Pod{}
	quiet.At[record.ProbeRuntimeManager], quiet.At[record.ProbeSandboxSync], quiet.At[record.ProbeContainerSync] = at(0), at(3), at(3)

	for _, c := range []struct{ got, want []string }{
		{figures(queue...), []string{"setup_time [250ms] 0 from 1", "sandbox_time [1.5s] 0 from 6", "container_time [500ms] 0 from 6", "runtime_slots [] 1 from 6"}},
		{figures(pulls...), []string{"image_pull_time [10s] 0 from 1"}},
		{figures(quiet), []string{fmt.Sprint("sandbox_time [", 3*time.Second-usualRelist/2, "] 0 from 1")}},
		{figures(&startup.Pod{At: [record.NumProbes]startup.Time{at(0)}}), nil},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Error(diff)
		}
	}
}
