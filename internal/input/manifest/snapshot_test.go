package manifest

import (
	"compress/gzip"
	"go/types"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/ksim/ksim/internal/simtest/bigdump"
)

// importTexts reads texts as the files f, g and so on, and returns their snapshot too.
func importTexts(texts ...string) (*Dump, string, error) {
	var sources []Source
	for i, text := range texts {
		sources = append(sources, Source{Path: string(rune('f' + i)), Stream: strings.NewReader(text)})
	}
	dump, err := Import(sources, nil)
	if err != nil {
		return nil, "", err
	}
	var snapshot strings.Builder
	err = dump.Snapshot.Write(&snapshot, func(path string) string { return path })
	dump.Snapshot = nil
	return dump, snapshot.String(), err
}

func mustImport(t *testing.T, texts ...string) (*Dump, string) {
	t.Helper()
	dump, snapshot, err := importTexts(texts...)
	if err != nil {
		t.Fatal(err)
	}
	return dump, snapshot
}

func unzip(t *testing.T, zipped string) string {
	t.Helper()
	unzipped, err := gzip.NewReader(strings.NewReader(zipped))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// wantSameFromSnapshot also asks that a snapshot of the snapshot is the same.
func wantSameFromSnapshot(t *testing.T, text string) {
	t.Helper()
	want, snapshot := mustImport(t, text)
	got, again := mustImport(t, snapshot)
	wantEqual(t, want, got)
	got, _ = mustImport(t, again)
	wantEqual(t, want, got)
}

func TestASnapshotGivesTheSameClusterAndWarnings(t *testing.T) {
	doubtful := strings.Join([]string{
		pod("limits: 1, image: a, image: b, volumeMounts: [{name: a}], workingDir: /, tty: true", "overhead: {memory: 512m, cpu: null}"),
		pod("", "runtimeClassName: kata, securityContext: {seLinuxOptions: {user: a}}"), nodeJSON, nodeJSON,
		"{kind: Pod, metadata: {generateName: a-}, spec: {containers: [{}]}, status: {conditions: [{lastProbeTime: 2030-01-01T00:00:00Z}]}}",
		"kind: Secret", "{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: r}}",
	}, "\n---\n")
	for _, text := range slices.Concat(kubectlYAML, []string{
		doubtful, dumpOf(t, bigdump.YAML, 2), policies + "\n---\n" + deployment,
		fullNodePool + "\n---\n" + nodeClaimWith("spec: {expireAfter: 1h}"),
	}) {
		wantSameFromSnapshot(t, text)
	}
}

func TestASnapshotCombinesWithOtherFilesAsItsOriginalsDo(t *testing.T) {
	first, second := dumpOf(t, bigdump.YAML, 1), strings.ReplaceAll(dumpOf(t, bigdump.YAML, 2), "64Mi", "32Mi")
	want, _ := mustImport(t, first, second, deployment, policies)
	_, ofFirst := mustImport(t, first)
	_, ofSecond := mustImport(t, "{}", second)
	got, ofAll := mustImport(t, ofFirst, ofSecond, deployment, policies)
	got.Cluster.Warnings = got.Cluster.Warnings[1:] // The empty file that gives the second its name has one.
	wantEqual(t, want, got)
	got, _ = mustImport(t, ofAll)
	got.Cluster.Warnings = got.Cluster.Warnings[1:]
	wantEqual(t, want.Cluster, got.Cluster)
}

func TestPodsThatShareMemoryGetTheirOwnDefaults(t *testing.T) {
	stored := func(name, spec string) string {
		return strings.Replace(pod("ports: [{containerPort: 80}]", spec), "name: p", "uid: u, name: "+name, 1)
	}
	pods := mustRead(t, stored("a", ""), stored("b", "hostNetwork: true"), stored("c", "")).Cluster.Pods
	port := func(i int) int32 { return pods[i].Spec.Containers[0].Ports[0].HostPort }
	wantEqual(t, []int32{0, 80, 0}, []int32{port(0), port(1), port(2)})
	wantEqual(t, true, &pods[0].Spec.Containers[0] == &pods[2].Spec.Containers[0])
}

func TestASnapshotHasNoSecrets(t *testing.T) {
	_, snapshot := mustImport(t, dumpOf(t, bigdump.YAML, 1), strings.Join([]string{
		"{kind: StorageClass, metadata: {name: s}, provisioner: a, parameters: {restuserkey: hunter2}, mountOptions: [password=hunter2]}",
		"{kind: PersistentVolume, metadata: {name: v}, spec: {csi: {volumeHandle: hunter2, volumeAttributes: {token: hunter2}}}}",
		"{kind: Service, metadata: {name: s, finalizers: [hunter2]}, spec: {externalName: hunter2}}",
		pod("workingDir: hunter2, lifecycle: {preStop: {httpGet: {path: hunter2}}}, securityContext: {windowsOptions: {gmsaCredentialSpec: hunter2}}",
			"volumes: [{name: a, gitRepo: {repository: hunter2}}, {name: b, flexVolume: {options: {a: hunter2}}}, {name: c, hostPath: {path: hunter2}}], "+
				"hostAliases: [{ip: hunter2}], imagePullSecrets: [{name: hunter2}], ephemeralContainers: [{image: hunter2}]"),
		"{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: r}, spec: {entrypoint: hunter2}}",
	}, "\n---\n"))
	if before, _, found := strings.Cut(unzip(t, snapshot), "hunter2"); found {
		t.Errorf("a secret follows %s", before[len(before)-80:])
	}
}

func TestADamagedSnapshotIsRefused(t *testing.T) {
	_, snapshot := mustImport(t, dumpOf(t, bigdump.YAML, 1))
	text := unzip(t, snapshot)
	lastLine := strings.LastIndex(text[:len(text)-1], "\n") + 1
	for damaged, want := range map[string]string{
		snapshot[:len(snapshot)/2]:                                         "cut short",
		text[:lastLine]:                                                    "cut short",
		text[:lastLine+9]:                                                  "cut short",
		strings.Replace(text, "\n[0,", "\n[7,", 1):                         "f:2: this snapshot is damaged",
		strings.Replace(text, `Snapshot":1`, `Snapshot":2`, 1):             "from a later version",
		strings.Replace(text, `"labels":{"app`, `"labels":0,"x":{"app`, 3): "must be a mapping",
	} {
		_, err := readOne(damaged)
		wantProblem(t, err, want)
	}
}

// The lines are those of a released snapshot, and so never change.
func TestASnapshotOfFormat1StillOpens(t *testing.T) {
	const text = `{"ksimSnapshot":1,"objects":2,"files":["a.yaml"],"newest":"2025-01-01T00:00:00Z","skipped":{"Secret":1},` +
		`"warnings":[{"File":"a.yaml","Line":3,"Key":"","Problem":"doubt","Count":2}],"operands":null}
[0,1,"v1","Pod",{"metadata":{"labels":{"a":"b"},"name":"p","uid":"u"},"spec":{"containers":[{"name":"c","resources":{"requests":{"cpu":"2"}}}],"volumes":[]}}]
[0,9,"v1","Pod",{"metadata":{"labels":0,"name":"q","uid":"v"},"spec":{"containers":2,"volumes":3}}]
`
	c := mustRead(t, text).Cluster
	wantEqual(t, []any{"b", "2", 2025, "a.yaml:3: doubt (and 1 more like it)"},
		[]any{c.Pods[1].Labels["a"], c.Pods[1].Spec.Containers[0].Resources.Requests.Cpu().String(), c.Newest.Year(), c.Warnings[1]})
}

// fates maps each field of the imported types, as Type.Field, to its fates in the structs that hold it.
func fates() map[string][]fate {
	all := map[string][]fate{}
	seen := map[reflect.Type]bool{}
	var visit func(t reflect.Type)
	visit = func(t reflect.Type) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || seen[t] || t.Name() == "Quantity" || t.Name() == "Duration" {
			return
		}
		seen[t] = true
		for _, f := range fieldsOf(t) {
			owner := t.FieldByIndex(f.index[:len(f.index)-1]).Type
			if len(f.index) == 1 {
				owner = t
			}
			field := t.FieldByIndex(f.index)
			all[owner.Name()+"."+field.Name] = append(all[owner.Name()+"."+field.Name], f.fate)
			visit(field.Type)
		}
	}
	for _, k := range kinds {
		visit(reflect.TypeOf(k.create()))
	}
	return all
}

func TestEveryFieldThatCodeReadsIsKept(t *testing.T) {
	mode := packages.NeedName | packages.NeedTypes | packages.NeedTypesInfo | packages.NeedSyntax
	loaded, err := packages.Load(&packages.Config{Mode: mode, Dir: "../../.."},
		"./sim/...", "./internal/input/...", "k8s.io/component-helpers/resource")
	if err != nil {
		t.Fatal(err)
	}
	// These are only cleared, or asked whether they are set.
	maskedIsEnough := []string{"PodSpec.Hostname", "Container.VolumeMounts", "VolumeSource.HostPath"}
	all := fates()
	checked := 0
	for _, pkg := range loaded {
		for _, selection := range pkg.TypesInfo.Selections {
			if selection.Kind() != types.FieldVal || !strings.HasPrefix(selection.Obj().Pkg().Path(), "k8s.io/api") {
				continue
			}
			name := declaringType(selection) + "." + selection.Obj().Name()
			if all[name] == nil {
				continue
			}
			checked++
			if !slices.Contains(all[name], kept) && !slices.Contains(maskedIsEnough, name) {
				t.Errorf("%s reads %s, which keep.go does not list", pkg.PkgPath, name)
			}
		}
	}
	if checked < 500 {
		t.Errorf("found only %d uses of fields", checked)
	}
}

func declaringType(selection *types.Selection) string {
	owner := selection.Recv()
	for i, index := range selection.Index() {
		if pointer, ok := owner.Underlying().(*types.Pointer); ok {
			owner = pointer.Elem()
		}
		if i < len(selection.Index())-1 {
			owner = owner.Underlying().(*types.Struct).Field(index).Type()
		}
	}
	name := owner.String()
	return name[strings.LastIndex(name, ".")+1:]
}
