//go:build shared

package gpupolicy_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/internal/fragment"
	"github.com/ksim/ksim/sim/plugins"
)

func packingExperiment(t *testing.T, sets ...string) sim.Input {
	return simtest.LoadFile(t, filepath.Join(os.Getenv("KSIM_SHARED"), "cases", "openb-fill.toml"), append(sets, "expect=[]")...)
}

func TestThePublishedTableOfGPUPolicies(t *testing.T) {
	published := map[string]float64{"random": 87.47, "dotprod": 90.85, "gpu-clustering": 91.88, "gpu-packing": 92.00, "bestfit": 93.08, "fgd": 95.39}
	means := map[string]float64{}
	for policy, want := range published {
		for seed := 1; seed <= 10; seed++ {
			means[policy] += simtest.RunInput(t, packingExperiment(t, "scheduler.strategy="+policy, fmt.Sprint("seed=", seed))).Number("gpu_allocated_pct") / 10
		}
		if math.Abs(means[policy]-want) > 0.5 {
			t.Errorf("%s allocates %.2f%%, and the paper has %.2f%%", policy, means[policy], want)
		}
	}
	for a := range published {
		for b := range published {
			// The two that are published 0.12 apart may swap.
			if published[a]+0.2 < published[b] && means[a] >= means[b] {
				t.Errorf("%s comes out ahead of %s: %v", a, b, means)
			}
		}
	}
}

func TestFGDBeatsRandomOnTheOtherPodLists(t *testing.T) {
	for _, list := range []string{"cpu250", "gpushare100", "gpuspec33", "multigpu50"} {
		pods := "traces.alibaba.pods=" + filepath.Join(os.Getenv("KSIM_SHARED"), "data", "openb", "openb_pod_list_"+list+".csv")
		fgd := simtest.RunInput(t, packingExperiment(t, pods)).Number("gpu_allocated_pct")
		random := simtest.RunInput(t, packingExperiment(t, pods, "scheduler.strategy=random")).Number("gpu_allocated_pct")
		if random < 50 || fgd <= random {
			t.Errorf("%s: fgd allocates %.2f%%, and random %.2f%%", list, fgd, random)
		}
	}
}

func TestTheDefaultListHas35TypicalShapesOf91(t *testing.T) {
	var shapes []plugins.Shape
	in := packingExperiment(t, `scheduler.plugins=["Spy"]`)
	in.Plugins = plugins.Registry{"Spy": func(env plugins.Env) (plugins.Plugin, error) {
		shapes = env.Shapes()
		return plugins.Plugin{}, nil
	}}
	if _, err := sim.Validate(in); err != nil {
		t.Fatal(err)
	}
	if typical := fragment.NewTypical(shapes); len(typical) != 35 || len(shapes) != 91 {
		t.Errorf("got %d of %d", len(typical), len(shapes))
	}
}
