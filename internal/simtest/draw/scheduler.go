package draw

func (s *sketch) scheduler() {
	gpuPolicies := only(!s.isLegacy, `|scheduler.strategy = "<random|dotprod|gpu-clustering|gpu-packing|bestfit|fgd>"`)
	s.write(`
		<|scheduler.strategy = "spreadout"|scheduler.strategy = "binpack"` + gpuPolicies + `>
		? scheduler.qps = <0.5|3>
		? scheduler.burst = <1|2>
		? scheduler.decision_time.base = "<0s|200ms>"
		?? scheduler.decision_time.per_node = "<0s|10ms>"
		? scheduler.ties = "<random|fixed|v1.37>"`)
	if s.isLegacy {
		s.legacyScheduler()
		return
	}
	s.write(`
		?? scheduler.model = "v1.37"
		? scheduler.percentage_of_nodes_to_score = <5|100>
		?? scheduler.scores = <{}|{ fgd = 2, bestfit = 1, random = 1 }|{ NodeResourcesFit = 3, InterPodAffinity = 1 }|{ ImageLocality = 5, PodTopologySpread = 1 }>
		?? plugins.NodeResourcesFit.scoringStrategy = { type = <"MostAllocated", resources = [{ name = "gpu", weight = 3 }, { name = "cpu" }]|"RequestedToCapacityRatio", requestedToCapacityRatio.shape = [{ utilization = 0, score = 10 }, { utilization = 100, score = 0 }]> }
		?? plugins.NodeResourcesBalancedAllocation.resources = [{ name = "cpu" }, { name = "memory" }, { name = "example.com/fpga" }]
		?? plugins.NodeAffinity.addedAffinity.preferredDuringSchedulingIgnoredDuringExecution = [{ weight = 9, preference.matchExpressions = [{ key = "tier", operator = "Exists" }] }]
		?? plugins.PodTopologySpread = { defaultingType = "List"<|, defaultConstraints = [{ maxSkew = 1, topologyKey = "topology.kubernetes.io/zone", whenUnsatisfiable = "DoNotSchedule" }]> }
		?? plugins.InterPodAffinity = { hardPodAffinityWeight = <0|100>, ignorePreferredTermsOfExistingPods = <true|false> }
		?? plugins.DefaultPreemption = { minCandidateNodesPercentage = 1, minCandidateNodesAbsolute = 1 }`)
	if s.chance(0.05) {
		s.defragmenter()
	} else {
		s.write(`?? scheduler.plugins = [<"fgd"|"random"|"gpu-packing", "dotprod">]`)
	}
	if s.chance(0.15) {
		s.write(`scheduler.config = "scheduler.yaml" ;; scheduler.ignore = ["Coscheduling"]`)
		s.file("scheduler.yaml", `
			apiVersion: kubescheduler.config.k8s.io/v1
			kind: KubeSchedulerConfiguration
			? podInitialBackoffSeconds: 4 ;; podMaxBackoffSeconds: <4|400>
			? clientConnection: {qps: 2, burst: 1}
			profiles:
			- {schedulerName: default-scheduler, plugins: {<|postFilter: {disabled: [{name: DefaultPreemption}]}|preEnqueue: {disabled: [{name: SchedulingGates}]}|score: {disabled: [{name: "*"}]}|permit: {enabled: [{name: Coscheduling}]}>}}
			- {schedulerName: second, pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}], plugins: {<|multiPoint: {disabled: [{name: <InterPodAffinity|PodTopologySpread|TaintToleration>}]}>}}`)
	}
}

// defragmenter brings a pool of its own, since few clusters are fragmented by chance.
func (s *sketch) defragmenter() {
	s.write(`
		scheduler.plugins = ["Defragmenter"]
		plugins.Defragmenter = { period = "<1s|1m>", min_wait = "<0s|5s>", move_jobs = <true|false> }
		nodes.split = { count = 2, cpu = 4, memory = "8Gi", labels.split = "yes" }
		workloads.crumbs = { kind = "<deployment|statefulset>", count = 2, cpu = 1, spec.nodeSelector.split = "yes" }
		workloads.loaf = { cpu = "3500m", start = "10s", duration = "5s", spec.nodeSelector.split = "yes" }`)
}

func (s *sketch) legacyScheduler() {
	s.write(`
		scheduler.model = "v1.1"
		? scheduler.bind_qps = <0|2>
		<|scheduler.bind_qps = 1 ;; scheduler.bind_burst = 1>
		? scheduler.assume = false
		? scheduler.assume_ttl = "<0s|1s>"
		? scheduler.cache = false ;; scheduler.decision_time.per_pod = "20ms"`)
	if s.chance(0.4) {
		s.write(`scheduler.config = "policy.json"`)
		s.file("policy.json", `{"kind": "Policy",
			"predicates": [{"name": "PodFitsResources"}<|, {"name": "PodFitsPorts"}><|, {"name": "MatchNodeSelector"}, {"name": "HostName"}>],
			"priorities": [{"name": "<EqualPriority|MostRequestedPriority|BalancedResourceAllocation>", "weight": 2}]}`)
	}
}
