package apiserver_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/apiserver/apitest"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/scenario"
)

const ms = time.Millisecond

// With 2 tokens at first and 10 more a second, four calls leave at 0, 0, 100 and 200 ms, and each takes 10 ms.
func TestACallWaitsForItsTokenAndThenForTheServer(t *testing.T) {
	r := apitest.New(t)
	var answered []time.Duration
	call := apiserver.NewCall(r.API, apiserver.Route[int]{Done: func(int, error) { answered = append(answered, r.Now()) }})
	client := apiserver.NewClient(10, 2)
	for i := range 4 {
		call.Send(&client, i)
	}
	r.Run()
	if want := []time.Duration{10 * ms, 10 * ms, 110 * ms, 210 * ms}; !slices.Equal(answered, want) {
		t.Errorf("answered at %v, want %v", answered, want)
	}
}

func TestAFaultFailsOnlyTheCallsThatItNames(t *testing.T) {
	r := apitest.New(t)
	var served []scenario.Verb
	call := apiserver.NewCall(r.API, apiserver.Route[scenario.Verb]{
		OpOf: func(verb scenario.Verb) apiserver.Op { return apiserver.Op{Verb: verb, Resource: apiserver.Pods} },
		Serve: func(_ *apiserver.Store, verb scenario.Verb) error {
			served = append(served, verb)
			return nil
		},
	})
	client := apiserver.NewClient(10, 10)
	end := r.API.BeginFault(apiserver.Fault{Event: &scenario.Event{Do: scenario.APIErrors, Rate: 1, Verb: apiserver.Delete}})
	call.Send(&client, apiserver.Delete)
	call.Send(&client, apiserver.Get)
	r.At(time.Second, func() {
		end()
		call.Send(&client, apiserver.Delete)
	})
	r.Run()
	if want := []scenario.Verb{apiserver.Get, apiserver.Delete}; !slices.Equal(served, want) {
		t.Errorf("served %v, want %v", served, want)
	}
}

func TestAWatchTellsLateOfWhatItAskedFor(t *testing.T) {
	r := apitest.New(t)
	var heard []apiserver.PodChange
	r.API.WatchPods("test", apiserver.PodBound|apiserver.PodDeleting, func(ev apiserver.PodEvent) {
		heard = append(heard, ev.Change)
		if late := r.Engine.Now().Sub(ev.At); late != apitest.WatchDelay {
			t.Errorf("heard of a change after %v", late)
		}
	})
	pod := r.CreatePod(0)
	r.At(time.Second, func() { _ = r.API.Direct().DeletePod(pod, "") })
	r.Run()
	if want := []apiserver.PodChange{apiserver.PodBound, apiserver.PodDeleting}; !slices.Equal(heard, want) {
		t.Errorf("heard of %v, want %v", heard, want)
	}
}

func TestAPodIsBoundOnlyOnce(t *testing.T) {
	r := apitest.New(t)
	if err := r.API.Direct().BindPod(r.CreatePod(0), 1, 0); !errors.Is(err, apiserver.ErrConflict) {
		t.Errorf("a second binding gave %v", err)
	}
}

func TestOnlyAPodWithANodeWaitsForItsKubelet(t *testing.T) {
	r := apitest.New(t)
	store := r.API.Direct()
	for node, stays := range map[cluster.NodeID]bool{0: true, cluster.NoNode: false} {
		pod := r.CreatePod(node)
		if err := store.DeletePod(pod, ""); err != nil {
			t.Fatal(err)
		}
		if exists := store.GetPod(pod) == nil; exists != stays {
			t.Errorf("on node %d, the pod exists: %t", node, exists)
		}
	}
}

func TestANodeSlotIsUsedAgain(t *testing.T) {
	const slot cluster.NodeID = 2
	r := apitest.New(t)
	store, slots := r.API.Direct(), []cluster.NodeID{slot}
	var absent []bool
	r.API.WatchNodes("test", func(ev apiserver.NodeEvent) {
		if ev.Status == cluster.Absent {
			absent = append(absent, ev.On)
		}
	})
	for range 2 {
		store.SetNodePhase(slots, state.NodeBooting)
		if len(store.Present(slots)) > 0 {
			t.Error("the control plane knows of a node that is still booting")
		}
		store.SetNodePhase(slots, state.NodeReady)
		if status := r.Cluster.Status(slot); status != 0 {
			t.Errorf("a new node has the status %d", status)
		}
		pod, other := r.CreatePod(slot), r.CreatePod(0)
		if on := r.Cluster.PodsOn(slot); !slices.Equal(on, []state.PodRef{pod}) {
			t.Errorf("the node has the pods %v", on)
		}
		store.UpdateNodes(apiserver.NodeEvent{Nodes: slots, Status: cluster.Cordoned, On: true})
		store.SetNodePhase(slots, state.NodeDraining)
		store.SetNodePhase(slots, state.NodeAbsent)
		if err := store.ForceDeletePod(pod, ""); err != nil || len(r.Cluster.PodsOn(slot)) > 0 || store.GetPod(other) != nil {
			t.Errorf("collecting the pod of a node that has left: %v", err)
		}
	}
	r.Run()
	if want := []bool{false, true, false, true}; !slices.Equal(absent, want) {
		t.Errorf("the watch told of absent=%v, want %v", absent, want)
	}
}

func TestASlotCannotSkipAPhase(t *testing.T) {
	r := apitest.New(t)
	r.API.Direct().SetNodePhase([]cluster.NodeID{2}, state.NodeDraining)
	if r.Engine.Err() == nil {
		t.Error("an absent node was drained")
	}
}

func TestANodeStaysCordonedUntilTheLastLetsGo(t *testing.T) {
	r := apitest.New(t)
	first := r.API.Direct().Cordon([]cluster.NodeID{0, 1})
	r.API.Direct().Cordon([]cluster.NodeID{1})
	first()
	if a, b := r.Cluster.Status(0), r.Cluster.Status(1); a != 0 || b != cluster.Cordoned {
		t.Errorf("the statuses are %d and %d", a, b)
	}
}
