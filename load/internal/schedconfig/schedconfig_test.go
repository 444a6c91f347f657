package schedconfig_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load/internal/schedconfig"
)

const header = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

func inConfigMap(text string) string {
	return "kind: ConfigMap\ndata:\n  other: x\n  config.yaml: |\n    " + strings.ReplaceAll(text, "\n", "\n    ")
}

func TestFindsTheConfiguration(t *testing.T) {
	const plain = header + "clientConnection: {qps: 7}\n"
	const json = "{\n\t\"apiVersion\": \"kubescheduler.config.k8s.io/v1beta3\",\n\t\"kind\": \"KubeSchedulerConfiguration\",\n\t\"clientConnection\": {\"qps\":7e0}\n}"
	for name, text := range map[string]string{
		"alone":             plain,
		"JSON":              json,
		"saved on Windows":  "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"among others":      "---\n---\nkind: Secret\n---\n" + plain + "---\ntext\n",
		"in a ConfigMap":    inConfigMap(plain),
		"in a typed List":   `{"kind": "ConfigMapList", "items": [{"data": {"c": ` + strconv.Quote(json) + `}}]}`,
		"beside a cycle":    "a: &a [*a]\n---\n" + plain,
		"an anchor outside": "kind: List\nshared: &c {qps: 7}\nitems:\n- " + strings.ReplaceAll(header, "\n", "\n  ") + "clientConnection: *c",
		"null and a merge":  header + "profiles:\nleaderElection: &c {qps: 7, burst: 1}\nclientConnection: {<<: *c, burst: 2}",
	} {
		if config, err := schedconfig.Read(strings.NewReader(text), "f"); err != nil || config.QPS != 7 || config.Profiles[0].Name != "default-scheduler" {
			t.Errorf("%s: got %+v and %v", name, config, err)
		}
	}
}

func TestANullOverridesAMergedKey(t *testing.T) {
	config, err := schedconfig.Read(strings.NewReader(header+"clientConnection: {<<: {qps: 7, burst: 9}, burst: null}"), "f")
	if err != nil || config.QPS != 7 || config.Burst != 0 {
		t.Errorf("got %+v and %v, want a qps of 7 and the default burst", config, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{"", "f: has no document with kind: KubeSchedulerConfiguration"},
		{"a: b\nc: d: e", "f:2: is not YAML or JSON"},
		{header + "---\n" + header, "f:4: is a second KubeSchedulerConfiguration, after that of line 1"},
		{`{"predicates": []}`, "f:1: is a Policy"},
		{"kind: KubeSchedulerConfiguration", "f:1: apiVersion: is required"},
		{strings.Replace(header, "v1", "v1alpha1", 1), "f:1: apiVersion: must be kubescheduler.config.k8s.io/v1, v1beta3"},
		{inConfigMap(header + "profile: []"), "f:7: profile: unknown key"},
		{header + "parallelism: 1\nparallelism: 2", `f:4: the key "parallelism" is given twice`},
		{header + "clientConnection:\n  qps: fast", "f:4: clientConnection.qps: must be a finite number"},
		{header + "clientConnection: {qps: .inf}", "must be a finite number"},
		{header + "percentageOfNodesToScore: 101", "must be at most 100"},
		{header + "podInitialBackoffSeconds: 11", "podMaxBackoffSeconds: must be at least podInitialBackoffSeconds"},
		{header + "extenders: [{}]", "extenders.0.urlPrefix: is required"},
		{header + "profiles: [{}, {}]", "is required when there are several profiles"},
		{header + "profiles: [{schedulerName: a}, {schedulerName: a}]", "the name of an earlier profile"},
		{header + "profiles: [{plugins: {scores: {}}}]", `did you mean "score"`},
		{header + "profiles: [{plugins: {score: {enabled: [{name: A}, {name: A}]}}}]", "enabled twice"},
		{header + "profiles: [{plugins: {score: {enabled: [{name: A, weight: -1}]}}}]", "must be at least 0"},
		{header + "profiles: [{pluginConfig: [{name: A}, {name: A}]}]", "has arguments already"},
		{header + "profiles: [{pluginConfig: [{name: A, args: {kind: BArgs}}]}]", "must be AArgs"},
		{header + "a: [" + strings.Repeat("1,", 500_000) + "]", "more than 500000 lines and commas"},
		{header + "metadata: &a [*a]", "with its aliases written out"},
		{inConfigMap(header + "clientConnection: {<<: defaults}"), "f:7: << can only merge a mapping"},
		{strings.Replace(header, "v1", "v1beta1", 1) + "profiles: [{plugins: {score: {enabled: [{name: NodeResourcesMostAllocated}]}}}]", "cannot score beside NodeResourcesLeastAllocated"},
	} {
		_, err := schedconfig.Read(strings.NewReader(c[0]), "f")
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v, want an input error with %q", err, c[1])
		}
	}
}

func TestAnExtendersIgnoredResourcesAreRead(t *testing.T) {
	const file = `{apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration, extenders: [{urlPrefix: u,
		managedResources: [{name: example.com/a, ignoredByScheduler: true}, {name: example.com/b}]}]}`
	config, err := schedconfig.Read(strings.NewReader(file), "s.yaml")
	if err != nil || !slices.Equal(config.IgnoredResources, []string{"example.com/a"}) {
		t.Errorf("got %+v, %v", config, err)
	}
}
