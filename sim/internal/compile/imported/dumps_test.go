package imported_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// runImport runs objects, each one line of YAML, with more of a scenario.
func runImport(t *testing.T, toml string, objects ...string) *simtest.Outcome {
	t.Helper()
	path := filepath.Join(t.TempDir(), "dump.yaml")
	if err := os.WriteFile(path, []byte(strings.Join(objects, "\n---\n")), 0o644); err != nil {
		t.Fatal(err)
	}
	return simtest.Run(t, toml, fmt.Sprintf("import.paths=[%q]", path))
}

func dumpedNode(name, allocatable string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s}}, status: {allocatable: {pods: 110, %s}}}`, name, allocatable)
}

func dumpedPod(name, spec, rest string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: a}}, spec: {%s}, %s}`, name, spec, rest)
}

func asking(name, cpu, more string) string {
	return fmt.Sprintf(`{name: %s, resources: {requests: {cpu: %q}}, %s}`, name, cpu, more)
}

func app(cpu string) string { return "containers: [" + asking("app", cpu, "") + "]" }

func copiesOf(n int, prefix, spec, rest string) (pods []string) {
	for i := range n {
		pods = append(pods, dumpedPod(fmt.Sprint(prefix, i), spec, rest))
	}
	return pods
}

func dumpedSet(kind, name, spec, podSpec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {%s}}, %s}}`,
		kind, name, podSpec, spec)
}

func TestImportedPodsTakeTheRoomThatKubernetesGivesThem(t *testing.T) {
	const running, done = "status: {phase: Running}", "status: {phase: Succeeded}"
	four := dumpedNode("n1", "cpu: 4, memory: 8Gi")
	for name, c := range map[string]struct {
		toml             string
		objects          []string
		started, pending float64
	}{
		"an init container's peak counts": {"", append(copiesOf(2, "p", app("1")+", initContainers: ["+asking("init", "3", "")+"]", ""), four), 1, 1},
		"finished pods hold no slot": {"[workloads.w]\ncount = 106",
			slices.Concat([]string{four}, copiesOf(5, "r", app("0")+", nodeName: n1", running), copiesOf(446, "s", app("1")+", nodeName: n1", done)), 105, 1},
		"a limit is a request": {"[workloads.w]\nstart = '1m'\ncpu = 3.5",
			[]string{four, dumpedSet("DaemonSet", "d", "", "containers: [{name: c, resources: {limits: {cpu: 1}}}]")}, 1, 1},
		"overhead counts":       {"", append(copiesOf(2, "p", app("1")+", overhead: {cpu: 250m}", ""), dumpedNode("n1", "cpu: 2, memory: 8Gi")), 1, 1},
		"room for one of ten":   {"", append(copiesOf(10, "p", app("3"), ""), four), 1, 9},
		"an overbooked node":    {"[workloads.w]\ncpu = 1\n[workloads.free]\nmemory = '1Gi'", append(copiesOf(3, "p", app("2")+", nodeName: n1", running), four), 1, 1},
		"a missing claim":       {"", []string{four, dumpedPod("p", app("1")+", volumes: [{name: v, persistentVolumeClaim: {claimName: gone}}]", "")}, 0, 1},
		"another scheduler":     {"", []string{four, dumpedPod("p", app("1")+", schedulerName: other", "")}, 0, 1},
		"memory in thousandths": {"[workloads.w]\ncount = 2\nmemory = '1.2Gi'", []string{dumpedNode("n1", "cpu: 4, memory: 1288490188800m")}, 1, 1},
	} {
		o := runImport(t, c.toml, c.objects...)
		if started, pending := o.Number("pods_started"), o.Number("pods_pending"); started != c.started || pending != c.pending || o.Number("pods_failed") != 0 {
			t.Errorf("%s: %v started and %v are pending, want %v and %v", name, started, pending, c.started, c.pending)
		}
	}
}

func TestASidecarCountsBesideTheInitContainersAfterIt(t *testing.T) {
	sidecar, setup := asking("side", "1", "restartPolicy: Always"), asking("init", "2", "")
	o := runImport(t, "", dumpedNode("n1", "cpu: 8, memory: 8Gi"),
		dumpedPod("sidecar-first", app("1")+", initContainers: ["+sidecar+", "+setup+"]", ""),
		dumpedPod("init-first", app("1")+", initContainers: ["+setup+", "+sidecar+"]", ""))
	if a, b := o.Pod("sidecar-first").CPUMilli, o.Pod("init-first").CPUMilli; a != 3000 || b != 2000 {
		t.Errorf("they ask for %d and %d, want 3000 and 2000", a, b)
	}
}

func TestStoredPrioritiesAreKept(t *testing.T) {
	class := func(name string, value int) string {
		return fmt.Sprintf(`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: %s}, value: %d}`, name, value)
	}
	stored := `{apiVersion: v1, kind: Pod, metadata: {name: p, uid: u}, spec: {priorityClassName: high, priority: 7, nodeName: n1, ` + app("1") + `}}`
	o := runImport(t, "", class("system-cluster-critical", 2000000000), class("system-node-critical", 2000001000), class("high", 100),
		dumpedNode("n1", "cpu: 4, memory: 8Gi"), stored, dumpedPod("q", app("1")+", priorityClassName: system-node-critical", ""))
	if p, q := o.Pod("p"), o.Pod("q"); p.Priority != 7 || p.Measured || q.Priority != 2000001000 {
		t.Errorf("got %+v and %+v", p, q)
	}
}

func TestAnImportedControllerCreatesOnlyWhatIsMissing(t *testing.T) {
	nodes := []string{dumpedNode("n1", "cpu: 4, memory: 8Gi"), dumpedNode("n2", "cpu: 4, memory: 8Gi")}
	adopted := dumpedPod("web-0", app("1")+", nodeName: n1", "status: {phase: Running}")
	for kind, c := range map[string]struct {
		spec    string
		created float64
	}{"Deployment": {"replicas: 3", 2}, "ReplicaSet": {"replicas: 1", 0}, "StatefulSet": {"replicas: 2", 1}, "DaemonSet": {"", 1}} {
		pod := adopted
		if kind == "Deployment" { // It adopts no bare pod, since it owns only ReplicaSets.
			pod = webReplica("h1", "web-0", "n1", app("1"))
		}
		o := runImport(t, "", append(nodes, pod, dumpedSet(kind, "web", c.spec, app("1")))...)
		if got := o.Number("pods_created"); got != c.created || o.Number("pods_started") != c.created || o.Pods[0].Deleted.Happened() {
			t.Errorf("%s: created %v pods, want %v: %+v", kind, got, c.created, o.Pods)
		}
	}

	adopted = webReplica("h1", "web-0", "n1", app("1"))
	o := runImport(t, "[[events]]\nat = '1m'\ndo = 'drain'\nnode = 'n1'", append(nodes, adopted, dumpedSet("Deployment", "web", "replicas: 1", app("1")))...)
	if len(o.Pods) != 2 || o.Pods[0].Reason != record.ReasonEvicted || o.Pods[1].Node != "n2" {
		t.Errorf("an adopted pod should be replaced when it is evicted: %+v", o.Pods)
	}
	budget := `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}`
	o = runImport(t, "[[events]]\nat = '1m'\ndo = 'drain'\nnode = 'n1'", append(nodes, adopted, budget, dumpedSet("Deployment", "web", "replicas: 1", app("1")))...)
	if o.Number("pods_evicted") != 0 {
		t.Error("the imported budget should have held the drain")
	}
}

func dumpedJob(name, spec, status string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {template: {spec: {restartPolicy: Never, %s}}, %s}, status: {%s}}`, name, app("1"), spec, status)
}

func ownedBy(job, name, status string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: %s, uid: u, controller: true}]}, `+
		`spec: {nodeName: n1, %s}, status: {%s}}`, name, job, app("1"), status)
}

// The newest time in the dump is 40 s after the first Job finished, so 60 s of its TTL are left.
func TestImportedJobsGoOnWhereTheyWere(t *testing.T) {
	o := runImport(t, "[import]\nduration = '10s'", dumpedNode("n1", "cpu: 4, memory: 8Gi"),
		dumpedJob("old", "ttlSecondsAfterFinished: 100", `conditions: [{type: Complete, status: "True", lastTransitionTime: "2025-01-01T00:00:00Z"}]`),
		ownedBy("old", "old-x", "phase: Succeeded"),
		dumpedJob("busy", "completions: 4", "succeeded: 1"),
		ownedBy("busy", "busy-x", `phase: Running, startTime: "2025-01-01T00:00:40Z"`))
	if old := o.Jobs[0]; old.Name != "old" || old.Expires != record.Time(time.Minute) || !old.Deleted.Happened() || !o.Pod("old-x").Deleted.Happened() {
		t.Errorf("got %+v", old)
	}
	// One had succeeded and one was running, which leaves two to create.
	if created, completed := o.Number("pods_created"), o.Number("jobs_completed"); created != 2 || completed != 1 {
		t.Errorf("created %v pods and completed %v Jobs, want 2 and 1", created, completed)
	}
}

// n1 reports 5 GiB free beside its volume of 10, and n2 reports 20.
func TestCarinasVolumesPinTheirPodsAndHoldTheirSpace(t *testing.T) {
	claim := func(name, size, more string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: fast, resources: {requests: {storage: %s}}, %s}}`, name, size, more)
	}
	using := func(name, claim string) string {
		return dumpedPod(name, app("1")+", volumes: [{name: v, persistentVolumeClaim: {claimName: "+claim+"}}]", "")
	}
	o := runImport(t, "",
		dumpedNode("n1", "cpu: 4, memory: 8Gi, carina.storage.io/carina-vg-ssd: 5"), dumpedNode("n2", "cpu: 64, memory: 8Gi, carina.storage.io/carina-vg-ssd: 20"),
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}, provisioner: carina.storage.io, volumeBindingMode: WaitForFirstConsumer, `+
			`parameters: {carina.storage.io/disk-group-name: carina-vg-ssd}}`,
		`{apiVersion: v1, kind: PersistentVolume, metadata: {name: pv}, spec: {nodeAffinity: {required: {nodeSelectorTerms: `+
			`[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}]}}}}`,
		claim("old", "10Gi", "volumeName: pv"), claim("new", "12Gi", ""), claim("huge", "21Gi", ""),
		using("pinned", "old"), using("one", "new"), using("two", "new"), using("misfit", "huge"))
	for pod, node := range map[string]string{"pinned": "n1", "one": "n2", "two": "n2", "misfit": ""} {
		if got := o.Pod(pod); got.Node != node || node != "" && got.Running > record.Time(10*time.Second) {
			t.Errorf("%s should start soon on %q: %+v", pod, node, got)
		}
	}
	if made, largest := o.Number("volumes_provisioned"), o.Number("largest_volume_bytes"); made != 1 || largest != 8<<30 {
		t.Errorf("made %v volumes and left room for %v bytes, want 1 and 8 GiB", made, largest)
	}
}
