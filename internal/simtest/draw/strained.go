package draw

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Strained is a random scenario of a usual shape, in which a few limits are tight. It can follow advice, as a user would.
type Strained struct {
	*Dice
	// keys holds each dotted key's value, as TOML.
	keys   map[string]string
	events []string
}

// NewStrained draws a scenario.
func NewStrained(seed uint64) *Strained {
	s := &Strained{Dice: NewDice(seed), keys: map[string]string{}}
	s.set(fmt.Sprint("seed = ", seed) + `
		timeline_step = "10s"
		? until = "<5m|20m>"
		nodes.n.count = <3|6|12|30>
		nodes.n.cpu = <4|8|16>
		nodes.n.memory = "64Gi"
		nodes.n.zones = ["a", "b", "c"]`)
	for i := range s.between(1, 3) {
		s.workload(fmt.Sprint("workloads.w", i))
	}
	for range s.between(1, 2) {
		s.strain()
	}
	return s
}

// set takes lines of KEY = VALUE, as a template.
func (s *Strained) set(template string) {
	for line := range strings.Lines(s.Lines(template)) {
		if key, value, found := strings.Cut(strings.TrimSpace(line), " = "); found {
			s.keys[key] = value
		}
	}
}

// setUnder is set for the keys of one table.
func (s *Strained) setUnder(table, template string) {
	s.set(strings.ReplaceAll(template, "@", table+"."))
}

func (s *Strained) workload(table string) {
	const finite = `
		@count = <60|150|300>
		@cpu = <0.1|0.25|0.5|1>
		@duration = { dist = "exponential", mean = "<5s|20s|90s>" }
		? @arrival = { process = "poisson", rate = <0.5|2|10> }`
	s.setUnder(table, s.oneOf([]string{
		finite, finite,
		finite + "\n@kind = \"job\"\n? @ttl = \"<10s|2m>\"",
		`@kind = "job"
		@gang = true
		@parallelism = <2|4|8>
		@count = <5|20>
		@cpu = <1|2|4>
		@arrival = { process = "poisson", rate = 0.1 }
		@duration = "<20s|60s>"`,
		`@kind = "<deployment|statefulset>"
		@count = <5|20|60>
		@cpu = <0.1|0.25>`,
	}))
}

// strain makes one limit tight, which may or may not bind.
func (s *Strained) strain() {
	const volumes = `
		nodes.n.disks = { ssd = "<100Gi|400Gi|4000Gi>" }
		storage_classes.local.disk_group = "ssd"
		storage.plugin = "<topolvm|open-local|carina-2025|carina-2021>"
		@volumes = [{ class = "local", size = "<5Gi|30Gi>" }]
		`
	strains := []string{
		`scheduler.qps = <0.5|2|5>
		scheduler.burst = 5`,
		`scheduler.decision_time = { base = "<200ms|1s>", per_node = "0s" }`,
		`api.latency = "<400ms|2s>"`,
		`controllers.job.qps = <0.5|2>`,
		`controllers.deployment.qps = 0.3
		controllers.deployment.burst = 2`,
		`kubelet.runtime_slots = 1
		kubelet.container_time = "<2s|5s>"`,
		`kubelet.qps = 0.3
		kubelet.burst = 1`,
		volumes,
		volumes + `storage.workers = <1|2>
		storage.provision_time = "<1s|4s>"`,
		volumes + `storage.qps = <0.3|1>`,
		`@cpu = <2|4|20>`,
		`nodes.n.pods = <3|8>`,
		`nodes.n.gpus = 8
		@gpu = 1
		@cpu = 0.1
		workloads.whole.count = 10
		workloads.whole.gpu = 8
		workloads.whole.duration = "20s"
		workloads.whole.start = "20s"
		workloads.whole.arrival = { process = "poisson", rate = 0.1 }`,
		`workloads.large.count = 10
		workloads.large.cpu = 4
		workloads.large.duration = "20s"
		workloads.large.start = "20s"
		workloads.large.arrival = { process = "poisson", rate = 0.1 }`,
		`@spec.nodeSelector = { tier = "gold" }`,
		`nodes.n.taints = ["dedicated=db:NoSchedule"]`,
		`@labels = { app = "one" }
		@spec.affinity = { podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = ` +
			`[{ topologyKey = "kubernetes.io/hostname", labelSelector.matchLabels.app = "one" }] }`,
		`@spec.schedulingGates = [{ name = "wait" }]
		@gated_for = "<20s|2m>"`,
		`admission.policy = "<fcfs|easy|kueue>"
		queues.q.quota.cpu = <2|8>
		workloads.queued.kind = "job"
		workloads.queued.queue = "q"
		workloads.queued.count = 60
		workloads.queued.cpu = 1
		workloads.queued.duration = "30s"`,
		`admission.policy = "<fcfs|easy|sjf>"
		workloads.queued.kind = "job"
		workloads.queued.count = 100
		workloads.queued.cpu = 2
		workloads.queued.duration = "60s"`,
		`workloads.flaky.kind = "job"
		workloads.flaky.count = 40
		workloads.flaky.duration = "5s"
		workloads.flaky.failure_rate = 0.6`,
		`autoscaler.kind = "cluster-autoscaler"
		nodes.n.count = 3
		nodes.n.max = <4|40>
		nodes.n.boot_time = "<60s|4m>"`,
		`{ at = "<0s|10s>", do = "fail_node", zone = "<a|b>" }`,
		`{ at = "0s", do = "cordon", pool = "n", for = "<60s|4m>" }`,
	}
	if strain := s.oneOf(strains); strings.HasPrefix(strain, "{") {
		s.events = append(s.events, strings.TrimSpace(s.Lines(strain)))
	} else {
		s.setUnder("workloads.w0", strain)
	}
}

// TOML returns the scenario.
func (s *Strained) TOML() string {
	text := "events = [" + strings.Join(s.events, ", ") + "]\n"
	for _, key := range slices.Sorted(maps.Keys(s.keys)) {
		text += key + " = " + s.keys[key] + "\n"
	}
	return text
}
