package causes

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// controller is an API client that a [controllers.NAME] table sets.
type controller struct {
	// name is that of the table, and of the client's record.Limit.
	name  string
	cause record.Cause
	// syncs completes kube-controller-manager's flag --concurrent-…-syncs. It is empty if there is no such flag.
	syncs  string
	config scenario.Controller
}

// controllers has a line for each table.
func controllers(c *scenario.Controllers) []controller {
	return []controller{
		{"job", record.CauseJobController, "job", c.Job},
		{"cronjob", record.CauseJobController, "cron-job", c.CronJob},
		{"ttl", record.CauseTTLController, "ttl-after-finished", c.TTL},
		{"gc", record.CauseGarbageCollector, "gc", c.GC},
		{"deployment", record.CauseReplicaController, "replicaset", c.Deployment},
		{"statefulset", record.CauseReplicaController, "statefulset", c.StatefulSet},
		{"daemonset", record.CauseReplicaController, "daemonset", c.DaemonSet},
		{"node", record.CauseReplicaController, "", c.Node},
		{"volume", record.CauseProvisioner, "", c.Volume},
		{"hpa", record.CauseReplicaController, "horizontal-pod-autoscaler", c.HPA},
	}
}

func (r Run) controller(name string) (controller, bool) {
	for _, c := range controllers(&r.Scenario.Controllers) {
		if c.name == name {
			return c, true
		}
	}
	return controller{}, false
}

// key returns the full name of a key in the controller's table.
func (c controller) key(name string) string { return "controllers." + c.name + "." + name }

// flagShare is the controller's qps as a multiple of --kube-api-qps. The garbage collector doubles it.
func (c controller) flagShare() float64 {
	if c.name == "gc" {
		return 2
	}
	return 1
}

// relaxManager lists the flags of kube-controller-manager that bear on the controllers which a run had.
func relaxManager(r Run) []Relaxation {
	var active []controller
	var workers []Relaxation
	for _, client := range r.Result.Limits {
		c, known := r.controller(client.Name)
		if !known {
			continue
		}
		active = append(active, c)
		if c.syncs != "" {
			workers = append(workers, Relaxation{
				Cause: c.cause,
				Name:  c.name + " workers",
				Real:  "kube-controller-manager --concurrent-" + c.syncs + "-syncs=" + raised(c.config.Workers),
				Set:   more(c.key("workers"), c.config.Workers),
			})
		}
	}
	if len(active) == 0 {
		return nil
	}
	return append([]Relaxation{relaxManagerRate(r, active)}, workers...)
}

// relaxManagerRate raises every controller, since each has a bucket of its own but one flag sizes them all.
// The flag goes to ten times what the controller that holds the run up most has now. None is lowered.
func relaxManagerRate(r Run, active []controller) Relaxation {
	worst := slices.MaxFunc(active, func(a, b controller) int {
		return cmp.Or(
			cmp.Compare(r.excess(a.cause, r.Flow), r.excess(b.cause, r.Flow)),
			cmp.Compare(r.excess(a.cause, ""), r.excess(b.cause, "")),
			cmp.Compare(r.tokensLeft(b), r.tokensLeft(a)),
		)
	})
	qps := settingFactor * min(unlimited, worst.config.QPS) / worst.flagShare()
	burst := settingFactor * min(unlimited, worst.config.Burst)
	found := Relaxation{
		Cause: worst.cause,
		Name:  "controllers' rate limit",
		Real:  fmt.Sprintf("kube-controller-manager --kube-api-qps=%s --kube-api-burst=%d", spell(qps), burst),
	}
	for _, c := range active {
		if own := qps * c.flagShare(); own > c.config.QPS {
			found.Set = append(found.Set, c.key("qps=")+spell(own))
		}
		if burst > c.config.Burst {
			found.Set = append(found.Set, fmt.Sprint(c.key("burst="), burst))
		}
	}
	return found
}

// excess sums a cause's waits beyond an idle cluster's, in a flow, or in both if that is empty.
func (r Run) excess(cause record.Cause, flow record.Flow) (seconds float64) {
	for _, c := range r.Result.Causes {
		if c.Cause == cause && (flow == "" || c.Flow == flow) {
			seconds += c.ExcessSeconds
		}
	}
	return seconds
}

// tokensLeft sums how full a controller's bucket was, over the run.
func (r Run) tokensLeft(c controller) float64 {
	return floats.Sum(r.Result.Timeline.Values(record.Tokens(c.name))) / float64(c.config.Burst)
}
