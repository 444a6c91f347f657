package output

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/study/startup"
)

func TestEachNodeGetsALogInsideTheFolder(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	f, err := open(Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	f.writeKubeletLogs(startup.Set{{Node: "../../a"}, {Node: "A"}, {Node: "a"}, {Node: ".."}, {Node: `/b\c`}})
	if err := f.commit(); err != nil {
		t.Fatal(err)
	}
	got, err := fs.Glob(os.DirFS(filepath.Join(dir, "kubelet-logs")), "*/*")
	want := []string{"A~2/kubelet.log", "a/kubelet.log", "a~3/kubelet.log", "b-c/kubelet.log", "run/kubelet.log"}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}
