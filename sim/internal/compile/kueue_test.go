package compile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile"
	"github.com/ksim/ksim/sim/internal/state"
	"github.com/ksim/ksim/sim/internal/workload"
	"github.com/ksim/ksim/sim/scenario"
)

const onePool = "nodes.n = { count = 1, cpu = 64, memory = '64Gi', gpus = 8, resources = { 'nvidia.com/gpu' = 8 } }\n"

func ofKueue(kind, metadata, fields string) string {
	return "{apiVersion: kueue.x-k8s.io/v1beta2, kind: " + kind + ", metadata: {name: " + metadata + "}, " + fields + "}"
}

// teamQueue is the ClusterQueue team, with more fields for its spec, and the LocalQueue default/local.
func teamQueue(spec string) []string {
	flavor := func(name, cpu string) string {
		return "{name: " + name + ", resources: [{name: cpu, " + cpu + "}, {name: nvidia.com/gpu, nominalQuota: 2}, " +
			"{name: example.com/unasked, nominalQuota: 1}]}"
	}
	return []string{
		ofKueue("ResourceFlavor", "spot", "spec: {nodeLabels: {type: spot}}"),
		ofKueue("ResourceFlavor", "steady", "spec: {nodeLabels: {type: steady}}"),
		ofKueue("ClusterQueue", "team", "spec: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}, "+
			"resourceGroups: [{coveredResources: [cpu, nvidia.com/gpu, example.com/unasked], flavors: ["+
			flavor("spot", "nominalQuota: 1500m")+", "+flavor("steady", "nominalQuota: 9Ei")+"]}], "+spec+"}"),
		ofKueue("LocalQueue", "local", "spec: {clusterQueue: team}"),
	}
}

// queuedJob is the Job j, with more fields for its metadata, its spec and its pods' spec.
func queuedJob(queue, metadata, spec string) string {
	return fmt.Sprintf("{kind: Job, metadata: {name: j, labels: {kueue.x-k8s.io/queue-name: '%s', "+
		"kueue.x-k8s.io/priority-class: high}, %s}, spec: {template: {spec: {containers: [{name: c}]}}, %s}}",
		queue, metadata, spec)
}

func jobsOf(run *compile.Run, name string) *state.JobTemplate {
	i := slices.IndexFunc(run.Work.Workloads, func(w *workload.Workload) bool { return w.Name == name })
	return run.Work.Workloads[i].Jobs
}

func TestAClusterQueueCompilesInBothSpellings(t *testing.T) {
	const rest = "queueingStrategy: StrictFIFO, fairSharing: {weight: 0.0005}, preemption: {reclaimWithinCohort: Any, " +
		"withinClusterQueue: LowerOrNewerEqualPriority, borrowWithinCohort: {policy: LowerPriority, maxPriorityThreshold: 5}}, "
	quota := func(nominal int64) workload.Quota {
		return workload.Quota{Nominal: nominal, BorrowingLimit: workload.NoLimit, LendingLimit: workload.NoLimit}
	}
	flavor := func(name string, cpu int64) workload.FlavorQuotas {
		return workload.FlavorQuotas{
			Flavor: &workload.Flavor{Name: name, NodeLabels: map[string]string{"type": name}},
			Quotas: []workload.Quota{quota(cpu), quota(2000)},
		}
	}
	root := &workload.Cohort{Holder: workload.Holder{Name: "root", Weight: 1}}
	want := &workload.Queue{
		Holder: workload.Holder{
			Name: "team", Weight: 0.0005,
			Parent: &workload.Cohort{Holder: workload.Holder{Name: "lab", Parent: root, Weight: 3}},
			Groups: []workload.ResourceGroup{{
				Resources: []cluster.Resource{cluster.CPU, cluster.GPU},
				Flavors:   []workload.FlavorQuotas{flavor("spot", 1500), flavor("steady", 92_233_720_368_547_000)},
			}},
		},
		IsImported: true, Order: scenario.Strict, MaxPriorityThreshold: new(int32(5)), StopsToPreempt: true,
		PreemptWithin: scenario.LowerOrNewerEqualPriority, Reclaim: scenario.AnyPriority, BorrowWithinCohort: scenario.LowerPriority,
	}
	for _, spelling := range []string{
		"cohortName: lab, flavorFungibility: {whenCanBorrow: MayStopSearch, whenCanPreempt: MayStopSearch}",
		"cohort: lab, flavorFungibility: {whenCanBorrow: Borrow, whenCanPreempt: Preempt}",
	} {
		lab := ofKueue("Cohort", "lab", "spec: {parentName: root, fairSharing: {weight: 3}}")
		a := mustCompile(t, onePool, append(teamQueue(rest+spelling), lab)...).Work.Admission
		wantEqual(t, scenario.Kueue, a.Policy)
		wantEqual(t, []*workload.Queue{want}, a.Queues)
	}
}

func TestTheScenariosJobsFindAnImportedQueue(t *testing.T) {
	defaultQueue := ofKueue("LocalQueue", "default", "spec: {clusterQueue: team}")
	holdsAll := "{apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, manageJobsWithoutQueueName: true}"
	for _, c := range []struct{ keys, object, queue, problem string }{
		{keys: "queue = 'local'", queue: "team"},
		{keys: "queue = 'team'", queue: "team"},
		{keys: "count = 1"},
		{keys: "count = 1", object: defaultQueue, queue: "team"},
		{keys: "namespace = 'kube-system'", object: holdsAll},
		{keys: "count = 1", object: holdsAll, problem: "manageJobsWithoutQueueName"},
		{keys: "queue = 'locl'", problem: `there is no queue "locl"; did you mean "local"`},
		{keys: "queue = 'local', namespace = 'other'", problem: `there is no queue "local"`},
		{keys: "queue = 'team', namespace = 'other'", problem: "does not select the namespace other"},
		{keys: "queue = 'l'", object: ofKueue("LocalQueue", "l", "spec: {clusterQueue: gone}"), problem: "gone, which does not exist"},
	} {
		run, err := tryCompile(onePool+"workloads.j = { kind = 'job', duration = '1m', "+c.keys+" }", append(teamQueue(""), c.object)...)
		if c.problem != "" || err != nil {
			if c.problem == "" || !strings.Contains(fmt.Sprint(err), c.problem) {
				t.Errorf("%s: got %v, want an error with %q", c.keys, err, c.problem)
			}
			continue
		}
		wantEqual(t, c.queue, jobsOf(run, "j").Queue)
		wantEqual(t, c.queue != "", jobsOf(run, "j").NeedsAdmission)
	}
}

func TestAnImportedJobWaitsForKueueAndNotForItsUser(t *testing.T) {
	job := queuedJob("local", "annotations: {kueue.x-k8s.io/job-min-parallelism: '2'}", "suspend: true, parallelism: 4")
	objects := append(teamQueue(""), job, ofKueue("WorkloadPriorityClass", "high", "value: 7"))
	j := jobsOf(mustCompile(t, onePool, objects...), "default/j")
	wantEqual(t, "true false team 7 2", fmt.Sprint(j.NeedsAdmission, j.Suspend, " "+j.Queue+" ", *j.QueuePriority, j.MinPods))

	j = jobsOf(mustCompile(t, onePool+"admission.policy = 'none'", objects...), "default/j")
	wantEqual(t, "false false", fmt.Sprint(j.NeedsAdmission, j.Suspend))

	inactive := ofKueue("Workload", "w, ownerReferences: [{kind: Job, name: j, controller: true}]", "spec: {active: false, podSets: [{count: 4}]}")
	wantEqual(t, true, jobsOf(mustCompile(t, onePool, append(objects, inactive)...), "default/j").Suspend)
}

func TestAJobThatCanReachNoQueueHasAReason(t *testing.T) {
	for want, objects := range map[string][]string{
		"the LocalQueue default/team does not exist": append(teamQueue(""), queuedJob("team", "", "")),
		"there is no ResourceFlavor spot":            append(teamQueue("")[1:], queuedJob("local", "", "")),
		"the ClusterQueue team is stopped":           append(teamQueue("stopPolicy: Hold"), queuedJob("local", "", "")),
		"does not select the namespace other": append(teamQueue(""), queuedJob("l", "namespace: other", ""),
			ofKueue("LocalQueue", "l, namespace: other", "spec: {clusterQueue: team}")),
	} {
		run := mustCompile(t, onePool, objects...)
		j := run.Work.Workloads[len(run.Work.Workloads)-1].Jobs
		if got := run.Work.Admission.QueueOf(j.Queue).Inactive; !j.NeedsAdmission || !strings.Contains(got, want) {
			t.Errorf("got the reason %q, want %q", got, want)
		}
	}
}

func TestBothNamesOfGPUsCountAgainstEitherQuota(t *testing.T) {
	run := mustCompile(t, onePool+`
queues.a.quota = { gpu = 3 }
queues.b.quota = { "nvidia.com/gpu" = 3 }
workloads.keyed = { kind = "job", queue = "local", duration = "1m", gpu = 0.5 }
workloads.named = { kind = "job", queue = "a", duration = "1m", resources = { "nvidia.com/gpu" = 2 } }`, teamQueue("")...)
	a := run.Work.Admission
	for name, want := range map[string]int64{"a": 3000, "b": 3000, "team": 4000} {
		wantEqual(t, want, a.QueueOf(name).Nominal(len(run.Resources))[cluster.GPU])
	}
	for name, want := range map[string]int64{"keyed": 500, "named": 2000} {
		class := (&state.JobSpec{JobTemplate: jobsOf(run, name)}).Class()
		wantEqual(t, cluster.Amounts{0, 0, 1, want, 0}, a.Charge(class))
	}
}

func TestKueuesConfigurationYieldsToChangedKeys(t *testing.T) {
	config := func(version, fields string) string {
		return "{apiVersion: config.kueue.x-k8s.io/" + version + ", kind: Configuration, " + fields + "}"
	}
	usual := engine.Backoff{First: time.Minute, Max: time.Hour}
	full := config("v1beta2", "fairSharing: {preemptionStrategies: [LessThanInitialShare]}, waitForPodsReady: {timeout: 5m, "+
		"recoveryTimeout: 0s, requeuingStrategy: {timestamp: Creation, backoffLimitCount: 3, backoffBaseSeconds: 10}}")
	own := engine.Backoff{First: 10 * time.Second, Max: time.Hour}
	for _, c := range []struct {
		toml, config string
		strategies   int
		want         workload.PodsReady
	}{
		{"", full, 1, workload.PodsReady{Timeout: 5 * time.Minute, Backoff: own, BackoffLimit: new(3), KeepsAge: true}},
		{"admission = { pods_ready_timeout = '1h', requeue_limit = 0 }", full, 1, workload.PodsReady{
			Timeout: time.Hour, RecoveryTimeout: time.Hour, Backoff: own, BackoffLimit: new(0), KeepsAge: true,
		}},
		{"", config("v1beta2", "featureGates: {DisableWaitForPodsReady: true}"), 0, workload.PodsReady{Backoff: usual}},
		{"", config("v1beta1", "fairSharing: {enable: true}"), 2, workload.PodsReady{Backoff: usual}},
		{"", config("v1beta1", "fairSharing: {enable: false}, waitForPodsReady: {enable: true, timeout: 1m}"), 0, workload.PodsReady{
			Timeout: time.Minute, RecoveryTimeout: time.Minute, BlocksAdmission: true, Backoff: usual,
		}},
	} {
		a := mustCompile(t, onePool+c.toml, append(teamQueue(""), c.config)...).Work.Admission
		wantEqual(t, c.want, a.PodsReady)
		wantEqual(t, c.strategies, len(a.FairSharing))
	}
}
