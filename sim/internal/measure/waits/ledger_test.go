package waits_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/catalog/causes"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/measure/timeline"
	"github.com/ksim/ksim/sim/internal/measure/waits"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/record"
)

const second = time.Second

type (
	byStage = [record.NumStages]time.Duration
	byCause = [record.NumStartupCauses]time.Duration
	sums    = [record.NumCauses]float64
)

// fixture is a ledger on a clock, with a timeline in steps of a second.
type fixture struct {
	*waits.Ledger
	t       *testing.T
	engine  *engine.Engine
	sampler *timeline.Sampler
	pods    state.Table[state.Pod]
	totals  waits.Totals
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, engine: engine.New()}
	f.sampler = timeline.New(f.engine, 100)
	f.sampler.FixStep(second)
	f.Ledger = waits.New(f.engine, f.sampler, new(state.Columns[state.Pod]))
	return f
}

// open starts the account of a measured pod that is wanted from now on.
func (f *fixture) open() state.PodRef {
	pod, _ := f.pods.Add()
	f.Open(pod, 0, f.engine.Now(), &f.totals)
	return pod
}

// at moves the clock on to a number of seconds from the start.
func (f *fixture) at(seconds float64) {
	wait := engine.Seconds(seconds) - time.Duration(f.engine.Now())
	engine.NewAction(f.engine, func(struct{}) {}).After(wait, struct{}{})
	if err := f.engine.Run(f.t.Context(), engine.Forever); err != nil {
		f.t.Fatal(err)
	}
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// The pod is wanted at 1 s, which is heard at 2 s. Its controller holds it up for 3 s and the call takes 1 s.
// Its kubelet then takes 7 s, of which an idle one needs 2.
func TestEachWaitHasOneStageAndOneCause(t *testing.T) {
	f := newFixture(t)
	pod, _ := f.pods.Add()
	f.at(2)
	f.Open(pod, 0, engine.Time(second), &f.totals)
	f.Wait(pod, record.StageCreate, record.CauseJobController)
	f.at(5)
	f.Work(pod, record.StageBind, record.CauseAPILatency)
	f.at(6)
	f.WaitBeyond(pod, record.StageKubelet, record.CauseKubelet, 2*second)
	f.at(13)
	a := f.Close(pod)

	want(t, "stages", a.Stages, byStage{
		record.StageCreate: 4 * second, record.StageBind: second, record.StageKubelet: 7 * second,
	})
	want(t, "causes", a.Causes, byCause{
		record.CauseAPILatency: 2 * second, record.CauseJobController: 3 * second, record.CauseKubelet: 7 * second,
	})
	want(t, "the last cause", a.LastCause(), record.CauseKubelet)
	want(t, "totals", f.totals, waits.Totals{
		Wait:   sums{record.CauseAPILatency: 2e9, record.CauseJobController: 3e9, record.CauseKubelet: 7e9},
		Excess: sums{record.CauseJobController: 3e9, record.CauseKubelet: 5e9},
	})
}

func TestAWaitShorterThanUsualHasNoExcess(t *testing.T) {
	f := newFixture(t)
	pod := f.open()
	f.WaitBeyond(pod, record.StageKubelet, record.CauseKubelet, 2*second)
	f.at(1)
	f.Close(pod)
	want(t, "totals", f.totals, waits.Totals{Wait: sums{record.CauseKubelet: 1e9}})
}

// The loop decides until 2 s, waits for a token until 5 s, and then decides again.
// One pod is queued from 0 to 4 s, and another from 3 to 6.5 s.
func TestQueuedPodsWaitForWhatTheLoopWaitsFor(t *testing.T) {
	f := newFixture(t)
	early := f.open()
	f.Queue(early)
	f.at(2)
	f.LoopWaitsFor(record.CauseSchedulerQPS)
	f.at(3)
	late := f.open()
	f.Queue(late)
	f.at(4)
	f.Close(early)
	f.at(5)
	f.LoopWaitsFor(record.CauseSchedulerCPU)
	f.at(6.5)
	f.Close(late)

	want(t, "the early pod", f.Account(early).Causes, byCause{
		record.CauseSchedulerCPU: 2 * second, record.CauseSchedulerQPS: 2 * second,
	})
	want(t, "the late pod", f.Account(late).Causes, byCause{
		record.CauseSchedulerCPU: 1500 * time.Millisecond, record.CauseSchedulerQPS: 2 * second,
	})
	want(t, "its stages", f.Account(late).Stages, byStage{record.StageQueue: 3500 * time.Millisecond})
	want(t, "the excess", f.totals.Excess, sums{record.CauseSchedulerCPU: 3.5e9, record.CauseSchedulerQPS: 4e9})

	series := f.sampler.Finish(f.engine.Now(), false)
	want(t, "pods waiting for decisions",
		series.Values(record.Waiting(record.CauseSchedulerCPU)), []float64{1, 1, 0, 0, 0, 1, 0.5})
	want(t, "pods waiting for tokens",
		series.Values(record.Waiting(record.CauseSchedulerQPS)), []float64{0, 0, 1, 2, 1, 0, 0})
}

// The volume is made in 1 s, as on an idle cluster, and then lacks room for 2 s.
func TestAwaitVolumeTouchesOnlyAPodThatWaitsForVolumes(t *testing.T) {
	f := newFixture(t)
	pod := f.open()
	f.Wait(pod, record.StageVolume, record.CauseAPILatency)
	f.AwaitVolume(pod, record.CauseProvisioner, false)
	f.at(1)
	f.AwaitVolume(pod, record.CauseDiskCapacity, true)
	f.at(3)
	f.Work(pod, record.StageBind, record.CauseAPILatency)
	f.AwaitVolume(pod, record.CauseProvisioner, true)
	f.at(7)

	want(t, "stages", f.Close(pod).Stages, byStage{record.StageVolume: 3 * second, record.StageBind: 4 * second})
	want(t, "totals", f.totals, waits.Totals{
		Wait:   sums{record.CauseProvisioner: 1e9, record.CauseDiskCapacity: 2e9, record.CauseAPILatency: 4e9},
		Excess: sums{record.CauseDiskCapacity: 2e9},
	})
}

func TestAClosedAccountStaysAsItWas(t *testing.T) {
	f := newFixture(t)
	pod := f.open()
	f.Wait(pod, record.StageUnschedulable, record.CauseNodeCapacity)
	f.Explain(pod, record.CauseNodeCapacity)
	f.at(1)
	f.Close(pod)
	f.Wait(pod, record.StageUnschedulable, record.CauseConstraints)
	f.Explain(pod, nil)
	f.at(3)
	a := f.Close(pod)

	want(t, "causes", a.Causes, byCause{record.CauseNodeCapacity: second})
	want[fmt.Stringer](t, "the reason", a.Reason, record.CauseNodeCapacity)
	series := f.sampler.Finish(f.engine.Now(), false)
	want(t, "pods waiting", series.Values(record.Waiting(record.CauseNodeCapacity)), []float64{1, 0, 0, 0})
}

func TestAStaleReferenceLeavesTheSlotsNextPodAlone(t *testing.T) {
	f := newFixture(t)
	gone := f.open()
	f.Attempt(gone)
	f.Wait(gone, record.StageCreate, record.CauseJobController)
	f.at(1)
	f.Close(gone)
	f.pods.Remove(gone)

	next := f.open()
	f.Wait(next, record.StageKubelet, record.CauseKubelet)
	f.Attempt(next)
	f.Attempt(gone)
	f.Queue(gone)
	f.at(3)
	a := f.Close(next)
	want(t, "causes", a.Causes, byCause{record.CauseKubelet: 2 * second})
	want(t, "attempts", a.Attempts, 1)
}

// A pod that is not measured has no totals, and the timeline counts it all the same.
func TestEveryCauseOfStartupCanBeCharged(t *testing.T) {
	for _, cause := range causes.In(record.FlowStartup) {
		f := newFixture(t)
		measured := f.open()
		unmeasured, _ := f.pods.Add()
		f.Open(unmeasured, 0, 0, nil)
		f.Wait(measured, record.StageCreate, cause)
		f.Wait(unmeasured, record.StageCreate, cause)
		f.at(1)
		f.Close(measured)

		want(t, cause.String()+" in the pod", f.Close(unmeasured).Causes[causes.Fold(cause)], second)
		want(t, cause.String()+" in the totals", f.totals.Wait[cause], 1e9)
		series := f.sampler.Finish(f.engine.Now(), false)
		want(t, cause.String()+" in the timeline", series.Values(record.Waiting(cause)), []float64{2, 0})
	}
}
