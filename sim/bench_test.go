//go:build shared

package sim_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/sim"
	"github.com/ksim/ksim/sim/record"
)

// BenchmarkScenarios runs the scenarios of make bench where they can be profiled.
func BenchmarkScenarios(b *testing.B) {
	standard, _ := filepath.Glob(filepath.Join(os.Getenv("KSIM_SHARED"), "bench", "*.toml"))
	own, _ := filepath.Glob("../conformance/bench/scenarios/*.toml")
	for _, file := range append(standard, own...) {
		b.Run(strings.TrimSuffix(filepath.Base(file), ".toml"), func(b *testing.B) {
			in := simtest.LoadFile(b, file)
			pods := 0.0
			for b.Loop() {
				result, err := sim.Run(b.Context(), in, record.Sink{})
				if err != nil {
					b.Fatal(err)
				}
				created, _ := result.Metrics.Get("pods_created").Number()
				pods += created
			}
			b.ReportMetric(pods/b.Elapsed().Seconds(), "pods/s")
		})
	}
}
