package scenario

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
	"unicode/utf16"

	corev1 "k8s.io/api/core/v1"
)

// TestTOMLGivesEveryDefault holds the whole list. This shows that defaults reach the structs.
func TestDefaults(t *testing.T) {
	s := mustLoad(t, web)
	wantEqual(t, []NodePool{{Name: "w", Count: 1, CPU: 4000, Memory: 8 << 30, Pods: 110, BootTime: 90 * time.Second}}, s.Nodes)
	wantEqual(t, []Workload{{Name: "web", Kind: KindPod, Count: new(1), Copies: 1, Namespace: "default"}}, s.Workloads)
	wantEqual(t, API{Latency: Fixed(5 * time.Millisecond), WatchDelay: Fixed(5 * time.Millisecond)}, s.API)
	wantEqual(t, 300*time.Microsecond, s.Scheduler.DecisionTime.Base)
}

// full gives a value of every sort.
const full = `name = "a \"b\"\n"
until = "1d"
measure = { from = 0, to = "2h" }
expect = ["pods_unstarted == 0", 'startup_bottleneck != "kubelet"']
[nodes.z]
count = 1_000
cpu = 0.1
memory = 1e9
zones = ["a", "b"]
labels = { "a.b/c" = "d" }
taints = ["team=ml:NoSchedule", "spot:NoExecute"]
resources = { "example.com/fpga" = 2 }
gpus = 8
gpu_model = "A100"
price = 0.77
[workloads.z]
arrival = { process = "diurnal", rate = 5, amplitude = 0.5 }
duration = { dist = "lognormal", median = "30s", sigma = 1 }
gpu = 0.5
priority = -3
[[workloads.z.spec.tolerations]]
key = "team"
operator = "Exists"
[[workloads.z.spec.tolerations]]
key = "spot"
[[workloads.z.spec.containers]]
resources.requests.cpu = "250m"
livenessProbe.tcpSocket.port = 80
[workloads.z.spec]
hostNetwork = false
affinity = {}
[nodes.a]
cpu = "1500m"
memory = "0.5Gi"
[workloads.a]
count = 1e3
[traces.t]
format = "openb"
pods = "pods.csv"
[scheduler]
strategy = "spradout"
scores = {}
`

func TestValues(t *testing.T) {
	s := mustLoad(t, full)
	wantEqual(t, []NodePool{{
		Name: "z", Count: 1000, CPU: 100, Memory: 1e9, Pods: 110, BootTime: 90 * time.Second, Zones: []string{"a", "b"},
		Labels:    map[string]string{"a.b/c": "d"},
		Taints:    []Taint{{Key: "team", Value: "ml", Effect: "NoSchedule"}, {Key: "spot", Effect: "NoExecute"}},
		Resources: map[string]Amount{"example.com/fpga": 2}, GPUs: 8, GPUModel: "A100", Price: 0.77,
	}, {Name: "a", Count: 1, CPU: 1500, Memory: 1 << 29, Pods: 110, BootTime: 90 * time.Second}}, s.Nodes)
	z := s.Workloads[0]
	wantEqual(t, &Arrival{Process: Diurnal, Rate: 5, Amplitude: 0.5, Period: 24 * time.Hour}, z.Arrival)
	wantEqual(t, []bool{true, true}, []bool{z.Count == nil, z.CPU == nil})
	wantEqual(t, new(Fixed[MilliGPU](500)), z.GPU)
	wantEqual(t, []corev1.Toleration{{Key: "team", Operator: "Exists"}, {Key: "spot"}}, z.Spec.Tolerations)
	wantEqual(t, int64(250), z.Spec.Containers[0].Resources.Requests.Cpu().MilliValue())
	wantEqual(t, 80, z.Spec.Containers[0].LivenessProbe.TCPSocket.Port.IntValue())
	wantEqual(t, []string{
		"affinity", "containers.livenessProbe.tcpSocket.port", "containers.resources.requests.cpu",
		"hostNetwork", "tolerations.key", "tolerations.operator",
	}, z.SpecFields())
	wantEqual(t, new(1000), s.Workloads[1].Count)
	wantEqual(t, Spreadout, s.Scheduler.Strategy)
	wantEqual(t, map[string]int{}, s.Scheduler.Scores)
	wantEqual(t, []string(nil), s.Warnings())
}

func TestEncodings(t *testing.T) {
	crlf := "\uFEFF" + strings.ReplaceAll(full, "\n", "\r\n")
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(crlf)))
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{crlf, string(wide)} {
		s := mustLoad(t, text)
		wantEqual(t, mustLoad(t, full), s)
		wantEqual(t, "s.toml:6: nodes.z.count: x", s.Errorf([]string{"nodes", "z", "count"}, "x").Error())
	}
}

func TestLaterErrors(t *testing.T) {
	s := mustLoad(t, "expect = [\n'a < 1',\n'b < 1']\n"+web, "seed=2")
	for want, path := range map[string][]string{
		"s.toml:3: expect.1: no 7":     {"expect", "1"},
		"s.toml:4: nodes.w.pods: no 7": {"nodes", "w", "pods"},
		"s.toml: scheduler.qps: no 7":  {"scheduler", "qps"},
		"--set seed=2: seed: no 7":     {"seed"},
	} {
		wantEqual(t, want, s.Errorf(path, "no %d", 7).Error())
	}
}

func TestExtends(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(dir, fstest.MapFS{
		"lib/base.toml": {Data: []byte("name = 'base'\nseed = 2\n" + web + `labels = { dist = "a", keep = "b" }
			count = 3
			arrival = { process = "batches", size = 2, every = "1s" }
			cpu = { dist = "choice", values = [1, 2], weights = [1, 0] }
			[traces.t]
			format = "openb"
			pods = "../pods.csv"`)},
		"lib/second.toml": {Data: []byte("extends = 'base.toml'\nseed = 3")},
		"top/main.toml": {Data: []byte(`extends = ["../lib/base.toml", "../lib/second.toml"]
			[workloads.early]
			[workloads.web]
			labels = { dist = "c" }
			arrival = { process = "poisson", rate = 1 }
			cpu = { dist = "choice", values = [3] }`)},
	}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "lib"))
	s, err := Load("../top/main.toml", "traces.t.nodes=n.csv")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, []any{"main", int64(3), "early"}, []any{s.Name, s.Seed, s.Workloads[1].Name})
	wantEqual(t, Workload{
		Name: "web", Kind: KindPod, Count: new(3), Copies: 1, Namespace: "default",
		Labels:  map[string]string{"dist": "c", "keep": "b"},
		Arrival: &Arrival{Process: Poisson, Rate: 1}, CPU: new(Fixed[MilliCPU](3000)),
	}, s.Workloads[0])
	wantEqual(t, Path(filepath.Join(dir, "pods.csv")), s.Traces[0].Pods)
	wantEqual(t, Path(filepath.Join(dir, "lib", "n.csv")), s.Traces[0].Nodes)
	wantEqual(t, filepath.FromSlash("../lib/base.toml")+":4: nodes.w.cpu: x", s.Errorf([]string{"nodes", "w", "cpu"}, "x").Error())

	t.Chdir(dir)
	wantEqual(t, s, mustLoad(t, string(s.TOML())))
}

func TestBadExtends(t *testing.T) {
	fsys := fstest.MapFS{
		"a.toml":       {Data: []byte("extends = 'b.toml'")},
		"b.toml":       {Data: []byte("\nextends = './a.toml'")},
		"missing.toml": {Data: []byte("extends = 'gone.toml'")},
		"number.toml":  {Data: []byte("extends = [3]")},
	}
	for i := range 20 {
		fsys[fmt.Sprint(i)] = &fstest.MapFile{Data: fmt.Appendf(nil, "extends = '%d'", i+1)}
	}
	for name, want := range map[string]string{
		"a.toml":       "b.toml:2: extends: a.toml: extends itself, through b.toml",
		"missing.toml": "missing.toml:1: extends: gone.toml: cannot be read: file does not exist",
		"number.toml":  "number.toml:1: extends: must be a path or a list of paths, not 3",
		"gone.toml":    "gone.toml: cannot be read: file does not exist",
		"0":            "16:1: extends: 17: extends may go 16 deep and read 256 files at most",
	} {
		_, err := LoadFS(fsys, name)
		wantEqual(t, want, fmt.Sprint(err))
	}
}

func TestOverrides(t *testing.T) {
	base := mustLoad(t, full)
	s, err := base.With(
		"name=2024", "nodes.z.gpu_model=4090", "nodes.z.memory=2Gi", `nodes.z.labels."x.y/z"=1`, "nodes.z.labels={e='f'}",
		"nodes.z.resources={}", "nodes.z.zones.1=c", "workloads.z.arrival.rate=7", "workloads.z.spec.tolerations.1.key=other",
		"workloads.z.duration={dist='empirical', values=['1s']}", "workloads.new={count=2}", "api.latency=0",
	)
	if err != nil {
		t.Fatal(err)
	}
	pool, z := s.Nodes[0], s.Workloads[0]
	wantEqual(t, []any{"2024", "4090", Bytes(2 << 30), 0}, []any{s.Name, pool.GPUModel, pool.Memory, len(pool.Resources)})
	wantEqual(t, map[string]string{"a.b/c": "d", "x.y/z": "1", "e": "f"}, pool.Labels)
	wantEqual(t, []string{"a", "c"}, pool.Zones)
	wantEqual(t, &Arrival{Process: Diurnal, Rate: 7, Amplitude: 0.5, Period: 24 * time.Hour}, z.Arrival)
	wantEqual(t, "other", z.Spec.Tolerations[1].Key)
	wantEqual(t, new(Fixed(time.Second)), z.Duration)
	wantEqual(t, new(2), s.Workloads[2].Count)
	wantEqual(t, Fixed[time.Duration](0), s.API.Latency)

	again, err := base.With()
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, mustLoad(t, full), again)
}

func TestWithWorksOutDefaultsAfresh(t *testing.T) {
	s, err := mustLoad(t, web).With("until=1h", "workloads.web.arrival={process='constant', rate=1}")
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, (*int)(nil), s.Workloads[0].Count)
}

func TestWithConcurrently(t *testing.T) {
	base := mustLoad(t, full)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			if s, err := base.With(fmt.Sprint("nodes.z.count=", i)); err != nil || s.Nodes[0].Count != i {
				t.Errorf("count %d was not set; error %v", i, err)
			}
		})
	}
	group.Wait()
}
