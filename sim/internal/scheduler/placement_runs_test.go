package scheduler_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
	"github.com/ksim/ksim/sim/source"
)

// n-0 and n-2 are in zone a, and n-1 in b. Two web pods are on n-0, and a db pod on n-1.
const twoZones = simtest.Instant + `
[nodes.n]
count = 3
zones = ["a", "b"]
cpu = 4
memory = "4Gi"
[workloads.web]
count = 2
labels = { app = "web" }
spec.nodeName = "n-0"
[workloads.db]
labels = { app = "db" }
spec.nodeName = "n-1"
[workloads.p]
start = "1s"
labels = { app = "web" }
`

func TestPodsThatMindOtherPods(t *testing.T) {
	const (
		webByZone = `topologyKey = "topology.kubernetes.io/zone", labelSelector.matchLabels.app = "web"`
		webByHost = `topologyKey = "kubernetes.io/hostname", labelSelector.matchLabels.app = "web"`
		dbByZone  = `topologyKey = "topology.kubernetes.io/zone", labelSelector.matchLabels.app = "db"`
		hard      = `, whenUnsatisfiable = "DoNotSchedule"`
		required  = ".requiredDuringSchedulingIgnoredDuringExecution="
		preferred = ".preferredDuringSchedulingIgnoredDuringExecution="
		spread    = "p.spec.topologySpreadConstraints="
		near      = "p.spec.affinity.podAffinity"
		away      = "p.spec.affinity.podAntiAffinity"
		rejected  = -1
	)
	for rule, c := range map[string]struct {
		set, plugin string
		want        []int64 // each node's weighted score
	}{
		"zone a would be 3 ahead": {spread + "[{ maxSkew = 2, " + webByZone + hard + " }]", "PodTopologySpread", []int64{rejected, 0, rejected}},
		"a skew of 3 allows that": {spread + "[{ maxSkew = 3, " + webByZone + hard + " }]", "PodTopologySpread", []int64{0, 0, 0}},
		// n-0 is crowded by 2 × ln(3 + 2) = 3, and the others by 0.
		"soft spread":            {spread + "[{ maxSkew = 1, " + webByHost + `, whenUnsatisfiable = "ScheduleAnyway" }]`, "PodTopologySpread", []int64{0, 200, 200}},
		"required affinity":      {near + required + "[{ " + dbByZone + " }]", "InterPodAffinity", []int64{rejected, 0, rejected}},
		"required anti-affinity": {away + required + "[{ " + webByHost + " }]", "InterPodAffinity", []int64{rejected, 0, 0}},
		"a placed pod's anti-affinity": {"db.spec.affinity.podAntiAffinity" + required + "[{ " + webByZone + " }]",
			"InterPodAffinity", []int64{0, rejected, 0}},
		// The sums are 2 × 10, 5 and 0.
		"preferences count each pod": {near + preferred + "[{ weight = 10, podAffinityTerm = { " + webByHost + " } }, { weight = 5, podAffinityTerm = { " + dbByZone + " } }]",
			"InterPodAffinity", []int64{200, 50, 0}},
	} {
		t.Run(rule, func(t *testing.T) {
			var got []int64
			for _, v := range simtest.LastAttempt(t, simtest.Load(t, twoZones, "workloads."+c.set)).Nodes {
				if v.Plugin == c.plugin {
					got = append(got, rejected)
				} else {
					got = append(got, v.Scores[c.plugin])
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %v, want %v", got, c.want)
			}
		})
	}
}

func TestAPodThatNamesItsNodesIsTriedOnNoOthers(t *testing.T) {
	name := func(node string) string {
		return `{ matchFields = [{ key = "metadata.name", operator = "In", values = ["` + node + `"] }] }`
	}
	terms := "workloads.p.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms=[" + name("n-0") + ", " + name("n-1") + "]"
	// n-2 is empty, and n-1 has fewer pods than n-0.
	if got := simtest.Run(t, twoZones, terms).Pod("p-0").Node; got != "n-1" {
		t.Errorf("the pod went to %q, want n-1", got)
	}
	const want = "0/3 nodes are available: 1 node(s) didn't satisfy plugin(s) [NodeAffinity], 2 Insufficient cpu"
	if got := simtest.LastAttempt(t, simtest.Load(t, twoZones, terms, "workloads.p.cpu=5")).Message; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnImageCountsByTheShareOfNodesThatHaveIt(t *testing.T) {
	nodes := make([]corev1.Node, 2)
	for i, name := range []string{"cold", "warm"} {
		nodes[i].Name, nodes[i].Status.Allocatable = name, corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
	}
	nodes[1].Status.Images = []corev1.ContainerImage{{Names: []string{"model:latest"}, SizeBytes: 1000 << 20}}
	in := simtest.Load(t, twoZones, `workloads.p.spec.containers=[{ name = "app", image = "model" }]`)
	in.Scenario.Nodes, in.Scenario.Workloads = nil, in.Scenario.Workloads[2:]
	in.Scenario.Import, in.Cluster = &scenario.Import{}, &source.Cluster{Nodes: nodes}
	// Half of 1,000 MiB counts: 100 × (500 - 23) / (1000 - 23).
	x := simtest.LastAttempt(t, in)
	if cold, warm := x.Nodes[0].Scores["ImageLocality"], x.Nodes[1].Scores["ImageLocality"]; cold != 0 || warm != 48 {
		t.Errorf("the scores are %d and %d, want 0 and 48", cold, warm)
	}
}

func TestGates(t *testing.T) {
	const gate = `workloads.p.spec.schedulingGates=[{ name = "example.com/quota" }]`
	if p := simtest.Run(t, twoZones, gate).Pod("p-0"); p.Attempts != 0 || p.Reason != "SchedulingGated" {
		t.Errorf("a gated pod had %d attempts and the reason %q", p.Attempts, p.Reason)
	}
	p := simtest.Run(t, twoZones, gate, "workloads.p.gated_for=30s").Pod("p-0")
	if p.Bound.Seconds() != 31 || p.Causes[record.CauseWorkloadPolicy] != 30*time.Second {
		t.Errorf("the pod was bound at %v s, after waits of %v", p.Bound.Seconds(), p.Causes)
	}
}

// Both nodes are full: n-0 with two small pods of priority 1, and n-1 with a large one of priority 2.
const fullNodes = simtest.Instant + `
[nodes.n]
count = 2
cpu = 2
memory = "4Gi"
[workloads.small]
count = 2
cpu = 1
priority = 1
spec.nodeSelector = { "kubernetes.io/hostname" = "n-0" }
[workloads.large]
cpu = 2
priority = 2
spec.nodeSelector = { "kubernetes.io/hostname" = "n-1" }
[workloads.p]
start = "100s"
cpu = 2
priority = 10
`

func TestPreemption(t *testing.T) {
	const smallStay, largeStays = "small.disruption_budget={ min_available = 2 }", "large.disruption_budget={ min_available = 1 }"
	for rule, c := range map[string]struct{ sets, node, victims string }{
		"the lowest top priority goes":       {"p.cpu=2", "n-0", "small-0 small-1"},
		"then the fewest":                    {"large.priority=1", "n-1", "large-0"},
		"the older pod is spared":            {`p.cpu=1; small.arrival={ process = "constant", rate = 1 }`, "n-0", "small-1"},
		"a budget outweighs priority":        {smallStay, "n-1", "large-0"},
		"a budget is broken if need be":      {smallStay + "; " + largeStays, "n-1", "large-0"},
		"equal priority is safe":             {"p.priority=1", "", ""},
		"preemptionPolicy Never":             {"p.spec.preemptionPolicy=Never", "", ""},
		"nobody goes if that would not help": {"p.cpu=3", "", ""},
	} {
		t.Run(rule, func(t *testing.T) {
			o := simtest.Run(t, fullNodes, strings.Split("workloads."+strings.ReplaceAll(c.sets, "; ", ";workloads."), ";")...)
			var victims []string
			for _, pod := range o.Pods {
				if pod.Reason == record.ReasonPreempted {
					victims = append(victims, pod.Name)
				}
			}
			slices.Sort(victims)
			if diff := cmp.Diff([]string{c.node, c.victims}, []string{o.Pod("p-0").Node, strings.Join(victims, " ")}); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestPreemptionSpendsTheSchedulersTokens(t *testing.T) {
	// The victim's patch takes the token in hand. The pod's own patch, the deletion and the binding wait a second each.
	p := simtest.Run(t, fullNodes, "workloads.large.priority=1", "scheduler.qps=1", "scheduler.burst=1").Pod("p-0")
	if got := p.Bound.Seconds(); got != 103 {
		t.Errorf("the pod was bound at %v s, want 103", got)
	}
}

func TestANominatedNodeIsKeptFromLesserPods(t *testing.T) {
	// The victims go a second apart, and the first leaves just the room that the waiting pod wants.
	o := simtest.Run(t, fullNodes+"[workloads.waiting]\nstart = '50s'\ncpu = 1\npriority = 1\n", "scheduler.qps=1", "scheduler.burst=1")
	if first, second := o.Pod("small-0").Deleted, o.Pod("small-1").Deleted; first == second {
		t.Fatalf("both victims went at %v s", first.Seconds())
	}
	if p, waiting := o.Pod("p-0"), o.Pod("waiting-0"); p.Node != "n-0" || waiting.Node != "" || waiting.Attempts < 2 {
		t.Errorf("the preemptor is on %q, and the lesser pod on %q after %d attempts", p.Node, waiting.Node, waiting.Attempts)
	}
}
