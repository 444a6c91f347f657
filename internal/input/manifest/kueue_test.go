package manifest

import (
	"errors"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/input"
)

func ofKueue(kind, name, fields string) string {
	return "{apiVersion: kueue.x-k8s.io/v1beta2, kind: " + kind + ", metadata: {name: " + name + "}, " + fields + "}"
}

func clusterQueue(spec string) string {
	return ofKueue("ClusterQueue", "q", "spec: {namespaceSelector: {}, "+spec+"}")
}

func cpuGroup(flavor, quota string) string {
	return "{coveredResources: [cpu], flavors: [{name: " + flavor + ", resources: [{name: cpu, " + quota + "}]}]}"
}

func kueueConfig(fields string) string {
	return "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, " + fields + "}"
}

func jobWith(metadata, template string) string {
	return "{kind: Job, metadata: {name: j, " + metadata + "}, " +
		"spec: {parallelism: 4, template: {metadata: {" + template + "}, spec: {containers: [{name: c}]}}}}"
}

func TestMistakesInKueuesObjects(t *testing.T) {
	groups := func(list ...string) string { return "resourceGroups: [" + strings.Join(list, ", ") + "]" }
	cohort := func(name, parent string) string {
		return ofKueue("Cohort", name, "spec: {parentName: "+parent+"}") + "\n---\n"
	}
	one := cpuGroup("f", "nominalQuota: 1")
	for _, c := range [][2]string{
		{clusterQueue("queueingStrategy: FIFO"), "f:1: ClusterQueue q: spec: queueingStrategy must be one of"},
		{clusterQueue("stopPolicy: hold"), "stopPolicy must be one of"},
		{clusterQueue("cohortName: Team A"), "cohortName must be at most"},
		{clusterQueue("preemption: {withinClusterQueue: Any}"), "withinClusterQueue must be one of"},
		{clusterQueue("preemption: {borrowWithinCohort: {policy: LowerPriority}}"), "needs a reclaimWithinCohort"},
		{clusterQueue("flavorFungibility: {whenCanBorrow: Preempt}"), "whenCanBorrow must be one of"},
		{clusterQueue("flavorFungibility: {preference: PreemptionOverBorrowing}"), "needs both"},
		{clusterQueue("fairSharing: {weight: -1}"), "must be 0 or more"},
		{clusterQueue("fairSharing: {weight: 1n}"), "above 1n"},
		{clusterQueue(groups(cpuGroup("f", ""))), "nominalQuota is required"},
		{clusterQueue(groups(cpuGroup("f", "nominalQuota: -1"))), "must be 0 or more"},
		{clusterQueue(groups(cpuGroup("f", "nominalQuota: 1, borrowingLimit: 1"))), "needs a cohortName"},
		{clusterQueue("cohort: c, " + groups(cpuGroup("f", "nominalQuota: 1, lendingLimit: 2"))), "above its nominalQuota"},
		{clusterQueue(groups(one, cpuGroup("g", "nominalQuota: 1"))), "cpu is covered twice"},
		{clusterQueue(groups(one, strings.ReplaceAll(one, "cpu", "pods"))), "the flavor f is listed twice"},
		{clusterQueue(groups(strings.Replace(one, "[cpu]", "[cpu, memory]", 1))), "coveredResources [cpu memory], in that order"},
		{clusterQueue(groups("{coveredResources: [cpu]}")), "needs at least one"},
		{ofKueue("Cohort", "c", "spec: {"+groups(cpuGroup("f", "nominalQuota: 1, lendingLimit: 1"))+"}"), "needs a parentName"},
		{cohort("a", "a"), "is its own ancestor (a > a)"},
		{cohort("leaf", "a") + cohort("a", "b") + cohort("b", "a"), "f:3: Cohort a: is its own ancestor (a > b > a)"},
		{ofKueue("LocalQueue", "l", ""), "spec.clusterQueue is required"},
		{ofKueue("WorkloadPriorityClass", "p", ""), "value is required"},
		{ofKueue("ResourceFlavor", "f", "spec: {nodeLabels: {a: 'b c'}}"), "no label may have"},
		{kueueConfig("fairSharing: {}"), "preemptionStrategies must list"},
		{kueueConfig("waitForPodsReady: {enable: false}"), "only v1beta1 has the field enable"},
		{kueueConfig("waitForPodsReady: {timeout: 300}"), "must be a duration"},
		{jobWith("annotations: {kueue.x-k8s.io/job-min-parallelism: '4'}", ""), "below the 4 pods"},
		{jobWith("labels: {kueue.x-k8s.io/queue-name: Team_A}", ""), "queue-name must be at most"},
	} {
		_, err := readOne(c[0])
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want an input error with %q", c[0], err, c[1])
		}
	}
}

func TestWhatIsNotModelledOfKueueWarns(t *testing.T) {
	const queued = "labels: {kueue.x-k8s.io/queue-name: q}"
	for _, c := range [][2]string{
		{ofKueue("ClusterQueue", "q", ""), "has no namespaceSelector"},
		{clusterQueue("admissionChecks: [a]"), "admission checks"},
		{clusterQueue("admissionChecksStrategy: {admissionChecks: [{name: a}]}"), "admission checks"},
		{clusterQueue("stopPolicy: HoldAndDrain"), "stopPolicy"},
		{clusterQueue("admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}"), "admissionScope"},
		{clusterQueue("cohortNme: a"), `did you mean "cohortName"`},
		{clusterQueue("resourceGroups: [" + strings.ReplaceAll(cpuGroup("f", "nominalQuota: 64"), "cpu", "memory") + "]"), "counts bytes"},
		{ofKueue("ResourceFlavor", "f", "spec: {topologyName: racks}"), "topologyName"},
		{ofKueue("Workload", "w, ownerReferences: [{kind: RayJob, name: r, controller: true}]", ""), "other kinds of job"},
		{kueueConfig("resources: {excludeResourcePrefixes: [a]}"), "resources is not modelled"},
		{kueueConfig("featureGates: {PartialAdmission: false}"), "the feature gate PartialAdmission"},
		{jobWith("", queued), "counts only on a Job"},
		{jobWith(queued, "annotations: {kueue.x-k8s.io/podset-required-topology: rack}"), "podset-required-topology"},
		{"{kind: Pod, metadata: {name: p, " + queued + "}, spec: {containers: [{name: c}]}}", "only Jobs are queued"},
	} {
		if got := mustRead(t, c[0]).Cluster.Warnings; len(got) != 1 || !strings.Contains(got[0], c[1]) {
			t.Errorf("%s: got %q, want one warning with %q", c[0], got, c[1])
		}
	}
}

func TestKueuesConfigMapIsNamedAndNotRead(t *testing.T) {
	dump := mustRead(t, clusterQueue(""),
		"{kind: ConfigMap, metadata: {name: m}, data: {controller_manager_config.yaml: 'apiVersion: config.kueue.x-k8s.io/v1beta2'}}",
		"{apiVersion: serving.knative.dev/v1, kind: Configuration, metadata: {name: c}}")
	wantEqual(t, map[string]int{"ClusterQueue": 1}, dump.Imported)
	if got := dump.Cluster.Warnings; len(got) != 2 || !strings.Contains(got[1], "holds Kueue's Configuration") {
		t.Errorf("got the warnings %q", got)
	}
}
