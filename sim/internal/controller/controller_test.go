package controller_test

import (
	"slices"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/apiserver/apitest"
	"github.com/ksim/ksim/sim/internal/controller"
	"github.com/ksim/ksim/sim/scenario"
)

const ms = time.Millisecond

// answers runs a controller with one worker and tokens to spare on some keys. It returns when each call was answered.
func answers(t *testing.T, keys []string, sync func(call controller.Request, plan *controller.Plan)) []time.Duration {
	r := apitest.New(t)
	var times []time.Duration
	call := controller.Call(apiserver.Get, apiserver.Pods).OnSuccess(func() { times = append(times, r.Now()) })
	config := scenario.Controller{Workers: 1, QPS: 1000, Burst: 1000}
	c := controller.New(r.Env, "test", config, controller.DefaultRetry(), func(_ string, plan *controller.Plan) { sync(call, plan) })
	for _, key := range keys {
		c.Queue.Add(key)
	}
	r.Run()
	return times
}

func wantTimes(t *testing.T, got []time.Duration, want ...time.Duration) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Each call takes 10 ms.
func TestSlowStartSendsBatchesThatDouble(t *testing.T) {
	got := answers(t, []string{"a"}, func(call controller.Request, plan *controller.Plan) {
		plan.SlowStart(slices.Repeat([]controller.Request{call}, 5))
	})
	wantTimes(t, got, 10*ms, 20*ms, 20*ms, 30*ms, 30*ms)
}

func TestAWorkerIsBusyUntilItsPlanEnds(t *testing.T) {
	got := answers(t, []string{"a", "b"}, func(call controller.Request, plan *controller.Plan) {
		plan.Then(call).Next = func(plan *controller.Plan) { plan.Then(call) }
	})
	wantTimes(t, got, 10*ms, 20*ms, 30*ms, 40*ms)
}

// The first call fails at 10 ms and at 25 ms, after which the key waits 5 and 10 ms. The second is never sent after a failure.
func TestAnErrorEndsThePlanAndRetriesTheKey(t *testing.T) {
	errs := []error{apiserver.ErrConflict, apiserver.ErrConflict, apiserver.ErrNotFound}
	got := answers(t, []string{"a"}, func(call controller.Request, plan *controller.Plan) {
		err := errs[0]
		errs = errs[1:]
		plan.Then(call.Serving(func(*apiserver.Store) error { return err })).Then(call)
	})
	wantTimes(t, got, 45*ms, 55*ms)
}

func TestATickerSleepsAndWakesOnItsOwnPhase(t *testing.T) {
	const s = time.Second
	r := apitest.New(t)
	var passes []time.Duration
	ticker := controller.NewTicker(r.Engine, 10*s, func() bool {
		passes = append(passes, r.Now())
		return r.Now() == 10*s
	})
	r.At(3*s, ticker.Wake)
	r.At(4*s, ticker.Wake)
	r.At(3605*s, ticker.Wake)
	r.At(4003*s, ticker.PassNow)
	r.At(4020*s, ticker.Wake)
	r.Run()
	wantTimes(t, passes, 10*s, 20*s, 3610*s, 4003*s, 4023*s)
}
