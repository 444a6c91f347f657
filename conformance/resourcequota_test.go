package conformance_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1defaults "k8s.io/kubernetes/pkg/apis/core/v1"
	evaluators "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/ksim/ksim/conformance/internal/size"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

var quotaReason = regexp.MustCompile(`^(exceeded|failed) ResourceQuota default/(\w+): (?:every container must specify )?(\S+)`)

// Manifests of pods are applied in turn. Each must be stored or refused as the real admission plugin has it,
// and a refusal must name a quota and a key that the real one names.
func TestResourceQuotasRefuseTheSamePods(t *testing.T) {
	seeds := size.Of(500)
	floors := map[string]int{"stored": seeds, "exceeded": seeds, "failed": seeds / 2}
	overSeeds(t, seeds, floors, func(t *testing.T, seed uint64, seen *tally) {
		d := quotaDraws{rand.New(rand.NewPCG(seed, 0))}
		var quotas []corev1.ResourceQuota
		var pods []corev1.Pod
		for i := range 1 + d.IntN(3) {
			quotas = append(quotas, d.quota(fmt.Sprint("q", i)))
		}
		for i := range 30 {
			pods = append(pods, d.pod(fmt.Sprint("p", i)))
		}
		got := applyInKsim(t, quotas, pods)
		evaluator := evaluators.NewPodEvaluator(nil, clock.RealClock{})
		for _, pod := range pods {
			after, refusal := resourcequota.CheckRequest(quotas, creationOf(t, &pod), evaluator, nil)
			row := got.Pod(pod.Name)
			if (refusal == nil) != (row.Created != record.Never) {
				t.Fatalf("%s: Kubernetes says %v, and ksim %q", pod.Name, refusal, row.Reason)
			}
			if refusal == nil {
				quotas = after
				seen.add("stored", 1)
				continue
			}
			said := quotaReason.FindStringSubmatch(row.Reason)
			if said == nil || !regexp.MustCompile(said[1]+" quota: "+said[2]+".*[ ,]"+regexp.QuoteMeta(said[3])+"[= ]").MatchString(refusal.Error()) {
				t.Fatalf("%s: Kubernetes says %v, and ksim %q", pod.Name, refusal, row.Reason)
			}
			seen.add(said[1], 1)
		}
	})
}

func applyInKsim(t *testing.T, quotas []corev1.ResourceQuota, pods []corev1.Pod) *simtest.Outcome {
	t.Helper()
	classes := json.RawMessage(`[{"kind": "PriorityClass", "metadata": {"name": "high"}, "value": 0},
		{"kind": "PriorityClass", "metadata": {"name": "low"}, "value": 0}]`)
	dump, err := json.Marshal([]any{classes, quotas, pods})
	check(t, err)
	const toml = "until = '1s'\nimport.paths = ['dump.json']\nnodes.n = { count = 1, cpu = 1, memory = '1Gi' }"
	in, err := simtest.LoadFiles(fstest.MapFS{"s.toml": {Data: []byte(toml)}, "dump.json": {Data: dump}}, "s.toml")
	check(t, err)
	return simtest.RunInput(t, in)
}

// creationOf gives a pod the defaults that it has by the time that quotas see it.
func creationOf(t *testing.T, given *corev1.Pod) admission.Attributes {
	t.Helper()
	pod := given.DeepCopy()
	corev1defaults.SetObjectDefaults_Pod(pod)
	var internal core.Pod
	check(t, corev1defaults.Convert_v1_Pod_To_core_Pod(pod, &internal, nil))
	podutil.DefaultPodLevelResources(&internal)
	return admission.NewAttributesRecord(&internal, nil, corev1.SchemeGroupVersion.WithKind("Pod"), pod.Namespace, pod.Name,
		corev1.SchemeGroupVersion.WithResource("pods"), "", admission.Create, &metav1.CreateOptions{}, false, nil)
}

type quotaDraws struct{ *rand.Rand }

func (d quotaDraws) oneOf(choices string) string {
	all := strings.Split(choices, "|")
	return all[d.IntN(len(all))]
}

func (d quotaDraws) quota(name string) corev1.ResourceQuota {
	q := corev1.ResourceQuota{
		TypeMeta:   metav1.TypeMeta{Kind: "ResourceQuota"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"},
	}
	keys := "pods|count/pods|cpu|requests.cpu|limits.cpu|memory|requests.memory|limits.memory|requests.nvidia.com/gpu|" +
		"nvidia.com/gpu|limits.example.com/fpga|requests.example.com/fpga"
	switch scope := corev1.ResourceQuotaScope(d.oneOf(
		"|||Terminating|NotTerminating|BestEffort|NotBestEffort|CrossNamespacePodAffinity|PriorityClass|PriorityClass")); scope {
	case "":
		keys += "|ephemeral-storage|requests.ephemeral-storage|limits.ephemeral-storage|hugepages-2Mi|requests.hugepages-2Mi|secrets"
	case corev1.ResourceQuotaScopePriorityClass:
		selector := corev1.ScopedResourceSelectorRequirement{
			ScopeName: scope, Operator: corev1.ScopeSelectorOperator(d.oneOf("In|NotIn|Exists|DoesNotExist")),
		}
		if strings.HasSuffix(string(selector.Operator), "In") {
			selector.Values = []string{"high"}
		}
		q.Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{selector}}
		if d.IntN(3) == 0 {
			q.Spec.Scopes = []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeNotTerminating}
		}
	case corev1.ResourceQuotaScopeBestEffort:
		keys = "pods|count/pods"
		fallthrough
	default:
		q.Spec.Scopes = []corev1.ResourceQuotaScope{scope}
	}
	q.Spec.Hard, q.Status.Used = corev1.ResourceList{}, corev1.ResourceList{}
	for range 1 + d.IntN(3) {
		key, amounts := d.oneOf(keys), "0|2|5|12|20"
		if regexp.MustCompile("memory|storage|hugepages").MatchString(key) {
			amounts = "0|2Gi|5G|12Gi"
		}
		q.Spec.Hard[corev1.ResourceName(key)] = resource.MustParse(d.oneOf(amounts))
		q.Status.Used[corev1.ResourceName(key)] = resource.Quantity{}
	}
	q.Status.Hard = q.Spec.Hard
	return q
}

func (d quotaDraws) pod(name string) corev1.Pod {
	pod := corev1.Pod{
		TypeMeta:   metav1.TypeMeta{Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default"},
		Spec:       corev1.PodSpec{PriorityClassName: d.oneOf("|high|low")},
	}
	spec := &pod.Spec
	isBare := d.IntN(5) == 0
	for i := range 1 + d.IntN(3) {
		c := corev1.Container{Name: fmt.Sprint("c", i)}
		if !isBare {
			c.Resources = d.resources()
		}
		if i == 0 || d.IntN(2) == 0 {
			spec.Containers = append(spec.Containers, c)
			continue
		}
		if d.IntN(2) == 0 {
			c.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, c)
	}
	if d.IntN(3) == 0 {
		spec.ActiveDeadlineSeconds = new(int64(600))
	}
	if d.IntN(6) == 0 {
		spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m")}
	}
	if d.IntN(8) == 0 {
		whole := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("6")}
		spec.Resources = []*corev1.ResourceRequirements{{Requests: whole}, {Limits: whole}}[d.IntN(2)]
	}
	if d.IntN(3) == 0 {
		term := corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, Namespaces: strings.Fields(d.oneOf("|other"))}
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 1, PodAffinityTerm: term}},
		}}
	}
	return pod
}

func (d quotaDraws) resources() corev1.ResourceRequirements {
	r := corev1.ResourceRequirements{Requests: corev1.ResourceList{}, Limits: corev1.ResourceList{}}
	set := func(list corev1.ResourceList, name corev1.ResourceName, choices string) {
		if amount := d.oneOf(choices); amount != "" {
			list[name] = resource.MustParse(amount)
		}
	}
	set(r.Requests, corev1.ResourceCPU, "|0|250m|1")
	set(r.Limits, corev1.ResourceCPU, "|1|1500m|2")
	set(r.Requests, corev1.ResourceMemory, "|0|100M|512Mi")
	set(r.Limits, corev1.ResourceMemory, "|512Mi|1G|1Gi")
	set(r.Requests, corev1.ResourceEphemeralStorage, "||500M")
	set(r.Limits, corev1.ResourceEphemeralStorage, "||1Gi")
	set(r.Limits, "hugepages-2Mi", "|||1Gi")
	set(r.Limits, "nvidia.com/gpu", "|||1|2")
	set(r.Limits, "example.com/fpga", "|||1")
	return r
}
