package compile_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim/cluster"
	"github.com/ksim/ksim/sim/engine"
	"github.com/ksim/ksim/sim/internal/compile"
	"github.com/ksim/ksim/sim/internal/workload"
)

const types = `type,arch,vcpu,memory_mi,allocatable_cpu_m,allocatable_memory_mi,local_nvme_gb,usd_per_hour
m5.large,amd64,2,8192,1900,7168,0,0.1
m6g.large,arm64,2,8192,1900,7168,0,0.08
m6id.xlarge,amd64,4,16384,3900,15360,237,0.25
c6i.xlarge,amd64,4,8192,3900,7168,0,0.17
`

const withCatalogue = "autoscaler.kind = 'karpenter'\nautoscaler.catalogue = 'types.csv'\n"

// tryCompile compiles a scenario, which imports the objects if there are any.
func tryCompile(toml string, objects ...string) (*compile.Run, error) {
	if objects != nil {
		toml = "import.paths = ['dump.yaml']\n" + toml
	}
	in, err := simtest.LoadFiles(fstest.MapFS{
		"s.toml":    {Data: []byte("workloads.w.cpu = 1\n" + toml)},
		"types.csv": {Data: []byte(types)},
		"dump.yaml": {Data: []byte(strings.Join(objects, "\n---\n"))},
	}, "s.toml")
	if err != nil {
		return nil, err
	}
	return compile.Compile(compile.Input{Scenario: in.Scenario, Cluster: in.Cluster, Catalogue: in.Catalogue}, engine.Seed(1))
}

func mustCompile(t *testing.T, toml string, objects ...string) *compile.Run {
	t.Helper()
	run, err := tryCompile(toml, objects...)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// nodePool is the manifest of the NodePool p, with fields for the spec of its template and for its own.
func nodePool(template, spec string) string {
	return "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, " +
		"spec: {template: {spec: {" + template + "}}, " + spec + "}}"
}

func requiring(key, operator, values string) string {
	return nodePool(fmt.Sprintf("requirements: [{key: %s, operator: %s, values: [%s]}]", key, operator, values), "")
}

// node is the manifest of a node that was made at 10:00.
func node(name, labels, spec string) string {
	return fmt.Sprintf("{kind: Node, metadata: {name: %s, labels: {%s}, creationTimestamp: '2024-05-01T10:00:00Z'}, "+
		"spec: {%s}, status: {allocatable: {cpu: 2, memory: 7Gi, pods: 20}}}", name, labels, spec)
}

const ofM5 = "karpenter.sh/nodepool: p, node.kubernetes.io/instance-type: m5.large"

func requirementsOf(pool *workload.NodePool) (texts []string) {
	for _, r := range pool.Requirements {
		texts = append(texts, fmt.Sprint(r.Key[strings.LastIndex(r.Key, "/")+1:], " ", r.Operator, " ", r.Values))
	}
	slices.Sort(texts)
	return texts
}

func TestARowBecomesAType(t *testing.T) {
	run := mustCompile(t, withCatalogue+"autoscaler.disk_group = 'fast'\nstorage.spare = '7G'")
	k := run.Work.Karpenter
	got := k.Types[2]
	wantEqual(t, []string{"fast"}, run.Groups)
	wantEqual(t, []cluster.Disk{{Group: 0, Capacity: 230e9}}, got.Node.Disks)
	wantEqual(t, nil, k.Types[0].Node.Disks)
	wantEqual(t, []int64{3900, 15 << 30}, []int64{got.Node.Allocatable[cluster.CPU], got.Node.Allocatable[cluster.Memory]})
	wantEqual(t, []int64{4000, 16 << 30}, []int64{got.Capacity[cluster.CPU], got.Capacity[cluster.Memory]})
	wantEqual(t, map[string]string{
		"kubernetes.io/arch":                    "amd64",
		"kubernetes.io/os":                      "linux",
		"node.kubernetes.io/instance-type":      "m6id.xlarge",
		"karpenter.k8s.aws/instance-category":   "m",
		"karpenter.k8s.aws/instance-generation": "6",
		"karpenter.k8s.aws/instance-family":     "m6id",
		"karpenter.k8s.aws/instance-size":       "xlarge",
		"karpenter.k8s.aws/instance-cpu":        "4",
		"karpenter.k8s.aws/instance-memory":     "16384",
		"karpenter.k8s.aws/instance-local-nvme": "237",
	}, got.Node.Labels)
	wantEqual(t, "default", k.Pools[0].Name)
	wantEqual(t, []string{"capacity-type In [on-demand]"}, requirementsOf(k.Pools[0]))
}

func TestZonesOfACatalogue(t *testing.T) {
	for toml, want := range map[string][]string{
		"": {"a", "b", "c"},
		"autoscaler.node_pools.p.zones = ['y', 'x']":           {"x", "y"},
		"nodes.n = { cpu = 1, memory = '1Gi', zones = ['z'] }": {"z"},
	} {
		wantEqual(t, want, mustCompile(t, withCatalogue+toml).Work.Karpenter.Types[0].Zones)
	}
}

func TestWithNoCatalogueThePoolsWithAMaxAreTheTypes(t *testing.T) {
	run := mustCompile(t, `autoscaler.kind = "karpenter"
nodes.fixed = { cpu = 1, memory = "1Gi" }
nodes.grown = { count = 2, max = 7, cpu = 4, memory = "8Gi", price = 1, spot_discount = 0.75, boot_time = "30s" }`)
	k := run.Work.Karpenter
	wantEqual(t, 1, len(k.Types))
	wantEqual(t, &workload.OwnTerms{Max: 7, BootTime: 30 * time.Second}, k.Types[0].Own)
	wantEqual(t, 0.25, k.Types[0].Node.Price)
	var owned []string
	for _, o := range k.Owned {
		owned = append(owned, run.Nodes[o.Node].Name+" "+o.Pool.Name+" "+o.Type.Name)
	}
	wantEqual(t, []string{"grown-0 default grown", "grown-1 default grown"}, owned)
}

func TestATableOverridesAnImportedNodePool(t *testing.T) {
	manifest := nodePool(`expireAfter: 24h, requirements: [
  {key: beta.kubernetes.io/arch, operator: In, values: [amd64]},
  {key: eks.amazonaws.com/instance-category, operator: In, values: [c]},
  {key: karpenter.sh/capacity-type, operator: In, values: [spot]}]`,
		"weight: 5, limits: {cpu: 100, memory: 1Ti, nodes: 9}, disruption: {consolidateAfter: 1m}")
	imported := mustCompile(t, withCatalogue, manifest).Work.Karpenter.Pools
	wantEqual(t, 1, len(imported))
	wantEqual(t, []string{"arch In [amd64]", "capacity-type In [spot]", "instance-category In [c]"}, requirementsOf(imported[0]))
	wantEqual(t, new(time.Minute), imported[0].ConsolidateAfter)

	pools := mustCompile(t, withCatalogue+`[autoscaler.node_pools.p]
types = ["m*"]
capacity_types = ["on-demand"]
consolidate_after = "Never"
limits.cpu = 8`, manifest).Work.Karpenter.Pools
	wantEqual(t, 1, len(pools))
	got := pools[0]
	wantEqual(t, []string{
		"arch In [amd64]", "capacity-type In [on-demand]", "instance-type In [m5.large m6g.large m6id.xlarge]",
	}, requirementsOf(got))
	wantEqual(t, map[cluster.Resource]int64{cluster.CPU: 8000, cluster.Memory: 1 << 40}, got.Limits)
	wantEqual(t, nil, got.ConsolidateAfter)
	wantEqual(t, new(24*time.Hour), got.ExpireAfter)
	wantEqual(t, new(9), got.MaxNodes)
	wantEqual(t, 5, got.Weight)
}

func TestImportedBudgets(t *testing.T) {
	pool := mustCompile(t, withCatalogue, nodePool("", `disruption: {budgets: [
  {nodes: 20%}, {nodes: "0", reasons: [Drifted]}, {nodes: "2", reasons: [Empty], schedule: "0 9 * * *", duration: 8h}]}`,
	)).Work.Karpenter.Pools[0]
	var got []string
	for _, b := range pool.Budgets {
		got = append(got, fmt.Sprint(b.Of(11), b.ForEmpty, b.ForUnderutilized, b.Schedule != nil, b.Duration))
	}
	// A fifth of 11 nodes is rounded up.
	wantEqual(t, []string{"3 true true false 0s", "2 true false true 8h0m0s"}, got)
}

func TestImportedNodesAreMatchedToTheirTypesAndClaims(t *testing.T) {
	claim := func(name, labels, status string) string {
		return fmt.Sprintf("{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: %s, labels: {%s}, "+
			"creationTimestamp: '2024-05-01T09:00:00Z'}, status: {%s}}", name, labels, status)
	}
	run := mustCompile(t, withCatalogue+"autoscaler.node_pools.p.spot_discount = 0.7",
		nodePool("", ""),
		node("unclaimed", ofM5, "taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]"),
		node("spot", ofM5+", karpenter.sh/capacity-type: spot", ""),
		claim("c1", ofM5, "nodeName: spot, lastPodEventTime: '2024-05-01T12:00:00Z'"),
		node("unlabelled", "", "providerID: i-1"),
		claim("c2", "karpenter.sh/nodepool: p, node.kubernetes.io/instance-type: c6i.xlarge",
			"providerID: i-1, lastPodEventTime: '2024-05-01T11:50:00Z'"),
		node("unknown", "karpenter.sh/nodepool: p, node.kubernetes.io/instance-type: x1.huge", ""),
		node("managed", "node.kubernetes.io/instance-type: m5.large", ""),
	)
	type match struct {
		Node, Type string
		Price      float64
		Age        time.Duration
		Quiet      *time.Duration
	}
	var got []match
	for _, owned := range run.Work.Karpenter.Owned {
		n := run.Nodes[owned.Node]
		wantEqual(t, "p", n.Pool)
		wantEqual(t, 0, len(n.Taints))
		m := match{Node: n.Name, Price: n.Price, Age: owned.Age, Quiet: owned.Quiet}
		if owned.Type != nil {
			m.Type = owned.Type.Name
		}
		got = append(got, m)
	}
	// Time 0 is 12:00, the newest in the dump.
	wantEqual(t, []match{
		{"unclaimed", "m5.large", 0.1, 2 * time.Hour, nil},
		{"spot", "m5.large", 0.03, 3 * time.Hour, new(time.Duration(0))},
		{"unlabelled", "c6i.xlarge", 0.17, 3 * time.Hour, new(10 * time.Minute)},
		{"unknown", "", 0, 2 * time.Hour, nil},
	}, got)
}

func TestLaunchedNodesGetTheZoneLabelsThatVolumesUse(t *testing.T) {
	run := mustCompile(t, withCatalogue,
		"{kind: StorageClass, metadata: {name: s}, provisioner: ebs.csi.aws.com, allowedTopologies: [{matchLabelExpressions: "+
			"[{key: topology.ebs.csi.aws.com/zone, values: [a]}, {key: "+corev1.LabelTopologyZone+", values: [a]}]}]}")
	wantEqual(t, []string{"topology.ebs.csi.aws.com/zone"}, run.Work.Karpenter.ZoneLabels)
}

func TestWarningsAboutKarpenter(t *testing.T) {
	const pool = withCatalogue + "[autoscaler.node_pools.p]\n"
	plain := nodePool("", "")
	for _, c := range []struct {
		toml    string
		objects []string
		want    string
	}{
		{"", []string{plain}, `import: p: a NodePool has no effect unless [autoscaler] has kind = "karpenter"`},
		{withCatalogue, []string{plain}, "assumed to cost 60% less"},
		{withCatalogue, []string{requiring("karpenter.k8s.aws/instance-hypervisor", "In", "nitro")}, "do not tell karpenter.k8s.aws/instance-hypervisor"},
		{withCatalogue, []string{requiring("karpenter.k8s.aws/instance-generation", "Gt", "6")}, "can launch nothing"},
		{withCatalogue, []string{requiring(corev1.LabelInstanceTypeStable, "In", "m5.large, x1.huge")}, "does not have: x1.huge"},
		{withCatalogue, []string{nodePool("", "limits: {example.com/fpga: 2}")}, "no type has example.com/fpga"},
		{withCatalogue, []string{node("n", ofM5, "")}, `node n: there is no NodePool "p"`},
		{withCatalogue, []string{plain, node("n", "karpenter.sh/nodepool: p", "")}, "consolidated only when empty"},
		{withCatalogue, []string{"{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: c}}"}, "c: a NodeClaim whose node is not in the dump"},
		{withCatalogue + "[autoscaler.node_pools.generl]", []string{strings.Replace(plain, "name: p", "name: general", 1)}, `did you mean "general"`},
		{withCatalogue + "storage_classes.l = {}\nworkloads.db.volumes = [{ class = 'l', size = '1Gi' }]", nil, "may launch m5.large, which has none"},
		{pool + "limits.cpu = 1", nil, "leave no room for one node"},
		{pool + "spot_discount = 0.5", nil, `unless capacity_types has "spot"`},
		{"autoscaler.kind = 'karpenter'\nnodes.n = { max = 2, cpu = 1, memory = '1Gi' }", nil, `the pool "n" has no price`},
	} {
		got := mustCompile(t, c.toml, c.objects...).Warnings
		if !slices.ContainsFunc(got, func(warning string) bool { return strings.Contains(warning, c.want) }) {
			t.Errorf("%s %s: got %q, want a warning with %q", c.toml, c.objects, got, c.want)
		}
	}
}

// repeated joins n copies of a text, each with its number in the place of %d.
func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestMistakesAboutKarpenter(t *testing.T) {
	const pool = withCatalogue + "[autoscaler.node_pools.p]\n"
	const event = withCatalogue + "[[events]]\nat = '1m'\n"
	for toml, want := range map[string]string{
		pool + "types = ['m5.*', 'm7i.large']":                                 `s.toml:5: autoscaler.node_pools.p.types.1: "m7i.large" matches no type of the catalogue`,
		pool + "types = ['m6id']":                                              `did you mean "m6id.*"?`,
		pool + "types = ['m5.larg']":                                           `did you mean "m5.large"?`,
		pool + "types = ['m5.large, c6i.*']":                                   "must be the name of one type",
		pool + "types = []":                                                    "is empty, so nothing could be launched",
		pool + "expire_after = '1m'":                                           "must be above the boot time (1m30s)",
		pool + "consolidate_after = 'soon'":                                    `it may also be "Never"`,
		pool + "spot_discount = 1":                                             "must be below 1",
		pool + "labels.'topology.kubernetes.io/zone' = 'a'":                    "use the key zones",
		event + "do = 'stockout'\ntype = 'x1.*'":                               `events.0.type: "x1.*" matches no type`,
		event + "do = 'interrupt'\ntype = 'x1.*'":                              `events.0.type: "x1.*" matches no type`,
		"autoscaler.kind = 'karpenter'\nnodes.n = { cpu = 1, memory = '1Gi' }": "has no instance types",

		withCatalogue + "autoscaler.max_nodes_total = 1000001":                                                 "must be at most 1000000",
		withCatalogue + repeated(1001, "[autoscaler.node_pools.p%d]\n"):                                        "at most 1000",
		pool + "types = [" + repeated(10_001, "'t%d',") + "]":                                                  "may list at most 10000",
		pool + "zones = [" + repeated(1251, "'z%d',") + "]\n" + repeated(999, "[autoscaler.node_pools.p%d]\n"): "is 5004000, and may be at most 5000000",
	} {
		_, err := tryCompile(toml)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200q: got %.300v, want an input error with %q", toml, err, want)
		}
	}
}

// FuzzKarpenter checks that any settings and manifests compile, or give an input error.
func FuzzKarpenter(f *testing.F) {
	f.Add("[autoscaler.node_pools.p]\ntypes = ['m*']\nzones = ['a']\nbudget = '5%'\nlimits = { gpu = 1 }",
		requiring("karpenter.k8s.aws/instance-cpu", "Gt", "2"), node("n", ofM5, ""))
	f.Add("[[events]]\nat = '1m'\ndo = 'stockout'\npool = 'p'\ntype = 'm5.*'",
		nodePool("expireAfter: 1h", "replicas: 1, limits: {nodes: 2}, disruption: {budgets: [{nodes: 5%, schedule: '@daily', duration: 1h}]}"),
		"{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: c, labels: {"+ofM5+"}}, spec: {expireAfter: Never}}")
	f.Fuzz(func(t *testing.T, toml, first, second string) {
		_, err := tryCompile(withCatalogue+"autoscaler.max_nodes_total = 5\n"+toml, first, second)
		if _, ok := errors.AsType[*input.Error](err); err != nil && !ok {
			t.Errorf("not an input error: %v", err)
		}
	})
}
