//go:build shared

package summary_test

import (
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/output/format"
	"github.com/ksim/ksim/internal/output/summary"
	"github.com/ksim/ksim/internal/simtest"
)

func TestGangsThatFragmentationStarves(t *testing.T) {
	file := simtest.SharedFile(t, "cases/answers/starved-by-fragmentation.toml")
	in := simtest.LoadFile(t, file)
	o := simtest.RunInput(t, in)
	answer := strings.Join(summary.DescribeRun(in.Scenario, &o.Result.Result).Answer, " ")
	const advice = `scheduler.strategy = "gpu-packing"`
	if !strings.Contains(answer, "fragmentation") || !strings.Contains(answer, advice) || strings.Contains(answer, "more nodes") {
		t.Errorf("the answer is: %s", answer)
	}

	meanWait := func(o *simtest.Outcome) (seconds float64) {
		for _, stage := range o.Startup[0].StageSeconds {
			seconds += stage
		}
		return seconds
	}
	// This mean is above the summary's other one, so the answer must say that it counts more pods.
	if want := "that did not start until they or the run ended, the mean pod waited " + format.Seconds(meanWait(o)); !strings.Contains(answer, want) {
		t.Errorf("the answer lacks %q: %s", want, answer)
	}
	packed := simtest.RunInput(t, simtest.LoadFile(t, file, "scheduler.strategy=gpu-packing", "expect=[]"))
	if meanWait(packed) > meanWait(o)/2 {
		t.Errorf("following the advice takes the mean wait from %v s only to %v s", meanWait(o), meanWait(packed))
	}
}
