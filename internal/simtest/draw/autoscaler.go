package draw

const stockoutTerms = ends + `<|, failure = "<refuse|error>"|, failure = "silent"<|, listed_after = "30s">>`

// autoscaler has short waits, so that nodes come and go within a small scenario.
func (s *sketch) autoscaler() {
	if !s.isAutoscaled {
		s.write(`?? autoscaler.kind = "none"`)
		return
	}
	s.events = append(s.events, `do = "interrupt"<|, `+onNodes+`><|, count = 1>`)
	if s.isKarpenter {
		s.karpenter()
		return
	}
	s.write(`
		autoscaler.kind = "cluster-autoscaler"
		<|autoscaler.expander = "<least-waste|most-pods|least-nodes,random|price>"|autoscaler.expander = "priority" ;; autoscaler.priorities.n0 = 1>
		<|autoscaler.scale_down_unneeded_time = "<0s|20s>" ;; autoscaler.scale_down_delay_after_add = "<0s|20s>">
		<|autoscaler.storage_capacity_tracking = false>
		? autoscaler.scan_interval = "<1s|1m>"
		? autoscaler.balance_similar_node_groups = true
		? autoscaler.new_pod_scale_up_delay = "15s"
		? autoscaler.expendable_pods_priority_cutoff = 0
		? autoscaler.max_nodes_total = 6 ;; autoscaler.max_nodes_per_scaleup = 1
		? autoscaler.max_node_provision_time = "<1m|3m>"
		? autoscaler.initial_node_group_backoff_duration = "10s" ;; autoscaler.max_node_group_backoff_duration = "1m"
		? autoscaler.node_group_backoff_reset_timeout = "30s"
		? autoscaler.ok_total_unready_count = 0 ;; autoscaler.max_total_unready_percentage = 20
		? autoscaler.scale_down_enabled = <true|true|false>
		? autoscaler.scale_down_utilization_threshold = 1 ;; autoscaler.scale_down_gpu_utilization_threshold = 1
		? autoscaler.ignore_daemonsets_utilization = true
		? autoscaler.scale_down_unready_time = "30s" ;; autoscaler.unremovable_node_recheck_timeout = "<0s|15s>"
		? autoscaler.scale_down_delay_after_delete = "30s" ;; autoscaler.scale_down_delay_after_failure = "0s"
		? autoscaler.skip_nodes_with_system_pods = false ;; autoscaler.skip_nodes_with_local_storage = false
		? autoscaler.max_bulk_soft_taint_count = <0|1>
		? autoscaler.max_scale_down_parallelism = <1|3> ;; autoscaler.max_drain_parallelism = 3
		? autoscaler.node_delete_delay_after_taint = "<0s|30s>"
		? autoscaler.max_pod_eviction_time = "15s" ;; autoscaler.max_graceful_termination_sec = <0|20>`)
	for range 2 {
		s.events = append(s.events, `do = "stockout", <pool = "n0"|zone = "a">`+stockoutTerms)
	}
}

// autoscaledPool returns the template of a pool's size and bounds.
func (s *sketch) autoscaledPool(index int) string {
	if !s.isAutoscaled || index > 0 && s.chance(0.4) {
		return "count = <1|2|3|5>\n? price = 0.5"
	}
	return `<count = 0|count = 1|count = 3|count = 2 ;; min = 2>
		max = <3|8>
		price = <0.5|0.1>
		<|boot_time = "<0s|20s|2m>">
		<||spot = true<| ;; spot_discount = 0.5><| ;; interruption_rate = <1|20>>>
		? annotations = { "cluster-autoscaler.kubernetes.io/scale-down-disabled" = "<true|false>" }`
}
