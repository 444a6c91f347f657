package scenarios_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/ksim/ksim/internal/simtest"
	"github.com/ksim/ksim/scenarios"
	"github.com/ksim/ksim/sim"
)

// loadExample reads the embedded text alone, as a user who has printed it would.
func loadExample(t *testing.T, name string) sim.Input {
	t.Helper()
	text, err := fs.ReadFile(scenarios.Files(), name+".toml")
	if err != nil {
		t.Fatal(err)
	}
	return simtest.Load(t, string(text))
}

// Each example runs once, for its own `expect` and for its hashes.
// A change that is not meant to alter results must leave every byte of every table as it is.
func TestExamplesAnswerTheirQuestionsWithTablesUnchanged(t *testing.T) {
	var hashes strings.Builder
	for _, name := range scenarios.Names() {
		if question := scenarios.Question(name); !strings.HasSuffix(question, "?") {
			t.Errorf("%s opens with %q, which is not a question", name, question)
		}
		in := loadExample(t, name)
		if len(in.Scenario.Expect) == 0 {
			t.Errorf("%s expects nothing", name)
		}
		result, lines := hashTables(t, name, in)
		hashes.WriteString(lines)
		for _, e := range in.Scenario.Expect {
			if value := result.Metrics.Get(e.Metric); !e.Met(value) {
				t.Errorf("%s expects %s, but it is %s", name, e, value)
			}
		}
	}
	compareHashes(t, "testdata/examples.sha256", hashes.String())
}

func TestWhatTheExamplesSayToTryWorks(t *testing.T) {
	for name, sets := range map[string][]string{
		"burst":           {"scheduler.qps=500", `expect=["last_bind_s < 6"]`},
		"ci-jobs":         {"controllers.job.qps=200", `expect=["startup_p99_s < 3"]`},
		"daily-peak":      {"nodes.worker.count=30", `expect=["startup_p99_s < 600"]`},
		"noisy-neighbour": {"workloads.misfit.count=0", `expect=["workloads.web.startup_p99_s < 2.1"]`},
	} {
		t.Run(name, func(t *testing.T) { simtest.RunInput(t, simtest.LoadFile(t, name+".toml", sets...)) })
	}
}
