package draw

import (
	"fmt"
	"strings"
)

const (
	// delay has every distribution.
	delay = `<"0s"|"0s"|"700ms"|{ dist = "exponential", mean = "<300ms|1s>" }|{ dist = "uniform", min = "0s", max = "4s" }|` +
		`{ dist = "lognormal", median = "200ms", sigma = 1.5 }|{ dist = "pareto", min = "50ms", alpha = 1.5 }|` +
		`{ dist = "choice", values = ["1ms", "70s"], weights = [20, 1] }|{ dist = "empirical", values = ["0s", "1s", "3s"] }>`
	onNodes = `<node = "n0-0"|node = "n0-0"|pool = "n0"|zone = "a">`
	ends    = `<|, for = "1s"|, for = "70s"|, for = "10m">`
)

func (s *sketch) controlPlane() {
	s.write(strings.ReplaceAll(`
		? api.latency = DELAY
		? api.watch_delay = DELAY
		?? api.capacity = <2|10|200>
		?? kubelet.setup_time = DELAY
		? kubelet.image_pull_time = DELAY
		?? kubelet.sandbox_time = DELAY
		?? kubelet.container_time = DELAY
		?? kubelet.parallel_pulls = <2|true>
		? kubelet.relist_period = "<0s|0s|5s>"
		? kubelet.relist_on_demand = <true|false>
		? kubelet.runtime_slots = 1
		?? kubelet.qps = 0.5 ;; kubelet.burst = 1`, "DELAY", delay))
	for _, name := range []string{"job", "ttl", "gc", "cronjob", "deployment", "statefulset", "daemonset", "node", "volume", "hpa"} {
		s.write("? controllers." + name + " = { workers = <1|5>, qps = <0.5|20>, burst = <1|30> }")
	}
	s.events = append(s.events,
		`do = "api_errors", rate = 0.3<||, verb = "<get|create|update|patch|delete>"><||, resource = "<pods|jobs|cronjobs|deployments|replicasets|statefulsets|daemonsets|persistentvolumeclaims|persistentvolumes|volumeattachments|csistoragecapacities|nodes|events>">`+ends,
		`do = "api_errors", rate = 1, for = "<3s|2m>"<|, verb = "<get|create|update|patch|delete>"|, resource = "<pods|jobs|cronjobs|deployments|replicasets|statefulsets|daemonsets|persistentvolumeclaims|persistentvolumes|volumeattachments|csistoragecapacities|nodes|events>">`,
		`do = "api_latency", latency = { dist = "exponential", mean = "4s" }`+ends,
		`do = "clock_skew", skew = "<40s|-40s>"`+ends)
}

func (s *sketch) storage() {
	if !s.hasDisks {
		return
	}
	s.write(strings.ReplaceAll(`
		storage_classes.local = <{}|{ disk_group = "ssd" }|{ disk_group = "ssd", scope = "node", attach_time = "2s" }|{ binding = "Immediate" }|{ reclaim = "Retain" }|{ disk_group = "hdd", cache_group = "ssd", cache_ratio = 50 }>
		storage_classes.other = { disk_group = <"hdd"|"raw"|"raw", exclusive = true>, binding = "<WaitForFirstConsumer|WaitForFirstConsumer|Immediate>", reclaim = "<Delete|Delete|Retain>" }
		storage_classes.remote = { scope = "<zone|zone|any>"<|, attach_time = DELAY><||, binding = "Immediate"><||, reclaim = "Retain"> }
		<|storage.plugin = "<carina-2021|carina-2025|topolvm|open-local|csi-capacity>"|storage.plugin = "<carina-2025|topolvm|open-local|csi-capacity>">
		? storage.qps = <0.5|50> ;; storage.burst = 1
		? storage.report_qps = <0.1|50> ;; storage.report_burst = 1
		? storage.reserve = <true|false>
		? storage.on_failure = "<retry|reschedule>"
		? storage.strategy = "<spreadout|binpack>"
		? storage.weight = <0|100>
		? storage.workers = 3
		? storage.report_delay = DELAY
		? storage.provision_time = DELAY
		?? storage.spare = "5Gi"`, "DELAY", delay))
	s.events = append(s.events,
		`do = "api_errors", rate = 0.5, for = "2m", resource = "<persistentvolumes|volumeattachments|csistoragecapacities>"`,
		`do = "fail_disk", `+onNodes+ends+`<|, group = "<ssd|raw>">`)
}

func (s *sketch) pools() {
	for i := range s.between(1, 2) {
		s.write(fmt.Sprintf("[nodes.n%d]", i) + "\n" + s.autoscaledPool(i) + `
			cpu = <2|4|8>
			memory = "<8Gi|16Gi>"
			zones = ["a", "b"]
			?? pods = 3
			<gpus = <1|2|4> ;; gpu_model = "<A|B>"|>
			? resources = { "example.com/fpga" = 2 }
			? labels.tier = "fast"
			? attach_limit = <1|3>
			?? taints = ["old:<NoSchedule|PreferNoSchedule|NoExecute>"]
			` + only(s.hasDisks, `disks = { ssd = "100Gi", hdd = "60Gi", raw = ["20Gi", "60Gi"] }`))
	}
	// The scheduler samples only above 100 nodes, and checking so many is slow.
	s.write(only(s.chance(0.01), `[nodes.many] ;; count = 130 ;; cpu = 1 ;; memory = "4Gi" ;; zones = ["a", "b", "c"] ;; labels.crowd = "yes"`))
	s.events = append(s.events,
		`do = "fail_node", `+onNodes+ends, `do = "drain", `+onNodes+ends, `do = "cordon", `+onNodes+ends,
		`do = "add_nodes", pool = "n0", count = <1|2>`,
		`do = "remove_nodes", `+onNodes+`<|, count = 1>`,
		`do = "upgrade", `+onNodes+`<|, max_unavailable = <2|"50%">|, max_surge = <1|"50%"><|, max_unavailable = 0>>`+
			`<|, reboot_time = "<0s|5s|7m>"><|, drain_timeout = "<1s|2m>">`)
}
