package sim_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"runtime/debug"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ksim/ksim/internal/input"
	"github.com/ksim/ksim/internal/output/tables"
	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/internal/simtest/draw"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

const (
	// quickScenarios is how many run unless more are asked for, as make property does.
	quickScenarios = 100
	// enoughScenarios is how many it takes to reach every feature.
	enoughScenarios = 600
)

var (
	firstSeed = flag.Uint64("first", 0, "the seed of the first random scenario")
	scenarios = flag.Uint64("scenarios", quickScenarios, "how many random scenarios to run")
)

func TestEveryRunKeepsTheRules(t *testing.T) {
	const mostFaults = 10
	seen, valid, faults := newReach(), uint64(0), 0
	for seed := *firstSeed; seed < *firstSeed+*scenarios; seed++ {
		files := draw.Scenario(seed)
		isValid, f := try(files, seen)
		if isValid {
			valid++
		}
		if f == nil {
			continue
		}
		files = draw.Shrink(files, func(fewer fstest.MapFS) bool {
			_, again := try(fewer, newReach())
			if again == nil || again.kind != f.kind {
				return false
			}
			f = again
			return true
		})
		t.Errorf("seed %d: %s\n%s", seed, f.message, draw.Show(files))
		if faults++; faults == mostFaults {
			t.Fatalf("gave up at seed %d", seed)
		}
	}
	t.Logf("%d of %d scenarios were valid", valid, *scenarios)
	if *scenarios >= enoughScenarios {
		if valid < *scenarios*9/10 {
			t.Errorf("only %d of %d scenarios were valid", valid, *scenarios)
		}
		if missed := seen.missed(); len(missed) > 0 {
			t.Errorf("no scenario reached %q; teach internal/simtest/draw to", missed)
		}
	}
}

// These seeds once found faults that the first few thousand do not. They hold only while the draw stays as it is.
func TestRareScenariosKeepTheRules(t *testing.T) {
	for _, seed := range []uint64{17870, 35542, 46870, 47810, 64667, 67871, 84932, 89962} {
		if _, f := try(draw.Scenario(seed), newReach()); f != nil {
			t.Errorf("seed %d: %.500s", seed, f.message)
		}
	}
}

// fault is a failed check. Its kind tells it from the others that a shrinking scenario may meet.
type fault struct{ kind, message string }

// trial is a simtest.TB whose failure does not end the test.
type trial struct{}

func (trial) Helper() {}

func (trial) Fatalf(format string, args ...any) { panic(&fault{format, fmt.Sprintf(format, args...)}) }

// try runs a scenario twice, and returns the first check that fails. The first run checks the invariants as it goes.
// The second has every cache off and every listener on, and must give the same rows.
func try(files fstest.MapFS, seen *reach) (valid bool, f *fault) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *fault:
			valid, f = true, cause
		default:
			valid, f = true, &fault{"panic", fmt.Sprintf("panic: %v\n%s", cause, debug.Stack())}
		}
	}()
	var t trial
	in, err := simtest.LoadFiles(files, draw.Main)
	if err == nil {
		_, err = sim.Validate(in)
	}
	if _, refused := errors.AsType[*input.Error](err); refused {
		return false, nil
	} else if err != nil {
		t.Fatalf("loading fails without blaming the input: %v", err)
	}

	// The time-out keeps an endless second run from hanging the tests.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	first := simtest.RunWith(t, in, func(sink record.Sink) (*sim.Result, error) {
		result, _, err := sim.RunChecked(ctx, seen.watchPlugins(in), sink)
		return result, err
	})
	checkRules(t, first, in.Scenario)
	seen.add(files, first)

	if in.Scenario.Seed%8 == 0 { // only some, since loading costs more than running
		files = maps.Clone(files)
		files[draw.Main] = &fstest.MapFile{Data: in.Scenario.TOML()}
		if in, err = simtest.LoadFiles(files, draw.Main); err != nil {
			t.Fatalf("the scenario.toml of the result does not load: %v", err)
		}
	}
	want := written(t, first)
	second := runListening(ctx, t, withoutCaches(in))
	if !bytes.Equal(want, written(t, second)) {
		if bytes.Equal(want, written(t, runListening(ctx, t, in))) {
			t.Fatalf("a run with every cache off differs (-cached +uncached):\n%s", cmp.Diff(first.Pods, second.Pods))
		}
		t.Fatalf("a second run differs (-first +second):\n%s", cmp.Diff(first.Pods, second.Pods))
	}
	return true, nil
}

// runListening asks for probes and explanations, which must change nothing.
func runListening(ctx context.Context, t simtest.TB, in sim.Input) *simtest.Outcome {
	return simtest.RunWith(t, in, func(sink record.Sink) (*sim.Result, error) {
		sink.Probe = func(*record.ProbeHit) error { return nil }
		sink.ExplainPod = "default/w0-0"
		sink.Explain = func(*record.Explanation) {}
		return sim.Run(ctx, in, sink)
	})
}

// written returns a run's summary and tables. The timeline goes in as bits, since its text would take longer than the run.
func written(t simtest.TB, o *simtest.Outcome) []byte {
	var text bytes.Buffer
	to, result := tables.Dest{To: &text}, &o.Result.Result
	if err := errors.Join(
		writeRows(tables.NewPods(to), o.Pods),
		writeRows(tables.NewJobs(to), o.Jobs),
		writeRows(tables.NewVolumes(to), o.Volumes),
		tables.WriteSummary(&text, result),
		tables.WriteNodes(to, result),
		tables.WriteCauses(to, result),
		tables.WriteScaling(to, result),
		tables.WriteTopologies(to, result),
	); err != nil {
		t.Fatalf("the tables cannot be written: %v", err)
	}
	all := text.Bytes()
	for _, series := range o.Timeline.Series {
		all = append(all, series.Name...)
		for _, value := range series.Values {
			all = binary.LittleEndian.AppendUint64(all, math.Float64bits(value))
		}
	}
	return all
}

func writeRows[R any](table interface {
	Write(*R) error
	Finish() error
}, rows []R) error {
	for i := range rows {
		if err := table.Write(&rows[i]); err != nil {
			return err
		}
	}
	return table.Finish()
}
