//go:build property

package sim_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ksim/ksim/internal/simtest"
)

func TestTheMeanWaitIsThatOfAnMMcQueue(t *testing.T) {
	// By Erlang's C formula, a pod waits with the chance 13.5 / (1 + 3 + 4.5 + 4.5 + 13.5), where
	// 13.5 = 3⁴/4! / (1 - 3/4). It then waits for 1 / (4 - 3) seconds on average.
	const want, seeds = 13.5 / 26.5, 20
	var means []float64
	for seed := range seeds {
		o := simtest.Run(t, simtest.Instant+queueing, fmt.Sprint("seed=", seed), "workloads.p.memory=1Gi",
			"workloads.p.count=16000", "measure.from=100s", "measure.to=5000s")
		means = append(means, o.Number("startup_mean_s"))
	}
	mean, deviation := stat.MeanStdDev(means, nil)
	margin := distuv.StudentsT{Sigma: 1, Nu: seeds - 1}.Quantile(0.975) * deviation / math.Sqrt(seeds)
	t.Logf("the mean wait is %.4f ± %.4f s, and the formula gives %.4f s", mean, margin, want)
	if math.Abs(mean-want) > margin || margin > want/10 {
		t.Error("the 95% interval misses the formula, or is too wide to tell")
	}
}
