package experiment

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/load"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
	"github.com/ksim/ksim/sim/scenario"
)

func TestParseVary(t *testing.T) {
	for text, want := range map[string][]string{
		`a.b=1, 2 ,3`:             {"1", "2", "3"},
		`a.b=[1,2],[3,[4,5]]`:     {"[1,2]", "[3,[4,5]]"},
		`a.b={x=1,y="}"},{}`:      {`{x=1,y="}"}`, "{}"},
		`a.b="x,\",y",'z,\',w`:    {`"x,\",y"`, `'z,\'`, "w"},
		`a.b="""x,y""",""`:        {`"""x,y"""`, `""`},
		`a.b=ann's.csv,bob's.csv`: {"ann's.csv", "bob's.csv"},
	} {
		got, err := ParseVary(text)
		if diff := cmp.Diff(Vary{"a.b", want}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", text, err, diff)
		}
	}
	for _, text := range []string{"", "a", "a=", "a=1,", "a=1,1", "a=[1,2", "a=1],[2", `a="x,y`, "seed=1,2", "name=a,b"} {
		if _, err := ParseVary(text); !isBadInput(err) {
			t.Errorf("%q: got %v, want bad input", text, err)
		}
	}
}

func isBadInput(err error) bool {
	_, is := errors.AsType[*input.Error](err)
	return is
}

const onePod = `seed = 7
nodes.n = { count = 1, cpu = 1, memory = "1Gi", price = 1 }
workloads.w = { count = 1, cpu = 1, duration = "1h" }`

func prepare(t *testing.T, text, vary string, seeds int, open func(scenario.Path) (fs.File, error)) *Experiment {
	t.Helper()
	sc, err := scenario.LoadFS(fstest.MapFS{"s.toml": {Data: []byte(text)}}, "s.toml")
	v, parseErr := ParseVary(vary)
	if err = errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	e, err := NewComparison(t.Context(), []File{{Input: sim.Input{Scenario: sc}}}, []Vary{v}, seeds, open)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestRoundsComeInOrderAndShareTheirInterval(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var got, want []string
	err := prepare(t, onePod, "workloads.w.duration=4h,1h,2h", 9, nil).Run(t.Context(), func(round Round) error {
		for _, run := range round {
			used, _ := run.Metrics.Get("cpu_utilization").Number()
			got = append(got, fmt.Sprintf("%d %.2f", run.Seed, used))
		}
		return nil
	})
	for seed := 7; seed < 16; seed++ {
		// The only CPU is held for 4, 1 and 2 of the longest run's 4 hours.
		want = append(want, fmt.Sprint(seed, " 1.00"), fmt.Sprint(seed, " 0.25"), fmt.Sprint(seed, " 0.50"))
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestARunThatWasCutOffIsNotExtended(t *testing.T) {
	e := prepare(t, onePod, "until=30m,3h", 1, nil)
	err := e.Run(t.Context(), func(round Round) error {
		if cost, _ := round[0].Metrics.Get("cost").Number(); cost < 0.49 || cost > 0.5 {
			t.Errorf("half an hour at 1 an hour cost %v", cost)
		}
		return nil
	})
	if err != nil || len(e.Warnings()) != 1 {
		t.Errorf("got error %v, and warnings %q", err, e.Warnings())
	}
}

func TestRunStopsWhenAsked(t *testing.T) {
	e := prepare(t, onePod, "scheduler.qps=1,2", maxRuns/2, nil)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rounds := 0
	if err := e.Run(ctx, func(Round) error { rounds++; cancel(); return nil }); !errors.Is(err, context.Canceled) || rounds != 1 {
		t.Errorf("got %v after %d rounds", err, rounds)
	}
	if err := e.Run(t.Context(), func(Round) error { return fs.ErrClosed }); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("got %v, want the callback's error", err)
	}
}

func TestTracesAreReadOnceUnlessTheyVary(t *testing.T) {
	const trace = `traces.t = { format = "openb", nodes = "../../../scenarios/data/openb-nodes.csv", pods = "../../../scenarios/data/openb-pods.csv" }`
	for vary, want := range map[string]int{"scheduler.qps=1,2,3": 2, "traces.t.speedup=1,2,3": 6} {
		opened := 0
		prepare(t, trace, vary, 5, func(path scenario.Path) (fs.File, error) { opened++; return load.FromDisk(path) })
		if opened != want {
			t.Errorf("%s: opened %d files, want %d", vary, opened, want)
		}
	}
}

func TestWarningsThatDifferOnlyInFiguresAreToldOnce(t *testing.T) {
	w := NewWarnings(&Experiment{Seeds: 2, Variants: []Variant{{Value: "a"}, {Value: "b"}}})
	run := func(seed int64, warnings ...string) record.Result {
		return record.Result{Seed: seed, Warnings: warnings}
	}
	w.Add(Round{run(1), run(1, "1 volume of tier-1 failed by 2m3.5s")})
	w.Add(Round{run(2, "12 volumes of tier-1 failed by 1h0m0s", "3 volumes of tier-2 failed by 5s"), run(2, "1,200 volumes of tier-1 failed by 9s")})
	want := "in a (1 of 2 seeds), b (2 of 2 seeds): 1 volume of tier-1 failed by 2m3.5s (figures from b, seed 1)\n" +
		"in a (1 of 2 seeds): 3 volumes of tier-2 failed by 5s"
	if diff := cmp.Diff(want, strings.Join(w.List(), "\n")); diff != "" {
		t.Error(diff)
	}
}

func TestAWarningNamesItsVariantsBriefly(t *testing.T) {
	varies := []Vary{{"a", []string{"1", "2", "3", "4", "5"}}, {"b", []string{"x", "y"}}}
	e := &Experiment{Base: &scenario.Scenario{}, Varies: varies, Seeds: 2}
	if err := e.listVariants(); err != nil {
		t.Fatal(err)
	}
	for want, warns := range map[string]func(variant int, seed int64) bool{
		"":                                       func(int, int64) bool { return true },
		"in 10 of 20 runs: ":                     func(_ int, seed int64) bool { return seed == 0 },
		"in b=y (10 of 10 runs): ":               func(v int, _ int64) bool { return v%2 == 1 },
		"in a=1, 2 and 2 more (16 of 16 runs): ": func(v int, _ int64) bool { return v < 8 },
		"in a=1 b=x and 4 more (10 of 10 runs): ": func(v int, _ int64) bool { return v < 5 },
	} {
		w := NewWarnings(e)
		for run := range 20 {
			if variant, seed := run/2, int64(run%2); warns(variant, seed) {
				w.AddRun(variant, seed, []string{"text"})
			}
		}
		if got := w.List(); len(got) != 1 || got[0] != want+"text" {
			t.Errorf("got %q, want %q", got, want+"text")
		}
	}
}
