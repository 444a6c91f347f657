package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// labels names each metric in plain words. A label has no unit of time or size, since a plot picks one that suits.
var labels = map[string]string{
	"sim_seconds":                  "Length of the run",
	"pods_created":                 "Pods created",
	"pods_bound":                   "Pods bound",
	"pods_started":                 "Pods started",
	"pods_succeeded":               "Pods that succeeded",
	"pods_failed":                  "Pods that failed",
	"pods_pending":                 "Pods pending at the end",
	"pods_unstarted":               "Pods that never started",
	"pods_preempted":               "Pods preempted",
	"pods_evicted":                 "Pods evicted",
	"last_bind_s":                  "Time of the last binding",
	"binds_per_s":                  "Bindings a second",
	"startup_mean_s":               "Mean start-up time",
	"startup_p50_s":                "Median start-up time",
	"startup_p90_s":                "p90 start-up time",
	"startup_p99_s":                "p99 start-up time",
	"startup_all_mean_s":           "Mean start-up time of all pods",
	"api_calls_per_s":              "API calls a second",
	"api_calls_peak_per_s":         "Most API calls in a second",
	"objects_peak":                 "Most objects stored",
	"startup_bottleneck":           "Bottleneck of start-up",
	"nodes_used_peak":              "Most nodes in use",
	"node_hours":                   "Node-hours in use",
	"cost":                         "Cost of the nodes in use",
	"billed_node_hours":            "Node-hours billed",
	"billed_cost":                  "Billed cost",
	"nodes_peak":                   "Most nodes at once",
	"nodes_added":                  "Nodes added",
	"nodes_removed":                "Nodes removed",
	"cpu_utilization":              "CPU requested",
	"memory_utilization":           "Memory requested",
	"gpu_utilization":              "GPU requested",
	"gpu_allocated_pct":            "GPU allocated at the end",
	"gpu_fragmented_pct":           "GPU lost to fragmentation",
	"disk_utilization":             "Disk in use",
	"disk_stranded_bytes":          "Disk stranded at the end",
	"disk_stranded_mean_bytes":     "Mean disk stranded",
	"largest_volume_bytes":         "Largest volume that still fits",
	"volumes_provisioned":          "Volumes provisioned",
	"provision_failures":           "Failures to provision",
	"jobs_created":                 "Jobs created",
	"jobs_completed":               "Jobs completed",
	"jobs_failed":                  "Jobs that failed",
	"jobs_deleted":                 "Jobs deleted",
	"jobs_evicted":                 "Jobs evicted",
	"job_wait_mean_s":              "Mean Job wait",
	"job_wait_p50_s":               "Median Job wait",
	"job_wait_p99_s":               "p99 Job wait",
	"job_time_mean_s":              "Mean Job completion time",
	"job_time_p50_s":               "Median Job completion time",
	"job_time_p99_s":               "p99 Job completion time",
	"job_time_max_s":               "Longest Job completion time",
	"job_slowdown_mean":            "Mean Job slowdown",
	"makespan_s":                   "Makespan",
	"work_lost_s":                  "Work lost, summed over pods",
	"queue_fairness":               "Fairness among queues",
	"ttl_lag_p50_s":                "Median lag of TTL deletion",
	"ttl_lag_max_s":                "Longest lag of TTL deletion",
	"cleanup_mean_s":               "Mean clean-up time",
	"cleanup_bottleneck":           "Bottleneck of clean-up",
	"topologies_up":                "Topologies up at the end",
	"topology_time_to_up_s":        "Longest time to a topology's start",
	"topology_downtime_s":          "Downtime of topologies",
	"topology_wasted_cpu_milli":    "Millicores wasted by topologies",
	"topology_wasted_memory_bytes": "Memory wasted by topologies",
	"available_min_pct":            "Lowest availability",
	"unavailable_replica_s":        "Downtime, summed over replicas",
	"outage_s":                     "Time in outage",
	"recovery_max_s":               "Longest recovery",
	"replicas_missing":             "Replicas missing at the end",
	"load_excess_s":                "Time with load above requests",
	"upgrade_s":                    "Longest upgrade",
	"drains_blocked":               "Drains blocked",
}

// Unit says what a metric's values count.
type Unit uint8

// The units. The label of a Plain metric says what it counts. A Share is a part of 1, and a Percent one of 100.
const (
	Plain Unit = iota
	Seconds
	Bytes
	Share
	Percent
)

// UnitOf reads a metric's unit from the end of its name, so a plugin's metric has one too.
func UnitOf(metric string) Unit {
	unit, _ := cutUnit(metric)
	return unit
}

// cutUnit also returns the name without the unit.
func cutUnit(metric string) (Unit, string) {
	stem := metric[:max(0, strings.LastIndex(metric, "_"))]
	switch metric[len(stem):] {
	case "_s", "_seconds":
		if strings.HasSuffix(stem, "_per") {
			return Plain, stem + "_second"
		}
		return Seconds, stem
	case "_bytes":
		return Bytes, stem
	case "_pct":
		return Percent, stem
	case "_utilization":
		if !strings.HasPrefix(metric, PluginPrefix) { // A plugin's might count to 1 or to 100.
			return Share, stem
		}
	}
	return Plain, metric
}

// Label names a metric in plain words, after its workload or plugin if it has one.
// A plugin's metric gets the words of its name.
func Label(metric string) string {
	dot := strings.LastIndex(metric, ".")
	label, isKnown := labels[metric[dot+1:]]
	if !isKnown || strings.HasPrefix(metric, PluginPrefix) {
		_, stem := cutUnit(metric)
		label = strings.ReplaceAll(stem[dot+1:], "_", " ")
		if first, size := utf8.DecodeRuneInString(label); size > 0 {
			label = string(unicode.ToUpper(first)) + label[size:]
		}
	}
	if _, owner, isOwned := strings.Cut(metric[:max(0, dot)], "."); isOwned {
		return owner + ": " + label
	}
	return label
}
