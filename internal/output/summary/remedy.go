package summary

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// explain names a cause, and the keys that change it.
func (r *run) explain(cause record.Cause) (what, remedy string) {
	sc := r.scenario
	switch cause {
	case record.CauseSchedulerQPS:
		limit := record.Limit{QPS: sc.Scheduler.QPS, Burst: sc.Scheduler.Burst}
		if i := slices.IndexFunc(r.Limits, func(l record.Limit) bool { return l.Name == record.SchedulerLimit }); i >= 0 {
			limit = r.Limits[i] // scheduler.config may have set it
		}
		return "the scheduler's API rate limit",
			fmt.Sprintf("To change it, raise scheduler.qps (now %s) or scheduler.burst (now %d).", Figure(limit.QPS), limit.Burst)
	case record.CauseBindLimiter:
		return "the scheduler's bind limiter",
			fmt.Sprintf("To change it, raise scheduler.bind_qps (now %s) or scheduler.bind_burst (now %d).", Figure(sc.Scheduler.BindQPS), sc.Scheduler.BindBurst)
	case record.CauseSchedulerCPU:
		if c := sc.Scheduler; c.Model == scenario.ModelLegacy && !c.Cache {
			return "the scheduler recounting every pod in each decision", "To change it, set scheduler.cache = true."
		} else if c.Model == scenario.ModelLegacy {
			return "the time that the scheduler takes to decide", "To change it, lower scheduler.decision_time."
		}
		return "the time that the scheduler takes to decide",
			"To change it, lower scheduler.percentage_of_nodes_to_score or scheduler.decision_time."
	case record.CauseAPILatency:
		if slices.ContainsFunc(sc.Events, func(e scenario.Event) bool { return e.Do == scenario.APIErrors || e.Do == scenario.APILatency }) {
			return "slow or failing API calls", "To change it, see the api_errors and api_latency events, and api.latency."
		}
		return "the API server's latency", "To change it, lower api.latency or api.watch_delay."
	case record.CauseNodeCapacity:
		return "room on the nodes", fmt.Sprintf("To change it, use more nodes (%s), or larger ones if a pod fits no empty node.", r.poolKey("count"))
	case record.CauseDiskCapacity:
		return "room on the local disks", r.diskRemedy()
	case record.CauseProvisioner:
		return "the making of volumes", fmt.Sprintf("To change it, raise storage.workers (now %d), or lower storage.provision_time.", sc.Storage.Workers)
	case record.CauseJobController:
		return "the Job controller", r.controllerRemedy("job", sc.Controllers.Job)
	case record.CauseTTLController:
		return "the TTL controller", r.controllerRemedy("ttl", sc.Controllers.TTL)
	case record.CauseGarbageCollector:
		return "the garbage collector", r.controllerRemedy("gc", sc.Controllers.GC)
	case record.CauseReplicaController:
		kind, config := scenario.KindDeployment, sc.Controllers.Deployment
		if r.calls(scenario.KindStatefulSet) > r.calls(kind) {
			kind, config = scenario.KindStatefulSet, sc.Controllers.StatefulSet
		}
		if r.calls(scenario.KindDaemonSet) > r.calls(kind) {
			kind, config = scenario.KindDaemonSet, sc.Controllers.DaemonSet
		}
		return "the " + string(kind) + " controller", r.controllerRemedy(string(kind), config)
	case record.CauseWorkloadPolicy:
		return "the workloads' own rules", "To change it, see workloads.NAME.pod_management, gang and rollback, and the failures that make a Job back off."
	case record.CauseConstraints:
		return "the pods' own placement rules", "To change it, match workloads.NAME.spec to the nodes' labels and taints."
	case record.CauseKubelet:
		return "the kubelets", fmt.Sprintf("To change it, raise kubelet.runtime_slots (now %d), kubelet.parallel_pulls or kubelet.qps (now %s), or spread the pods over more nodes.",
			sc.Kubelet.RuntimeSlots, Figure(sc.Kubelet.QPS))
	}
	return cause.String(), ""
}

func (r *run) diskRemedy() string {
	var remedies []string
	if r.number("provision_failures") > 0 && !r.scenario.Storage.Reserve {
		remedies = append(remedies, "Disks were overbooked, so first set storage.reserve = true.")
	}
	if keys := r.ttlsThatHoldDisks(); len(keys) > 0 {
		remedies = append(remedies, "Finished Jobs keep their volumes until they are deleted, so give them a short TTL ("+strings.Join(keys, "; ")+").")
	}
	if len(remedies) == 0 {
		return fmt.Sprintf("To change it, use larger disks (%s), or smaller volumes.", r.poolKey("disks"))
	}
	return strings.Join(remedies, " ")
}

// ttlsThatHoldDisks names the TTLs of Jobs with volumes, if finished pods were kept during most of the wait for disk.
func (r *run) ttlsThatHoldDisks() (keys []string) {
	waiting, kept := r.Timeline.Values(record.Waiting(record.CauseDiskCapacity)), r.Timeline.Values(record.PodsRetained)
	besideKept := 0.0
	for i := range min(len(waiting), len(kept)) {
		besideKept += waiting[i] * min(kept[i], 1)
	}
	if besideKept <= floats.Sum(waiting)/2 {
		return nil
	}
	for _, w := range r.scenario.Workloads {
		prefix := "workloads." + w.Name + "."
		switch {
		case len(w.Volumes) == 0 || r.number(prefix+"jobs_completed")+r.number(prefix+"jobs_failed") == 0:
		case w.TTL == nil:
			keys = append(keys, prefix+"ttl, now absent")
		case *w.TTL > 0:
			keys = append(keys, prefix+"ttl, now "+Seconds(w.TTL.Seconds()))
		}
	}
	return keys[:min(len(keys), mostNames)]
}

func (r *run) calls(kind scenario.Kind) float64 {
	return floats.Sum(r.Timeline.Values(record.Calls(string(kind))))
}

// controllerRemedy blames the token bucket if it ever ran dry, and else the workers.
func (r *run) controllerRemedy(name string, config scenario.Controller) string {
	if slices.ContainsFunc(r.Timeline.Values(record.Tokens(name)), func(tokens float64) bool { return tokens < 1 }) {
		return fmt.Sprintf("Its tokens ran out, so raise controllers.%s.qps (now %s).", name, Figure(config.QPS))
	}
	return fmt.Sprintf("To change it, raise controllers.%s.qps (now %s) or controllers.%[1]s.workers (now %[3]d).", name, Figure(config.QPS), config.Workers)
}

// poolKey names a key of the only pool, or of any.
func (r *run) poolKey(key string) string {
	if pools := r.scenario.Nodes; len(pools) == 1 {
		return "nodes." + pools[0].Name + "." + key
	}
	return "nodes.NAME." + key
}
