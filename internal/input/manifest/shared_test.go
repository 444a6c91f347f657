//go:build shared

package manifest

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRealFiles(t *testing.T) {
	shared := os.Getenv("KSIM_SHARED")
	if shared == "" {
		t.Fatal("KSIM_SHARED must name the folder of shared data")
	}
	data := os.DirFS(filepath.Join(shared, "data"))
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
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
