package draw

import (
	"fmt"
	"strings"
)

const (
	batches  = `arrival = { process = "batches", size = <2|4>, every = "<3s|200s>" }`
	arrival  = `<||` + batches + `|arrival = { process = <"poisson", rate = 3|"constant", rate = 0.5|"diurnal", rate = 0.2, amplitude = 1, period = "1m"> }>`
	duration = `duration = <"0s"|"6m"|{ dist = "exponential", mean = "3s" }|{ dist = "lognormal", median = "10s", sigma = 2 }|{ dist = "pareto", min = "1s", alpha = 1.2 }>`
	mayEnd   = `<|` + duration + `|` + duration + `<| ;; failure_rate = <0.4|1>>>`

	topologyKey = `topologyKey = "<topology.kubernetes.io/zone|kubernetes.io/hostname>"`
	podTerm     = topologyKey + `, labelSelector.matchLabels.app = "<x|y>"`
	nodeTerm    = `matchExpressions = [{ key = "tier", operator = "<Exists|DoesNotExist>" }]`
	container   = `name = "c", image = "<app:1|app:2>"<||, ports = [{ containerPort = 80, hostPort = 80 }]>`
)

func (s *sketch) workload(name string) {
	kind := s.pick("<pod|pod|job|job|cronjob|deployment|statefulset|daemonset|topology>")
	gang := !s.isLegacy && s.chance(0.2)
	event := func(template string) { s.events = append(s.events, fmt.Sprintf("workload = %q, %s", name, template)) }
	named := fmt.Sprintf(`<|, name = "%s-<0|1>">`, name)

	s.write(fmt.Sprintf("[workloads.%s]\nkind = %q\n", name, kind) + only(gang, `gang = true<| ;; gang_timeout = "<2s|10m>">`))
	s.placement()
	event(`do = "delete"` + named)
	if kind == "topology" {
		s.topology(event)
		return
	}
	s.write(`
		<|cpu = 1|cpu = 1|cpu = { dist = "uniform", min = "100m", max = 3 }>
		? memory = <"3Gi"|{ dist = "lognormal", median = "1Gi", sigma = 1 }>
		? ready_time = <"2s"|"70s"|{ dist = "exponential", mean = "10s" }>
		? stop_time = <"2s"|"70s"|{ dist = "exponential", mean = "10s" }>
		?? spec.terminationGracePeriodSeconds = <0|5|100>
		? annotations = { "cluster-autoscaler.kubernetes.io/safe-to-evict" = "<true|true|false>" }
		?? start = "<3s|100s>"`)
	s.write(only(kind == "pod" || kind == "job", `?? spec.activeDeadlineSeconds = <1|40>`))
	hasVolumes := s.hasDisks && s.chance(0.6)
	isNamed := (kind == "pod" || kind == "job") && !gang && s.chance(0.06)
	switch {
	case isNamed:
		s.write(`spec.nodeName = "n0-0"`)
	case hasVolumes:
		const volume = `{ class = "<local|local|other|remote|remote>", size = <"10Gi"|"20Gi"|"55Gi"|{ dist = "uniform", min = "1Gi", max = "30Gi" }> }`
		s.write(`volumes = [` + volume + `<||, ` + volume + `>]`)
		event(`do = "expand", size = "<30Gi|90Gi>"`)
		fallthrough
	default:
		s.write(`? gpu = <0.4|1|{ dist = "choice", values = [0.3, 0.6, 1, 2] }><|| ;; gpu_models = ["A"]>`)
	}

	switch kind {
	case "pod":
		s.write("count = <1|5|14>\n" + mayEnd + "\n" + only(gang, "<|"+batches+">") + only(!gang, arrival))
		event(`do = "recreate"` + named)
	case "job", "cronjob":
		s.jobs(kind)
		s.wholeJobs()
		event(`do = "recreate"` + named)
		event(`do = "suspend"` + ends)
		event(`do = "resume"`)
		event(`do = "set_ttl", ttl = "<0s|2m>"` + named)
		event(`do = "clock_skew", skew = "<40s|-40s>"` + ends)
	default:
		s.set(kind, gang)
		event(`do = "rollout"<||, cpu = <"500m"|9>|, memory = "2Gi"|, spec.nodeSelector.tier = "fast">`)
		if kind != "daemonset" {
			event(`do = "scale", count = <0|1|7>`)
			s.maybeAutoscaled(name)
		}
	}
}

// placement draws what any kind may ask of the scheduler.
func (s *sketch) placement() {
	s.write(`
		labels.app = "<x|y>"
		<||priority = 5|priority = -1>
		?? copies = 2
		?? namespace = "other"
		?? resources = { "example.com/fpga" = 1 }
		? disruption_budget = { <max_unavailable = <0|1>|min_available = "50%"> }
		?? spec.nodeSelector.tier = "fast"
		? spec.tolerations = [{ operator = "Exists"<|, effect = "NoSchedule"|, effect = "NoExecute", tolerationSeconds = <0|20>> }]
		?? spec.topologySpreadConstraints = [{ maxSkew = 1, whenUnsatisfiable = "<DoNotSchedule|DoNotSchedule|ScheduleAnyway>", ` + podTerm + `<||, nodeTaintsPolicy = "Honor"> }]
		?? spec.affinity.pod<Anti|>Affinity.requiredDuringSchedulingIgnoredDuringExecution = [{ ` + podTerm + ` }]
		?? spec.affinity.pod<Anti|>Affinity.preferredDuringSchedulingIgnoredDuringExecution = [{ weight = 50, podAffinityTerm = { ` + podTerm + ` } }]
		?? spec.affinity.nodeAffinity.<requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms = [{ |preferredDuringSchedulingIgnoredDuringExecution = [{ weight = 5, preference.>` + nodeTerm + ` }]
		? spec.containers = [{ ` + container + ` }<|, { name = "d", image = "sidecar" }>]
		?? spec.initContainers = [{ name = "i", image = "setup", resources.requests.cpu = 1<|, restartPolicy = "Always"> }]
		?? spec.overhead.cpu = "250m"
		?? spec.volumes = [{ name = "v", gcePersistentDisk.pdName = "disk" }]
		?? spec.preemptionPolicy = "Never"
		?? spec.schedulingGates = [{ name = "example.com/quota" }]<| ;; gated_for = "<0s|5s|90s>"| ;; gated_for = "30s">
		` + only(s.files["scheduler.yaml"] != nil || s.chance(0.03), `<|spec.schedulerName = "second">`))
}

func (s *sketch) jobs(kind string) {
	if kind == "job" {
		s.write("count = <1|4>\n" + arrival)
	} else {
		s.write(`count = <2|4>
			schedule = "<* * * * *|*/2 * * * *>"
			? time_zone = "Asia/Kolkata"
			? starting_deadline = "<10s|3m>"
			<concurrency = "allow" ;; successful_jobs_history_limit = 100 ;; failed_jobs_history_limit = 100|concurrency = "<forbid|replace>"<| ;; successful_jobs_history_limit = 0| ;; failed_jobs_history_limit = 0>>`)
	}
	s.write(mayEnd + `
		<|ttl = "0s"|ttl = "30s"|ttl = "10m">
		? completions = 3<| ;; indexed = true>
		?? suspend = true
		? parallelism = <2|3>
		<|backoff_limit = <0|1>>
		? active_deadline = "<3s|1m>"`)
}

func (s *sketch) set(kind string, gang bool) {
	switch kind {
	case "deployment":
		s.write(`count = <2|6>
			<|max_surge = 0 ;; max_unavailable = <1|"50%">|max_unavailable = 0|max_surge = "100%"|strategy = "<rolling|recreate>">`)
	case "statefulset":
		s.write("count = <2|4>\n" + `<|max_unavailable = 2|partition = 1|strategy = "on-delete">` + "\n" + only(!gang, `<|pod_management = "<ordered|parallel|parallel>">`))
		s.write(`? claims_when_scaled = "<Delete|Delete|Retain>"
			? claims_when_deleted = "<Delete|Delete|Retain>"`)
	case "daemonset":
		s.write(`<|max_unavailable = 2|max_surge = 1 ;; max_unavailable = 0|strategy = "on-delete">` + "\n" +
			only(strings.Contains(s.toml.String(), "[nodes.many]"), `spec.nodeSelector."kubernetes.io/hostname" = "n0-0"`))
	}
	s.write(`? min_ready = "<3s|1m>"`)
	s.write(only(s.hasEnd, `<|duration = { dist = "exponential", mean = "2m" }>`))
}

func (s *sketch) topology(event func(string)) {
	s.write(`
		components = { spout = { parallelism = 2, cpu = "<250m|500m>" }, bolt = { parallelism = 3, cpu = "250m", memory = "512Mi", disk = "1Gi" } }
		<packing = "round-robin" ;; containers = <1|2|3>|packing = "<first-fit-decreasing|resource-compliant>" ;; padding_pct = <0|10> ;; container_limit = { cpu = <1|2>, memory = "3Gi", disk = "4Gi" }|plan = [{ instances = { spout = 2 }, cpu = 1, memory = "3Gi", disk = "5Gi" }, { instances = { bolt = 3 } }]>
		?? gpu = 0.4
		<|rollback = true<| ;; rollback_after = "10s">>`)
	event(`do = "update", parallelism = { <bolt = 0|bolt = 6|bolt = 12|spout = 1, bolt = 8> }<||, rollback = <true|false>>`)
	event(`do = "update", components.bolt.parallelism = <1|9>`)
	event(`do = "restart"<|, container = <0|1>>`)
	event(`do = "kill"`)
}
