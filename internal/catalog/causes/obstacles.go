package causes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

// obstacles has the advice for each. In a limit, %s stands for the workload.
var obstacles = [record.NumObstacles]Advice{
	record.ObstacleFragmentationByReplicas: {
		"fragmentation: enough was free in all for more pods of %s, but on no one node",
		"Most of the smaller pods are replicas, which the scheduler spreads under the strategy binpack too. " +
			"To change it, use larger nodes, or give workloads.NAME.priority a higher value, so that its pods preempt.",
	},
	record.ObstacleTooLarge: {
		"pods of %s that fit on no node even when it is empty",
		"More such nodes cannot help. To change it, use larger ones, or lower the pods' requests.",
	},
	record.ObstacleAttachLimit: {
		"the number of volumes that a node can attach, for %s",
		"To change it, use more nodes, or a type that attaches more.",
	},
	record.ObstacleSelector: {
		"the node selector or affinity of %s, which no node matches",
		"To change it, match workloads.NAME.spec to the nodes' labels, or add a pool that has them.",
	},
	record.ObstacleGPUModel: {
		"the GPU models that %s accepts, which no node has",
		"To change it, widen workloads.NAME.gpu_models, or add a pool with such a gpu_model.",
	},
	record.ObstacleTaint: {
		"taints that %s does not tolerate, on every node that it selects",
		"To change it, add workloads.NAME.spec.tolerations, or a pool without the taint.",
	},
	record.ObstacleCordon: {
		"cordons on every node that %s can use",
		"To change it, cordon or drain fewer of them at once or for less long, or let those pods use other nodes.",
	},
	record.ObstaclePodAffinity: {
		"the pod affinity of %s",
		"To change it, have the pods that it names run first, or make it preferred in workloads.NAME.spec.affinity.",
	},
	record.ObstacleAntiAffinity: {
		"anti-affinity between pods, which left %s no node",
		"It allows one such pod in each node or zone. To change it, use more of those, or make it preferred in the pods' spec.affinity.",
	},
	record.ObstacleSpread: {
		"the topology spread constraints of %s",
		"To change it, give each zone nodes that can take the pods, " +
			"or use ScheduleAnyway in workloads.NAME.spec.topologySpreadConstraints.",
	},
	record.ObstacleHostPort: {
		"the host ports of %s, which were taken on every node",
		"Each node has a port once. To change it, use more nodes, or no hostPort.",
	},
	record.ObstacleNoScheduler: {
		"the schedulerName of %s, which no profile has",
		"To change it, correct that name, or add the profile to scheduler.config.",
	},
	record.ObstacleOwnGang: {
		"the gangs of %s, whose pods wait for each other",
		"To change it, have a gang's pods created and placed sooner, or set workloads.NAME.gang = false.",
	},
	record.ObstacleOtherGang: {
		"room that incomplete gangs held, and that %s could have used",
		"To change it, use more nodes, so that the gangs fit, " +
			"or set admission.policy, which holds a Job back until there is room for all of it.",
	},
	record.ObstacleGate: {
		"the scheduling gates of %s",
		"To change it, set a shorter workloads.NAME.gated_for.",
	},
	record.ObstacleBackoff: {
		"the Jobs of %s, which wait after each pod that fails or is lost",
		"Kubernetes has no setting for that backoff. To change it, lose fewer pods: " +
			"see workloads.NAME.failure_rate, and what preempts or evicts them.",
	},
	record.ObstacleOrder: {
		"the order in which %s creates its pods",
		`Each waits until the one before it is Ready. To change it, set workloads.NAME.pod_management = "parallel".`,
	},
}

func adviseOnObstacle(h record.Holdup, r Run) Advice {
	if h.Obstacle == record.ObstacleFragmentation || h.Obstacle == record.ObstacleGPUFragmentation {
		return adviseOnFragmentation(h, r)
	}
	advice := obstacles[h.Obstacle]
	return Advice{Limit: fmt.Sprintf(advice.Limit, h.Workload), Remedy: advice.Remedy}
}

// adviseOnFragmentation names a strategy that packs the scarce resource. Binpack does not score GPUs.
func adviseOnFragmentation(h record.Holdup, r Run) Advice {
	advice := Advice{Limit: fmt.Sprintf("fragmentation: enough was free in all for more pods of %s, but on no one node", h.Workload)}
	better := scenario.Binpack
	if h.Obstacle == record.ObstacleGPUFragmentation {
		better = "gpu-packing"
	}
	now := cmp.Or(r.Scenario.Scheduler.Strategy, scenario.Spreadout)
	if now == scenario.Spreadout && r.Scenario.Scheduler.Model != scenario.ModelLegacy {
		advice.Remedy = fmt.Sprintf("The strategy %s scatters the smaller pods, so set scheduler.strategy = %q.", now, better)
		return advice
	}
	advice.Remedy = fmt.Sprintf("Smaller pods take each gap that opens, with the strategy %s. To change it, use more nodes (%s), "+
		"or give the large pods a higher priority, so that they preempt.", now, r.poolKey("count"))
	if now == scenario.Binpack && better != now {
		advice.Remedy += fmt.Sprintf(" Binpack does not score GPUs, and %s does.", better)
	}
	return advice
}

// IsLasting reports whether pods that are held up so would be however long they waited, unless the cluster changed.
func IsLasting(h record.Holdup) bool {
	return h.Cause == record.CauseVolume || slices.Contains([]record.Obstacle{
		record.ObstacleTooLarge, record.ObstacleSelector, record.ObstacleGPUModel, record.ObstacleTaint, record.ObstacleNoScheduler,
	}, h.Obstacle)
}
