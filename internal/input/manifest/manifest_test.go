package manifest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/ksim/ksim/internal/input"
)

func readOne(text string) (*Dump, error) {
	return Read([]string{"f"}, fstest.MapFS{"f": {Data: []byte(text)}}.Open)
}

func mustRead(t *testing.T, documents ...string) *Dump {
	t.Helper()
	dump, err := readOne(strings.Join(documents, "\n---\n"))
	if err != nil {
		t.Fatal(err)
	}
	return dump
}

func wantEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// pod is a manifest of one line, with more fields for its container and its spec.
func pod(container, spec string) string {
	return "{kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, " + container + "}], " + spec + "}}"
}

const (
	nodeBody = `"metadata": {"name": "n"}, "status": {"capacity": {"cpu": 4, "memory": "8Gi", "pods": "110"}}}`
	podBody  = `"metadata": {"name": "p", "annotations": {"a": "\ud83d\ude00\/"}}, "spec": {"containers": [{"name": "c"}]}}`
	nodeJSON = `{"kind": "Node", ` + nodeBody
	podJSON  = `{"kind": "Pod", ` + podBody
	bothYAML = "---\nkind: Node\nmetadata:\n  name: n\nstatus:\n  capacity: {cpu: 4, memory: 8Gi, pods: 110}\n---\n# empty\n---\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - name: c\n"
	logs     = "==== START logs for container c of pod default/p ====\n{\"kind\": \"Node\", \"metadata\": {\"name\": \"fake\"}}\n\xff{ [\nno newline==== END logs for container c of pod default/p ====\n"
)

func forms() map[string]string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(bothYAML))
	_ = w.Close()
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(nodeJSON + podJSON)
	return map[string]string{
		"documents":    bothYAML,
		"BOM and CRLF": "\xef\xbb\xbf" + strings.ReplaceAll(bothYAML, "\n", "\r\n"),
		"gzip":         zipped.String(),
		"UTF-16":       wide,
		"JSON lines":   nodeJSON + "\n" + podJSON,
		"mixed":        nodeJSON + "\n---\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{name: c}]}",
		"nested lists": `{"kind": "List", "items": [{"kind": "List", "items": [` + nodeJSON + `]}, ` + podJSON + `]}`,
		"typed lists":  `{"kind": "NodeList", "items": [{` + nodeBody + `]} {"kind": "PodList", "items": [{` + podBody + `]} {"kind": "JobList", "items": null}`,
		"bare array":   "[\n{" + nodeBody + ", {" + podBody + "]",
		"JSON dump":    nodeJSON + "\n" + logs + podJSON + "\nCluster info dumped to standard output\n",
		"YAML dump":    bothYAML + logs,
		"aliases":      "kind: List\nshared: &m {name: n}\nitems:\n- {kind: Node, metadata: *m, status: {capacity: {cpu: 4, memory: 8Gi, pods: 110}}}\n- {kind: Pod, metadata: {<<: *m, name: p}, spec: {containers: [{name: c}]}}",
	}
}

func TestEveryFormGivesTheSameCluster(t *testing.T) {
	want := mustRead(t, nodeJSON, podJSON)
	wantEqual(t, map[string]int{"Node": 1, "Pod": 1}, want.Imported)
	wantEqual(t, nil, want.Cluster.Warnings)
	for name, text := range forms() {
		t.Run(name, func(t *testing.T) {
			got := mustRead(t, text).Cluster
			got.Nodes[0].Kind, got.Pods[0].Kind = "Node", "Pod"
			wantEqual(t, want.Cluster, got)
		})
	}
}

func TestFolders(t *testing.T) {
	dump, err := Read([]string{"d"}, fstest.MapFS{
		"d/nodes.json":          {Data: []byte(nodeJSON)},
		"d/default/pods.JSON":   {Data: []byte(podJSON)},
		"d/default/p/logs.txt":  {Data: []byte("{")},
		"d/.git/broken.json":    {Data: []byte("{")},
		"d/notes.md":            {Data: []byte("{")},
		"d/pipe.yaml":           {Mode: fs.ModeNamedPipe},
		"d/loop.yaml":           {Mode: fs.ModeSymlink, Data: []byte("default")},
		"d/services/jobs.json":  {Data: []byte(`[{"metadata": {"name": "s", "namespace": "jobs"}}]`)},
		"d/name-spaces.json.gz": {Data: []byte(`[{"metadata": {"name": "x"}}]`)},
	}.Open)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, map[string]int{"Node": 1, "Pod": 1, "Service": 1, "Namespace": 1}, dump.Imported)
	wantEqual(t, []string{
		"d/loop.yaml: not read: it is a link to a folder; to read it, name it as a path of its own",
		"d/notes.md: not read: it is not a .yaml, .yml or .json file; to read it, name it as a path of its own (and 1 more like it)",
	}, dump.Cluster.Warnings)
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"kind: Secret\n---\nkind: Secret\n---\n{kind: Node, apiVersion: longhorn.io/v1}": "not modelled: 1 Node.longhorn.io, 2 Secret",
		"kind: deployment":                      `f:1: skipped the unknown kind deployment; did you mean "Deployment"?`,
		"replicaCount: 3":                       "f:1: skipped a value that has no kind",
		pod("", "nodeselector: {}"):             `Pod default/p: spec: PodSpec has no field "nodeselector", so it is ignored; did you mean "nodeSelector"?`,
		pod("limits: {cpu: 1}", ""):             `Container has no field "limits"`,
		pod("image: a, image: b", ""):           "a key is given twice",
		pod("", "overhead: {memory: 512m}"):     "Mi or M was probably meant",
		pod("", "runtimeClassName: kata"):       `the RuntimeClass "kata" is not in the import`,
		"{kind: Node, metadata: {name: empty}}": "has no status.allocatable.pods",
		nodeJSON:                                "Node n: is given twice, and counts once",
		"Warning: old\n" + podJSON:              "f:1: skipped a line of text",
		pod("resources: {requests: {cpu: 2}, limits: {cpu: 1}}", ""): "requests more than its limit",
	} {
		if got := strings.Join(mustRead(t, text, nodeJSON).Cluster.Warnings, "\n"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	cut := mustRead(t, nodeJSON+"\n==== START logs for container c\n")
	wantEqual(t, []string{"f:2: these logs have no end, so the dump was cut short and may lack objects"}, cut.Cluster.Warnings)
}

func TestTheLaterCopyWins(t *testing.T) {
	c := mustRead(t, strings.Replace(pod("", ""), "name: p", "name: p, uid: u", 1), pod("", "nodeName: n")).Cluster
	wantEqual(t, []any{1, "n", "u", 1}, []any{len(c.Pods), c.Pods[0].Spec.NodeName, string(c.Pods[0].UID), len(c.Warnings)})
}

func TestNewestIgnoresTheEndOfAGracePeriod(t *testing.T) {
	c := mustRead(t, `{kind: Pod, spec: {containers: [{}]}, status: {startTime: "2024-01-02T02:00:00+02:00"},
  metadata: {name: p, creationTimestamp: 2024-01-01T00:00:00Z, deletionTimestamp: 2024-01-03T00:00:00Z}}`).Cluster
	wantEqual(t, time.Date(2024, 1, 2, 0, 0, 0, 0, time.UTC), c.Newest)
}

func mistakes() map[string]string {
	bomb := "a: &a [x, x, x, x, x, x, x, x, x, x]\n"
	for c := 'b'; c <= 'j'; c++ {
		bomb += string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+", ", 10) + "]\n"
	}
	return map[string]string{
		"":                                       "f: found no object",
		"\x00\x00\x00\x01":                       "f: this is not a text file",
		"a: b\nc: \xe9":                          "f:2: the text is not UTF-8",
		"a:\u00a0b\nc: d":                        "no-break spaces",
		"a:\n\tb: 2":                             "indent with spaces",
		"```yaml\na: b":                          "remove any ```",
		"a: 1\n\tb: 2":                           "f:2: this is not valid YAML",
		"a: {{ .Values.x }}\n{{- end }}":         "helm template",
		"{\n\"kind\": \"Pod\",\n\"spec\":":       "f:3: the JSON breaks off",
		"{\n\"a\": 1,\n\"b\": \"x\" \"c\"}":      "f:3: this is not valid JSON",
		"kind: Secret\nkind: Pod":                "f:2: a key at the top of the object is given twice",
		bomb:                                     "f:7: YAML aliases stand for more than",
		"a: &a [*a]":                             "f:1: YAML aliases stand for more than",
		strings.Repeat("[", 300):                 "nested more than 200 deep",
		strings.Repeat("- ", 300):                "nested more than 200 deep",
		`{"Items": [{"name": "n", "Spec": {}}]}`: "kubectl 1.8 and 1.9",
		"- {}\na: b":                             "f:2: this is not valid YAML",
		"{{- if .Values.on }}\nkind: Pod":        "helm template",
		"kind: Pod":                              "f:1: Pod: needs a metadata.name",
		"{kind: Pod, metadata: {name: p}}":       "needs at least one container",
		"kind: Node\nmetadata: {name: n}\nstatus:\n  capacity:\n    cpu: -1":                                    "f:5: Node n: status.capacity.cpu: must be 0 or more",
		"{\"kind\": \"Job\", \"metadata\": {\"name\": \"j\"},\n\"spec\": {\n\"parallelism\": -1}}":              "f:3: Job default/j: spec.parallelism: must be 0 or more",
		"{kind: Deployment, metadata: {name: d}, spec: {selector: {matchLabels: {a: b}}}}":                      "must match spec.template.metadata.labels",
		"{kind: ReplicaSet, metadata: {name: d}, spec: {selector: {matchExpressions: [{operator: Is}]}}}":       "not a valid label selector operator",
		"{kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: half}}":                          "or a percentage",
		"{kind: PersistentVolumeClaim, metadata: {name: c}}":                                                    "storage above 0",
		pod("", "overhead: {cpu: 1e17}"):                                                                        "must be smaller",
		pod("resources: {limits: {memory: 3Ei}}", "overhead: {memory: 3Ei}"):                                    "must be smaller",
		pod("", "overhead: {cpu: 1e999999999}"):                                                                 "must be a quantity",
		pod("", "overhead: {memory: 1GB}"):                                                                      "must be a quantity",
		pod("", "overhead: {memory: Gi}"):                                                                       "must be a quantity",
		pod("", "overhead: {memory: 1,5Gi}"):                                                                    "a comma splits a quantity in two",
		pod("", "overhead: {cpu: '0,5'}"):                                                                       "with a decimal point",
		pod("resources: {limits: {memory: 50Pi}}", "overhead: {memory: 50Pi}"):                                  "its requests for memory add up to more than",
		"{kind: Node, metadata: {name: n}, status: {capacity: {memory: 1Ei}}}":                                  "must be at most 92233720368547000",
		"{kind: Job, metadata: {name: j}, spec: {parallelism: 20000001, template: {spec: {containers: [{}]}}}}": "at once to 20000001, and the most is 20000000",
		pod("", "priority: 3000000000"):                                                                         "fits in 32 bits",
		pod("", "priorityClassName: gold"):                                                                      `there is no PriorityClass "gold"`,
		pod("", "tolerations: {key: a}"):                                                                        "spec.tolerations: must be a list",
		pod("", "tolerations: [{key: a, effect: noschedule}]"):                                                  "effect must be one of",
		pod("", "topologySpreadConstraints: [{topologyKey: z}]"):                                                "maxSkew must be from 1",
		pod("", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In}]}]}}}"): "values set can't be empty",
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range mistakes() {
		_, err := readOne(text)
		if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want an input error with %q", text, err, want)
		}
	}
}

func TestSlipsOfUnitsGetAWarning(t *testing.T) {
	node := func(has string) string {
		return "{kind: Node, metadata: {name: n}, status: {capacity: {pods: 1, " + has + "}}}"
	}
	asks := func(what string) string { return pod("resources: {requests: {"+what+"}}", "") }
	for text, want := range map[string]string{
		asks("cpu: 500"): "whole cores", asks("cpu: 100"): "whole cores", asks("cpu: 4Gi"): "whole cores", asks("cpu: 128"): "",
		asks("memory: 512"): "counts bytes", asks("memory: 128000m"): "thousandths of a byte", asks("memory: 1288490188800m"): "",
		asks("ephemeral-storage: 10"): "counts bytes", asks("memory: 0"): "", asks("memory: null"): "has no value",
		node("cpu: 4000, memory: 1Gi"): "whole cores", node("cpu: 4, memory: 64"): "counts bytes", node("cpu: 896, memory: 32Ti"): "",
		"{kind: PersistentVolumeClaim, metadata: {name: c}, spec: {resources: {requests: {storage: 20}}}}": "counts bytes",
	} {
		if got := strings.Join(mustRead(t, text).Cluster.Warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestSecretsReachNeitherTheClusterNorAMessage(t *testing.T) {
	for _, text := range []string{
		"{kind: Secret, metadata: {name: s}, stringData: {hunter2: hunter2}}",
		"{kind: ConfigMap, metadata: {name: s}, data: {a: hunter2}}",
		"{metadata: {name: s}, data: {a: hunter2}}",
		"{kind: Namespace, metadata: {name: s, annotations: {hunter2: hunter2}}}",
		"{kind: Namespace, metadata: {name: s, annotations: hunter2}}",
		"{kind: Pod, metadata: {name: p}, spec: {containers: [{}]}, status: {message: hunter2}}",
		pod("env: [{name: A, value: hunter2, hunter2: 1}], command: [hunter2], args: hunter2, envFrom: hunter2", ""),
		pod("livenessProbe: {exec: {command: [hunter2]}, httpGet: {httpHeaders: [{value: hunter2}]}}", ""),
		pod("envv: hunter2, --password=hunter2", "env: hunter2"),
		pod("ports: hunter2", ""), pod("", "priority: hunter2"), pod("", "overhead: {cpu: hunter2}"), pod("", "restartPolicy: hunter2"),
		"password: *hunter2", "password: !!int hunter2", "password: \"hunter2\\q\"", "hunter2", `{"password": hunter2"`,
		"==== START logs for c\nhunter2\n==== END logs for c", "hunter2\n" + podJSON,
	} {
		dump, err := readOne(text + "\n---\n" + nodeJSON)
		out, jsonErr := json.Marshal(dump)
		if err != nil {
			out = []byte(err.Error())
		}
		if jsonErr != nil || bytes.Contains(out, []byte("hunter2")) {
			t.Errorf("%s: got %s (%v)", text, out, jsonErr)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms() {
		f.Add(text)
	}
	for text := range mistakes() {
		f.Add(text)
	}
	f.Add(policies + "\n---\n" + deployment)
	f.Add(fullNodePool + "\n---\n" + nodeClaimWith("spec: {expireAfter: 1h}"))
	f.Fuzz(func(t *testing.T, text string) {
		dump, err := readOne(text)
		if bad, ok := errors.AsType[*input.Error](err); err != nil && (!ok || bad == nil || bad.File != "f") {
			t.Fatalf("%v is not an input error that names the file", err)
		}
		again, errAgain := readOne(text)
		wantEqual(t, dump, again)
		if err != nil {
			wantEqual(t, err.Error(), errAgain.Error())
			return
		}
		wantSameFromSnapshot(t, text)
	})
}
