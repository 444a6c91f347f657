package hpa

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/go-logr/logr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/util/feature"
	gates "k8s.io/component-base/featuregate/testing"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/features"

	"github.com/ksim/ksim/conformance/internal/size"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

var (
	seeds  = flag.Uint64("seeds", uint64(size.Of(400)), "how many loads to draw")
	update = flag.Bool("update", false, "rewrite the outcomes that make test replays")
)

const (
	// The first replayed seeds are kept in replays.
	replayed = 16
	replays  = "../../sim/internal/controller/hpa/testdata"
)

func TestSameReplicasAtEachSync(t *testing.T) {
	klog.SetLogger(logr.Discard())
	utilruntime.ErrorHandlers = nil // One of them sleeps by the real clock.
	// The controller would wait for its own status writes, which nothing here stores.
	gates.SetFeatureGateDuringTest(t, feature.DefaultFeatureGate, features.StaleControllerConsistencyHPA, false)
	met := map[string]uint64{}
	var ran, total uint64
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := draw(seed)
			files := c.files()
			got, changes := simulate(t, files)
			want, rules := runReal(t, c, changes)
			if !slices.Equal(got, want) {
				t.Fatalf("ksim scales at\n%q\nand the real controller at\n%q\n%s", got, want, archive(files, want))
			}
			ran++
			total += uint64(len(want))
			for rule, holds := range rules {
				if holds {
					met[rule]++
				}
			}
			if seed < replayed {
				keep(t, seed, archive(files, want))
			}
		})
	}
	t.Logf("%d loads agreed, with %d rescales; the loads that met each rule: %v", ran, total, met)
	if ran < *seeds {
		return
	}
	for _, rule := range everyRule {
		if met[rule] < ran/50 {
			t.Errorf("only %d of %d loads met the rule %q", met[rule], ran, rule)
		}
	}
}

// simulate returns ksim's rescales, and each change to its pods.
func simulate(t *testing.T, files fstest.MapFS) (rescales []string, changes []record.PodStatus) {
	t.Helper()
	sc, err := scenario.LoadFS(files, "scenario.toml")
	if err != nil {
		t.Fatal(err)
	}
	in, err := load.Input(sc, func(path scenario.Path) (fs.File, error) { return files.Open(filepath.Base(string(path))) })
	if err != nil {
		t.Fatal(err)
	}
	result, err := sim.Run(t.Context(), in, record.Sink{PodStatus: func(status *record.PodStatus) error {
		changes = append(changes, *status)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range result.Scaling {
		rescales = append(rescales, rescale(time.Duration(row.At), row.Count))
	}
	return rescales, changes
}

func archive(files fstest.MapFS, rescales []string) string {
	var text strings.Builder
	text.WriteString("Each rescale is a second and the new replicas, from the real controller. conformance/hpa writes this file.\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&text, "-- %s --\n%s", name, files[name].Data)
	}
	fmt.Fprintf(&text, "-- rescales --\n%s\n", strings.Join(rescales, ", "))
	return text.String()
}

func keep(t *testing.T, seed uint64, text string) {
	t.Helper()
	path := fmt.Sprintf("%s/%02d.txtar", replays, seed)
	if *update {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(path); err != nil || string(kept) != text {
		t.Errorf("%s is out of date; run this test with -update", path)
	}
}
