//go:build shared

package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
)

// onCase runs a command on a case in cases/answers. It returns what was printed, and the result folder.
func onCase(t *testing.T, command, name, flags string) (printed, dir string) {
	t.Helper()
	dir = t.TempDir()
	t.Setenv("CASE", simtest.SharedFile(t, "cases/answers/"+name+".toml"))
	return shell(t, dir, "ksim "+command+` "$CASE" --no-plots --out o `+flags), filepath.Join(dir, "o")
}

func TestBinpackCannotSeeGPUs(t *testing.T) {
	const warning = "the pods of one, whole ask for nothing that binpack scores"
	for _, c := range []struct {
		command, flags string
		warnings       int
	}{
		{"run", "--set scheduler.strategy=binpack", 1},
		{"run", "", 0},
		{"compare", "", 1},
	} {
		if printed, _ := onCase(t, c.command, "binpack-cannot-see-gpus", c.flags); strings.Count(printed, warning) != c.warnings {
			t.Errorf("%+v printed:\n%s", c, printed)
		}
	}
}

func TestFailedJobsAreNotFaster(t *testing.T) {
	printed, dir := onCase(t, "compare", "failed-jobs-are-not-faster", "--vary workloads.a.active_deadline=1h,5m")
	table, err := os.ReadFile(filepath.Join(dir, "comparison.csv"))
	if err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string]bool{
		`(?m)^jobs_failed,1h,5m,0,10,.*,worse,`:      true,
		`(?m)^job_time_mean_s,1h,5m,[\d.]+,[\d.]+,-`: true,
		`,better,`: false,
	} {
		if regexp.MustCompile(pattern).Match(table) != want {
			t.Errorf("comparison.csv matches %s: %v, after:\n%s", pattern, !want, printed)
		}
	}
}

func TestAValueBetweenAGoalAndABudget(t *testing.T) {
	printed, _ := onCase(t, "plan", "goal-and-budget",
		"--vary nodes.w.count=1..400 --want 'startup_p99_s < 60' --want 'node_hours < 1'")
	if !strings.Contains(printed, "nodes.w.count = 2 is the smallest value") {
		t.Error(printed)
	}
}
