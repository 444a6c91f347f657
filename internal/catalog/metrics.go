package catalog

// Metrics lists every metric, in the order of summary.json.
func Metrics() []Definition {
	return []Definition{
		{Name: "sim_seconds", Doc: "The length of the run."},
		{Name: "pods_created", PerWorkload: true, Doc: "Pods created."},
		{Name: "pods_bound", PerWorkload: true, Doc: "Pods bound to a node."},
		{Name: "pods_started", Better: Higher, PerWorkload: true, Doc: "Pods that ran."},
		{Name: "pods_succeeded", Better: Higher, PerWorkload: true, Doc: "Pods that ran to a successful end."},
		{Name: "pods_failed", Better: Lower, PerWorkload: true, Doc: "Pods that failed."},
		{Name: "pods_pending", Better: Lower, PerWorkload: true, Doc: "Pods in phase Pending at the end."},
		{Name: "pods_unstarted", Better: Lower, PerWorkload: true, Doc: "Pods that were wanted, and never ran."},
		{
			Name: "pods_preempted", Better: Lower, PerWorkload: true,
			Doc: "Pods deleted to make room for one of higher priority.",
		},
		{Name: "pods_evicted", Better: Lower, PerWorkload: true, Doc: "Pods taken off a node that failed, or that someone or an autoscaler drained."},
		{Name: "last_bind_s", PerWorkload: true, Doc: "When the last pod was bound."},
		{
			Name: "binds_per_s", Better: Higher, PerWorkload: true,
			Doc: "Bindings over the length of the measured interval.",
		},
		{
			Name: "startup_mean_s", Better: Lower, PerWorkload: true,
			Doc: "Mean time from submission to running, over the measured pods that started.",
		},
		{
			Name: "startup_p50_s", Better: Lower, PerWorkload: true,
			Doc: "The median of that time. Pods that never started rank last, and a quantile that lands on one is " +
				"null.",
		},
		{Name: "startup_p90_s", Better: Lower, PerWorkload: true, Doc: "Its 90th percentile."},
		{Name: "startup_p99_s", Better: Lower, PerWorkload: true, Doc: "Its 99th percentile."},
		{
			Name: "startup_all_mean_s", Better: Lower, PerWorkload: true,
			Doc: "The mean of that time over all measured pods. One that never started counts until the end of the run.",
		},
		{
			Name: "startup_bottleneck", PerWorkload: true, IsText: true,
			Doc: "The cause that adds most to an idle cluster's start-up. `none` if all of them add under a quarter " +
				"to it, and no pod is stuck.",
		},
		{Name: "nodes_used_peak", Better: Lower, Doc: "The most nodes in use at once."},
		{
			Name: "node_hours", Better: Lower, IsLowerBound: true,
			Doc: "Hours of nodes in use. It is a lower bound on the bill, which assumes that empty nodes are free.",
		},
		{Name: "cost", Better: Lower, IsLowerBound: true, Doc: "Those hours at each pool's `price`, and so a lower bound too."},
		{
			Name: "billed_node_hours", Better: Lower,
			Doc: "Hours of all nodes, each from its order until its removal, in use or not.",
		},
		{Name: "billed_cost", Better: Lower, Doc: "Those hours at each node's price."},
		{Name: "nodes_peak", Better: Lower, Doc: "The most nodes at once, with those that are booting."},
		{Name: "nodes_added", Doc: "Nodes that joined during the run."},
		{Name: "nodes_removed", Doc: "Nodes that were removed."},
		{Name: "cpu_utilization", Doc: "CPU requested over all allocatable, on nodes that work, weighted by time, from 0 to 1."},
		{Name: "memory_utilization", Doc: "The same for memory."},
		{Name: "gpu_utilization", Doc: "The same for GPUs."},
		{Name: "gpu_allocated_pct", Better: Higher, Doc: "The percentage of GPU capacity that is held at the end."},
		{
			Name: "gpu_fragmented_pct", Better: Lower,
			Doc: "The percentage of GPU capacity that is free at the end, but of no use to a [typical " +
				"pod](scheduler.md#fragmentation).",
		},
		{Name: "disk_utilization", Doc: "Local disk in use over all allocatable, weighted by time, from 0 to 1."},
		{
			Name: "disk_stranded_bytes", Better: Lower,
			Doc: "Free disk, at the end, on nodes that lack the CPU, memory or slot for even the smallest pod that " +
				"claims a volume.",
		},
		{Name: "disk_stranded_mean_bytes", Better: Lower, Doc: "The same, as a mean over the measured interval."},
		{
			Name: "largest_volume_bytes", Better: Higher,
			Doc: "The largest volume that would still fit on a healthy node at the end.",
		},
		{Name: "volumes_provisioned", PerWorkload: true, Doc: "Volumes made."},
		{
			Name: "provision_failures", Better: Lower, PerWorkload: true,
			Doc: "Times that a volume could not be made.",
		},
		{Name: "jobs_created", PerWorkload: true, Doc: "Jobs created."},
		{Name: "jobs_completed", Better: Higher, PerWorkload: true, Doc: "Jobs that ended Complete."},
		{Name: "jobs_failed", Better: Lower, PerWorkload: true, Doc: "Jobs that ended Failed."},
		{Name: "jobs_deleted", PerWorkload: true, Doc: "Jobs that are gone."},
		{
			Name: "jobs_evicted", Better: Lower, PerWorkload: true,
			Doc: "Jobs that lost their admission at least once, or had to restart whole since a pod was taken from them.",
		},
		{
			Name: "job_wait_mean_s", Better: Lower, PerWorkload: true,
			Doc: "The mean time from a measured Job's creation until all its pods first ran, over the Jobs for which they did.",
		},
		{Name: "job_wait_p50_s", Better: Lower, PerWorkload: true, Doc: "The median of that time. Jobs that never ran rank last."},
		{Name: "job_wait_p99_s", Better: Lower, PerWorkload: true, Doc: "Its 99th percentile."},
		{
			Name: "job_time_mean_s", Better: Lower, PerWorkload: true,
			Doc: "The mean time from a measured Job's creation to its finish, over the Jobs that finished.",
		},
		{
			Name: "job_time_p50_s", Better: Lower, PerWorkload: true,
			Doc: "The median of that time. Jobs that never finished rank last.",
		},
		{Name: "job_time_p99_s", Better: Lower, PerWorkload: true, Doc: "Its 99th percentile."},
		{Name: "job_time_max_s", Better: Lower, PerWorkload: true, Doc: "The longest such time."},
		{
			Name: "job_slowdown_mean", Better: Lower, PerWorkload: true,
			Doc: "The mean, over the measured Jobs that are complete, of that time over the Job's own run time. " +
				"A run time counts as at least 10 s, and a slowdown as at least 1.",
		},
		{
			Name: "makespan_s", Better: Lower, PerWorkload: true,
			Doc: "From the creation of the first measured Job until the last had finished. Null if one never did.",
		},
		{
			Name: "work_lost_s", Better: Lower, PerWorkload: true,
			Doc: "Pod-seconds that pods had run, beyond their last checkpoint, when they were stopped before their end " +
				"in the measured interval. Pods with no duration do not count.",
		},
		{
			Name: "queue_fairness", Better: Higher,
			Doc: "Jain's index of `served` in queues.csv: 1 if all queues got the same part of what they asked for, " +
				"and 1/n if one of n got it all. Null with fewer than two queues.",
		},
		{
			Name: "ttl_lag_p50_s", Better: Lower, PerWorkload: true,
			Doc: "The median time from a measured Job's expiry to its DELETE. Jobs that still wait for it rank last.",
		},
		{Name: "ttl_lag_max_s", Better: Lower, PerWorkload: true, Doc: "The longest such time."},
		{
			Name: "cleanup_mean_s", Better: Lower, PerWorkload: true,
			Doc: "The mean time from a measured Job's expiry until it is gone, or until the end of the run.",
		},
		{
			Name: "cleanup_bottleneck", PerWorkload: true, IsText: true,
			Doc: "As startup_bottleneck, for the time from a Job's expiry until it is gone.",
		},
		{Name: "topologies_up", Better: Higher, PerWorkload: true, Doc: "Topologies that are up at the end."},
		{
			Name: "topology_time_to_up_s", Better: Lower, PerWorkload: true,
			Doc: "The longest time from a topology's submission until it was first up. Null if one never was.",
		},
		{
			Name: "topology_downtime_s", Better: Lower, PerWorkload: true,
			Doc: "Measured time for which topologies were down after first being up, and before any kill. Null if " +
				"one was never up, or stayed down with no `until` or `measure.to` to count to.",
		},
		{
			Name: "topology_wasted_cpu_milli", Better: Lower, PerWorkload: true,
			Doc: "CPU that pods ask for beyond what their containers require, summed over topologies, each at its " +
				"worst plan. Masters do not count.",
		},
		{Name: "topology_wasted_memory_bytes", Better: Lower, PerWorkload: true, Doc: "The same for memory."},
		{
			Name: "available_min_pct", Better: Higher, PerWorkload: true,
			Doc: "The least percentage of a set's [due replicas](events.md#availability) that served, for the worst set. " +
				"This and the next four are null without a Deployment, StatefulSet or DaemonSet.",
		},
		{
			Name: "unavailable_replica_s", Better: Lower, PerWorkload: true,
			Doc: "Due replicas that did not serve, times seconds, summed over the sets.",
		},
		{
			Name: "outage_s", Better: Lower, PerWorkload: true,
			Doc: "Time with replicas due and none serving, for the worst set.",
		},
		{
			Name: "recovery_max_s", Better: Lower, PerWorkload: true,
			Doc: "The longest stretch with a due replica missing. Null if one lasts to the end.",
		},
		{
			Name: "replicas_missing", Better: Lower, PerWorkload: true,
			Doc: "Replicas that are wanted and do not serve at the end, due or not.",
		},
		{
			Name: "load_excess_s", Better: Lower, PerWorkload: true,
			Doc: "Time for which a set's [load](autoscaling.md#loads) was above the CPU that its serving replicas request, for " +
				"the worst set. Null without a load.",
		},
		{
			Name: "upgrade_s", Better: Lower,
			Doc: "The length of the longest upgrade. Null if one never ended, or there was none.",
		},
		{
			Name: "drains_blocked", Better: Lower,
			Doc: "Drains of a node that still had pods held by budgets when they, or the run, ended.",
		},
		{
			Name: "api_calls_per_s",
			Doc:  "The [calls](model.md#api-server) that the API server took, over the length of the measured interval.",
		},
		{Name: "api_calls_peak_per_s", Doc: "Those in the busiest second of that interval."},
		{Name: "objects_peak", Doc: "The most pods, Jobs and PersistentVolumeClaims that it stored at once, in that interval."},
	}
}
