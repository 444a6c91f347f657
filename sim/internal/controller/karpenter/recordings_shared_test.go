//go:build shared

package karpenter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/source"
)

// recording is one decision of the real Karpenter.
type recording struct {
	Name, Ask string
	Flags     []string
	Pools     []recordedPool
	Nodes     []struct {
		Name, Type string
		Spot       bool
	}
	Workloads []recordedWorkload
	Outcome   outcome
}

type recordedPool struct {
	Name, Types, Policy, Budget string
	Weight                      int
	CapacityTypes               []string `json:"capacity_types"`
	LimitCPU                    int      `json:"limit_cpu"`
}

type recordedWorkload struct {
	Name, Kind, Volume string
	Count, GPU         int
	CPU                int `json:"cpu_m"`
	Memory             int `json:"memory_mi"`
	On                 []string
	OnePerNode         bool `json:"one_per_node"`
	SpreadZones        bool `json:"spread_zones"`
	Annotations        map[string]string
}

type outcome struct {
	Launch   []recordedClaim
	Unplaced int
	OnNodes  map[string]int `json:"pods_to_existing"`
	Method   string
	Remove   []string
	After    float64 `json:"after_s"`
}

type recordedClaim struct {
	Pool, Cheapest, Zone string
	Pods                 map[string]int
	Price                float64 `json:"usd_per_hour"`
	Types                []string
	CapacityTypes        []string `json:"capacity_types"`
}

func asTOML(list []string) string { return "['" + strings.Join(list, "', '") + "']" }

func (r *recording) toml(path string, types []source.InstanceType) string {
	text := simtest.Instant + fmt.Sprintf("[autoscaler]\nkind = 'karpenter'\ncatalogue = %q\nspot_to_spot_consolidation = %t\n",
		path, slices.Contains(r.Flags, "--feature-gates=SpotToSpotConsolidation=true"))
	text += fmt.Sprintf("[storage_classes.csi-pv]\n[import]\npaths = [%q]\n", inTestdata("local-class.yaml"))
	for _, pool := range r.Pools {
		text += pool.toml(types)
	}
	for _, n := range r.Nodes {
		row := types[slices.IndexFunc(types, func(t source.InstanceType) bool { return t.Name == n.Type })]
		text += fmt.Sprintf("[nodes.%s]\ncpu = '%dm'\nmemory = %d\npods = %d\nzones = ['a']\ndisks.ssd = '100Gi'\n",
			n.Name, row.AllocatableCPUMilli, row.AllocatableMemoryBytes, row.Pods)
		text += fmt.Sprintf("labels = { 'karpenter.sh/nodepool' = 'default', 'node.kubernetes.io/instance-type' = %q", n.Type)
		if n.Spot {
			text += ", 'karpenter.sh/capacity-type' = 'spot'"
		}
		text += " }\n"
	}
	for _, w := range r.Workloads {
		if w.On == nil {
			text += w.toml(w.Name, w.Count)
		}
		// A pod that starts on a given node is a workload of its own. Its label tells the filter below where it belongs.
		for i, node := range w.On {
			text += w.toml(fmt.Sprint(w.Name, "-", i), 1) + fmt.Sprintf("labels.home = '%s-0'\n", node)
		}
	}
	return "until = '40s'\n" + text
}

func (p *recordedPool) toml(types []source.InstanceType) string {
	var names []string
	pattern := regexp.MustCompile("^(" + p.Types + ")$")
	for _, t := range types {
		if pattern.MatchString(t.Name) {
			names = append(names, t.Name)
		}
	}
	text := fmt.Sprintf("[autoscaler.node_pools.%s]\ntypes = %s\ncapacity_types = %s\nzones = ['a', 'b', 'c']\n"+
		"consolidation = %q\nbudget = %q\nweight = %d\n", p.Name, asTOML(names), asTOML(p.CapacityTypes), p.Policy, p.Budget, p.Weight)
	if p.LimitCPU > 0 {
		text += fmt.Sprintln("limits.cpu =", p.LimitCPU)
	}
	return text
}

func (w *recordedWorkload) toml(name string, count int) string {
	kind := map[string]string{"": "deployment", "bare": "pod", "DaemonSet": "daemonset"}[w.Kind]
	text := fmt.Sprintf("[workloads.%s]\nkind = %q\ncpu = '%dm'\nmemory = '%dMi'\ngpu = %d\nlabels.app = %[1]q\n",
		name, kind, w.CPU, w.Memory, w.GPU)
	if kind != "daemonset" {
		text += fmt.Sprintln("count =", count)
	}
	own := "labelSelector.matchLabels.app = " + strconv.Quote(name)
	if w.OnePerNode {
		text += "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution = " +
			"[{ topologyKey = 'kubernetes.io/hostname', " + own + " }]\n"
	}
	if w.SpreadZones {
		text += "spec.topologySpreadConstraints = " +
			"[{ maxSkew = 1, topologyKey = 'topology.kubernetes.io/zone', whenUnsatisfiable = 'DoNotSchedule', " + own + " }]\n"
	}
	if w.Volume != "" {
		text += fmt.Sprintf("volumes = [{ class = %q, size = '1Gi' }]\n", w.Volume)
	}
	for key, value := range w.Annotations {
		text += fmt.Sprintf("annotations.%q = %q\n", key, value)
	}
	return text
}

// homeOnly stages a recording, in which no scheduler ran. Karpenter does not see it.
type homeOnly struct{ view *cluster.View }

func (homeOnly) Reasons() []plugins.Reason { return []plugins.Reason{{Text: "not its home"}} }

func (h homeOnly) Filter(pod *plugins.Pod, nodes []cluster.NodeID, verdicts []plugins.Verdict) {
	for i, node := range nodes {
		if h.view.Nodes()[node].Name != pod.Labels["home"] {
			verdicts[i] = plugins.Because(0)
		}
	}
}

// outcomeOf puts a decision in the terms of the recordings. Their clock starts with the loop that makes it.
func outcomeOf(d *record.KarpenterDecision) outcome {
	if d == nil {
		return outcome{Method: "none"}
	}
	o := outcome{Unplaced: d.Unplaced, OnNodes: map[string]int{}}
	if d.Method != record.MethodLaunch {
		o.Method = map[record.KarpenterMethod]string{
			record.MethodEmptiness: "empty", record.MethodMultiNode: "multi", record.MethodSingleNode: "single",
		}[d.Method]
		o.After = d.At.Seconds() - firstLoop
	}
	stem := func(name string) string { return strings.Split(name, "-")[0] }
	for _, name := range d.Removed {
		o.Remove = append(o.Remove, stem(name))
	}
	for name, pods := range d.OnNodes {
		o.OnNodes[stem(name)] = pods
	}
	for _, c := range d.Claims {
		claim := recordedClaim{Pool: c.Pool, Cheapest: c.Types[0], Price: c.Price, Types: c.Types, CapacityTypes: c.CapacityTypes}
		claim.Pods = map[string]int{}
		for name, pods := range c.Pods {
			claim.Pods[stem(name)] += pods
		}
		if len(c.Zones) == 1 {
			claim.Zone = c.Zones[0]
		}
		o.Launch = append(o.Launch, claim)
	}
	return o
}

// firstLoop is the second at which the disruption loop first runs.
const firstLoop = 10

func TestRecordedDecisions(t *testing.T) {
	var recordings []recording
	data, err := os.ReadFile(simtest.SharedFile(t, "data/autoscaling/karpenter.json"))
	if err == nil {
		err = json.Unmarshal(data, &recordings)
	}
	if err != nil || len(recordings) != 35 {
		t.Fatalf("read %d recordings, want 35 (error: %v)", len(recordings), err)
	}
	path := simtest.SharedFile(t, "data/autoscaling/aws-instance-types.csv")
	types := simtest.Load(t, fmt.Sprintf("[autoscaler]\nkind = 'karpenter'\ncatalogue = %q\n[workloads.w]", path)).Catalogue.Types
	inAnyOrder := []cmp.Option{
		cmpopts.EquateEmpty(),
		cmpopts.EquateApprox(0, 1e-9),
		cmpopts.SortSlices(strings.Compare),
		cmpopts.SortSlices(func(a, b recordedClaim) bool { return fmt.Sprint(a.Pods, a.Zone) < fmt.Sprint(b.Pods, b.Zone) }),
	}
	for _, r := range recordings {
		t.Run(r.Name, func(t *testing.T) {
			in := simtest.Load(t, r.toml(path, types), "scheduler.plugins=['HomeOnly']")
			in.Plugins = plugins.Registry{"HomeOnly": func(env plugins.Env) (plugins.Plugin, error) {
				return plugins.Plugin{Filter: homeOnly{env.View}}, nil
			}}
			var first *record.KarpenterDecision
			keepFirst := func(d *record.KarpenterDecision) {
				if first == nil {
					first = d
				}
			}
			if _, err := sim.Run(context.Background(), in, record.Sink{Karpenter: keepFirst}); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(r.Outcome, outcomeOf(first), inAnyOrder...); diff != "" {
				t.Errorf("(-real +ksim)\n%s", diff)
			}
		})
	}
}
