package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"sigs.k8s.io/yaml"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/simtest/bigdump"
)

func dumpOf(t testing.TB, format bigdump.Format, nodes int) string {
	t.Helper()
	var text strings.Builder
	if err := bigdump.WriteList(&text, format, bigdump.Items(format, nodes)); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// readAsLarge reads a text as if its JSON were too long to take whole.
func readAsLarge(text string) (*Dump, error) {
	r := newReader(nil, nil)
	r.trialBytes = 2
	return r.read([]Source{{Path: "f", Stream: iotest.OneByteReader(strings.NewReader(text))}})
}

func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an input error with %q", err, want)
	}
}

func TestItemByItemGivesTheSameCluster(t *testing.T) {
	texts := forms()
	texts["a dump"] = dumpOf(t, bigdump.JSON, 1)
	texts["the kind comes last"] = `{"apiVersion": "v1", "items": [` + podJSON + `, {"metadata": {"name": "q"}, "spec": {"containers": [{}]}},` +
		nodeJSON + `], "kind": "PodList"} {"items": [{"metadata": {"name": "x"}}], "kind": "NamespaceList"}`
	texts["no list"] = nodeJSON + `{"items": [1, {"a": 2}], "kind": "Basket"} {"kind": "Basket", "items": [` + podJSON + `]}`
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			got, err := readAsLarge(text)
			if err != nil {
				t.Fatal(err)
			}
			wantEqual(t, mustRead(t, text), got)
		})
	}
	wantEqual(t, mustRead(t, dumpOf(t, bigdump.JSON, 3)), mustRead(t, dumpOf(t, bigdump.YAML, 3)))
}

func TestAMistakeDeepInAListHasItsLine(t *testing.T) {
	for _, format := range []bigdump.Format{bigdump.YAML, bigdump.JSON} {
		text := dumpOf(t, format, 3)
		at := strings.LastIndex(text, "64Mi")
		line := 1 + strings.Count(text[:at], "\n")
		_, err := readOne(text[:at] + "64MB" + text[at+4:])
		wantProblem(t, err, fmt.Sprintf("f:%d: Pod team-5/app-5-7c9d5f6b48-0002h: status.containerStatuses.1.resources.requests.memory: must be", line))
		_, err = readOne(text[:at] + "@\"" + text[at:])
		wantProblem(t, err, fmt.Sprintf("f:%d: this is not valid", line))
	}
}

func TestAListIsReadBeforeItsEnd(t *testing.T) {
	for _, format := range []bigdump.Format{bigdump.YAML, bigdump.JSON} {
		text := strings.NewReader(strings.Replace(dumpOf(t, format, 20), "64Mi", "64MB", 1))
		_, err := Import([]Source{{Path: "f", Stream: io.NopCloser(text)}}, nil)
		wantProblem(t, err, "must be a quantity")
		if read := int(text.Size()) - text.Len(); read > 3*trialBytes {
			t.Errorf("%s: read %d bytes to find a mistake in the first pod", format, read)
		}
	}
}

// kubectlYAML holds what a parser of YAML 1.2, or a careless cut between items, would misread.
var kubectlYAML = []string{
	"kind: Job\nmetadata: {name: j}\nspec: {parallelism: 010, completions: 1_000, backoffLimit: 0x1F, suspend: yes,\n" +
		"  activeDeadlineSeconds: 1e3, ttlSecondsAfterFinished: 0b11, template: {spec: {priority: -0o17, containers: [{}]}}}",
	"kind: Node\nmetadata: {name: a}\nstatus: {capacity: {cpu: 010, memory: 1_000_000_000, pods: 0x10, a/b: 08, a/c: .5, a/d: '010'}}",
	"kind: Namespace\nmetadata: {name: a, labels: {on: a, N: b, 010: c, 1.50: d, 'off': e, x: 2024-01-01, z: !!binary aGk=, w: !!str 010}}",
	"kind: Namespace\nbase: &base {name: merged}\nmetadata: {name: own, <<: *base}",
	"kind: Namespace\nbase: &base {name: merged}\nmetadata: {<<: *base, name: own}",
	"kind: Namespace\nmetadata: {name: a, labels: {a: own, <<: [{a: first, b: first}, {b: second, c: second}], c: own}}",
	"apiVersion: v1\nitems:\n- &first\n  kind: Namespace\n  metadata: {name: a, labels: &l {a: b}}\n# remark\n\n" +
		"- <<: *first\n  metadata: {name: b, labels: *l}\n- {kind: Namespace, metadata: {name: c, labels: &l {c: d}}}\n" +
		"- {kind: Namespace, metadata: {name: d, labels: *l}}\nkind: List\n",
	"kind: List\nitems: # all\n\n  -\n    kind: Namespace\n    metadata: {name: a}\n  - - {kind: Namespace, metadata: {name: b}}\n",
	"kind: List\nitems:\n- kind: Namespace\n  metadata: {name: a, labels: {a: \"b\n- kind: Pod\nc\"}}\n- {\n  kind: Namespace, metadata: {name: b}\n}\n",
	"kind: List\nitems:\n- kind: Secret\n  data: |\n    items:\n    - kind: Pod\n    ---\n    $ kubectl get\n- {kind: Namespace, metadata: {name: b}}\n",
	"apiVersion: v1\nitems:\n- metadata: {name: a}\n- metadata: {name: b}\nkind: NamespaceList\n",
	"kind: List\nitems: [\n{\"kind\": \"Namespace\", \"metadata\": {\"name\": \"a\"}},\n]\n",
	"- kind: Namespace\n  metadata: {name: a}\n- kind: Namespace\n  metadata: {name: b}",
	"%YAML 1.1\n--- # first\r# old line ends\rkind: List\ritems:\r- kind: Namespace\r  metadata: {name: a}\r...\r",
}

func TestYAMLMeansWhatItDoesToKubectl(t *testing.T) {
	for _, text := range kubectlYAML {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		want, got := mustRead(t, string(asJSON)), mustRead(t, text)
		wantEqual(t, len(want.Cluster.Warnings), len(got.Cluster.Warnings))
		want.Cluster.Warnings, got.Cluster.Warnings = nil, nil
		wantEqual(t, want, got)
	}
}

func TestNoCutDumpImportsSilently(t *testing.T) {
	for _, format := range []bigdump.Format{bigdump.YAML, bigdump.JSON} {
		var list strings.Builder
		items := slices.Collect(bigdump.Items(format, 1))
		if err := bigdump.WriteList(&list, format, slices.Values([]string{items[0], items[3]})); err != nil { // a node and a pod
			t.Fatal(err)
		}
		text := list.String()
		whole := mustRead(t, text)
		wantEqual(t, 1, len(whole.Cluster.Pods))
		random := rand.New(rand.NewPCG(1, 2))
		for end := range len(text) {
			if end > 40 && end < len(text)-80 && text[end-1] != '\n' && random.IntN(100) > 0 {
				continue
			}
			// Another file keeps the import from being refused for having no object at all.
			files := fstest.MapFS{"d/a.json": {Data: []byte(nodeJSON)}, "d/cut.yaml": {Data: []byte(text[:end])}}
			dump, err := Read([]string{"d"}, files.Open)
			isWhole := format == bigdump.YAML && strings.Contains(text[:end], "kind: List") || end == len(text)-1
			switch {
			case err != nil && end > 40 && !isWhole:
				if !strings.Contains(err.Error(), "cut short") && end < len(text)-80 {
					t.Errorf("%s cut at %d: got %v, want to hear of the cut", format, end, err)
				}
			case err == nil && len(dump.Cluster.Warnings) == 0:
				if !isWhole {
					t.Fatalf("%s cut after %q imports silently", format, text[max(0, end-40):end])
				}
				wantEqual(t, whole.Cluster.Pods, dump.Cluster.Pods)
			}
		}
	}
}

func TestCutsOfOtherDumps(t *testing.T) {
	const stored = "kind: Pod\nmetadata: {name: p, uid: u, resourceVersion: '1', creationTimestamp: 2024-01-01T00:00:00Z}\n" +
		"spec:\n  containers:\n  - name: c\n"
	const item = "- {kind: Namespace, metadata: {name: a}}\n"
	for text, want := range map[string]string{
		stored:                                   "f:1: this last object is from a cluster and lacks its status",
		stored + "status:\n  phase: Running":     "ends within a line",
		stored + "status:\n  phase: Running\n":   "",
		"items:\n" + item:                        "f:1: this list has no kind: List after its items",
		"items:\n" + item + "metadata: {}\n":     "",
		"kind: Namespace\nmetadata: {name: own}": "",
	} {
		if got := strings.Join(mustRead(t, text).Cluster.Warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	for _, rest := range []string{"kind: Namespace", "---\n" + nodeJSON, "me@box:~$ \n"} {
		_, err := readOne("apiVersion: v1\nitems:\n" + item + rest)
		wantProblem(t, err, "cut short")
	}
	list := "apiVersion: v1\nitems:\n" + item + "kind: List\n"
	_, err := readOne(list + list)
	wantProblem(t, err, "f:5: a key at the top of the object is given twice")
}

func TestLinesOfATerminalArePassedOver(t *testing.T) {
	const list = "apiVersion: v1\nitems:\n- {kind: Namespace, metadata: {name: %s}}\nkind: List\n"
	for _, prompt := range []string{
		"me@box:~$ ", "me@box:~/a b$ kubectl get ns -o yaml", "$ kubectl get ns,\\\n  pods -o yaml", "root@box:/# k get ns",
		"[me@box ~]$ oc get ns", "(venv) me@box:~$", "me@mac work % ", "bash-5.1$ ", "box:work me$ ", "~/work $ ",
		`PS C:\Users\me> kubectl get ns`, `C:\work>`, "➜  work git:(main) ✗ k get ns", "❯ ", "kubectl get ns -o yaml",
		"Warning: v1 ComponentStatus is deprecated", "W0101 12:00:00.000001 7 warnings.go:70] a: b",
		`Error from server (Forbidden): nodes is forbidden: User "me"`,
	} {
		dump, err := readOne(fmt.Sprintf("%s\n"+list+"%s\n"+list+"%s", prompt, "a", prompt, "b", prompt))
		if err != nil {
			t.Errorf("%s: %v", prompt, err)
			continue
		}
		wantEqual(t, map[string]int{"Namespace": 2}, dump.Imported)
		wantEqual(t, []string{"f:1: skipped a line of text that is neither YAML nor JSON (and 2 more like it)"}, dump.Cluster.Warnings)
	}
}

func TestAnUnreadableFileStopsAFolderOnlyIfItMayMatter(t *testing.T) {
	const masked = "\n  address: ***MASKED***:9000\n"
	for text, matters := range map[string]bool{
		"- apiVersion: a.test/v1\n  kind: Replica\n  metadata:\n    ownerReferences:\n    - kind: Deployment" + masked: false,
		"- apiVersion: longhorn.io/v1\n  kind: Node\n  metadata: {}" + masked:                                          false,
		"{\n \"kind\": \"EventList\",\n \"metadata\": {},\n \"items\": [{\n  \"metadata\": ***":                        false,
		"version: ***MASKED***":                                                          false,
		"- apiVersion: v1\n  kind: Pod\n  metadata: {}" + masked:                         true,
		"kind: Secret\nmetadata: {}\na: *b\n---\nkind: Node\nmetadata: {}":               true,
		"kind: Secret\nmetadata: {}\na: *b\n---\nitems:\n- kind: Pod\n  metadata: {}":    true,
		"- metadata:\n    ownerReferences:\n    - kind: Engine\n  spec: {}" + masked:     true,
		"- kind: ***MASKED***\n  metadata: {}":                                           true,
		`{"kind":"Secret","metadata":{},"a":***} {"kind":"Pod","metadata":{"name":"p"}}`: true,
	} {
		files := fstest.MapFS{"d/a.json": {Data: []byte(nodeJSON)}, "d/b.yaml": {Data: []byte(text)}}
		dump, err := Read([]string{"d"}, files.Open)
		if matters {
			wantProblem(t, err, "d/b.yaml:")
		} else if err != nil || !strings.Contains(strings.Join(dump.Cluster.Warnings, "\n"), "passed over") {
			t.Errorf("%s: got %v, want a warning", text, err)
		}
		_, err = Read([]string{"d/a.json", "d/b.yaml"}, files.Open)
		wantProblem(t, err, "d/b.yaml:")
	}
}

func TestWhatNeedsRenderingIsRefused(t *testing.T) {
	files := fstest.MapFS{
		"repo/app/a.yaml":             {Data: []byte("{")},
		"repo/app/kustomization.yaml": {Data: []byte("resources: [a.yaml]")},
		"my chart/Chart.yaml":         {Data: []byte("name: a")},
		"other/k.yaml":                {Data: []byte("{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}")},
	}
	for path, want := range map[string]string{
		"repo":                        "run kubectl kustomize repo/app | ksim import -",
		"repo/app/kustomization.yaml": "run kubectl kustomize repo/app | ksim import -",
		"my chart":                    "run helm template 'my chart' | ksim import -",
		"other/k.yaml":                "run kubectl kustomize other | ksim import -",
	} {
		_, err := Read([]string{path}, files.Open)
		wantProblem(t, err, want)
	}
}

func TestOperatorsObjectsThatWouldMakePods(t *testing.T) {
	const prometheus = "{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: main%s}}"
	const ownedPod = "{kind: Pod, metadata: {name: p, %s}, spec: {containers: [{}]}}"
	const custom = "{apiVersion: %s/v1, kind: Thing, metadata: {name: a}, spec: {%s}}"
	planned, stored := fmt.Sprintf(prometheus, ""), fmt.Sprintf(prometheus, ", uid: u")
	for text, want := range map[string]string{
		planned: "f:1: Prometheus default/main: the operator of Prometheus.monitoring.coreos.com would make pods",
		stored:  "would make pods",
		planned + "\n---\n" + fmt.Sprintf(ownedPod, "uid: v"):                                            "would make pods",
		stored + "\n---\n" + fmt.Sprintf(ownedPod, "uid: v"):                                             "",
		planned + "\n---\n" + fmt.Sprintf(ownedPod, "ownerReferences: [{kind: Prometheus, name: main}]"): "",
		fmt.Sprintf(custom, "a.test", "replicas: 2"):                                                     "Thing.a.test would make pods",
		fmt.Sprintf(custom, "a.test", "template: {spec: {containers: [{}]}}"):                            "would make pods",
		fmt.Sprintf(custom, "a.test", "replicas: 0"):                                                     "",
		fmt.Sprintf(custom, "cluster.x-k8s.io", "replicas: 2"):                                           "",
		fmt.Sprintf(custom, "monitoring.coreos.com", ""):                                                 "",
	} {
		got := strings.Join(mustRead(t, text, nodeJSON).Cluster.Warnings[1:], "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

// hugeFile is past any limit, and fails if it is read.
type hugeFile struct{ io.Reader }

func (hugeFile) Seek(int64, int) (int64, error) { return 1 << 40, nil }

func TestTheLimitsOfAFileAndOfAnObject(t *testing.T) {
	_, err := Import([]Source{{Path: "f", Stream: hugeFile{iotest.ErrReader(io.ErrNoProgress)}}}, nil)
	wantProblem(t, err, "f: holds more than 8192 MiB of text; split it")

	usual := limits
	t.Cleanup(func() { limits = usual })
	limits.Bytes = 2 << 20
	limits.Values = 20_000
	mustRead(t, dumpOf(t, bigdump.YAML, 12), dumpOf(t, bigdump.JSON, 6))
	long := string(bytes.Repeat([]byte("a"), 3*limits.Bytes))
	many := strings.Repeat("100000000,"+strings.Repeat(" ", 50), limits.Values+1)
	for _, text := range []string{"a: " + long, "items:\n- a: " + long, `{"items": ["` + long, "a: [" + many, `{"a": [` + many} {
		_, err := readOne(text)
		wantProblem(t, err, "one object has more than")
	}
}

// FuzzCuttingYAML checks that reading in pieces gives the objects that kubectl would send.
func FuzzCuttingYAML(f *testing.F) {
	for _, text := range kubectlYAML {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := readOne(text)
		if err != nil || len(got.Cluster.Warnings) > 0 || strings.Contains(text, "---") || strings.Contains(text, "...") {
			return
		}
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			return
		}
		if want, err := readOne(string(asJSON)); err == nil {
			wantEqual(t, want.Imported, got.Imported)
		}
	})
}
