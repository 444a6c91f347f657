//go:build shared

package bottleneck_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

func TestEachCaseRanksItsOwnCauseFirst(t *testing.T) {
	for name, cause := range map[string]string{
		"bind-throttle": "scheduler_qps", "legacy-bind-limiter": "bind_limiter", "job-controller-limit": "job_controller", "ttl-backlog": "ttl_controller",
	} {
		r := find(t, simtest.LoadFile(t, filepath.Join(os.Getenv("KSIM_SHARED"), "cases", name+".toml")), "", 1)
		if got := r.Limits[0].Cause; got != cause {
			t.Errorf("%s: %s comes first by %s, want %s", name, got, r.Metric, cause)
		}
	}
}
