package imported_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// podOf is a running pod with a controller, and with more of its metadata.
func podOf(kind, owner, name, node, metadata, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, %s, `+
		`ownerReferences: [{apiVersion: v1, kind: %s, name: %s, uid: u, controller: true}]}, `+
		`spec: {nodeName: %s, %s}, status: {phase: Running}}`, name, metadata, kind, owner, node, spec)
}

func webReplica(hash, name, node, spec string) string {
	return podOf("ReplicaSet", "web-"+hash, name, node, "labels: {app: a, pod-template-hash: "+hash+"}", spec)
}

func dumpedBudget(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {%s}}`, name, spec)
}

// settled gives a set the status of one whose rollout has ended.
func settled(set string) string {
	set = strings.Replace(set, "metadata: {", "metadata: {generation: 1, ", 1)
	return strings.TrimSuffix(set, "}") + ", status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1}}"
}

func TestADumpIsAMomentInALife(t *testing.T) {
	const (
		drain   = "events = [{ at = '1m', do = 'drain', node = 'n1' }]"
		oneOfA  = "minAvailable: 0, selector: {matchLabels: {app: a}}"
		nightly = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: "* * * * *", %s, ` +
			`jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: app}]}}}}}}`
		limitRange = `{apiVersion: v1, kind: LimitRange, metadata: {name: l}, spec: {limits: [{type: Container, defaultRequest: {cpu: 3}}]}}`
		resizing   = `status: {phase: Running, containerStatuses: [{name: a, resources: {requests: {cpu: %d}}}, {name: b, resources: {requests: {cpu: 1}}}]}`
	)
	web := func(replicas int, spec string) string {
		return dumpedSet("Deployment", "web", fmt.Sprint("replicas: ", replicas), spec)
	}
	old := webReplica("h1", "old", "n1", app("1"))
	oldReplicaSet := strings.Replace(strings.ReplaceAll(dumpedSet("ReplicaSet", "web-h1", "replicas: 1", app("1")), "app: a", "app: a, pod-template-hash: h1"),
		"metadata: {", "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: u, controller: true}], ", 1)
	cronJobsJob := strings.Replace(dumpedJob("c-1", "", ""),
		"metadata: {", "metadata: {ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: c, uid: u, controller: true}], ", 1)
	twoContainers := "nodeName: n1, containers: [" + asking("a", "1", "") + ", " + asking("b", "2", "") + "]"
	const onlyN1 = "workloads.w = { cpu = 1, spec.nodeSelector = { 'kubernetes.io/hostname' = 'n1' } }"

	for name, c := range map[string]struct {
		toml    string
		objects []string
		// started counts the pods that start in the run, and deleted names those that go.
		started          float64
		deleted, warning string
	}{
		"a Deployment adopts no bare pod":               {objects: []string{web(1, app("1")), dumpedPod("bare", app("1")+", nodeName: n1", "")}, started: 1},
		"the same template changes nothing":             {objects: []string{web(1, app("1")), old}},
		"other requests roll out":                       {objects: []string{web(1, app("2")), old}, started: 1, deleted: "old", warning: "of another template"},
		"so does a new toleration":                      {objects: []string{web(1, app("1")+", tolerations: [{key: k, operator: Exists}]"), old}, started: 1, deleted: "old"},
		"and an edit of a dump that has the ReplicaSet": {objects: []string{settled(web(1, app("2"))), oldReplicaSet, old}, started: 1, deleted: "old"},
		"without that, it may be a webhook's work":      {objects: []string{settled(web(1, app("2"))), old}, warning: "remove the status"},
		"a paused Deployment does not roll": {
			objects: []string{dumpedSet("Deployment", "web", "replicas: 1, paused: true", app("2")), old},
		},
		"a rollout goes on": {
			objects: []string{web(2, app("2")), old, webReplica("h2", "new", "n2", app("2"))}, started: 1, deleted: "old",
		},
		"scaling down takes from the fuller node": {
			toml: "events = [{ at = '1m', do = 'scale', workload = 'default/web', count = 2 }]",
			objects: []string{web(3, app("1")), webReplica("h1", "x", "n1", app("1")), webReplica("h1", "y", "n1", app("1")),
				webReplica("h1", "z", "n2", app("1"))},
			deleted: "y",
		},
		"a missing Deployment is inferred": {toml: drain, objects: []string{old}, started: 1, deleted: "old", warning: "lacks this Deployment"},
		"so is a StatefulSet": {
			toml: drain, objects: []string{podOf("StatefulSet", "db", "db-0", "n1", "labels: {app: a}", app("1"))},
			started: 1, deleted: "db-0", warning: "lacks this StatefulSet",
		},
		"an operator's kind is not": {
			toml: drain, objects: []string{podOf("Kafka", "k", "k-0", "n1", "labels: {app: a}", app("1"))},
			deleted: "k-0", warning: "kind Kafka are not modelled",
		},
		"a drain skips a static pod": {toml: drain, objects: []string{podOf("Node", "n1", "etcd", "n1", "labels: {app: a}", app("1"))}},
		"one budget lets a pod go":   {toml: drain, objects: []string{old, dumpedBudget("a", oneOfA)}, started: 1, deleted: "old"},
		"two do not": {
			toml: drain, objects: []string{old, dumpedBudget("a", oneOfA), dumpedBudget("b", oneOfA)}, warning: "more than one disruption budget",
		},
		"a work queue makes no pod after a success": {
			toml:    "import.duration = '10s'\nexpect = ['jobs_completed == 1']",
			objects: []string{dumpedJob("q", "parallelism: 3", "succeeded: 1"), ownedBy("q", "q-x", "phase: Running")},
		},
		"and before one, all that it may": {
			objects: []string{dumpedJob("q", "parallelism: 3", ""), ownedBy("q", "q-x", "phase: Running")}, started: 2,
		},
		"a suspended Job can be resumed": {
			toml:    "events = [{ at = '1m', do = 'resume', workload = 'default/q' }]\nexpect = ['jobs_completed == 0']",
			objects: []string{dumpedJob("q", "suspend: true", ""), dumpedJob("r", "suspend: true", "")}, started: 1,
		},
		"a CronJob that forbids waits for its Job": {
			toml: "until = '90s'", objects: []string{fmt.Sprintf(nightly, "concurrencyPolicy: Forbid"), cronJobsJob, ownedBy("c-1", "p", "phase: Running")},
		},
		"one that replaces deletes it": {
			toml: "until = '90s'", objects: []string{fmt.Sprintf(nightly, "concurrencyPolicy: Replace"), cronJobsJob, ownedBy("c-1", "p", "phase: Running")},
			started: 1, deleted: "p",
		},
		"an unknown time zone": {toml: "until = '90s'", objects: []string{fmt.Sprintf(nightly, "timeZone: Mars/Base")}, warning: "is not a time zone"},
		// The pod asks for 1 + 2 of its node's 4 cores.
		"a pod that shrinks still holds 3 + 1":        {toml: onlyN1, objects: []string{dumpedPod("p", twoContainers, fmt.Sprintf(resizing, 3))}},
		"one that shifts a core holds 2 + 1, no more": {toml: onlyN1, objects: []string{dumpedPod("p", twoContainers, fmt.Sprintf(resizing, 2))}, started: 1},
		"a LimitRange reaches the scenario's pods":    {toml: "workloads.w.count = 3", objects: []string{limitRange}, started: 2},
		"but only in its namespace":                   {toml: "workloads.w = { count = 3, namespace = 'b' }", objects: []string{limitRange}, started: 3},
	} {
		t.Run(name, func(t *testing.T) {
			nodes := []string{dumpedNode("n1", "cpu: 4, memory: 8Gi"), dumpedNode("n2", "cpu: 4, memory: 8Gi")}
			o := runImport(t, c.toml, append(nodes, c.objects...)...)
			var deleted []string
			for _, pod := range simtest.Where(o.Pods, func(p record.Pod) bool { return p.Deleted.Happened() }) {
				deleted = append(deleted, pod.Name)
			}
			if started := o.Number("pods_started"); started != c.started || strings.Join(deleted, " ") != c.deleted {
				t.Errorf("%v pods started and %q went, want %v and %q", started, deleted, c.started, c.deleted)
			}
			if warnings := strings.Join(slices.Concat(o.InputWarnings, o.Warnings), "\n"); !strings.Contains(warnings, c.warning) {
				t.Errorf("no warning says %q: %q", c.warning, warnings)
			}
		})
	}
}
