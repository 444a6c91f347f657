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

func TestTheCIFarmEndsSteadyWithSettingsAlone(t *testing.T) {
	path := filepath.Join(os.Getenv("KSIM_SHARED"), "cases", "answers", "room-held-by-the-provisioner.toml")
	r := find(t, simtest.LoadFile(t, path), "", 8)
	if r.Limits[0].Cause != "provisioner" || r.Ladder[0].Cause != "provisioner" {
		t.Errorf("%+v ranks first, and the first step is %+v", r.Limits[0], r.Ladder[0])
	}
	for _, step := range r.Ladder {
		if step.Kind != "setting" {
			t.Errorf("%s is no setting", step.Name)
		}
	}
	sets := append(r.Overrides(), "expect=[]", "until=2h", "measure={from='110m', to='118m'}")
	o := simtest.RunInput(t, simtest.LoadFile(t, path, sets...))
	if o.Number("startup_p99_s") > 15 || o.Number("cleanup_mean_s") > 2 || len(o.Warnings) > 0 {
		t.Errorf("after two hours: p99 %v s, clean-up %v s, %q", o.Metric("startup_p99_s"), o.Metric("cleanup_mean_s"), o.Warnings)
	}
}
