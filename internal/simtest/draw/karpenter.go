package draw

import "fmt"

// karpenter takes its types from a catalogue, or from the pools that have a max.
func (s *sketch) karpenter() {
	s.write(`
		autoscaler.kind = "karpenter"
		autoscaler.max_nodes_total = <6|40>
		? autoscaler.batch_idle_duration = "5s" ;; autoscaler.batch_max_duration = "<5s|30s>"
		? autoscaler.spot_to_spot_consolidation = true`)
	hasCatalogue := s.chance(0.6)
	targets := `<pool = "n0"|zone = "a"|capacity_type = "<on-demand|spot>">`
	if hasCatalogue {
		s.catalogue()
		targets = `<pool = "k0"|zone = "a"|type = "m.*"|capacity_type = "<on-demand|spot>">`
		s.events = append(s.events,
			`do = "interrupt", type = "m.*"`,
			`do = "<fail_node|drain|cordon>", <pool = "k0"|node = "k0-0">`+ends,
			`do = "<remove_nodes|upgrade>", pool = "k0"`)
	}
	for i := range s.between(1, 2) {
		s.nodePool(fmt.Sprint("autoscaler.node_pools.k", i), hasCatalogue)
	}
	for range 2 {
		s.events = append(s.events, `do = "stockout", `+targets+stockoutTerms)
	}
}

func (s *sketch) catalogue() {
	s.file("types.csv", `
		type,arch,vcpu,memory_mi,allocatable_cpu_m,allocatable_memory_mi,max_pods,local_nvme_gb,gpus,gpu_model,gpu_memory_mi,usd_per_hour
		m.small,amd64,2,8192,1900,7000,<3|30>,0,0,,0,0.1
		m.medium,amd64,4,16384,3900,15000,30,<0|100>,0,,0,<0.15|0.2>
		m.large,amd64,16,65536,15900,60000,110,<0|400>,0,,0,0.8
		? c.medium,arm64,4,8192,3900,7000,30,0,0,,0,0.12
		? g.large,amd64,8,32768,7900,30000,30,100,<1|4>,<A|B>,16384,2`)
	s.write(`
		autoscaler.catalogue = "types.csv"
		? autoscaler.skip_bad_rows = true
		<|autoscaler.disk_group = "ssd">`)
}

func (s *sketch) nodePool(key string, hasCatalogue bool) {
	s.write(fmt.Sprintf(`
		%[1]s.weight = <0|0|10>
		<|%[1]s.consolidation = "<WhenEmptyOrUnderutilized|WhenEmpty|Balanced>">
		<|%[1]s.consolidate_after = "<0s|30s|Never>">
		<|%[1]s.budget = <0|1|"100%%">>
		? %[1]s.expire_after = "<5m|Never>"
		? %[1]s.termination_grace_period = "<10s|2m>"
		? %[1]s.limits = <{ cpu = 8 }|{ memory = "32Gi" }|{ gpu = 1 }|{ nodes = 2 }>
		? %[1]s.labels.tier = "fast"
		?? %[1]s.taints = ["old:<NoSchedule|PreferNoSchedule>"]`, key))
	if hasCatalogue {
		s.write(fmt.Sprintf(`
			? %[1]s.types = ["m.*"]
			? %[1]s.zones = ["a"]
			<|%[1]s.boot_time = "<0s|20s>">
			<|%[1]s.capacity_types = [<"spot"|"spot", "on-demand">]<| ;; %[1]s.spot_discount = 0.5><| ;; %[1]s.interruption_rate = <1|20>>>`, key))
	}
}
