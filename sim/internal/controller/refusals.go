package controller

import (
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/apiserver"
)

// refusals retries the keys whose pods a ResourceQuota has refused. As in Kubernetes, no controller hears that quota
// has been freed: it finds out at its next try. Such tries go on for ever, so they keep a run going only while
// usage has fallen since the last.
type refusals[K comparable] struct {
	env   apiserver.Env
	retry engine.RetryPolicy
	queue *engine.WorkQueue[K]
	timer *engine.Action[K]
	keys  map[K]*refusedKey
	// byReleases counts the keys by their releases.
	byReleases map[int]int
}

type refusedKey struct {
	tries int
	// releases is Server.QuotaReleases as of the last try.
	releases int
	timer    engine.Event
}

func newRefusals[K comparable](env apiserver.Env, retry engine.RetryPolicy, queue *engine.WorkQueue[K]) *refusals[K] {
	r := &refusals[K]{env: env, retry: retry, queue: queue, keys: map[K]*refusedKey{}, byReleases: map[int]int{}}
	r.timer = engine.NewAction(env.Engine, r.tryAgain, engine.Background)
	env.Engine.KeepAlive(func() bool { return r.byReleases[env.API.QuotaReleases()] < len(r.keys) })
	return r
}

// backOff plans a key's next try. Of two, the earlier holds, as in a work queue.
func (r *refusals[K]) backOff(key K, releases int) {
	k := r.keys[key]
	if k == nil {
		k = &refusedKey{}
		r.keys[key] = k
	} else {
		r.uncount(k)
	}
	k.tries++
	k.releases = releases
	r.byReleases[releases]++
	now := r.env.Engine.Now()
	at := now.Add(r.retry.Backoff.After(k.tries))
	if r.retry.Shared != nil {
		at = max(at, r.retry.Shared.Reserve(now))
	}
	if !r.timer.Pending(k.timer) || at < k.timer.Time() {
		r.timer.Cancel(&k.timer)
		k.timer = r.timer.At(at, key)
	}
}

// tryAgain spares the calls of a try that must fail, unless the run goes on anyway. Those of many keys could
// otherwise overlap without end.
func (r *refusals[K]) tryAgain(key K) {
	if releases := r.env.API.QuotaReleases(); r.keys[key].releases == releases && !r.env.Engine.Driven() {
		r.backOff(key, releases)
		return
	}
	r.queue.Add(key)
}

func (r *refusals[K]) forget(key K) {
	if k := r.keys[key]; k != nil {
		r.timer.Cancel(&k.timer)
		r.uncount(k)
		delete(r.keys, key)
	}
}

func (r *refusals[K]) uncount(k *refusedKey) {
	r.byReleases[k.releases]--
	if r.byReleases[k.releases] == 0 {
		delete(r.byReleases, k.releases)
	}
}
