//go:build shared

package autoscaler_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/record"
)

// recording is a run of the real Cluster Autoscaler, beside a stand-in for the scheduler.
type recording struct {
	Name      string
	Flags     []string
	Until     int `json:"until_s"`
	Groups    []recordedGroup
	Workloads []recordedWorkload
	Outcome   outcome
	Variants  []outcome
}

type recordedGroup struct {
	Name, Zone, Fail     string
	CPU                  int `json:"cpu_m"`
	Memory               int `json:"memory_mi"`
	GPU, Min, Max, Nodes int
	Boot                 int `json:"boot_s"`
	ListedAfter          int `json:"listed_after_s"`
}

type recordedWorkload struct {
	Name, Kind, Namespace, Volume string
	CPU                           int `json:"cpu_m"`
	Memory                        int `json:"memory_mi"`
	GPU, Count, Priority          int
	At                            int `json:"at_s"`
	End                           int `json:"end_s"`
	On                            []string
	OnePerNode                    bool `json:"one_per_node"`
	Allowed                       *int `json:"pdb_allowed"`
	Annotations                   map[string]string
}

type outcome struct {
	Events  []event
	Nodes   map[string]int `json:"final_nodes"`
	Pending int            `json:"final_pending"`
}

type event struct {
	T           float64
	What, Group string
	N           int
	Node        string
}

func readRecordings[T any](t *testing.T, name string) (all T) {
	t.Helper()
	data, err := os.ReadFile(simtest.SharedFile(t, "data/autoscaling/"+name))
	if err == nil {
		err = json.Unmarshal(data, &all)
	}
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func (r *recording) toml() string {
	var events []string
	text := simtest.Instant + "[autoscaler]\nkind = 'cluster-autoscaler'\n"
	for _, flag := range r.Flags {
		key, value, hasValue := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		value = strconv.Quote(value)
		if !hasValue {
			value = "true"
		}
		text += strings.ReplaceAll(key, "-", "_") + " = " + value + "\n"
	}
	text += "[storage]\nplugin = 'csi-capacity'\n[storage_classes]\nlocal = {}\nremote = { scope = 'any' }\n"
	for _, g := range r.Groups {
		text += fmt.Sprintf("[nodes.%s]\ncount = %d\nmin = %d\nmax = %d\ncpu = '%dm'\nmemory = '%dMi'\ngpus = %d\n"+
			"boot_time = '%ds'\ndisks.ssd = '100Gi'\n", g.Name, g.Nodes, g.Min, g.Max, g.CPU, g.Memory, g.GPU, g.Boot)
		if g.Zone != "" {
			text += fmt.Sprintf("zones = [%q]\n", g.Zone)
		}
		if g.Fail != "" {
			events = append(events, fmt.Sprintf("{ at = '0s', do = 'stockout', pool = %q, failure = %q, listed_after = '%ds' }",
				g.Name, strings.Replace(g.Fail, "stockout", "error", 1), g.ListedAfter))
		}
	}
	for _, w := range r.Workloads {
		names := []string{w.Name}
		if w.On == nil {
			text += w.toml(w.Name, w.Count)
		}
		// A pod that starts on a given node is a workload of its own, which prefers that node.
		for i, node := range w.On {
			names = append(names[:i], fmt.Sprint(w.Name, i))
			text += w.toml(names[i], 1) + "spec.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution = [{ weight = 100, " +
				fmt.Sprintf("preference.matchExpressions = [{ key = 'kubernetes.io/hostname', operator = 'In', values = [%q] }] }]\n", node)
		}
		for _, name := range names {
			if w.End > 0 {
				events = append(events, fmt.Sprintf("{ at = '%ds', do = 'delete', workload = %q }", w.End-1, name))
			}
		}
	}
	return fmt.Sprintf("until = '%ds'\nevents = [%s]\n%s", r.Until, strings.Join(events, ", "), text)
}

func (w *recordedWorkload) toml(name string, count int) string {
	kind := map[string]string{"": "deployment", "bare": "pod", "DaemonSet": "daemonset"}[w.Kind]
	text := fmt.Sprintf("[workloads.%s]\nkind = %q\nnamespace = %q\nstart = '%ds'\ncpu = '%dm'\nmemory = '%dMi'\ngpu = %d\n"+
		"priority = %d\nstop_time = '1s'\nlabels.app = %[1]q\n",
		name, kind, cmp.Or(w.Namespace, "default"), w.At, w.CPU, w.Memory, w.GPU, w.Priority)
	if kind != "daemonset" {
		text += fmt.Sprintln("count =", count)
	}
	if w.OnePerNode {
		text += "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = " +
			fmt.Sprintf("[{ topologyKey = 'kubernetes.io/hostname', labelSelector.matchLabels.app = %q }]\n", name)
	}
	if w.Allowed != nil {
		text += fmt.Sprintln("disruption_budget.min_available =", count-*w.Allowed)
	}
	for key, value := range w.Annotations {
		text += fmt.Sprintf("annotations.%q = %q\n", key, value)
	}
	return text + map[string]string{
		"emptyDir":            "spec.volumes = [{ name = 'v', emptyDir = {} }]\n",
		"claim":               "volumes = [{ class = 'remote', size = '1Gi' }]\n",
		"claim-with-capacity": "volumes = [{ class = 'local', size = '1Gi' }]\n",
		"local-pv":            "volumes = [{ class = 'local', size = '1Gi' }]\n",
	}[w.Volume]
}

// outcomeOf puts a run in the terms of the recordings.
func outcomeOf(o *simtest.Outcome, groups []recordedGroup) outcome {
	result := outcome{Nodes: map[string]int{}}
	for _, g := range groups {
		result.Nodes[g.Name] = 0
	}
	for _, row := range o.Scaling {
		if row.Action == record.ScalingAdd || strings.HasPrefix(row.Reason, "the cloud refused") {
			result.Events = append(result.Events, event{T: row.At.Seconds(), What: string(row.Action), Group: row.Target, N: row.Count})
		}
	}
	poolOf := map[string]string{}
	for _, node := range o.Nodes {
		poolOf[node.Name] = node.Pool
		switch {
		case !node.Removed.Happened() && node.Ready.Happened():
			result.Nodes[node.Pool]++
		case node.Ready.Happened():
			result.Events = append(result.Events, event{node.Removed.Seconds(), "remove", node.Pool, 1, node.Name})
		case node.Removed.Happened():
			result.Events = append(result.Events, event{T: node.Removed.Seconds(), What: "cancel", Group: node.Pool, N: 1})
		}
	}
	for _, pod := range o.Pods {
		// In the recordings a node comes with its DaemonSets' pods. Here those race the others for its room.
		if pod.Phase == record.PhasePending && !pod.Deleted.Happened() && pod.Workload != "ds" {
			result.Pending++
		}
		if pod.Reason == record.ReasonEvicted {
			result.Events = append(result.Events, event{pod.Deleted.Seconds() - 1, "evict", poolOf[pod.Node], 1, pod.Node})
		}
	}
	return result
}

// inOrder gives each node that goes an event of its own, and sorts them all.
func inOrder(events []event) (split []event) {
	for _, e := range events {
		copies := 1
		if e.What == "remove" {
			copies, e.N = e.N, 1
		}
		split = append(split, slices.Repeat([]event{e}, copies)...)
	}
	slices.SortFunc(split, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.What, b.What), cmp.Compare(a.Group, b.Group), cmp.Compare(a.T, b.T), cmp.Compare(a.Node, b.Node))
	})
	return split
}

func TestRecordedCases(t *testing.T) {
	// A loop is 10 s. This is tighter, to show that the phase of the loops is right too.
	const tolerance = 1
	recordings := readRecordings[[]recording](t, "cluster-autoscaler.json")
	if len(recordings) != 30 {
		t.Fatalf("there are %d cases, want 30", len(recordings))
	}
	for _, r := range recordings {
		t.Run(r.Name, func(t *testing.T) {
			got, want := outcomeOf(simtest.Run(t, r.toml()), r.Groups), r.Outcome
			same := func(got, want event) bool {
				// A machine that never registered is named differently here.
				isSameNode := want.Node == "" || want.What == "cancel" || got.Node == want.Node
				return got.What == want.What && got.Group == want.Group && got.N == want.N && isSameNode && math.Abs(got.T-want.T) <= tolerance
			}
			if !slices.EqualFunc(inOrder(got.Events), inOrder(want.Events), same) ||
				!maps.Equal(got.Nodes, want.Nodes) || got.Pending != want.Pending {
				t.Errorf("\n got %v\nwant %v", got, want)
			}
		})
	}
}

func TestTheCaseThatDoesNotRepeat(t *testing.T) {
	r := readRecordings[[]recording](t, "cluster-autoscaler-not-repeatable.json")[0]
	recorded := map[int]bool{}
	for _, variant := range r.Variants {
		recorded[variant.Nodes["a"]] = true
	}
	seen := map[int]bool{}
	for seed := range 30 {
		seen[outcomeOf(simtest.Run(t, r.toml(), fmt.Sprint("seed=", seed)), r.Groups).Nodes["a"]] = true
	}
	if !maps.Equal(seen, recorded) {
		t.Errorf("the runs end with %v nodes, and the real ones with %v", seen, recorded)
	}
}
