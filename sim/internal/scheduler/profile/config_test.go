package profile_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/scheduler/profile"
)

const (
	packs   = `pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: MostAllocated}}}]`
	classes = `storage_classes.fast={ disk_group = "ssd" }`
	disks   = `nodes.n.disks={ ssd = "10Gi" }`
)

func version(name, config string) string { return strings.Replace(config, "/v1\n", "/"+name+"\n", 1) }

func TestWeights(t *testing.T) {
	const noScores = `plugins: {score: {disabled: [{name: "*"}]}}`
	for name, c := range map[string]struct {
		config, want string
		sets         []string
	}{
		"no profile": {config: header, want: "ImageLocality=1 InterPodAffinity=2 NodeAffinity=2 BalancedAllocation=1 Fit=1 PodTopologySpread=2 TaintToleration=3"},
		"v1beta2":    {config: version("v1beta2", header), want: "ImageLocality=1 InterPodAffinity=1 NodeAffinity=1 BalancedAllocation=1 Fit=1 PodTopologySpread=2 TaintToleration=1"},
		"named again with no weight": {config: one(`plugins: {multiPoint: {enabled: [{name: TaintToleration}], disabled: [{name: ImageLocality}]}, score: {enabled: [{name: NodeAffinity}]}}`),
			want: "InterPodAffinity=2 NodeAffinity=1 BalancedAllocation=1 Fit=1 PodTopologySpread=2 TaintToleration=1"},
		"score beats multiPoint": {config: one(`plugins: {multiPoint: {disabled: [{name: "*"}], enabled: [{name: NodeResourcesFit, weight: 7}, {name: NodePorts}, {name: ImageLocality, weight: 4}]},
  score: {enabled: [{name: NodeResourcesFit, weight: 9}]}}`), want: "ImageLocality=4 Fit=9"},
		"no scores":           {config: one(noScores), sets: []string{classes, disks}},
		"scores win":          {config: one(noScores), sets: []string{"scheduler.scores={ ImageLocality = 2 }"}, want: "ImageLocality=2"},
		"binpack wins":        {config: one(noScores), sets: []string{"scheduler.strategy=binpack"}, want: "Fit=5"},
		"spreadout wins":      {config: one(noScores), sets: []string{"scheduler.strategy=spreadout"}, want: "BalancedAllocation=1 Fit=1"},
		"Carina":              {config: one(`plugins: {score: {disabled: [{name: "*"}], enabled: [{name: local-storage, weight: 3}]}}`), sets: []string{classes, disks}, want: "local-storage=3"},
		"storage.weight wins": {config: one(noScores), sets: []string{classes, disks, "storage.weight=4"}, want: "local-storage=4"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := weights(compile(t, c.config, c.sets...)[0]); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOrderOfFilters(t *testing.T) {
	p := compile(t, one(`plugins: {
  multiPoint: {disabled: [{name: "*"}], enabled: [{name: NodePorts}, {name: ImageLocality}, {name: NodeAffinity}, {name: VolumeZone}, {name: PrioritySort}]},
  filter: {enabled: [{name: TaintToleration}, {name: NodeAffinity}], disabled: [{name: VolumeZone}]}}`))[0]
	var got []string
	for _, filter := range p.Filters {
		got = append(got, filter.Name)
	}
	if d := cmp.Diff([]string{"NodeAffinity", "NodePorts", "TaintToleration", "GPUShare"}, got); d != "" || p.Preemption != nil || p.Gates {
		t.Errorf("preemption %v, gates %v, filters:\n%s", p.Preemption, p.Gates, d)
	}
}

func TestSettings(t *testing.T) {
	config := header + `
clientConnection: {qps: 200, burst: 400}
podInitialBackoffSeconds: 2
percentageOfNodesToScore: 30
profiles:
- {schedulerName: own, percentageOfNodesToScore: 0, plugins: {postFilter: {disabled: [{name: "*"}]}}}
- schedulerName: default-scheduler
  pluginConfig: [{name: DefaultPreemption, args: {minCandidateNodesAbsolute: 3, minCandidateNodesPercentage: 50}}]
`
	p := compile(t, config, "plugins.DefaultPreemption.minCandidateNodesAbsolute=7")
	if *p[0].Percentage != 30 || *p[0].Preemption != (profile.Preemption{MinPercentage: 50, MinNodes: 7}) || *p[1].Percentage != 0 || p[1].Preemption != nil {
		t.Errorf("got %+v", p)
	}
	if p := compile(t, config, "scheduler.percentage_of_nodes_to_score=0"); p[0].Percentage != nil {
		t.Errorf("the file's percentage of %d won over the scenario's", *p[0].Percentage)
	}
	in := mustRead(t, twoNodes, config, "scheduler.qps=50")
	want := profile.Pace{QPS: 50, Burst: 400, Backoff: engine.Backoff{First: 2 * time.Second, Max: 10 * time.Second}}
	if got := profile.PaceOf(in.Scenario, in.SchedulerConfig); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWhoChoosesToPack(t *testing.T) {
	several := header + "profiles: [{schedulerName: tight, " + packs + "}, {schedulerName: default-scheduler}]"
	for name, c := range map[string]struct {
		config string
		sets   []string
		packed bool
	}{
		"nobody":                  {header, nil, false},
		"the file":                {one(packs), nil, true},
		"the strategy":            {header, []string{"scheduler.strategy=binpack"}, true},
		"the strategy over it":    {one(packs), []string{"scheduler.strategy=spreadout"}, false},
		"plugins over both":       {one(packs), []string{"scheduler.strategy=binpack", "plugins.NodeResourcesFit.scoringStrategy.type=LeastAllocated"}, false},
		"the default profile":     {several, nil, false},
		"the pod's profile":       {several, []string{"workloads.web.spec.schedulerName=tight"}, true},
		"the first profile":       {one("schedulerName: tight, " + packs), nil, true},
		"the API server's naming": {one("schedulerName: tight, " + packs), []string{"workloads.web.spec.schedulerName=default-scheduler"}, true},
		"a plugin of v1beta1": {version("v1beta1", one(
			`plugins: {score: {disabled: [{name: NodeResourcesLeastAllocated}], enabled: [{name: NodeResourcesMostAllocated}]}}`)), nil, true},
		"a shape of v1beta1": {version("v1beta1", one(`plugins: {score: {disabled: [{name: "*"}], enabled: [{name: RequestedToCapacityRatio}]}},
  pluginConfig: [{name: RequestedToCapacityRatio, args: {shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]}}]`)), nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			in := mustRead(t, twoNodes, c.config, c.sets...)
			o := simtest.RunInput(t, in)
			if a, b := o.Pods[0].Node, o.Pods[1].Node; a == "" || b == "" || (a == b) != c.packed {
				t.Errorf("the pods are on %q and %q", a, b)
			}
			again := simtest.RunInput(t, mustRead(t, string(in.Scenario.TOML()), c.config))
			if d := cmp.Diff(o.Pods, again.Pods); d != "" {
				t.Errorf("the written scenario runs differently:\n%s", d)
			}
		})
	}
}

func TestTheFileSetsThePace(t *testing.T) {
	config := header + "clientConnection: {qps: 0.5, burst: 1}"
	written := string(mustRead(t, twoNodes, config).Scenario.TOML())
	o := simtest.RunInput(t, mustRead(t, written, config))
	if gap := time.Duration(o.Pods[1].Bound - o.Pods[0].Bound).Round(100 * time.Millisecond); gap != 2*time.Second {
		t.Errorf("the bindings are %v apart, want 2s", gap)
	}
}

func TestGatesHoldByProfile(t *testing.T) {
	config := header + "profiles: [{schedulerName: shut}, {schedulerName: open, plugins: {preEnqueue: {disabled: [{name: SchedulingGates}]}}}]"
	for name, want := range map[string]bool{"shut": false, "open": true} {
		o := simtest.RunInput(t, mustRead(t, twoNodes, config, `workloads.web.spec={ schedulingGates = [{ name = "g" }], schedulerName = "`+name+`" }`))
		if got := o.Pods[0].Bound.Happened(); got != want {
			t.Errorf("%s: bound is %v", name, got)
		}
	}
}

func TestDefaultConstraints(t *testing.T) {
	// Packing would put both replicas on one node.
	o := simtest.RunInput(t, mustRead(t, twoNodes, header, "scheduler.strategy=binpack", `workloads.web={ kind = "deployment" }`,
		`plugins.PodTopologySpread={ defaultingType = "List", defaultConstraints = [{ maxSkew = 1, topologyKey = "kubernetes.io/hostname", whenUnsatisfiable = "DoNotSchedule" }] }`))
	if o.Pods[0].Node == o.Pods[1].Node {
		t.Errorf("both are on %q", o.Pods[0].Node)
	}
}

func TestPodAffinitySettings(t *testing.T) {
	// The first pod wants to be near web pods, itself included. That alone draws the second to its fuller node.
	const first = `workloads.first={ count = 1, cpu = 1, labels.app = "web", spec.affinity.podAffinity.requiredDuringSchedulingIgnoredDuringExecution = ` +
		`[{ topologyKey = "kubernetes.io/hostname", labelSelector.matchLabels.app = "web" }] }`
	for args, together := range map[string]bool{"": true, "hardPodAffinityWeight = 0": false, "ignorePreferredTermsOfExistingPods = true": false} {
		o := simtest.RunInput(t, mustRead(t, twoNodes, header, first, `workloads.web={ count = 1, start = "5s", labels.app = "web" }`, "plugins.InterPodAffinity={"+args+"}"))
		if a, b := o.Pod("first-0").Node, o.Pod("web-0").Node; (a == b) != together {
			t.Errorf("with %q, the pods are on %q and %q", args, a, b)
		}
	}
}

func TestWarnings(t *testing.T) {
	for want, c := range map[string]struct {
		config string
		sets   []string
	}{
		"c.yaml:3: parallelism: not modelled":                           {config: header + "parallelism: 4"},
		`c.yaml:3: disabling "NodePort" has no effect`:                  {config: one("plugins: {filter: {disabled: [{name: NodePort}]}}")},
		`c.yaml:3: disabling "NodePorts" at preFilter is not modelled`:  {config: one("plugins: {preFilter: {disabled: [{name: NodePorts}]}}")},
		`c.yaml:3: disabling "*" at bind is not modelled`:               {config: one(`plugins: {bind: {disabled: [{name: "*"}]}}`)},
		"c.yaml:3: EBSLimits is not modelled":                           {config: one("plugins: {filter: {enabled: [{name: EBSLimits}]}}")},
		`c.yaml:3: the arguments of "Other" have no effect`:             {config: one("pluginConfig: [{name: Other, args: {a: 1}}]")},
		"c.yaml:3: plugins.VolumeBinding.bindTimeoutSeconds: not model": {config: one("pluginConfig: [{name: VolumeBinding, args: {bindTimeoutSeconds: 5}}]")},
		"the filter GPUShare stays on":                                  {config: one("plugins: {filter: {disabled: [{name: GPUShare}]}}")},
		`local-storage has no effect, since storage.plugin is "topolvm`: {one("plugins: {filter: {enabled: [{name: local-storage}]}}"), []string{classes, disks, "storage.plugin=topolvm"}},
		`scheduler.ignore lists "X"`:                                    {header, []string{`scheduler.ignore=["X"]`}},
		"plugins.local-storage: has no effect":                          {header, []string{"plugins.local-storage.a=1"}},
		`"cpus" is not a resource`:                                      {header, []string{`plugins.NodeResourcesFit.scoringStrategy.resources=[{ name = "cpus" }]`}},
		"gives NodeResourcesFit no weight":                              {header, []string{"scheduler.strategy=binpack", "scheduler.scores={}"}},
		"does not choose the scoring type":                              {header, []string{"scheduler.strategy=binpack", "plugins.NodeResourcesFit.scoringStrategy.type=MostAllocated"}},
	} {
		got, err := validate(twoNodes, c.config, c.sets...)
		if err != nil || !slices.ContainsFunc(got, func(w string) bool { return strings.Contains(w, want) }) {
			t.Errorf("got %q and %v, want a warning with %q", got, err, want)
		}
	}
}

func TestWhatCannotMatterPassesInSilence(t *testing.T) {
	config := one(`plugins: {multiPoint: {enabled: [{name: PrioritySort}, {name: DefaultBinder}, {name: NodeName}, {name: DynamicResources}, {name: Mine}]},
  preScore: {disabled: [{name: "*"}]}, score: {disabled: [{name: "*"}]}},
  pluginConfig: [{name: VolumeBinding, args: {kind: VolumeBindingArgs, bindTimeoutSeconds: 600}}, {name: Mine, args: {a: 1}}]`) +
		"leaderElection: {leaderElect: true}\nparallelism: 16\nextenders: [{urlPrefix: gpus}]"
	if got, err := validate(twoNodes, config, `scheduler.ignore=["Mine", "gpus"]`); err != nil || len(got) > 0 {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestRefusedFiles(t *testing.T) {
	for want, config := range map[string]string{
		`c.yaml:4: ksim lacks these plugins or extenders; to run without them, set scheduler.ignore = ["Mine", "gpus"]`: one(
			"plugins: {bind: {enabled: [{name: Mine}]}, score: {enabled: [{name: Mine}]}}") + "extenders: [{urlPrefix: gpus}]",
		`did you mean "NodePorts"`:                                       one("plugins: {filter: {enabled: [{name: NodePort}]}}"),
		`["PodFitsResources"]`:                                           one("plugins: {filter: {enabled: [{name: PodFitsResources}]}}"),
		"c.yaml:3: NodePorts is not a score plugin":                      one("plugins: {score: {enabled: [{name: NodePorts}]}}"),
		"c.yaml:3: plugins.NodeResourcesFit.scoringStrategy.type: \"Mos": one("pluginConfig: [{name: NodeResourcesFit, args: {scoringStrategy: {type: Most}}}]"),
		`is a Policy, which only scheduler.model = "v1.1" reads`:         "{\n\t\"kind\": \"Policy\"\n}",
	} {
		_, err := validate(twoNodes, config)
		wantRefusal(t, err, want)
	}
	_, err := validate(twoNodes, header, "scheduler.model=v1.1")
	wantRefusal(t, err, `is a KubeSchedulerConfiguration, which only scheduler.model = "v1.37" reads`)
}

func TestRefusedArguments(t *testing.T) {
	const ratio = "[plugins.NodeResourcesFit.scoringStrategy]\ntype = 'RequestedToCapacityRatio'\n"
	const constraint = "{ maxSkew = 1, topologyKey = 'a', whenUnsatisfiable = 'DoNotSchedule' }"
	for _, c := range [][2]string{
		{"[plugins.NodeResourceFit]", `s.toml:12: plugins.NodeResourceFit: there is no such plugin`},
		{"[plugins]\nNodeAffinity = 1", "s.toml:13: plugins.NodeAffinity: must be a table"},
		{"[plugins.NodePorts]\na = 1", "s.toml:13: plugins.NodePorts.a: unknown key; this plugin takes no arguments"},
		{"[plugins.InterPodAffinity]\nhardPodAffinityWeight = 101", "s.toml:13: plugins.InterPodAffinity.hardPodAffinityWeight: must be at most 100"},
		{"[plugins.NodeResourcesFit]\nignoredResource = []", `s.toml:13: plugins.NodeResourcesFit.ignoredResource: unknown key`},
		{"[plugins.NodeResourcesFit]\nignoredResourceGroups = ['a/b']", "before the slash"},
		{ratio, "needs at least one point"},
		{ratio + "requestedToCapacityRatio.shape = [{ utilization = 5 }, { utilization = 5 }]", "s.toml:14: plugins.NodeResourcesFit.scoringStrategy.requestedToCapacityRatio.shape.1.utilization"},
		{"[plugins.NodeResourcesBalancedAllocation]\nresources = [{ name = 'cpu', weight = 2 }]", "must be 1"},
		{"[plugins.NodeResourcesBalancedAllocation]\nresources = [{ name = 'cpu' }, { name = 'cpu' }]", "listed twice"},
		{"[plugins.NodeAffinity]\naddedAffinity.requiredDuringSchedulingIgnoredDuringExecution = {}", "must have at least one term"},
		{"[plugins.PodTopologySpread]\ndefaultConstraints = [" + constraint + "]", `needs defaultingType = "List"`},
		{"[plugins.PodTopologySpread]\ndefaultingType = 'List'\ndefaultConstraints = [" + constraint + ", " + constraint + "]", "of an earlier constraint"},
		{"[plugins.DefaultPreemption]\nminCandidateNodesAbsolute = 0\nminCandidateNodesPercentage = 0", "cannot be 0"},
	} {
		_, err := validate(twoNodes+c[0], header)
		wantRefusal(t, err, c[1])
	}
}

// FuzzConfig holds that any file either compiles or is refused as bad input.
func FuzzConfig(f *testing.F) {
	f.Add(one(packs))
	f.Add(version("v1beta1", one(`plugins: {score: {disabled: [{name: "*"}], enabled: [{name: RequestedToCapacityRatio}]}}, pluginConfig: [{name: RequestedToCapacityRatio, args: {shape: [{}]}}]`)))
	f.Add(header + "profiles: [&a {schedulerName: a, plugins: {multiPoint: {enabled: [{name: Gang}]}}}, {<<: *a, schedulerName: b}]\nextenders: []")
	f.Add("kind: ConfigMap\ndata:\n  a: |\n    kind: KubeSchedulerConfiguration\n")
	f.Fuzz(func(t *testing.T, config string) {
		if _, err := validate(twoNodes, config); err != nil {
			wantRefusal(t, err, "c.yaml")
		}
	})
}
