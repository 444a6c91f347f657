package causes

import (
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
