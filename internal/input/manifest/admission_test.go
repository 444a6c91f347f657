package manifest

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	policies = `kind: List
items:
- {kind: PriorityClass, metadata: {name: usual}, value: 5, globalDefault: true}
- {kind: PriorityClass, metadata: {name: gentle}, value: 9, preemptionPolicy: Never}
- {kind: PriorityClass, metadata: {name: system-node-critical}, value: 2000001000}
- {kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {vm: "1"}, tolerations: [{key: vm}]}}
- {kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, defaultRequest: {cpu: 100m}, max: {memory: 2Gi}}]}}
- {kind: LimitRange, metadata: {name: l, namespace: other}, spec: {limits: [{type: Container, default: {ephemeral-storage: 1Gi}}]}}`
	template   = "template: {metadata: {labels: {a: b}}, spec: {containers: [{}]}}"
	deployment = "{kind: Deployment, apiVersion: apps/v1, metadata: {name: d, uid: u}, spec: {" + template + "}}"
)

func show(list corev1.ResourceList) string {
	var parts []string
	for _, name := range sortedKeys(list) {
		parts = append(parts, fmt.Sprint(name, "=", new(list[name])))
	}
	return strings.Join(parts, " ")
}

func describe(s *corev1.PodSpec) string {
	return fmt.Sprintf("[%s] [%s] %d %s %v %d", show(s.Containers[0].Resources.Requests), show(s.Overhead), *s.Priority, *s.PreemptionPolicy, s.NodeSelector, len(s.Tolerations))
}

func TestAdmission(t *testing.T) {
	stored := func(text string) string { return strings.Replace(text, "name: p", "name: p, uid: u", 1) }
	for text, want := range map[string]string{
		pod("", ""):                              "[cpu=100m memory=2Gi] [] 5 PreemptLowerPriority map[] 2",
		pod("resources: {limits: {cpu: 1}}", ""): "[cpu=1 memory=2Gi] [] 5 PreemptLowerPriority map[] 2",
		pod("", "priorityClassName: gentle, tolerations: [{operator: Exists}]"):    "[cpu=100m memory=2Gi] [] 9 Never map[] 1",
		pod("", "priorityClassName: system-cluster-critical"):                      "[cpu=100m memory=2Gi] [] 2000000000 PreemptLowerPriority map[] 2",
		pod("", "runtimeClassName: kata"):                                          "[cpu=100m memory=2Gi] [cpu=250m] 5 PreemptLowerPriority map[vm:1] 3",
		stored(pod("", "runtimeClassName: kata")):                                  "[] [] 0 PreemptLowerPriority map[] 0",
		stored(pod("", "priorityClassName: system-node-critical, priority: 1234")): "[] [] 1234 PreemptLowerPriority map[] 0",
	} {
		c := mustRead(t, text, policies).Cluster
		if got := describe(&c.Pods[0].Spec); got != want || len(c.Warnings) > 0 {
			t.Errorf("%s: got %s %q, want %s", text, got, c.Warnings, want)
		}
	}
}

func TestAStoredControllersTemplateIsAdmitted(t *testing.T) {
	c := mustRead(t, deployment, policies).Cluster
	wantEqual(t, "[cpu=100m memory=2Gi] [] 5 PreemptLowerPriority map[] 2", describe(&c.Deployments[0].Spec.Template.Spec))
}

func TestAMissingPriorityClassIsLearntFromItsPods(t *testing.T) {
	controller := strings.Replace(deployment, "containers:", "priorityClassName: gold, containers:", 1)
	c := mustRead(t, controller, pod("", "priorityClassName: gold, priority: 7")).Cluster
	wantEqual(t, 7, *c.Deployments[0].Spec.Template.Spec.Priority)
	wantEqual(t, 0, len(c.Warnings))
	wantEqual(t, 1, len(mustRead(t, controller).Cluster.Warnings))
}

func TestPodDefaults(t *testing.T) {
	c := mustRead(t, nodeJSON, `{kind: Pod, metadata: {name: p, labels: {v: 1}}, spec: {hostNetwork: yes,
  resources: {limits: {cpu: 4, ephemeral-storage: 1}},
  initContainers: [{resources: {limits: {memory: 1.2Gi}}}],
  containers: [{ports: [{containerPort: 80}], resources: {requests: {cpu: 1, memory: 1288490188800m}}}],
  affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: z, labelSelector: {}, matchLabelKeys: [v, absent]}}]}}}}`).Cluster
	spec := c.Pods[0].Spec
	wantEqual(t, "cpu=4 memory=8Gi pods=110", show(c.Nodes[0].Status.Allocatable))
	wantEqual(t, map[string]string{corev1.LabelMetadataName: "default"}, c.Namespaces[0].Labels)
	wantEqual(t, corev1.ContainerPort{ContainerPort: 80, HostPort: 80, Protocol: "TCP"}, spec.Containers[0].Ports[0])
	// 1.2 × 2^30 is 1,288,490,188.8, and a scheduler rounds up.
	wantEqual(t, 1288490189, spec.Containers[0].Resources.Requests.Memory().Value())
	wantEqual(t, 1288490189, spec.InitContainers[0].Resources.Requests.Memory().Value())
	wantEqual(t, 1000, spec.Resources.Requests.Cpu().MilliValue())
	wantEqual(t, "v in (1)", metav1.FormatLabelSelector(spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm.LabelSelector))
}

func TestControllerDefaults(t *testing.T) {
	object := func(kind, version, name, spec string) string {
		return fmt.Sprintf("{kind: %s, apiVersion: %s, metadata: {name: %s}, spec: {%s}}", kind, version, name, spec)
	}
	c := mustRead(t, deployment, object("Deployment", "extensions/v1beta1", "old", template),
		object("StatefulSet", "apps/v1", "s", "replicas: 0, "+template), object("DaemonSet", "extensions/v1beta1", "d", template),
		object("ReplicationController", "v1", "r", template),
		object("Job", "batch/v1", "j", template), object("Job", "batch/v1", "queue", "parallelism: 3, "+template),
		object("CronJob", "batch/v1beta1", "c", "schedule: '@daily', jobTemplate: {spec: {"+template+"}}"),
		object("PodDisruptionBudget", "policy/v1", "all", "selector: {}"), object("PodDisruptionBudget", "policy/v1beta1", "none", "selector: {}")).Cluster
	d, s, j, cron := c.Deployments[0].Spec, c.StatefulSets[0].Spec, c.Jobs[0].Spec, c.CronJobs[0].Spec
	line := func(values ...any) string { return strings.TrimSpace(fmt.Sprintln(values...)) }
	wantEqual(t, "1 RollingUpdate 25% 10 map[a:b]", line(*d.Replicas, d.Strategy.Type, d.Strategy.RollingUpdate.MaxSurge, *d.RevisionHistoryLimit, d.Selector.MatchLabels))
	wantEqual(t, "1", c.Deployments[1].Spec.Strategy.RollingUpdate.MaxSurge.String())
	wantEqual(t, "0 OrderedReady RollingUpdate", line(*s.Replicas, s.PodManagementPolicy, s.UpdateStrategy.Type))
	wantEqual(t, "OnDelete []", line(c.DaemonSets[0].Spec.UpdateStrategy.Type, c.DaemonSets[0].Spec.Template.Spec.Tolerations))
	wantEqual(t, "1 map[a:b]", line(*c.ReplicationControllers[0].Spec.Replicas, c.ReplicationControllers[0].Spec.Selector))
	wantEqual(t, "1 1 6 j", line(*j.Parallelism, *j.Completions, *j.BackoffLimit, j.Template.Labels["job-name"]))
	wantEqual(t, nil, c.Jobs[1].Spec.Completions)
	wantEqual(t, "Allow 3 1 6", line(cron.ConcurrencyPolicy, *cron.SuccessfulJobsHistoryLimit, *cron.FailedJobsHistoryLimit, *cron.JobTemplate.Spec.BackoffLimit))
	wantEqual(t, "false true", line(c.Budgets[0].Spec.Selector == nil, c.Budgets[1].Spec.Selector == nil))
}

func TestTheNewestDefaultStorageClass(t *testing.T) {
	class := func(name, year string) string {
		return "{kind: StorageClass, metadata: {name: " + name + ", creationTimestamp: " + year + "-01-01T00:00:00Z, annotations: {" + defaultClass + ": 'true'}}}"
	}
	claim := func(metadata, spec string) string {
		return "{kind: PersistentVolumeClaim, metadata: {" + metadata + "}, spec: {resources: {requests: {storage: 1Gi}}, " + spec + "}}"
	}
	c := mustRead(t, class("a", "2020"), class("b", "2022"), class("c", "2021"),
		claim("name: new", ""), claim("name: none", "storageClassName: ''"), claim("name: bound, uid: u", "volumeName: v"),
		claim("name: beta, annotations: {"+corev1.BetaStorageClassAnnotation+": c}", "")).Cluster
	var got []string
	for _, claim := range c.Claims {
		got = append(got, valueOr(claim.Spec.StorageClassName, "absent"))
	}
	wantEqual(t, []string{"b", "", "absent", "c"}, got)
	wantEqual(t, "Immediate", *c.StorageClasses[0].VolumeBindingMode)
}
