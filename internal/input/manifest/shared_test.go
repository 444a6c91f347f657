//go:build shared

package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func sharedFolder(t *testing.T, name string) fs.FS {
	t.Helper()
	shared := os.Getenv("KSIM_SHARED")
	if shared == "" {
		t.Fatal("KSIM_SHARED must name the folder of shared data")
	}
	return os.DirFS(filepath.Join(shared, name))
}

func TestFilesThatPeopleReallyHave(t *testing.T) {
	cases := sharedFolder(t, "cases/input")
	for path, want := range map[string]string{
		"faulty/cut-short.yaml":   "so the file was cut short",
		"faulty/kustomize":        "run kubectl kustomize faulty/kustomize | ksim import -",
		"faulty/dump-of-1.8.json": "the internal field names that kubectl 1.8 and 1.9 wrote",
	} {
		_, err := Read([]string{path}, cases.Open)
		wantProblem(t, err, want)
	}
	for path, want := range map[string]string{
		"bundle-with-redacted-file-bundle": "replicas.yaml:5: passed over",
		"yaml-with-prompt.yaml":            "yaml-with-prompt.yaml:1: skipped a line of text",
	} {
		dump, err := Read([]string{path}, cases.Open)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, map[string]int{"Node": 1, "Pod": 1}, dump.Imported)
		if warnings := dump.Cluster.Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%s: got %q, want %q", path, warnings, want)
		}
	}
}

func TestRealFiles(t *testing.T) {
	data := sharedFolder(t, "data")
	for path, want := range map[string]map[string]int{
		"carina":                              {"Deployment": 1, "Namespace": 1, "PersistentVolumeClaim": 1, "Service": 1, "StatefulSet": 2, "StorageClass": 3},
		"cluster-dumps":                       {"Job": 1, "Node": 3, "PersistentVolume": 1, "PersistentVolumeClaim": 1, "Pod": 60, "StorageClass": 1},
		"openb/openb_node_list_gpu_node.yaml": {"Node": 1213},
	} {
		dump, err := Read([]string{path}, data.Open)
		if err != nil {
			t.Fatal(err)
		}
		wantEqual(t, want, dump.Imported)
		err = fs.WalkDir(data, path, func(file string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			// The two files of the default namespace are empty lists.
			isEmpty := entry.Name() == "default.json"
			switch dump, err := Read([]string{file}, data.Open); {
			case isEmpty != (err != nil), isEmpty && !strings.Contains(err.Error(), "found no object"):
				t.Errorf("%s: got the error %v", file, err)
			case !isEmpty:
				wantEqual(t, nil, dump.Cluster.Warnings)
				text, err := fs.ReadFile(data, file)
				if err != nil {
					return err
				}
				wantSameFromSnapshot(t, string(text))
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
