package disks_test

import (
	"slices"
	"testing"

	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/plugins"
	"github.com/ksim/ksim/sim/plugins/localstorage"
	"github.com/ksim/ksim/sim/plugins/openlocal"
	"github.com/ksim/ksim/sim/plugins/topolvm"
	"github.com/ksim/ksim/sim/plugins/volumebinding"
	"github.com/ksim/ksim/sim/scenario"
)

const (
	hddGroup cluster.Group = iota
	rawGroup
	ssdGroup
	none = cluster.NoGroup
)

var (
	hdd       = &cluster.StorageClass{Group: hddGroup, CacheGroup: none}
	ssd       = &cluster.StorageClass{Group: ssdGroup, CacheGroup: none}
	anywhere  = &cluster.StorageClass{Group: none, CacheGroup: none}
	cached    = &cluster.StorageClass{Group: hddGroup, CacheGroup: ssdGroup, CachePercent: 25}
	raw       = &cluster.StorageClass{Group: rawGroup, CacheGroup: none, Raw: true}
	exclusive = &cluster.StorageClass{Group: rawGroup, CacheGroup: none, Raw: true, Exclusive: true}
)

// node lists the GiB that are free on each disk, by group. Every disk holds 2,000.
type node map[cluster.Group][]float64

type claims = []cluster.VolumeRequest

func ask(class *cluster.StorageClass, gib ...float64) (requests claims) {
	for _, size := range gib {
		requests = append(requests, cluster.VolumeRequest{StorageClass: class, Bytes: int64(size * cluster.GiB)})
	}
	return requests
}

func ssds(free ...float64) (nodes []node) {
	for _, gib := range free {
		nodes = append(nodes, node{ssdGroup: {gib}})
	}
	return nodes
}

func build(t *testing.T, name scenario.StoragePlugin, strategy scenario.Strategy, nodes ...node) (plugins.Plugin, []cluster.NodeID) {
	t.Helper()
	const capacity = 2000 * cluster.GiB
	resources := cluster.NewResources()
	specs, free, ids := make([]cluster.Node, len(nodes)), make([][]float64, len(nodes)), make([]cluster.NodeID, len(nodes))
	for i, n := range nodes {
		ids[i], specs[i].Allocatable = cluster.NodeID(i), make(cluster.Amounts, len(resources))
		for group := range ssdGroup + 1 {
			for _, gib := range n[group] {
				specs[i].Disks, free[i] = append(specs[i].Disks, cluster.Disk{Group: group, Capacity: capacity}), append(free[i], gib)
			}
		}
	}
	state := cluster.NewState(resources, specs)
	for _, id := range ids {
		for disk, gib := range free[id] {
			state.AddFreeDisk(id, disk, int64(gib*cluster.GiB)-capacity)
		}
	}
	plugin, err := map[scenario.StoragePlugin]plugins.Factory{
		scenario.Carina2021: localstorage.New, scenario.Carina2025: localstorage.New,
		scenario.TopoLVM: topolvm.New, scenario.OpenLocal: openlocal.New, scenario.CSICapacity: volumebinding.New,
	}[name](plugins.Env{View: &state.View, Strategy: strategy, Scenario: &scenario.Scenario{Storage: scenario.Storage{Plugin: name}}})
	if err != nil {
		t.Fatal(err)
	}
	return plugin, ids
}

// reason returns why a plugin rejects the node, which is node 0, or "" if it does not.
func reason(t *testing.T, name scenario.StoragePlugin, n node, class cluster.Class) string {
	class.Template = &cluster.Template{}
	t.Helper()
	plugin, ids := build(t, name, scenario.Binpack, n)
	verdicts, text := make([]plugins.Verdict, 1), ""
	plugin.Filter.Filter(&plugins.Pod{Class: &class}, ids, verdicts)
	for i, r := range plugin.Filter.Reasons() {
		if verdicts[0]&plugins.Because(i) != 0 {
			text += r.Text
		}
	}
	return text
}

func TestCarinasFilter(t *testing.T) {
	const short, shortOfCache = "node storage resource insufficient", "node cache storage resource insufficient"
	seven := node{rawGroup: {3, 4, 5, 2, 5, 23, 1}}
	for name, c := range map[string]struct {
		node   node
		claims claims
		want   string
	}{
		"an exact fit":                  {node{ssdGroup: {10}}, ask(ssd, 4, 6), ""},
		"claims are summed":             {node{ssdGroup: {10}}, ask(ssd, 5, 6), short},
		"the sum is rounded once":       {node{ssdGroup: {3}}, ask(ssd, 1.5, 1.5), ""},
		"sizes round up, and free down": {node{ssdGroup: {3.9}}, ask(ssd, 3.1), short},
		"another group does not help":   {node{hddGroup: {100}}, ask(ssd, 1), short},
		"no disks":                      {node{}, ask(anywhere, 1), short},

		"no group: seven sizes, each filled":  {seven, ask(anywhere, 3, 1, 2, 4, 5, 5, 23), ""},
		"no group: the 3 left nothing":        {seven, ask(anywhere, 3, 1, 2, 4, 5, 5, 23, 1), short},
		"no group: no spanning":               {seven, ask(anywhere, 24), short},
		"no group: largest first":             {node{hddGroup: {4}, ssdGroup: {6}}, ask(anywhere, 3, 3, 4), ""},
		"no group: each is rounded":           {node{ssdGroup: {3}}, ask(anywhere, 1.5, 1.5), short},
		"no group: blind to the named claims": {node{ssdGroup: {10}}, slices.Concat(ask(ssd, 10), ask(anywhere, 10)), ""},

		"a quarter of 40 is cached":     {node{hddGroup: {40}, ssdGroup: {10}}, ask(cached, 40), ""},
		"no room for the cache":         {node{hddGroup: {40}, ssdGroup: {9}}, ask(cached, 40), shortOfCache},
		"no cache group":                {node{hddGroup: {40}}, ask(cached, 40), shortOfCache},
		"no room behind the cache":      {node{hddGroup: {39}, ssdGroup: {9}}, ask(cached, 40), short},
		"a cache adds to a named claim": {node{hddGroup: {40}, ssdGroup: {14}}, slices.Concat(ask(cached, 40), ask(ssd, 5)), short},

		"raw: no spanning":            {node{rawGroup: {100, 100}}, ask(raw, 101), short},
		"raw: a disk is shared":       {node{rawGroup: {100, 100}}, ask(raw, 50, 50, 100), ""},
		"exclusive: needs it unused":  {node{rawGroup: {1999}}, ask(exclusive, 1), short},
		"exclusive: a disk each":      {node{rawGroup: {2000, 2000}}, ask(exclusive, 1, 1), ""},
		"exclusive: takes all of one": {node{rawGroup: {2000}}, slices.Concat(ask(exclusive, 2), ask(raw, 1)), short},
	} {
		if got := reason(t, scenario.Carina2021, c.node, cluster.Class{Volumes: c.claims}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEachPluginsReasons(t *testing.T) {
	const affinity, short = "node(s) didn't match PersistentVolume's node affinity", "node storage resource insufficient"
	pods := []cluster.Class{
		{Pins: []cluster.NodeID{0}, Volumes: ask(ssd, 10)}, {Pins: []cluster.NodeID{1}}, {Pins: []cluster.NodeID{0, 1}},
		{Volumes: ask(ssd, 1, 11)}, {Volumes: ask(ssd, 10, 10)},
	}
	for name, want := range map[scenario.StoragePlugin][]string{
		scenario.Carina2021:  {"", "pv node mismatch", "pvc node clash", short, short},
		scenario.Carina2025:  {"", "pv node mismatch", "pvc node clash", short, short},
		scenario.TopoLVM:     {"", affinity, affinity, "out of VG free space", "out of VG free space"},
		scenario.OpenLocal:   {"", affinity, affinity, "Insufficient LVM storage", "Insufficient LVM storage"},
		scenario.CSICapacity: {"", affinity, affinity, "node(s) did not have enough free storage", ""},
	} {
		for i, pod := range pods {
			if got := reason(t, name, node{ssdGroup: {10}}, pod); got != want[i] {
				t.Errorf("%s, pod %d: got %q, want %q", name, i, got, want[i])
			}
		}
	}
}

func TestScores(t *testing.T) {
	asking := func(requests ...claims) cluster.Class { return cluster.Class{Volumes: slices.Concat(requests...)} }
	twoGroups := []node{{hddGroup: {100}, ssdGroup: {20}}}
	for name, c := range map[string]struct {
		plugin       scenario.StoragePlugin
		nodes        []node
		pod          cluster.Class
		spread, pack []int64
	}{
		"r = 100, 11, 10, 9, 5, 2, 1, 0": {scenario.Carina2021, ssds(1000, 110, 100, 99, 50, 20, 19, 9), asking(ask(ssd, 10)),
			[]int64{5, 5, 5, 4, 2, 1, 1, 1}, []int64{1, 1, 1, 2, 4, 5, 5, 5}},
		"pinned":                 {scenario.Carina2021, ssds(50), cluster.Class{Pins: []cluster.NodeID{0}}, []int64{10}, []int64{10}},
		"no claims":              {scenario.Carina2021, ssds(50), asking(), []int64{5}, []int64{5}},
		"a point with no group":  {scenario.Carina2021, ssds(50), asking(ask(anywhere, 1, 2, 3)), []int64{3}, []int64{3}},
		"which adds to r = 5":    {scenario.Carina2021, ssds(50), asking(ask(anywhere, 1), ask(ssd, 10)), []int64{3}, []int64{5}},
		"the last group by name": {scenario.Carina2021, twoGroups, asking(ask(ssd, 5), ask(hdd, 5)), []int64{2}, []int64{4}},

		"a tenth, a quarter, all": {scenario.Carina2025, ssds(100, 40, 10), asking(ask(ssd, 4, 6)), []int64{9, 7, 0}, []int64{1, 2, 10}},
		"the mean of 0.1 and 0.5": {scenario.Carina2025, twoGroups, asking(ask(ssd, 10), ask(hdd, 10)), []int64{7}, []int64{3}},

		"ten times log2, held to 1..10": {scenario.TopoLVM, ssds(128, 127, 1, 2000), asking(ask(ssd, 1)), []int64{70, 60, 10, 100}, []int64{70, 60, 10, 100}},
		"the least group":               {scenario.TopoLVM, twoGroups, asking(ask(ssd, 1), ask(hdd, 1)), []int64{40}, []int64{40}},

		// With the claim, the disks are 10%, 30% and 90% full: 9, 7, 1 to spread and 1, 3, 9 to pack.
		"stretched":    {scenario.OpenLocal, ssds(2000, 1600, 400), asking(ask(ssd, 200)), []int64{100, 75, 0}, []int64{0, 25, 100}},
		"all the same": {scenario.OpenLocal, ssds(500, 500), asking(ask(ssd, 200)), []int64{0, 0}, []int64{0, 0}},

		"the share left": {scenario.CSICapacity, ssds(100, 40, 10), asking(ask(ssd, 10)), []int64{90, 75, 0}, []int64{90, 75, 0}},
	} {
		for strategy, want := range map[scenario.Strategy][]int64{"spreadout": c.spread, scenario.Binpack: c.pack} {
			plugin, ids := build(t, c.plugin, strategy, c.nodes...)
			got := slices.Repeat([]int64{-1}, len(ids))
			plugin.Scorer.Score(&plugins.Pod{Class: &c.pod}, ids, got)
			if !slices.Equal(got, want) {
				t.Errorf("%s, %s, %s: got %v, want %v", c.plugin, strategy, name, got, want)
			}
		}
	}
}
