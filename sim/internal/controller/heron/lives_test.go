package heron_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// wordcount has containers of 4 and 3 CPUs, and a node for each pod. A call takes
// 1 s, so its three pods are created at 1, 2 and 3 s, and each runs 2 s later.
const wordcount = `
api = { latency = "1s", watch_delay = "0s" }
scheduler.decision_time = { base = "0s", per_node = "0s" }
kubelet = { sandbox_time = "0s", container_time = "0s", relist_period = "0s" }
[nodes.n]
count = 6
cpu = 4
memory = "8Gi"
[workloads.wc]
kind = "topology"
packing = "first-fit-decreasing"
components = { spout = { parallelism = 4 }, bolt = { parallelism = 3 } }
`

// onWordcount is an event on that topology. The keys are separated by semicolons.
func onWordcount(second int, do, keys string) string {
	return fmt.Sprintf("[[events]]\nat = '%ds'\ndo = '%s'\nworkload = 'wc'\n%s\n", second, do, strings.ReplaceAll(keys, ";", "\n"))
}

// failingCalls fails the calls that arrive in the ten seconds after a given one.
func failingCalls(after int, verb string) string {
	return fmt.Sprintf("[[events]]\nat = '%d.5s'\ndo = 'api_errors'\nrate = 1\nverb = '%s'\nfor = '10s'\n", after, verb)
}

// podsAtEnd gives the name and cores of each pod that is not deleted, with a ? if it never ran.
func podsAtEnd(o *simtest.Outcome) string {
	var pods []string
	for _, pod := range o.Pods {
		if !pod.Deleted.Happened() {
			pods = append(pods, fmt.Sprint(pod.Name, ":", pod.CPUMilli/1000, map[bool]string{false: "?"}[pod.Running.Happened()]))
		}
	}
	slices.Sort(pods)
	return strings.Join(pods, " ")
}

func TestTopologyActions(t *testing.T) {
	const first, submitted, rollback, gang = "wc-0:4 wc-1:4 wc-2:4", "submit Done 3/3, ", "rollback = true\n", "gang = true\n"
	grow := onWordcount(100, "update", "parallelism.bolt = 10") // containers 3 and 4, of 4 and 2 CPUs
	tooMany := onWordcount(100, "update", "parallelism.bolt = 20")
	for name, c := range map[string]struct {
		toml, actions, pods string
		expect              []string
	}{
		"pods are made equal at submission": {"", "submit Done 3/3", first, []string{"topologies_up == 1", "topology_time_to_up_s == 6",
			"topology_downtime_s == 0", "topology_wasted_cpu_milli == 1000", "topology_wasted_memory_bytes == 1181116007"}},
		// Pod 0 is read at 101 s, the new pods are created at 102 and 103 s, and the client sleeps until 113 s.
		"but not at scale-up": {grow, submitted + "update Done 2/2", first + " wc-3:4 wc-4:2", []string{"topologies_up == 1", "topology_downtime_s == 13"}},
		"scale-down resumes before it deletes": {onWordcount(100, "update", "components.bolt.parallelism = 0"), submitted + "update Done 0/0", "wc-0:4 wc-1:4",
			[]string{"topologies_up == 1", "topology_downtime_s == 10"}},
		"a failed deletion leaves a surplus pod": {onWordcount(100, "update", "parallelism.bolt = 0") + failingCalls(110, "delete"),
			submitted + "update Failed 0/0", first, []string{"topologies_up == 1"}},

		"a submission stops at an error": {failingCalls(2, "create"), "submit Failed 2/3", "wc-0:4 wc-1:4 wc-2:4?", []string{"topologies_up == 0", "pods_created == 2", "pods_unstarted == 1"}},
		"and then a gang starts none":    {gang + failingCalls(2, "create"), "submit Failed 2/3", "wc-0:4? wc-1:4? wc-2:4?", []string{"pods_bound == 0"}},
		"or rollback takes it away":      {rollback + gang + failingCalls(2, "create"), "submit RolledBack 2/3", "", []string{"pods_bound == 0", "pods_unstarted == 3"}},
		"a failed update stays paused":   {grow + failingCalls(102, "create"), submitted + "update Failed 1/2", first + " wc-3:4 wc-4:2?", []string{"topologies_up == 0"}},
		"until another completes it": {grow + failingCalls(102, "create") + onWordcount(200, "update", "parallelism.bolt = 10"),
			submitted + "update Failed 1/2, update Done 1/1", first + " wc-3:4 wc-4:2", []string{"topologies_up == 1", "topology_downtime_s == 112"}},
		// The second creation fails at 103 s, and the first pod's deletion takes one more call.
		"rollback undoes an update": {rollback + grow + failingCalls(102, "create"), submitted + "update RolledBack 1/2", first, []string{"topologies_up == 1", "topology_downtime_s == 4"}},
		"and retries its own calls": {grow + rollback + failingCalls(102, "create") + failingCalls(102, "delete"), submitted + "update RolledBack 1/2", first,
			[]string{"topologies_up == 1", "topology_downtime_s > 12.5"}},
		"an update needs pod 0": {onWordcount(50, "delete", "name = 'wc-0'") + grow, submitted + "update Failed 0/2", "wc-1:4 wc-2:4 wc-3:4? wc-4:2?", []string{"pods_created == 3"}},

		// The last creation is at 105 s, the first look at 115 s, and it gives up 600 s after that.
		"new pods that never fit": {tooMany + onWordcount(200, "restart", ""), submitted + "update Failed 4/4, restart Refused 0/0",
			first + " wc-3:4 wc-4:4 wc-5:4 wc-6:4?", []string{"topologies_up == 0", "sim_seconds == 715"}},
		"are found at the next look once they do": {tooMany + "[[events]]\nat = '200s'\ndo = 'add_nodes'\npool = 'n'\ncount = 1\n",
			submitted + "update Done 4/4", first + " wc-3:4 wc-4:4 wc-5:4 wc-6:4", []string{"topology_downtime_s == 105"}},
		"are rolled back in time": {rollback + tooMany, submitted + "update RolledBack 4/4", first, []string{"topologies_up == 1", "topology_downtime_s == 309"}},
		"a kill interrupts, and is final": {tooMany + onWordcount(102, "kill", "") + onWordcount(200, "restart", ""),
			submitted + "update Interrupted 2/4, kill Done 0/0, restart Refused 0/0", "", []string{"topologies_up == 0", "topology_downtime_s == 4"}},
		"a kill can fail": {onWordcount(100, "kill", "") + failingCalls(100, "delete"), submitted + "kill Failed 0/0", first, []string{"topologies_up == 1"}},

		"a restart keeps a pod's size": {onWordcount(100, "restart", "container = 2"), submitted + "restart Done 1/1", first, []string{"pods_started == 4", "topology_downtime_s > 0"}},
		"a gang restarts":              {gang + onWordcount(100, "restart", ""), submitted + "restart Done 3/3", first, []string{"pods_started == 6", "topologies_up == 1"}},
		"a container that has gone": {onWordcount(100, "update", "parallelism.bolt = 0") + onWordcount(200, "restart", "container = 2"),
			submitted + "update Done 0/0, restart Refused 0/0", "wc-0:4 wc-1:4", []string{"topologies_up == 1"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := simtest.Run(t, wordcount+c.toml, simtest.Expecting(c.expect...))
			var actions []string
			warnings := 0
			for _, a := range o.Topologies[0].Actions {
				actions = append(actions, fmt.Sprintf("%s %s %d/%d", a.Action, a.Outcome, a.Deployed, a.ToDeploy))
				if a.Outcome == record.ActionRefused || a.Outcome == record.ActionUnfinished {
					warnings++
				}
			}
			if d := cmp.Diff([]string{c.actions, c.pods}, []string{strings.Join(actions, ", "), podsAtEnd(o)}); d != "" {
				t.Errorf("(-want +got):\n%s", d)
			}
			if got := strings.Count(strings.Join(o.Warnings, "\n"), " of wc at "); got != warnings {
				t.Errorf("want %d warnings about actions, got %q", warnings, o.Warnings)
			}
		})
	}
}

func TestANodeFailureTakesATopologyDownForGood(t *testing.T) {
	failure := wordcount + "[[events]]\nat = '100s'\ndo = 'fail_node'\npool = 'n'\n[[events]]\nat = '200s'\ndo = 'add_nodes'\npool = 'n'\ncount = 9\n"
	simtest.Run(t, failure, "until=1000s", simtest.Expecting("topologies_up == 0", "pods_created == 3", "pods_evicted == 3", "topology_downtime_s == 900"))
	simtest.Run(t, failure, "measure={from='150s', to='2000s'}", simtest.Expecting("topology_downtime_s == 1850"))
	simtest.Run(t, failure+onWordcount(600, "restart", ""), simtest.Expecting("topologies_up == 1", "topology_downtime_s == 506"))
	if o := simtest.Run(t, failure); o.Metric("topology_downtime_s") != (record.Value{}) || o.Topologies[0].Actions[0].Downtime >= 0 {
		t.Errorf("downtime with no end is %s, and in its row %v", o.Metric("topology_downtime_s"), o.Topologies[0].Actions[0].Downtime)
	}
}

func TestAKeptPodIsNotResized(t *testing.T) {
	o := simtest.Run(t, wordcount+onWordcount(100, "update", "parallelism.bolt = 5")+onWordcount(200, "update", "parallelism.bolt = 8"))
	if pods, last := podsAtEnd(o), o.Topologies[0].Actions[2]; !strings.HasSuffix(pods, "wc-3:1") || last.Overfull != 1 {
		t.Errorf("four bolts should crowd a pod of 1 CPU, but the pods are %s and the update is %+v", pods, last)
	}
}

func TestCopiesOfATopologyWithADottedName(t *testing.T) {
	o := simtest.Run(t, strings.Replace(wordcount, "workloads.wc", "workloads.'w.c'", 1)+"copies = 2\n[workloads.other]\n",
		simtest.Expecting("workloads.w.c.topologies_up == 2", "topology_wasted_cpu_milli == 2000"))
	if o.Pod("w.c-1-2").Workload != "w.c" || o.Metric("workloads.other.topologies_up") != (record.Value{}) {
		t.Errorf("the pods are %s, and a workload with no topology has %s up", podsAtEnd(o), o.Metric("workloads.other.topologies_up"))
	}
}

func TestEveryPodOfATopologyHasItsLabel(t *testing.T) {
	const apart = `spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = [
		{ topologyKey = "kubernetes.io/hostname", labelSelector.matchLabels.topology = "wc" }]
	`
	simtest.Run(t, wordcount+apart+onWordcount(100, "update", "parallelism.bolt = 10"), "nodes.n.count=4", "nodes.n.cpu=64", "nodes.n.memory=64Gi",
		simtest.Expecting("pods_started == 4", "pods_pending == 1"))
}

func TestATopologyThatOnlyPartlyFits(t *testing.T) {
	small := []string{"nodes.n.count=2", "nodes.n.cpu=8", "workloads.wc.packing=round-robin", "workloads.wc.containers=2"}
	for gang, started := range map[bool]int{false: 2, true: 0} {
		o := simtest.Run(t, wordcount, append(small, fmt.Sprint("workloads.wc.gang=", gang), simtest.Expecting("pods_created == 3", fmt.Sprint("pods_started == ", started)))...)
		if o.Topologies[0].Actions[0].Outcome != record.ActionNotUp || o.Metric("topology_time_to_up_s") != (record.Value{}) || o.Metric("topology_downtime_s") != (record.Value{}) {
			t.Errorf("a topology that was never up has %+v", o.Topologies[0].Actions)
		}
	}
}
