package scenarios_test

import (
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// Each row is a claim of an example, or of docs/reference/legacy.md.
func TestWhatTheLegacyExamplesClaim(t *testing.T) {
	for _, c := range []struct{ example, scheduler, expect string }{
		{"limits", "bind_qps = 0", `binds_per_s > 24.5, binds_per_s < 25.5, startup_bottleneck == "scheduler_qps"`},
		// 3,000 × (10 ms + 100 × 2 µs + 5 ms) = 45.6 s.
		{"limits", "bind_qps = 0, qps = 5000", `last_bind_s > 45.5, last_bind_s < 45.7, startup_bottleneck == "scheduler_cpu"`},
		// 30,000 × (0.3 ms + 1,000 × 2 µs + 5 ms) = 219 s.
		{"cache", "cache = true", "last_bind_s > 218.9, last_bind_s < 219.1"},
		{"cache", "bind_qps = 1", `last_bind_s > 29900, last_bind_s < 29901, startup_bottleneck == "bind_limiter"`},
		{"cache", "bind_qps = 1, cache = true", "last_bind_s > 29900, last_bind_s < 29901"},
		{"qps-burst", "bind_burst = 200", "startup_p99_s < 3.5"},
		// (1,000 - 200) / 2 = 400 s, though the last batch comes at 240 s.
		{"qps-burst", "bind_burst = 200, bind_qps = 2", "last_bind_s > 400, last_bind_s < 401, startup_p99_s > 150"},
		{"assume", "assume = true", "pods_started == 80, pods_failed == 0"},
		{"assume", "assume = true, assume_ttl = '100ms'", "pods_failed > 0"},
	} {
		t.Run(c.example+" "+c.scheduler, func(t *testing.T) {
			expect := "expect=['" + strings.ReplaceAll(c.expect, ", ", "', '") + "']"
			simtest.RunInput(t, simtest.LoadFile(t, "legacy-"+c.example+".toml", "scheduler={ "+c.scheduler+" }", expect))
		})
	}
}
