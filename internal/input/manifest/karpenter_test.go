package manifest

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/sim/source"
)

// nodePoolWith is a manifest of one line, with fields for the spec of its template and for its own.
func nodePoolWith(template, spec string) string {
	return "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, " +
		"spec: {template: {spec: {" + template + "}}, " + spec + "}}"
}

func nodeClaimWith(fields string) string {
	return "{apiVersion: karpenter.sh/v1, kind: NodeClaim, " +
		"metadata: {name: c, labels: {karpenter.sh/nodepool: p}, creationTimestamp: '2024-05-01T10:00:00Z'}, " + fields + "}"
}

const fullNodePool = `
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: p}
spec:
  weight: 10
  limits: {cpu: 1000}
  template:
    metadata:
      labels: {team: a}
      annotations: {karpenter.sh/do-not-disrupt: "true", note: hunter2}
    spec:
      requirements: [{key: karpenter.k8s.aws/instance-generation, operator: Gte, values: [5]}]
      taints: [{key: team, value: a, effect: NoSchedule}]
      expireAfter: Never
      terminationGracePeriod: 48h
  disruption:
    consolidationPolicy: WhenEmpty
    consolidateAfter: 1h30m
    budgets:
    - nodes: "5"
    - {nodes: 0%, reasons: [Empty], schedule: "0 9 * * mon-fri", duration: 8h}
status: {resources: {cpu: 4}, nodes: 1}
`

func TestANodePoolIsReadWithItsDefaults(t *testing.T) {
	usual := source.NodePool{
		Name: "p", ConsolidationPolicy: "WhenEmptyOrUnderutilized",
		ConsolidateAfter: new(time.Duration(0)), ExpireAfter: new(720 * time.Hour),
		Budgets: []source.NodeBudget{{Nodes: intstr.FromString("10%")}},
	}
	beta := usual
	beta.ExpireAfter = new(time.Hour)
	unbounded := usual
	unbounded.Budgets = nil
	for text, want := range map[string]source.NodePool{
		nodePoolWith("", ""): usual,
		nodePoolWith("", "disruption: {consolidationPolicy: WhenUnderutilized, expireAfter: 1h}"): beta,
		nodePoolWith("", "disruption: {budgets: []}"):                                             unbounded,
		fullNodePool: {
			Name: "p", Weight: 10,
			Requirements: []corev1.NodeSelectorRequirement{
				{Key: "karpenter.k8s.aws/instance-generation", Operator: "Gte", Values: []string{"5"}},
			},
			Labels:              map[string]string{"team": "a"},
			Annotations:         map[string]string{"karpenter.sh/do-not-disrupt": "true"},
			Taints:              []corev1.Taint{{Key: "team", Value: "a", Effect: corev1.TaintEffectNoSchedule}},
			Limits:              corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1000")},
			ConsolidationPolicy: "WhenEmpty", ConsolidateAfter: new(90 * time.Minute),
			TerminationGracePeriod: new(48 * time.Hour),
			Budgets: []source.NodeBudget{
				{Nodes: intstr.FromInt32(5)},
				{Nodes: intstr.FromString("0%"), Reasons: []string{"Empty"}, Schedule: "0 9 * * mon-fri", Duration: 8 * time.Hour},
			},
		},
	} {
		got := mustRead(t, text).Cluster
		wantEqual(t, []source.NodePool{want}, got.NodePools)
		wantEqual(t, nil, got.Warnings)
	}
}

func TestANodeClaimNamesItsNode(t *testing.T) {
	got := mustRead(t, nodeClaimWith("status: {nodeName: n, providerID: i-1, lastPodEventTime: '2024-05-01T11:00:00Z'}")).Cluster
	wantEqual(t, []source.NodeClaim{{
		Name: "c", Labels: map[string]string{"karpenter.sh/nodepool": "p"}, NodeName: "n", ProviderID: "i-1",
		Created: time.Date(2024, 5, 1, 10, 0, 0, 0, time.UTC), LastPodEvent: time.Date(2024, 5, 1, 11, 0, 0, 0, time.UTC),
	}}, got.NodeClaims)
}

func TestAnotherGroupsNodePoolIsSkipped(t *testing.T) {
	dump := mustRead(t, "{apiVersion: hypershift.openshift.io/v1beta1, kind: NodePool, metadata: {name: p}}", nodeJSON)
	wantEqual(t, map[string]int{"NodePool.hypershift.openshift.io": 1}, dump.Skipped)
}

func TestKarpentersFieldsThatAreNotModelledWarn(t *testing.T) {
	claimed := func(fields string) string { return nodePoolWith("", "") + "\n---\n" + nodeClaimWith(fields) }
	for text, want := range map[string]string{
		nodePoolWith("", "replicas: 3"):                                                                         "replicas is not modelled",
		nodePoolWith("startupTaints: [{key: a, effect: NoExecute}]", ""):                                        "startupTaints are not modelled",
		nodePoolWith("kubelet: {maxPods: 20}", ""):                                                              "kubelet is not modelled",
		nodePoolWith("nodeClassRef: {name: default}", ""):                                                       "nodeClassRef is not followed",
		nodePoolWith("resources: {requests: {cpu: 4}}", ""):                                                     "resources is not modelled",
		nodePoolWith("requirements: [{key: a, operator: Exists, minValues: 2}]", ""):                            "minValues is not modelled",
		nodePoolWith("requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [reserved]}]", ""): "reserved is not modelled",
		nodePoolWith("", "disruption: {budgets: [{reasons: [Drifted]}]}"):                                       "reason Drifted has no effect",
		nodePoolWith("", "disruption: {consolidateAftr: 1m}"):                                                   `did you mean "consolidateAfter"`,
		claimed("spec: {expireAfter: 1h}"):                                                                      "its own expireAfter is not modelled",
		claimed("spec: {terminationGracePeriod: 1h}"):                                                           "its own terminationGracePeriod is not modelled",
		claimed("status: {conditions: [{type: Drifted, status: 'True'}]}"):                                      "drift is not modelled",
	} {
		if got := mustRead(t, text).Cluster.Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want one warning with %q", text, got, want)
		}
	}
	wantEqual(t, nil, mustRead(t, claimed("spec: {expireAfter: 720h0m0s, nodeClassRef: {name: a}}")).Cluster.Warnings)
}

func karpenterMistakes() map[string]string {
	requiring := func(fields string) string { return nodePoolWith("requirements: [{"+fields+"}]", "") }
	budget := func(fields string) string { return nodePoolWith("", "disruption: {budgets: [{"+fields+"}]}") }
	return map[string]string{
		"{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}}":                       "f:1: NodePool p: spec.template is required",
		strings.Replace(nodePoolWith("", ""), "name: p", "name: "+strings.Repeat("p", 64), 1):      "at most 63 characters",
		strings.Replace(fullNodePool, "team: a", "karpenter.sh/nodepool: a", 1):                    "is set by Karpenter",
		nodePoolWith("", "weight: 101"):                                                            "weight must be from 0 to 100",
		nodePoolWith("", "limits: {cpu: -1}"):                                                      "spec.limits.cpu",
		nodePoolWith("expireAfter: 30d", ""):                                                       "expireAfter: must be a duration in h, m or s, such as 720h or 1h30m, or Never",
		nodePoolWith("terminationGracePeriod: Never", ""):                                          "must be a duration",
		nodePoolWith("", "disruption: {consolidationPolicy: Always}"):                              "consolidationPolicy must be one of",
		nodePoolWith("requirements: ["+strings.Repeat("{key: a, operator: Exists},", 101)+"]", ""): "may have at most 100",
		nodePoolWith("", "disruption: {budgets: ["+strings.Repeat("{},", 51)+"]}"):                 "may have at most 50",
		requiring("operator: Exists"):                                                              "key is required",
		requiring("key: a, operator: in, values: [b]"):                                             "operator must be one of",
		requiring("key: a, operator: In"):                                                          "needs at least one of values",
		requiring("key: a, operator: In, values: ['m6i.*']"):                                       "with no *",
		requiring("key: a, operator: Gt, values: [1, 2]"):                                          "one whole number",
		requiring("key: a, operator: Lte"):                                                         "one whole number",
		requiring("key: karpenter.sh/capacity-type, operator: In, values: [ondemand]"):             "one of on-demand, spot",
		budget("nodes: 101%"):                                                                      "at most 100%",
		budget("nodes: 99999999999999999999%"):                                                     "budgets.0",
		budget("nodes: -1"):                                                                        "a whole number from 0, or a percentage",
		budget("reasons: [Expired]"):                                                               "one of Empty, Underutilized, Drifted",
		budget("schedule: '@daily'"):                                                               "needs both schedule and duration",
		budget("schedule: '9 am', duration: 1h"):                                                   "schedule must give minute",
	}
}

func TestMistakesInNodePools(t *testing.T) {
	for text, want := range karpenterMistakes() {
		_, err := readOne(text)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q: got %v, want an input error with %q", text, err, want)
		}
	}
}
