package decide_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/scheduler/decide"
)

func TestATrialMovesPodsUntilItIsUndone(t *testing.T) {
	f := newFixture(t, "aaa")
	running := f.run(f.plain, 3, 0)
	arriving, asking := f.pod(f.plain, 3), f.pod(f.plain, 2)
	f.wantFeasibleNow(asking, 1, 2)

	trial := f.BeginTrial()
	trial.Remove(running)
	f.wantFeasible(trial, asking, 0, 1, 2)
	trial.Place(arriving, 1, 0)
	f.wantFeasible(trial, asking, 0, 2)
	trial.Place(arriving, 2, 0)
	f.wantFeasible(trial, asking, 0, 1)
	trial.Place(running, 1, 0)
	f.wantFeasible(trial, asking, 0)
	trial.Undo()

	f.wantFeasibleNow(asking, 1, 2)
	if running.Node != 0 || arriving.Node != cluster.NoNode {
		t.Errorf("the pods are left on nodes %d and %d", running.Node, arriving.Node)
	}
}

func TestATrialAddsANodeAndWithItAZone(t *testing.T) {
	f := newFixture(t, "aB")
	f.run(f.spread, 1, 0)
	next := f.pod(f.spread, 1)
	f.wantFeasibleNow(next, 0)

	trial := f.BeginTrial()
	trial.AddNode(0) // it is there already, and so must stay
	trial.AddNode(1)
	f.wantFeasible(trial, next, 1)
	trial.Place(f.pod(f.spread, 1), 1, 0)
	f.wantFeasible(trial, next, 0, 1)
	trial.Undo()

	f.wantFeasibleNow(next, 0)
}

func TestAnInnerTrialIsUndoneAlone(t *testing.T) {
	f := newFixture(t, "aaa")
	moving, asking := f.run(f.plain, 4, 0), f.pod(f.plain, 1)
	f.wantFeasibleNow(asking, 1, 2)

	outer := f.BeginTrial()
	outer.Place(moving, 1, 0)
	inner := f.BeginTrial()
	inner.Place(moving, 2, 0)
	f.wantFeasible(inner, asking, 0, 1)
	inner.Undo()
	f.wantFeasible(outer, asking, 0, 2)
	outer.Remove(moving)
	outer.Undo()

	f.wantFeasibleNow(asking, 1, 2)
}

func TestATrialKeepsRoomForANominatedPodUntilItPlacesIt(t *testing.T) {
	f := newFixture(t, "aa")
	nominated, asking := f.pod(f.plain, 3), f.pod(f.plain, 3)
	f.Nominate(nominated, 0)

	trial := f.BeginTrial()
	f.wantFeasible(trial, nominated, 0, 1)
	f.wantFeasible(trial, asking, 1)
	trial.Place(nominated, 1, 0)
	f.wantFeasible(trial, asking, 0)
	trial.Undo()

	f.wantFeasibleNow(asking, 1)
}

func TestADaemonPodFitsOnlyItsOwnNode(t *testing.T) {
	f := newFixture(t, "aaa")
	daemon := f.pod(f.plain, 1)
	daemon.Only = new(cluster.NodeID(1))
	f.wantFeasibleNow(daemon, 1)
}

func TestATrialGivesDevicesBack(t *testing.T) {
	f := newFixture(t, "a")
	p := f.pod(f.plain, 1)
	p.Requests[cluster.GPU] = 300
	f.AddPod(p, 0, 0b01, 0)
	wantFree := func(want ...int16) {
		t.Helper()
		if got := f.FreeGPUs(0); !slices.Equal(got, want) {
			t.Errorf("the devices have %v free, want %v", got, want)
		}
	}
	trial := f.BeginTrial()
	trial.Place(p, 0, 0b10)
	wantFree(1000, 700)
	trial.Undo()
	wantFree(700, 1000)
}

func TestATrialOfSingleNodesLeavesTheMemosValid(t *testing.T) {
	f := newFixture(t, "aaa")
	running, asking := f.run(f.plain, 4, 0), f.pod(f.plain, 1)
	f.Decide(f.decider, asking)

	trial := f.BeginTrial()
	trial.Remove(running)
	if !trial.Fits(f.decider, asking, 0) {
		t.Error("the pod does not fit an empty node")
	}
	trial.Undo()

	f.asked = 0
	f.Decide(f.decider, asking)
	if f.asked != 0 {
		t.Errorf("the next decision asked about %d nodes", f.asked)
	}
}

func TestTrialsChangeNoLaterDecision(t *testing.T) {
	const zones = "aabAbcCB"
	decisions := func(disturb func(f *fixture, running []*decide.PodInfo)) (nodes []cluster.NodeID) {
		f := newFixture(t, strings.Repeat(zones, 10))
		var running []*decide.PodInfo
		for i := range 150 {
			disturb(f, running)
			p := f.pod([]*cluster.Template{f.plain, f.spread, f.cached}[i%3], int64(1+i%2))
			node := f.Decide(f.decider, p).Node
			nodes = append(nodes, node)
			if node != cluster.NoNode {
				f.AddPod(p, node, 0, 0)
				running = append(running, p)
			}
		}
		return nodes
	}
	want := decisions(func(*fixture, []*decide.PodInfo) {})
	random := rand.New(rand.NewPCG(1, 2))
	got := decisions(func(f *fixture, running []*decide.PodInfo) {
		trial := f.BeginTrial()
		defer trial.Undo()
		for range min(8, len(running)) {
			p := oneOf(random, running...)
			node := cluster.NodeID(random.IntN(len(f.Nodes())))
			switch random.IntN(4) {
			case 0:
				trial.AddNode(node)
			case 1:
				trial.Place(p, node, 0)
			case 2:
				trial.Remove(p)
			default:
				trial.Fits(f.decider, f.pod(p.Template, p.Requests[cluster.CPU]/1000), node)
			}
		}
	})
	if !slices.Equal(got, want) {
		t.Errorf("with trials between them, the decisions were\n%v, and without\n%v", got, want)
	}
}
