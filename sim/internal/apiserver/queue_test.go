package apiserver_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
	"github.com/ksim/ksim/sim/internal/apiserver/apitest"
)

func unlimitedClients(n int) []apiserver.Client {
	return slices.Repeat([]apiserver.Client{apiserver.NewClient(1e9, 1e9)}, n)
}

// Poisson calls to a server of fixed pace are an M/D/1 queue. By Pollaczek and Khinchine its mean wait
// is ρ / (2μ(1 − ρ)), in whatever order it takes them, and a share 1 − ρ of them do not wait at all.
func TestTheQueueIsMD1(t *testing.T) {
	const capacity, calls = 100.0, 200_000
	for _, load := range []float64{0.3, 0.6, 0.85} {
		r := apitest.WithCapacity(t, new(capacity))
		random := rand.New(rand.NewPCG(1, 2))
		clients := unlimitedClients(7)
		var waited time.Duration
		var atOnce float64
		call := apiserver.NewCall(r.API, apiserver.Route[time.Duration]{Done: func(sent time.Duration, _ error) {
			wait := r.Now() - sent - apitest.Latency
			waited += wait
			if wait == 0 {
				atOnce++
			}
		}})
		var arrive *engine.Action[int]
		arrive = engine.NewAction(r.Engine, func(left int) {
			call.Send(&clients[random.IntN(len(clients))], r.Now())
			if left > 1 {
				arrive.After(engine.Seconds(random.ExpFloat64()/(load*capacity)), left-1)
			}
		})
		arrive.At(0, calls)
		r.Run()
		got, want := waited.Seconds()/calls, load/(2*capacity*(1-load))
		t.Logf("at a load of %v the mean wait is %.5f s, and the formula gives %.5f s", load, got, want)
		if math.Abs(got/want-1) > 0.04 || math.Abs(atOnce/calls-(1-load)) > 0.01 {
			t.Errorf("at a load of %v: a mean wait of %v s, want %v; %v did not wait", load, got, want, atOnce/calls)
		}
	}
}

// Of 100 calls a second, a client that asks for 10 gets them all, and those that ask for 80 and 400 get 45 each.
func TestClientsShareTheServerFairly(t *testing.T) {
	const seconds = 20
	r := apitest.WithCapacity(t, new(100.0))
	var served [3]float64
	call := apiserver.NewCall(r.API, apiserver.Route[int]{Done: func(client int, _ error) {
		if r.Now() <= seconds*time.Second {
			served[client]++
		}
	}})
	for i, qps := range []int{10, 80, 400} {
		client := apiserver.NewClient(float64(qps), 1)
		for range qps * seconds {
			call.Send(&client, i)
		}
	}
	r.Run()
	for i, want := range []float64{10, 45, 45} {
		if math.Abs(served[i]-want*seconds) > 1 {
			t.Errorf("client %d had %v calls served, want %v", i, served[i], want*seconds)
		}
	}
	if mean, peak := r.API.CallRates(r.Engine.Now()); peak != 100 || mean < 99.9 {
		t.Errorf("the server took %v calls a second, and %v at the peak; want its capacity", mean, peak)
	}
}

// At 10 a second, a's GET and PATCH take the turns at 0 and 200 ms, and b's calls those at 100 and 300.
func TestEachCallOfARouteTakesATurn(t *testing.T) {
	r := apitest.WithCapacity(t, new(10.0))
	var answered []time.Duration
	call := apiserver.NewCall(r.API, apiserver.Route[int]{
		Before: func(gets int) []apiserver.Op { return make([]apiserver.Op, gets) },
		Done:   func(int, error) { answered = append(answered, r.Now()) },
	})
	clients := unlimitedClients(2)
	call.Send(&clients[0], 1)
	call.Send(&clients[1], 0)
	call.Send(&clients[1], 0)
	r.Run()
	if want := []time.Duration{110 * ms, 220 * ms, 310 * ms}; !slices.Equal(answered, want) {
		t.Errorf("answered at %v, want %v", answered, want)
	}
}
