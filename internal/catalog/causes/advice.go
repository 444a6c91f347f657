package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// Advice is what a summary says of the cause that limited a run.
type Advice struct {
	// Limit completes the sentence "Start-up was limited by". Remedy is whole sentences.
	Limit, Remedy string
}

// Advise names a cause, and the keys that change it in a run. If one obstacle makes up most of its waiting, it goes by that.
func Advise(cause record.Cause, r Run) Advice {
	var byObstacle [record.NumObstacles]float64
	for _, h := range r.Result.Holdups {
		if h.Cause == cause {
			byObstacle[h.Obstacle] += h.ExcessSeconds
		}
	}
	obstacle := record.Obstacle(floats.MaxIdx(byObstacle[:]))
	for _, h := range r.Result.Holdups { // The longest is first.
		if h.Cause == cause && h.Obstacle == obstacle {
			h.Stuck = 0 // This advice is on the waiting.
			return AdviseOn(h, r)
		}
	}
	return AdviseOn(record.Holdup{Cause: cause}, r)
}

// AdviseOn is Advise for what held up one workload.
func AdviseOn(h record.Holdup, r Run) Advice {
	d := Of(h.Cause)
	r.about = h
	var tailored Advice
	switch {
	case h.Obstacle != record.NoObstacle:
		tailored = adviseOnObstacle(h, r)
	case d.tailor != nil:
		tailored = d.tailor(r)
	}
	remedy := cmp.Or(tailored.Remedy, d.Remedy)
	if r.hasWorkload(h.Workload) {
		remedy = strings.ReplaceAll(remedy, "workloads.NAME.", "workloads."+h.Workload+".")
	}
	return Advice{Limit: cmp.Or(tailored.Limit, d.Limit), Remedy: remedy}
}

func (r Run) hasWorkload(name string) bool {
	return slices.ContainsFunc(r.Scenario.Workloads, func(w scenario.Workload) bool { return w.Name == name })
}

func remedy(template string, args ...any) Advice {
	return Advice{Remedy: fmt.Sprintf(template, args...)}
}

func adviseSchedulerQPS(r Run) Advice {
	client := record.Limit{QPS: r.Scenario.Scheduler.QPS, Burst: r.Scenario.Scheduler.Burst}
	for _, limit := range r.Result.Limits {
		// The run knows better than the scenario, since scheduler.config may have set the rate.
		if limit.Name == record.SchedulerLimit {
			client = limit
			break
		}
	}
	return remedy("To change it, raise scheduler.qps (now %s) or scheduler.burst (now %d).",
		r.Spelling.Number(client.QPS), client.Burst)
}

func adviseBindLimiter(r Run) Advice {
	s := &r.Scenario.Scheduler
	return remedy("To change it, raise scheduler.bind_qps (now %s) or scheduler.bind_burst (now %d).",
		r.Spelling.Number(s.BindQPS), s.BindBurst)
}

// adviseLegacyDecisions allows for the 2015 scheduler, which scores every node and may have no cache.
func adviseLegacyDecisions(r Run) Advice {
	switch s := &r.Scenario.Scheduler; {
	case s.Model != scenario.ModelLegacy:
		return Advice{}
	case s.Cache:
		return Advice{Remedy: "To change it, lower scheduler.decision_time."}
	}
	return Advice{
		Limit:  "the scheduler recounting every pod in each decision",
		Remedy: "To change it, set scheduler.cache = true.",
	}
}

func adviseAPIEvents(r Run) Advice {
	for _, e := range r.Scenario.Events {
		if e.Do == scenario.APIErrors || e.Do == scenario.APILatency {
			return Advice{
				Limit:  "slow or failing API calls",
				Remedy: "To change it, see the api_errors and api_latency events, and api.latency.",
			}
		}
	}
	return Advice{}
}

func adviseNodes(r Run) Advice {
	if r.hasKarpenter() {
		return adviseLimits(r)
	}
	if len(r.autoscaledPools()) > 0 {
		return adviseAutoscaledNodes(r)
	}
	return remedy("To change it, use more nodes (%s).", r.poolKey("count"))
}

// poolKey names a key of the only pool, or of any.
func (r Run) poolKey(key string) string {
	if pools := r.Scenario.Nodes; len(pools) == 1 {
		return "nodes." + pools[0].Name + "." + key
	}
	return "nodes.NAME." + key
}

func adviseDisks(r Run) Advice {
	var remedies []string
	if r.metric("provision_failures") > 0 && !r.Scenario.Storage.Reserve {
		remedies = append(remedies, "Disks were overbooked, so first set storage.reserve = true.")
	}
	if keys := r.ttlsOfJobsWithVolumes(); len(keys) > 0 && r.finishedPodsHeldDisks() {
		remedies = append(remedies, "Finished Jobs keep their volumes until they are deleted, "+
			"so give them a short TTL ("+strings.Join(keys, "; ")+").")
	}
	if len(remedies) == 0 {
		return remedy("To change it, use larger disks (%s), or smaller volumes.", r.poolKey("disks"))
	}
	return Advice{Remedy: strings.Join(remedies, " ")}
}

// finishedPodsHeldDisks reports whether finished pods were kept during most of the wait for disk.
func (r Run) finishedPodsHeldDisks() bool {
	waiting := r.Result.Timeline.Values(record.Waiting(record.CauseDiskCapacity))
	kept := r.Result.Timeline.Values(record.PodsRetained)
	waitWhileKept := 0.0
	for i := range min(len(waiting), len(kept)) {
		waitWhileKept += waiting[i] * min(kept[i], 1)
	}
	return waitWhileKept > floats.Sum(waiting)/2
}

// ttlsOfJobsWithVolumes names the first few TTLs that could be shorter, with their values.
func (r Run) ttlsOfJobsWithVolumes() []string {
	const most = 4
	var keys []string
	for _, w := range r.Scenario.Workloads {
		prefix := "workloads." + w.Name + "."
		finished := r.metric(prefix+"jobs_completed") + r.metric(prefix+"jobs_failed")
		if len(w.Volumes) == 0 || finished == 0 {
			continue
		}
		switch {
		case w.TTL == nil:
			keys = append(keys, prefix+"ttl, now absent")
		case *w.TTL > 0:
			keys = append(keys, prefix+"ttl, now "+r.Spelling.Seconds(w.TTL.Seconds()))
		}
	}
	return keys[:min(len(keys), most)]
}

// adviseProvisioner names whichever allows fewer volumes a second, its workers or its tokens.
// The other is usually close behind, so it names that too.
func adviseProvisioner(r Run) Advice {
	// A volume costs a call to create it and one to delete it. Its two Events take what is left.
	const callsPerVolume = 2
	workers := r.fewestWorkers()
	byWorkers := float64(workers) / (r.Scenario.Storage.ProvisionTime.Mean() / 1e9)
	for _, client := range r.Result.Limits {
		isProvisioner := strings.HasPrefix(client.Name, record.ProvisionerLimit)
		qps := r.Spelling.Number(client.QPS)
		switch {
		case isProvisioner && byWorkers < client.QPS/callsPerVolume:
			return remedy("Its workers can make only %s a second, so raise storage.workers (now %d), and with it "+
				"storage.qps (now %s), which allows about %s.",
				r.Spelling.Number(byWorkers), workers, qps, r.Spelling.Number(client.QPS/callsPerVolume))
		case !r.ranDry(client.Name):
		case isProvisioner:
			return remedy("The provisioner's tokens ran out, so raise storage.qps (now %s).", qps)
		case client.Name == "volume":
			return remedy("The volume controller's tokens ran out, so raise controllers.volume.qps (now %s).", qps)
		}
	}
	return remedy("To change it, raise storage.workers (now %d), or lower storage.provision_time.", workers)
}

// fewestWorkers returns those of the storage driver that has fewest.
func (r Run) fewestWorkers() int {
	if len(r.Result.ProvisionerWorkers) == 0 {
		return max(1, r.Scenario.Storage.Workers)
	}
	return slices.Min(r.Result.ProvisionerWorkers)
}

func (r Run) ranDry(client string) bool {
	return slices.ContainsFunc(r.Result.Timeline.Values(record.Tokens(client)), func(left float64) bool { return left < 1 })
}

func adviseKubelets(r Run) Advice {
	k := &r.Scenario.Kubelet
	return remedy("To change it, raise kubelet.runtime_slots (now %d), kubelet.parallel_pulls or "+
		"kubelet.qps (now %s), or spread the pods over more nodes.", k.RuntimeSlots, r.Spelling.Number(k.QPS))
}

func adviseController(name string) func(Run) Advice {
	return func(r Run) Advice {
		c, _ := r.controller(name)
		return c.advise(r)
	}
}

// adviseBusiestController blames whichever of a cause's controllers made the most calls.
// It passes over one whose workers a real cluster cannot set.
func adviseBusiestController(cause record.Cause) func(Run) Advice {
	return func(r Run) Advice {
		var busiest controller
		most := -1.0
		for _, c := range controllers(&r.Scenario.Controllers) {
			calls := floats.Sum(r.Result.Timeline.Values(record.Calls(c.name)))
			if c.cause == cause && c.syncs != "" && calls > most {
				busiest = c
				most = calls
			}
		}
		advice := busiest.advise(r)
		advice.Limit = "the " + busiest.name + " controller"
		return advice
	}
}

// advise blames the token bucket if it ever ran dry, and else the workers too.
func (c controller) advise(r Run) Advice {
	qps := r.Spelling.Number(c.config.QPS)
	if r.ranDry(c.name) {
		return remedy("Its tokens ran out, so raise %s (now %s).", c.key("qps"), qps)
	}
	return remedy("To change it, raise %s (now %s) or %s (now %d).",
		c.key("qps"), qps, c.key("workers"), c.config.Workers)
}
