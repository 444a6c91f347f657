package scheduler_test

import (
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

const ms = time.Millisecond

// run puts workloads on one node, in a cluster whose only delays are those in sets.
func run(t *testing.T, workloads string, sets ...string) *simtest.Outcome {
	t.Helper()
	return simtest.Run(t, simtest.Instant+"[nodes.n]\ncpu = 4\nmemory = \"8Gi\"\n[workloads]\n"+workloads, sets...)
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantBound(t *testing.T, o *simtest.Outcome, pod string, at time.Duration, attempts int) {
	t.Helper()
	want(t, pod+" is bound at", time.Duration(o.Pod(pod).Bound), at)
	want(t, pod+"'s attempts", o.Pod(pod).Attempts, attempts)
}

func tokensSpent(o *simtest.Outcome) float64 {
	return math.Round(floats.Sum(o.Timeline.Values(record.Calls(record.SchedulerLimit))) * o.Timeline.Step.Seconds())
}

func TestPodsGoByPriorityAndThenByArrival(t *testing.T) {
	o := run(t, `
		least = { priority = -5 }
		low = { count = 2 }
		high = { count = 2, priority = 10 }
		late = { start = "2500ms", priority = 5 }`, "scheduler.decision_time.base=1s")
	// late arrives during the decision on low-0, and overtakes the rest.
	for i, pod := range []string{"high-0", "high-1", "low-0", "late-0", "low-1", "least-0"} {
		wantBound(t, o, pod, time.Duration(i+1)*time.Second, 1)
	}
}

func TestTheLoopRunsAheadOfItsBindings(t *testing.T) {
	o := run(t, `p = { count = 4 }`, "scheduler.decision_time.base=1ms", "scheduler.qps=10", "scheduler.burst=2")
	// The first token goes at 1 ms, so the third and fourth come 100 and 200 ms after that.
	wantBound(t, o, "p-1", 2*ms, 1)
	wantBound(t, o, "p-2", 101*ms, 1)
	want(t, "p-3's stages", o.Pod("p-3").Waits, [record.NumStages]time.Duration{record.StageQueue: 3 * ms, record.StageDecide: ms, record.StageThrottle: 197 * ms})
}

func TestAnAssumedPodHoldsItsRoomBeforeItIsBound(t *testing.T) {
	o := run(t, `p = { count = 3, cpu = 2 }`, "api.latency=1s")
	want(t, "pods bound", o.Number("pods_bound"), 2)
	want(t, "pods failed", o.Number("pods_failed"), 0)
}

func TestAPatchHoldsUpTheLoopUntilItsTokenAndItsAnswer(t *testing.T) {
	o := run(t, "misfit = { count = 3, cpu = 8 }\np = {}", "scheduler.qps=1", "scheduler.burst=1", "api.latency=100ms")
	// The patches get their tokens at 0, 1 and 2 s. So p leaves the queue at 2.1 s, and gets its own at 3 s.
	wantBound(t, o, "p-0", 3100*ms, 1)
	p := o.Pod("p-0")
	want(t, "in the queue", p.Waits[record.StageQueue], 2100*ms)
	want(t, "waiting for tokens", p.Causes[record.CauseSchedulerQPS], 2700*ms)
	want(t, "waiting for three patches, its binding and its status's two calls", p.Causes[record.CauseAPILatency], 600*ms)
}

func TestOnlyAChangedMessageIsPatched(t *testing.T) {
	const workloads = `
		misfit = { cpu = 8, memory = "6Gi" }
		short = { count = 3, start = "10s", arrival = { process = "constant", rate = 0.1 }, duration = "1s" }
		other = { start = "15s", memory = "1Gi" }`
	o := run(t, workloads)
	want(t, "attempts, one at first and one after each short pod", o.Pod("misfit-0").Attempts, 4)
	want(t, "tokens for 4 bindings and a patch", tokensSpent(o), 5)
	o = run(t, workloads, "workloads.other.memory=4Gi")
	want(t, "tokens when memory runs short too", tokensSpent(o), 6)
}

func TestAMisfitBlocksNobody(t *testing.T) {
	o := run(t, "misfit = { cpu = 8, priority = 100 }\np = { cpu = 4 }")
	wantBound(t, o, "p-0", 0, 1)
	want(t, "the reason", o.Pod("misfit-0").Reason, "0/1 nodes are available: 1 Insufficient cpu")
	want(t, "the phase", o.Pod("misfit-0").Phase, record.PhasePending)
}

func TestAPodThatLeavesWakesOnlyThoseThatLackRoom(t *testing.T) {
	o := run(t, `
		p = { count = 2, cpu = 4, duration = "10s" }
		picky = { cpu = 4, spec.nodeSelector.pool = "none" }`)
	wantBound(t, o, "p-1", 10*time.Second, 2)
	want(t, "p-1's reason", o.Pod("p-1").Reason, "")
	want(t, "p-1's stage", o.Pod("p-1").Waits[record.StageUnschedulable], 10*time.Second)
	want(t, "p-1's cause", o.Pod("p-1").Causes[record.CauseNodeCapacity], 10*time.Second)
	want(t, "picky's attempts", o.Pod("picky-0").Attempts, 1)
	want(t, "picky's cause, up to the end of the run", o.Pod("picky-0").Causes[record.CauseConstraints], 20*time.Second)
}

func TestBackoffDoublesAndHoldsOnlyWhileTheLoopIsBusy(t *testing.T) {
	const workloads = `
		a = { priority = 2, cpu = 2, duration = "250ms" }
		b = { priority = 2, cpu = 2, duration = "2350ms" }
		p = { priority = 1, cpu = 4 }
		filler = { count = 80 }`
	// p fails at 0.3 s, and a leaves at 0.35 s. One second of backoff ends at 1.3 s, so p goes again at 2 s.
	// It fails at 2.1 s, and b leaves at 2.55 s. Two seconds end at 4.1 s, so p goes again at 5 s.
	o := run(t, workloads, "scheduler.decision_time.base=100ms")
	wantBound(t, o, "p-0", 5100*ms, 3)
	want(t, "the wait from its first decision to its last", o.Pod("p-0").Causes[record.CauseNodeCapacity], 4800*ms)

	o = run(t, workloads, "scheduler.decision_time.base=100ms", "workloads.filler.count=0")
	wantBound(t, o, "p-0", 2650*ms, 3)
}

func TestRoomThatFreesDuringADecisionIsNotMissed(t *testing.T) {
	o := run(t, `p = { count = 2, cpu = 4, duration = "500ms" }`, "scheduler.decision_time.base=1s")
	// p-0 leaves at 1.5 s, halfway through the decision that fails p-1.
	wantBound(t, o, "p-1", 3*time.Second, 2)
}

func TestParkedPodsAreSweptOnlyIfTheCacheHasChanged(t *testing.T) {
	const workloads = `
		misfit = { cpu = 8, start = "20s" }
		change = { count = 2, start = "100s", arrival = { process = "batches", size = 1, every = "900s" } }`
	// The first sweep that finds the pod 5 minutes old is at 330 s. Those at 660 and 990 s are
	// skipped. The change at 1,000 s brings back the one at 1,320 s.
	for until, attempts := range map[string]int{"330s": 1, "331s": 2, "1320s": 2, "1321s": 3, "3650d": 3} {
		want(t, "attempts until "+until, run(t, workloads, "until="+until).Pod("misfit-0").Attempts, attempts)
	}
}

func TestTheFinalReasonDescribesTheFinalState(t *testing.T) {
	o := run(t, `
		misfit = { cpu = 8, memory = "6Gi" }
		hog = { start = "10s", memory = "4Gi" }`)
	want(t, "the reason", o.Pod("misfit-0").Reason, "0/1 nodes are available: 1 Insufficient cpu, 1 Insufficient memory")
	want(t, "the end of the run", o.Number("sim_seconds"), 10)
}

func TestStrategies(t *testing.T) {
	for strategy, nodes := range map[string]float64{"spreadout": 8, "binpack": 2} {
		o := run(t, `p = { count = 8, cpu = 1, memory = "1Gi", duration = "1h" }`, "nodes.n.count=10", "scheduler.strategy="+strategy)
		want(t, "nodes under "+strategy, o.Number("nodes_used_peak"), nodes)
	}
}
