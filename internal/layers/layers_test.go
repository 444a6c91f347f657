// Package layers_test holds the packages to the direction in which data flows, where the compiler cannot.
package layers_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/ksim/ksim/"

// rule bars the packages in and below from from importing those in and below each of barred.
type rule struct {
	from   string
	barred []string
	why    string
}

var rules = []rule{
	{"internal/input", []string{"load", "internal/study", "internal/output", "cli"}, "input comes first"},
	{"internal/catalog", []string{"load", "internal/study", "internal/output", "cli"}, "the simulation reads the catalog"},
	{"sim", []string{"load", "internal/input/manifest", "internal/study", "internal/output", "cli"}, "a run reads and writes nothing"},
	{"load", []string{"internal/study", "internal/output", "cli"}, "loading comes before a study"},
	{"internal/study", []string{"internal/output", "cli"}, "a study returns results, and does not show them"},
	{"internal/output", []string{"cli"}, "the command line calls output"},
	{"sim/engine", []string{"k8s.io", "sim/cluster", "sim/scenario"}, "the engine knows no Kubernetes"},
	{"sim/plugins", []string{"sim/internal/state", "sim/internal/apiserver"}, "a plugin sees only the scheduler's cache"},
	{"sim/internal/compile", actors, "the model of the work depends on no actor"},
	{"sim/internal/measure", actors, "a run is measured from outside"},
	{"sim/internal/apiserver", actors, "the API server knows none of its clients"},
	{"sim/internal", []string{"os", "net", "os/exec", "crypto/rand"}, "a run is a pure function of its input"},
}

// actors lists the folders that hold them.
var actors = []string{
	"sim/internal/scheduler", "sim/internal/provisioner", "sim/internal/kubelet", "sim/internal/controller", "sim/internal/driver",
}

// kits lists the packages among the actors that are not one, and that any of them may use.
var kits = []string{
	"sim/internal/controller", "sim/internal/controller/replicas", "sim/internal/controller/fleet",
	"sim/internal/scheduler/profile", "sim/internal/scheduler/decide",
}

// kueue is an actor whose parts use each other.
const kueue = "sim/internal/controller/admission/kueue"

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

// dependOn has go test run this again once a package has changed. Its cache knows only of the files that the
// test itself looks at, and not of those that go list reads.
func dependOn(t *testing.T, p *packages.Package) {
	t.Helper()
	for _, path := range append([]string{p.Dir, filepath.Dir(p.Dir)}, p.GoFiles...) {
		if _, err := os.Stat(path); err != nil {
			t.Fatal(err)
		}
	}
}

func TestImportsFollowTheFlow(t *testing.T) {
	const mode = packages.NeedName | packages.NeedImports | packages.NeedFiles
	all, err := packages.Load(&packages.Config{Mode: mode, Dir: "../.."}, "./...")
	if err != nil || packages.PrintErrors(all) > 0 {
		t.Fatalf("cannot list the packages: %v", err)
	}
	applied := map[string]bool{}
	for _, p := range all {
		dependOn(t, p)
		from := strings.TrimPrefix(p.PkgPath, module)
		for path := range p.Imports {
			to := strings.TrimPrefix(path, module)
			for _, r := range rules {
				applied[r.from] = applied[r.from] || within(from, r.from)
				if within(from, r.from) && withinAny(to, r.barred) {
					t.Errorf("%s imports %s, but %s", from, to, r.why)
				}
			}
			isOwnPart := within(to, from) && !slices.Contains(kits, from)
			isOwnPart = isOwnPart || within(from, kueue) && within(to, kueue)
			if withinAny(from, actors) && withinAny(to, actors) && !slices.Contains(kits, to) && !isOwnPart {
				t.Errorf("%s imports %s, but actors meet only in the API server", from, to)
			}
		}
	}
	for _, r := range rules {
		if !applied[r.from] {
			t.Errorf("there is no package in %s, so its rule checks nothing", r.from)
		}
	}
}
